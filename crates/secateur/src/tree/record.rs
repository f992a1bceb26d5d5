//! Words the requests for decision records and jump summaries, and lands what comes of them.

use anyhow::{Result, bail};
use secateur_core::branch::{Closing, Landed, Record};
use secateur_core::checkpoint::records;
use secateur_core::journal::{Action, Actor};
use secateur_core::state::State;
use secateur_core::text::{block_quote, inline, thousands};
use secateur_core::tokens::estimate;
use secateur_core::transcript::Content;
use secateur_store::SessionRow;

use super::{Family, HostRecord, Member};
use crate::desk::Desk;
use crate::format::local_time;
use crate::quote;

const RIVAL_EXCERPT_BYTES: usize = 800;
const REJECTED: &str = "Rejected alternatives";
const FIELDS: [(&str, &str); 8] = [
    ("Outcome", "<what was concluded, in one to three sentences>"),
    ("Why", "<up to five bullets>"),
    ("Assumptions", "<what has to hold>"),
    ("Changes", "<the files and symbols that changed>"),
    ("Gotchas", "<what would surprise the next person>"),
    ("Open questions", "<what is not settled>"),
    ("Confidence", "<high, medium or low, and when to look again>"),
    (REJECTED, "<each with its reason>"),
];

/// A session's turns for a model to read, with folded ones and the records that landed among them.
/// Results are cut further until all fits in `room`.
fn transcript(
    desk: &Desk,
    host: &HostRecord,
    row: &SessionRow,
    (first, is_among): (u32, impl Fn(&Landed) -> bool),
    bytes: usize,
    room: u32,
) -> Result<String> {
    let (end, State { edits, branching, .. }) = (host.end(desk.store, row)?, State::of(&desk.store.journal(row.id)?));
    let mut messages = desk.store.messages(row.id, first..end.length)?;
    messages.extend(end.unsent.into_iter().filter(|(number, _)| *number >= first));
    messages.retain(|(number, _)| !edits.hides_words(*number));
    let entries = |bytes: usize| -> Vec<_> {
        let contents =
            messages.iter().flat_map(|(number, message)| message.contents().map(|(_, content)| (*number, content)));
        let said = contents.filter(|(_, content)| !matches!(content, Content::Reasoning(_)));
        let records =
            branching.in_force().filter(|landed| is_among(landed)).map(|Landed { anchor, record, .. }| {
                (
                    *anchor,
                    format!("a record from the branch {}:\n{}", inline(&record.branch, 80), block_quote(&record.text)),
                )
            });
        let mut entries: Vec<_> = said
            .map(|(number, content)| (number, quote::entry(content, content.body(), bytes)))
            .chain(records)
            .collect();
        entries.sort_by_key(|(number, _)| *number);
        entries.into_iter().map(|(_, entry)| entry).collect()
    };
    let fits =
        |entries: &Vec<String>| entries.iter().map(|entry| u64::from(estimate(entry))).sum::<u64>() < room.into();
    let entries = [bytes, bytes / 8].into_iter().map(entries).find(fits).unwrap_or_else(|| entries(0));
    Ok(quote::newest_that_fit(entries, room))
}

/// The first message that is a branch's own, and the test for its own records.
fn own_part(branch: &Member) -> (u32, impl Fn(&Landed) -> bool) {
    (branch.shared, |landed: &Landed| branch.own_records().any(|own| own.seq == landed.seq))
}

fn form() -> String {
    FIELDS.map(|(name, placeholder)| format!("## {name}\n{placeholder}\n")).join("\n")
}

