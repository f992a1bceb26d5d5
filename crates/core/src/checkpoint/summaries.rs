//! The summaries in the checkpoint. The newest are whole, older ones are titles, and the oldest are a count.

use foldhash::HashSet;

use crate::edits::{Drop, With, range_handle};
use crate::purse::{Purse, Section};
use crate::session::Session;
use crate::text::{count, excerpt, quoted, relative};
use crate::view::{Entry, StandIn, View};

const MAX_NESTED_NAMED: usize = 6;
const MAX_FILES_NAMED: usize = 12;

struct Record<'a> {
    start: u32,
    title: String,
    text: &'a str,
    /// What the text should have said.
    addendum: String,
}

pub fn section(session: &Session, directory: &str, plan: &View, view: &View, budget: u32) -> Section {
    let (edits, live) = (&session.state().edits, session.live());
    // The newest first, each with the earlier ones that it encloses. No budget has room for more than these.
    let mut outermost: Vec<(&Drop, Vec<u32>)> = Vec::new();
    let mut left_out = 0u32;
    for drop in edits.in_force().rev() {
        let has_room = outermost.len() < budget as usize / 10;
        match outermost.iter_mut().find(|(outer, _)| outer.encloses(drop)) {
            Some((_, nested)) => nested.extend(drop.number),
            None if has_room => outermost.push((drop, Vec::new())),
            None => left_out += u32::from(drop.number.is_some()),
        }
    }
    let summaries = outermost.iter().filter_map(|(drop, nested)| {
        let (summary, messages) = (drop.dropped.summary.as_ref()?, &drop.dropped.messages);
        let named: String = nested.iter().take(MAX_NESTED_NAMED).rev().map(|number| format!(" s{number}")).collect();
        let holds = if named.is_empty() { named } else { format!(", which encloses{named}") };
        let title =
            format!("s{} {} for {}{holds}\n", drop.number?, excerpt(&summary.topic, 80), range_handle(messages));
        // Those that the plan has folded are in the ledger.
        let steps = live
            .range(messages.clone())
            .filter(|(number, _)| plan.covers(**number).is_some() && view.covers(**number).is_none());
        let addendum = unnamed_changes(steps.map(|(_, step)| step), &summary.text, directory);
        Some(Record { start: messages.start, title, text: &summary.text, addendum })
    });
    let replacements = edits.covers.iter().filter_map(|(part, (with, _))| {
        let in_place = live.contains_key(&part.message)
            && matches!(view.covers(part.message).and_then(|covers| covers.get(&part.ordinal)), Some(StandIn::Stub(_)));
        let (lead, text) = match with {
            With::Text(text) => ("In place of", text),
            With::Note(text) => ("A note on", text),
            With::Stub => return None,
        };
        (!in_place && !edits.drops(part.message)).then(|| Record {
            start: part.message,
            title: format!("{lead} {part}\n"),
            text,
            addendum: String::new(),
        })
    });
    let mut records: Vec<_> = summaries.chain(replacements).collect();
    records.sort_by_key(|record| std::cmp::Reverse(record.start));

    let mut purse = Purse(budget);
    let titled = purse.within(0.25, |purse| records.iter().take_while(|record| purse.pay(&record.title)).count());
    left_out += (records.len() - titled) as u32;
    let entries = records[..titled].iter().map(|record| match quoted(record.text) + &record.addendum {
        text if purse.pay(&text) => format!("{}{text}", record.title),
        _ => record.title.clone(),
    });
    let mut entries: Vec<_> = entries.collect();
    if left_out > 0 {
        entries.push(format!("({} in the archive)\n", count(left_out, "older record")));
    }
    ("Summaries of covered steps; `recall` takes a handle such as s2".to_owned(), entries.into_iter().rev().collect())
}

/// A line for the files that `steps` changed and that their summary does not name, the newest change first.
fn unnamed_changes<'a>(steps: impl DoubleEndedIterator<Item = &'a Entry>, summary: &str, directory: &str) -> String {
    let changes = steps.rev().flat_map(|step| step.message.calls().rev()).filter(|(_, call)| call.changes_files());
    let mut seen = HashSet::default();
    let paths = changes.flat_map(|(_, call)| &call.files).filter(|path| seen.insert(*path));
    let unnamed: Vec<_> =
        paths.filter(|path| !summary.contains(path.rsplit(['/', '\\']).next().unwrap_or(path))).collect();
    let named: String = unnamed
        .iter()
        .take(MAX_FILES_NAMED)
        .map(|path| format!(" {}", excerpt(relative(directory, path), 120)))
        .collect();
    match unnamed.len() {
        0 => String::new(),
        1..=MAX_FILES_NAMED => format!("Those steps also changed{named}\n"),
        all => format!("Those steps also changed{named} and {} more\n", all - MAX_FILES_NAMED),
    }
}
