//! Picks the older calls that are still in use.
//!
//! A call is worth its tokens by the chance that the agent will need it before the next rewrite: because it
//! holds a file that the agent is working on, or because it is the only source of names that the agent uses.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::draft::Draft;
use crate::ledger::Ledger;
use crate::names;
use crate::tokens::Load;
use crate::transcript::{Call, Content, Outcome, PartId, Source, Verb};

/// Only this many of the newest messages are weighed, which bounds the first fold of a long history.
const HORIZON: usize = 300;
/// A part stays if its chance of being needed is at least this much for each token that it adds.
const CHANCE_PER_TOKEN: f64 = 2.5e-4;

/// The chance of being needed before the next rewrite, and the age in messages at which it has halved.
#[derive(Clone, Copy)]
struct Odds(f64, f64);

/// The odds of names are low, since the checkpoint lists many for a few tokens each.
const NAME_IN_ARGUMENTS: Odds = Odds(0.035, 20.0);
/// These two are shared out among the names of a result: the more it has, the less each one matters.
const NAMES_IN_FILE: Odds = Odds(0.025, 20.0);
const NAMES_IN_OUTPUT: Odds = Odds(0.015, 7.0);
/// These three age from the file's last touch, not from the call.
const WHOLE_FILE: Odds = Odds(0.25, 25.0);
const PART_OF_FILE: Odds = Odds(0.1, 25.0);
const EDITED_LINES: Odds = Odds(0.08, 25.0);
/// A subagent's findings and the user's attachments are the costliest to get again.
const BRIEFING: Odds = Odds(0.3, 30.0);
const OTHER_RESULT: Odds = Odds(0.02, 7.0);
/// Scales a file's odds by the age of the call that shows it.
const COPY_OF_FILE: Odds = Odds(1.0, 100.0);

impl Odds {
    /// Falls slowly past the half-life: what has stayed in use for long tends to go on.
    fn at(self, age: u32) -> f64 {
        self.0 / (1.0 + (f64::from(age) / self.1).powf(1.5))
    }
}

pub fn fill(draft: &mut Draft, ledger: &Ledger, appetite: f64, limit: Load) {
    let live = draft.live;
    let now = live.keys().next_back().copied().unwrap_or(0);
    let recent = live.iter().skip(live.len().saturating_sub(HORIZON));
    let parts: Vec<_> = recent
        .filter(|(_, entry)| entry.message.is_spoken())
        .flat_map(|(&message, entry)| {
            entry.message.contents().map(move |(ordinal, c)| (PartId { message, ordinal }, c))
        })
        .collect();
    let arguments: Vec<_> = parts.iter().map(|(_, content)| content.call().map(Call::argument_text)).collect();

    let mut chances = Chances::new();
    for (name, last_use) in ledger.names_in_use() {
        chances.add(name, NAME_IN_ARGUMENTS.at(now - last_use));
    }
    let mut files = Files::default();
    let mut candidates = Vec::new();
    for (&(id, content), arguments) in parts.iter().zip(&arguments) {
        let age = now - id.message;
        let in_arguments: HashSet<_> = arguments.iter().flat_map(|text| names::compounds(text)).collect();
        for name in &in_arguments {
            chances.add(name, NAME_IN_ARGUMENTS.at(age));
        }
        let readable = draft.was_whole(id) && !matches!(content, Content::Reasoning(_));
        let in_body: HashSet<_> = names::compounds(if readable { content.body() } else { "" }).collect();
        let odds = if content.call().is_none_or(Call::reads) { NAMES_IN_FILE } else { NAMES_IN_OUTPUT };
        let each = odds.at(age) / (in_body.len() as f64).sqrt();
        for name in &in_body {
            chances.add(name, each);
        }
        if let Some(call) = content.call() {
            files.touch(id, call);
        }
        candidates.push(Candidate { id, content, in_arguments, in_body, readable });
    }

    for candidate in &candidates {
        candidate.mark_shown(draft, &mut chances);
    }
    let by_message = candidates.chunk_by(|a, b| a.id.message == b.id.message);
    let siblings: HashMap<u32, &[Candidate]> = by_message.map(|parts| (parts[0].id.message, parts)).collect();
    let worth = |candidate: &Candidate, draft: &Draft, chances: &Chances| {
        let step = siblings[&candidate.id.message];
        let with_step = if draft.kept.contains_key(&candidate.id.message) { &[] } else { step };
        let names: HashSet<_> =
            with_step.iter().flat_map(|part| &part.in_arguments).chain(&candidate.in_body).collect();
        let for_names = chances.of_needing(names.into_iter().copied());
        let for_itself = candidate.own_chance(&files, now);
        let added = draft.load_with(&[(candidate.id.message, draft.revealing(candidate.id))]) - draft.load;
        (for_names + for_itself) / f64::from(added.tokens.max(1))
    };

    // Greedy by worth per token. Worth mostly falls as others are taken, so only the best is weighed again.
    let threshold = CHANCE_PER_TOKEN / appetite;
    let mut queue: Vec<_> =
        candidates.iter().filter(|c| c.may_join(draft)).map(|c| (worth(c, draft, &chances), c)).collect();
    queue.sort_by(|a, b| a.0.total_cmp(&b.0));
    while let Some((_, candidate)) = queue.pop() {
        let worth = worth(candidate, draft, &chances);
        if worth < threshold {
            continue;
        }
        if queue.last().is_some_and(|(next, _)| worth < *next) {
            queue.insert(queue.partition_point(|(other, _)| *other < worth), (worth, candidate));
        } else if draft.reveal(candidate.id, limit) {
            siblings[&candidate.id.message].iter().for_each(|part| part.mark_shown(draft, &mut chances));
        }
    }
}

