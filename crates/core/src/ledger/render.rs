//! The ledger's sections of the checkpoint, within their budget.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::files::{FileList, common_folder};
use super::{FileRecord, Ledger, Said, line};
use crate::edits::Edits;
use crate::names;
use crate::purse::{CheckpointBudget, Purse, Section};
use crate::text::{block_quote, count, path_prefix, quoted};
use crate::tokens::estimate;
use crate::transcript::{Content, PartId};
use crate::view::{Live, Shown, View};

pub fn words_tokens(words: &str) -> u32 {
    estimate(&words_entry(u32::MAX, words))
}

fn words_entry(number: u32, words: &str) -> String {
    format!("m{number} user:\n{}", block_quote(words))
}

/// A file or a line that made it into the checkpoint, with the names that did.
pub(super) struct Item<'a> {
    id: PartId,
    text: String,
    candidates: &'a [String],
    names: Vec<&'a str>,
}

impl Ledger {
    pub(crate) fn sections(
        &self,
        live: &Live,
        view: &View,
        upto: u32,
        edits: &Edits,
        budget: &CheckpointBudget,
        directory: &str,
    ) -> [Section; 5] {
        let mut purse = Purse(budget.ledger);
        let root = path_prefix(directory);
        let root = root.as_str();
        let shown = view.parts(live).take_while(|(id, _)| id.message < upto);
        let shown: Vec<_> = shown.filter(|(_, part)| !matches!(part.content, Content::Reasoning(_))).collect();
        let newest_shown_test =
            shown.iter().rfind(|(_, part)| part.stub.is_none() && part.content.call().is_some_and(line::is_test));
        let last_test = self.last_test.as_ref().filter(|line| {
            !edits.covers.contains_key(&line.id)
                && !edits.hides_words(line.id.message)
                && newest_shown_test.is_none_or(|(id, _)| *id < line.id)
        });
        let last_test = last_test.map(|line| Item::new(line.id, line.text(root) + " (the last test run)", &[]));
        let last_test = last_test.filter(|item| purse.pay(&item.line("")));
        let reminders = self
            .reminders
            .iter()
            .rev()
            .filter(|(id, _)| !edits.covers.contains_key(id) && !edits.hides_words(id.message));
        let reminders = reminders.map(|(id, reminder)| format!("{id} {reminder}\n"));
        let reminders: Vec<_> = purse.within(0.2, |purse| reminders.filter(|line| purse.pay(line)).collect());
        let mut files = FileList::new(common_folder(self.files.keys().map(String::as_str), root), &shown);
        let changed_left_out = purse.within(0.7, |purse| files.take(self.files_by_recency(true, edits), purse));
        purse.within(0.25, |purse| files.take(self.files_by_recency(false, edits), purse));
        let dialogue = purse.within(0.15, |purse| self.dialogue_text(budget.words, edits, purse));
        let mut lines = purse.within(0.33, |purse| {
            self.newest_lines(root, |id| edits.hides(id) || last_test.as_ref().is_some_and(|item| item.id == id), purse)
        });
        lines.extend(last_test);
        lines.sort_by_key(|item| item.id);
        let items = files.items.iter_mut().map(|(_, item)| item).chain(&mut lines);
        self.hand_out_names(items.collect(), &shown, upto, &mut purse);

        let (summary_id, summary) = self
            .summary
            .as_ref()
            .map(|(id, text)| (id.to_string(), Purse(budget.host_summary).fit(&quoted(text))))
            .unwrap_or_default();
        [
            (format!("The host's summary of the work before {summary_id}"), summary),
            ("Earlier messages from the user; any rules in them still hold".to_owned(), dialogue),
            ("Earlier reminders from the host".to_owned(), reminders.into_iter().rev().collect()),
            ("Files, with names found in each".to_owned(), files.text(changed_left_out + self.archived_changes)),
            ("Other steps, oldest first".to_owned(), lines.iter().map(|item| item.line("")).collect()),
        ]
    }

