//! The bounded record of what has been folded, from which the checkpoint is written.

mod failures;
mod files;
mod line;
mod render;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::purse::CheckpointBudget;
use crate::transcript::{Call, Content, Message, Outcome, PartId, Role, Source, Verb};
use crate::view::{Live, View};
use crate::{names, text, tokens};
use line::Line;
pub use line::is_test;

const MAX_FILES: usize = 400;
const MAX_LINES: usize = 150;
const MAX_NAMES_IN_USE: usize = 1_500;
const MAX_REMINDERS: usize = 8;
const MAX_REMINDER_CHARS: usize = 1_000;
const MAX_FINGERPRINTS: usize = 1_000;
const MAX_NAMES_EACH: usize = 60;
/// Only the newest folded messages are searched for names and errors; no checkpoint has room for more.
const DETAILED_MESSAGES: usize = 300;
/// A longer message of the user's shrinks to its head and its tail.
const MAX_WORDS_CHARS: usize = 2_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub folded_steps: u32,
    pub folded_tokens: u32,
    summary: Option<(PartId, String)>,
    dialogue: BTreeMap<u32, Said>,
    /// The host's newest distinct reminders, oldest first.
    pub reminders: Vec<(PartId, String)>,
    /// Messages of the user's that only the archive still holds.
    archived_prompts: u32,
    files: BTreeMap<String, FileRecord>,
    /// Changed files that only the archive still names.
    archived_changes: u32,
    /// Oldest first.
    lines: Vec<Line>,
    last_test: Option<Line>,
    /// Names that folded calls had in their arguments, with the message that last did.
    names_in_use: BTreeMap<String, u32>,
    /// Of the newest folded calls.
    fingerprints: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Said {
    Words(String),
    /// The start of a final answer.
    Answer(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct FileRecord {
    read: Option<PartId>,
    written: Option<PartId>,
    edited: Option<PartId>,
    names: Vec<String>,
}

impl FileRecord {
    fn last_touch(&self) -> Option<PartId> {
        self.read.max(self.last_change())
    }

    fn last_change(&self) -> Option<PartId> {
        self.written.max(self.edited)
    }

    fn is_changed(&self) -> bool {
        self.last_change().is_some()
    }
}

impl Ledger {
    pub(crate) fn names_in_use(&self) -> impl Iterator<Item = (&str, u32)> {
        self.names_in_use.iter().map(|(name, last_use)| (name.as_str(), *last_use))
    }

    /// Whether a folded call showed a file that this one reads.
    pub(crate) fn has_shown_file_of(&self, call: &Call) -> bool {
        call.reads()
            && call
                .files
                .iter()
                .filter_map(|file| self.files.get(file))
                .any(|file| file.read.or(file.written).is_some())
    }

    /// Whether a folded call had the same arguments and the same result.
    pub(crate) fn has_twin_of(&self, call: &Call) -> bool {
        self.fingerprints.contains(&fingerprint(call))
    }

    /// The most that its sections can take after a fold. `staying` are prompts that will not be folded into it.
    pub(crate) fn reserve(&self, live: &Live, budget: &CheckpointBudget, staying: [Option<u32>; 2]) -> u32 {
        let foldable = live.iter().rev().filter(|(number, _)| !staying.contains(&Some(**number)));
        let foldable = foldable.filter_map(|(&number, entry)| words_of(number, &entry.message));
        let folded = self.dialogue.values().filter_map(|said| match said {
            Said::Words(words) => Some(words.clone()),
            Said::Answer(_) => None,
        });
        let mut words = 0;
        for text in foldable.chain(folded) {
            words += render::words_tokens(&text);
            if words >= budget.words {
                break;
            }
        }
        let has_summary =
            self.summary.is_some() || live.values().any(|entry| entry.message.has_text_from(Source::Summary));
        let summary = if has_summary { budget.host_summary } else { 0 };
        budget.ledger + summary + words.min(budget.words)
    }

    /// Takes in the messages that the `last` plan shows and the `next` does not.
    pub(crate) fn absorb(&mut self, live: &Live, last: &View, next: &View, budget: &CheckpointBudget) {
        let folded: Vec<_> = live
            .iter()
            .filter(|(number, _)| last.covers(**number).is_some() && next.covers(**number).is_none())
            .collect();
        let detailed = &folded[folded.len().saturating_sub(DETAILED_MESSAGES)..];
        for (number, entry) in detailed {
            for (_, call) in entry.message.calls() {
                self.fingerprints.push(fingerprint(call));
                for name in names::compounds(&call.argument_text()).collect::<HashSet<_>>() {
                    let last_use = self.names_in_use.entry(name.to_owned()).or_default();
                    *last_use = (**number).max(*last_use);
                }
            }
        }
        for (i, &(&number, entry)) in folded.iter().enumerate() {
            self.folded_steps += u32::from(entry.message.is_step());
            self.folded_tokens = self.folded_tokens.saturating_add(entry.whole_load().tokens);
            self.absorb_message(number, &entry.message, folded.len() - i <= DETAILED_MESSAGES);
        }
        self.trim(budget);
    }

    fn absorb_message(&mut self, number: u32, message: &Message, detailed: bool) {
        if let Some(words) = words_of(number, message) {
            self.dialogue.insert(number, Said::Words(words));
        }
        let acts = message.calls().next().is_some();
        for (ordinal, content) in message.contents() {
            let id = PartId { message: number, ordinal };
            match content {
                Content::Text(Source::Summary, summary) => self.summary = Some((id, summary.clone())),
                Content::Text(Source::Reminder, reminder) if reminder.contains("<system-reminder>") => {
                    let reminder = text::inline(&untagged(reminder), MAX_REMINDER_CHARS);
                    self.reminders.retain(|(_, earlier)| *earlier != reminder);
                    self.reminders.push((id, reminder));
                    self.reminders.drain(..self.reminders.len().saturating_sub(MAX_REMINDERS));
                }
                Content::Text(Source::Assistant, answer) if !acts => {
                    self.dialogue.insert(number, Said::Answer(text::excerpt(answer, 160)));
                }
                Content::Call(call) if call.reads() || call.changes_files() => self.absorb_files(id, call, detailed),
                // The host has moved it into its system prompt.
                _ if message.header.role == Role::System => {}
                _ if !detailed && !content.call().is_some_and(line::is_test) => {}
                _ => {
                    // Most words in a command's output are chatter, so few are taken on trust.
                    let unproven = match content.call().map(|call| call.verb) {
                        Some(Verb::Run) => 4,
                        _ => 6,
                    };
                    let has_names = detailed && content.text_from(Source::Assistant).is_none();
                    let arguments = || content.call().map(Call::argument_text).unwrap_or_default();
                    let output =
                        if has_names { arguments() + &text::without_colours(content.body()) } else { String::new() };
                    let Some(line) = Line::new(id, content, self.telling_names(&output, "", unproven)) else {
                        continue;
                    };
                    if content.call().is_some_and(line::is_test)
                        && self.last_test.as_ref().is_none_or(|last| last.id < id)
                    {
                        self.last_test = Some(line.clone());
                    }
                    self.lines.push(line);
                }
            }
        }
    }

    fn absorb_files(&mut self, id: PartId, call: &Call, detailed: bool) {
        for path in &call.files {
            let content = match () {
                _ if !detailed => String::new(),
                _ if call.reads() => call.result[..call.rules_from.unwrap_or(call.result.len())].to_owned(),
                _ => section_about(&call.argument_text(), path, &call.files).to_owned(),
            };
            let mut names = self.telling_names(&content, path, 30);
            let record = self.files.entry(path.clone()).or_default();
            let slot = match call.verb {
                Verb::Write => &mut record.written,
                Verb::Edit => &mut record.edited,
                _ => &mut record.read,
            };
            *slot = Some(id).max(*slot);
            if !matches!(call.verb, Verb::Read | Verb::Write) || call.outcome != Outcome::Done {
                names.truncate(MAX_NAMES_EACH / 2);
                let earlier: Vec<_> = record.names.drain(..).filter(|name| !names.contains(name)).collect();
                names.extend(earlier);
                names.truncate(MAX_NAMES_EACH);
            }
            record.names = names;
        }
    }

    /// The names that `text` declares or that the agent has used, then at most `unproven` of its commonest others.
    fn telling_names(&self, text: &str, path: &str, unproven: usize) -> Vec<String> {
        let declared: HashSet<_> = names::declared(text).collect();
        let mut found: HashMap<&str, (usize, usize)> = HashMap::default();
        for (position, name) in names::declared(text).chain(names::compounds(text)).enumerate() {
            found.entry(name).or_insert((0, position)).0 += 1;
        }
        let proof = |name: &str| 2 * u8::from(declared.contains(name)) + u8::from(self.names_in_use.contains_key(name));
        let found = found.into_iter().filter(|(name, _)| !path.contains(name) && !names::is_noise(name));
        let mut ranked: Vec<_> =
            found.map(|(name, (uses, position))| (Reverse((proof(name), uses.min(3))), position, name)).collect();
        ranked.sort();
        let proven = ranked.partition_point(|(Reverse((proof, _)), _, _)| *proof > 0);
        ranked.into_iter().take(MAX_NAMES_EACH.min(proven + unproven)).map(|(_, _, name)| name.to_owned()).collect()
    }

    fn trim(&mut self, budget: &CheckpointBudget) {
        self.fingerprints.drain(..self.fingerprints.len().saturating_sub(MAX_FINGERPRINTS));
        self.lines.sort_by_key(|line| line.id);
        self.lines.drain(..self.lines.len().saturating_sub(MAX_LINES));

        let mut files: Vec<_> = std::mem::take(&mut self.files).into_iter().collect();
        files.sort_by_key(|(_, file)| Reverse((file.is_changed(), file.last_touch())));
        self.archived_changes += files.iter().skip(MAX_FILES).filter(|(_, file)| file.is_changed()).count() as u32;
        self.files = files.into_iter().take(MAX_FILES).collect();

        let mut names: Vec<_> = std::mem::take(&mut self.names_in_use).into_iter().collect();
        names.sort_by_key(|(_, last_use)| Reverse(*last_use));
        self.names_in_use = names.into_iter().take(MAX_NAMES_IN_USE).collect();

        let mut chars = 0;
        let past_budget = self.dialogue.iter().rev().find(|(_, said)| {
            let full = chars >= budget.word_chars;
            if let Said::Words(words) = said {
                chars += words.chars().count().min(MAX_WORDS_CHARS);
            }
            full
        });
        if let Some((&newest_archived, _)) = past_budget {
            let staying = self.dialogue.split_off(&(newest_archived + 1));
            let archived = std::mem::replace(&mut self.dialogue, staying);
            self.archived_prompts += archived.values().filter(|said| matches!(said, Said::Words(_))).count() as u32;
        }
        if let Some((_, summary)) = &mut self.summary {
            summary.truncate(text::head(summary, tokens::MAX_BYTES_PER_TOKEN * budget.host_summary as usize).len());
        }
    }
}

/// Without its tags, or the comment with which a plugin signs it.
fn untagged(reminder: &str) -> String {
    let signed = reminder.rsplit_once("</system-reminder>").filter(|(_, rest)| rest.trim_start().starts_with("<!--"));
    signed.map_or(reminder, |(text, _)| text).replace("<system-reminder>", "").replace("</system-reminder>", "")
}

fn fingerprint(call: &Call) -> u32 {
    foldhash::fast::FixedState::default().hash_one((&call.tool, &call.input, &call.result)) as u32
}

/// What the user typed in a message, with the middle of each long text left out.
fn words_of(number: u32, message: &Message) -> Option<String> {
    let shrink = |words: &str| {
        let chars = words.chars().count();
        if chars <= MAX_WORDS_CHARS {
            return words.to_owned();
        }
        let head = &words[..text::char_offset(words, MAX_WORDS_CHARS * 2 / 3)];
        let tail = &words[text::char_offset(words, chars - MAX_WORDS_CHARS / 3)..];
        let protected: String = text::protected_spans(words)
            .filter(|span| !head.contains(span) && !tail.contains(span))
            .flat_map(|span| [span, "\n"])
            .collect();
        format!("{head}\n[secateur: the middle is left out; recall m{number}]\n{protected}{tail}")
    };
    let texts: Vec<_> = message.texts_from(Source::User).map(shrink).collect();
    (!texts.is_empty()).then(|| texts.join("\n"))
}

/// The piece of a patch to several files that runs from one file's name to the next one's.
fn section_about<'a>(patch: &'a str, path: &str, paths: &[String]) -> &'a str {
    if paths.len() == 1 {
        return patch;
    }
    let heading = |text: &str, path: &str| text.find(&format!(": {path}\n"));
    let rest = &patch[heading(patch, path).map_or(patch.len(), |at| at + 2)..];
    &rest[..paths.iter().filter_map(|other| heading(rest, other)).min().unwrap_or(rest.len())]
}
