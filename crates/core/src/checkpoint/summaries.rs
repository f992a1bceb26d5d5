//! The summaries in the checkpoint. The newest are whole, older ones are titles, and the oldest are a count.

use crate::edits::{Drop, Edits, With, range_handle};
use crate::purse::{Purse, Section};
use crate::text::{count, excerpt, quoted};
use crate::view::{Live, StandIn, View};

const MAX_NESTED_NAMED: usize = 6;

struct Record<'a> {
    start: u32,
    title: String,
    text: &'a str,
}

pub fn section(edits: &Edits, view: &View, live: &Live, budget: u32) -> Section {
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
        Some(Record { start: messages.start, title, text: &summary.text })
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
        })
    });
    let mut records: Vec<_> = summaries.chain(replacements).collect();
    records.sort_by_key(|record| std::cmp::Reverse(record.start));

    let mut purse = Purse(budget);
    let titled = purse.within(0.25, |purse| records.iter().take_while(|record| purse.pay(&record.title)).count());
    left_out += (records.len() - titled) as u32;
    let entries = records[..titled].iter().map(|record| match quoted(record.text) {
        text if purse.pay(&text) => format!("{}{text}", record.title),
        _ => record.title.clone(),
    });
    let mut entries: Vec<_> = entries.collect();
    if left_out > 0 {
        entries.push(format!("({} in the archive)\n", count(left_out, "older record")));
    }
    ("Summaries of covered steps; `recall` takes a handle such as s2".to_owned(), entries.into_iter().rev().collect())
}