    fn files_by_recency(&self, changed: bool, edits: &Edits) -> Vec<(&str, &FileRecord)> {
        let files = self.files.iter().filter(|(_, file)| {
            file.is_changed() == changed && (changed || !file.read.is_some_and(|id| edits.hides(id)))
        });
        let mut files: Vec<_> = files.map(|(path, file)| (path.as_str(), file)).collect();
        files.sort_by_key(|(_, file)| Reverse(file.last_touch()));
        files
    }

    /// The user's words within their own budget, and between them the starts of answers, paid from `purse`.
    fn dialogue_text(&self, words_budget: u32, edits: &Edits, purse: &mut Purse) -> String {
        let mut words_purse = Purse(words_budget);
        let mut entries = Vec::new();
        let mut archived = self.archived_prompts;
        let mut full = false;
        for (&number, said) in self.dialogue.iter().rev() {
            match said {
                _ if edits.hides_words(number) => {}
                Said::Answer(_) if edits.drops(number) => {}
                Said::Words(words) => {
                    let entry = words_entry(number, words);
                    full = full || !words_purse.pay(&entry);
                    if full { archived += 1 } else { entries.push(entry) }
                }
                Said::Answer(start) => {
                    let entry = format!("m{number} you answered {start}\n");
                    if !full && purse.pay(&entry) {
                        entries.push(entry);
                    }
                }
            }
        }
        if archived > 0 {
            entries.push(format!("({} in the archive)\n", count(archived, "older message")));
        }
        entries.into_iter().rev().collect()
    }

    fn newest_lines(&self, root: &str, except: impl Fn(PartId) -> bool, purse: &mut Purse) -> Vec<Item<'_>> {
        let mut deeds = HashSet::default();
        let distinct = self.lines.iter().rev().filter(|line| deeds.insert(line.deed()) && !except(line.id));
        let items = distinct.map(|line| Item::new(line.id, line.text(root), &line.names));
        items.take_while(|item| purse.pay(&item.line(""))).collect()
    }

    /// Spends the rest on names, each once, and none that the request shows anyway.
    fn hand_out_names<'a>(
        &self,
        mut items: Vec<&mut Item<'a>>,
        shown: &[(PartId, Shown)],
        now: u32,
        purse: &mut Purse,
    ) {
        let arguments = shown.iter().filter_map(|(_, part)| Some(part.content.call()?.argument_text()));
        let others: Vec<_> = arguments.chain(items.iter().map(|item| item.text.clone())).collect();
        let texts = shown.iter().map(|(_, part)| part.body()).chain(others.iter().map(String::as_str));
        let mut known: HashSet<&str> = texts.flat_map(names::compounds).collect();

        let mut offers = Vec::new();
        for (i, item) in items.iter().enumerate() {
            let candidates: &'a [String] = item.candidates;
            for (rank, name) in candidates.iter().enumerate() {
                let age = now - item.id.message.max(self.names_in_use.get(name).copied().unwrap_or(0));
                offers.push(((u64::from(age) + 20) * (rank as u64 + 4), i, name.as_str()));
            }
        }
        // The first names of old items compete with the later names of new ones.
        offers.sort();
        for (_, i, name) in offers {
            let joint = if items[i].names.is_empty() { " - has " } else { " " };
            if !known.contains(name) && purse.pay(&format!("{joint}{name}")) {
                known.insert(name);
                items[i].names.push(name);
            }
        }
    }
}

impl<'a> Item<'a> {
    pub fn new(id: PartId, text: String, candidates: &'a [String]) -> Self {
        Item { id, text, candidates, names: Vec::new() }
    }

    pub fn line(&self, indent: &str) -> String {
        let joint = if self.names.is_empty() { "" } else { " - has " };
        format!("{indent}{}{joint}{}\n", self.text, self.names.join(" "))
    }
}