struct Candidate<'a> {
    id: PartId,
    content: &'a Content,
    in_arguments: HashSet<&'a str>,
    in_body: HashSet<&'a str>,
    /// The present view shows its body.
    readable: bool,
}

impl Candidate<'_> {
    fn may_join(&self, draft: &Draft) -> bool {
        let joinable = match self.content {
            Content::Call(_) => true,
            // An attachment cannot come back without its message, and that stays only as part of the dialogue.
            Content::Text(Source::Output, _) | Content::Media(_) => draft.kept.contains_key(&self.id.message),
            _ => false,
        };
        joinable && self.readable && !draft.shows_whole(self.id)
    }

    fn mark_shown(&self, draft: &Draft, chances: &mut Chances) {
        if draft.kept.contains_key(&self.id.message) {
            chances.settle(&self.in_arguments);
        }
        if draft.shows_whole(self.id) || self.content.text_from(Source::User).is_some() {
            chances.settle(&self.in_body);
        }
    }

    /// The chance that the part is needed for more than its names.
    fn own_chance(&self, files: &Files, now: u32) -> f64 {
        let age = now - self.id.message;
        match self.content.call() {
            Some(call) if call.reads() || call.changes_files() => {
                call.files.iter().map(|file| files.chance_of_edit(file, self.id, call, now)).sum()
            }
            Some(call) if call.verb != Verb::Delegate => OTHER_RESULT.at(age),
            _ => BRIEFING.at(age),
        }
    }
}

/// For each name that no kept part shows, how often the agent is expected to use it before the next rewrite.
struct Chances<'a>(HashMap<&'a str, f64>);

impl<'a> Chances<'a> {
    fn new() -> Self {
        Chances(HashMap::new())
    }

    fn add(&mut self, name: &'a str, chance: f64) {
        *self.0.entry(name).or_default() += chance;
    }

    fn settle(&mut self, names: &HashSet<&str>) {
        for name in names {
            self.0.remove(*name);
        }
    }

    /// Names come in bunches, and one fetch brings the whole bunch back.
    fn of_needing<'n>(&self, names: impl Iterator<Item = &'n str>) -> f64 {
        // Summed as integers, so that the order of a hash set cannot change a decision.
        let millionths: u64 =
            names.filter_map(|name| self.0.get(name)).map(|chance| (chance.min(1.0) * 1e6) as u64).sum();
        1.0 - (millionths as f64 / -1e6).exp()
    }
}

#[derive(Default)]
struct Files<'a>(HashMap<&'a str, FileUse>);

struct FileUse {
    last_touch: u32,
    /// The newest call that showed all of the file, which supersedes the calls before it.
    last_whole: Option<PartId>,
    changes: u32,
}

impl<'a> Files<'a> {
    fn touch(&mut self, id: PartId, call: &'a Call) {
        for file in &call.files {
            let usage = self.0.entry(file).or_insert(FileUse { last_touch: 0, last_whole: None, changes: 0 });
            usage.last_touch = id.message;
            usage.changes += u32::from(matches!(call.verb, Verb::Write | Verb::Edit));
            if matches!(call.verb, Verb::Read | Verb::Write) && call.outcome == Outcome::Done {
                usage.last_whole = Some(id);
            }
        }
    }

    /// The chance that the agent edits lines of `file` that only this call shows.
    fn chance_of_edit(&self, file: &str, id: PartId, call: &Call, now: u32) -> f64 {
        let usage = &self.0[file];
        if usage.last_whole > Some(id) {
            return 0.0;
        }
        let odds = match call.verb {
            Verb::Read | Verb::Write => WHOLE_FILE,
            Verb::ReadPart => PART_OF_FILE,
            _ => EDITED_LINES,
        };
        let busy = 1.0 + 0.2 * f64::from(usage.changes.min(4));
        odds.at(now - usage.last_touch) * busy * COPY_OF_FILE.at(now - id.message)
    }
}