/// In a tournament, the current branch's rivals are quoted too.
pub fn decision_prompt(desk: &Desk, host: &HostRecord, family: &Family, tournament: bool) -> Result<String> {
    let (branch, room) = (family.current(), desk.budget().hard.tokens / 2);
    let rivals: Vec<_> = family.rivals().filter(|_| tournament).collect();
    let mut rivals_text = String::new();
    for rival in &rivals {
        let share = room / 2 / rivals.len() as u32;
        let turns = transcript(desk, host, &rival.row, own_part(rival), RIVAL_EXCERPT_BYTES, share)?;
        let name = inline(&rival.name, 80);
        rivals_text += &format!(
            "\nThe user rejected the branch \"{name}\". Give it one line under {REJECTED}, by name:\n\n{turns}"
        );
    }
    let room = room.saturating_sub(estimate(&rivals_text));
    let turns = transcript(desk, host, &branch.row, own_part(branch), quote::EXCERPT_BYTES, room)?;
    if turns.is_empty() {
        bail!("nothing has happened on this branch yet; `merge --discard` closes it");
    }
    let values =
        [("form", form()), ("rivals", rivals_text), ("branch", inline(&branch.name, 80)), ("transcript", turns)];
    Ok(desk.settings.prompts.fill("decision", &values))
}

/// For the desk's messages from `first` on, and its records of these numbers.
pub fn summary_prompt(desk: &Desk, host: &HostRecord, first: u32, records: &[u32], focus: &str) -> Result<String> {
    let left = (first, |landed: &Landed| records.contains(&landed.number));
    let turns = transcript(desk, host, &desk.row, left, quote::EXCERPT_BYTES, desk.budget().hard.tokens / 2)?;
    let focus = if focus.is_empty() { String::new() } else { format!("The user asks you to focus on: {focus}") };
    Ok(desk.settings.prompts.fill("jump", &[("focus", &focus), ("transcript", &turns)]))
}

/// The empty form, for the user to fill in.
pub fn blank(desk: &Desk, family: &Family) -> String {
    completed(desk, family, &form(), false)
}

pub fn of_outcome(outcome: &str, why: &str) -> String {
    let fields = FIELDS.iter().zip([outcome, why]).filter(|(_, text)| !text.is_empty());
    fields.map(|((name, _), text)| format!("## {name}\n{text}\n\n")).collect()
}

/// `text` under its title, and in a tournament with a line for each rival that it does not name.
pub fn completed(desk: &Desk, family: &Family, text: &str, tournament: bool) -> String {
    let mut text = text.trim().to_owned();
    if !text.starts_with(Record::DECISION_TITLE) {
        let (name, time) = (&family.current().name, local_time(desk.now));
        text = format!("{}{name}\n{time}, {}\n\n{text}", Record::DECISION_TITLE, desk.model.name);
    }
    let heading = format!("## {REJECTED}");
    for rival in family.rivals().filter(|_| tournament) {
        match text.rsplit_once(&heading) {
            Some((_, rejected)) if rejected.contains(&rival.name) => continue,
            Some(_) => {}
            None => text += &format!("\n\n{heading}"),
        }
        text += &format!("\n- {}: not chosen.", rival.name);
    }
    text + "\n"
}

/// Why a decision cannot land as it is, if it cannot.
pub fn check(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        bail!("The record is empty, so nothing was merged.");
    }
    match FIELDS.iter().find(|(_, placeholder)| text.contains(placeholder)) {
        Some((name, _)) => bail!("The record still has the placeholder under {name}, so nothing was merged."),
        None => Ok(()),
    }
}

/// Appends the one operation that lands a record in the desk's session and closes its branches.
pub fn land(desk: &mut Desk, record: Option<Record>, closes: Vec<Closing>) -> Result<()> {
    let tokens = records::tokens(&desk.session) + record.as_ref().map_or(0, |record| estimate(&records::text(record)));
    let allowance = records::allowance(&desk.budget().checkpoint);
    if record.is_some() && tokens > allowance {
        bail!(
            "Records would take {} tokens of their {}. Shorten this one, or take an old one out with `decisions --retire N`.",
            thousands(tokens),
            thousands(allowance)
        );
    }
    desk.commit(Actor::User, Action::Land { record, closes })
}
