//! Decision records and jump summaries, word for word.
//!
//! A record opens the prompt that the user sent after it landed, so that it is read in its place and the cache
//! lasts. While that prompt is not shown, the record is in the checkpoint.

use crate::branch::{Landed, Record, RecordKind};
use crate::purse::{CheckpointBudget, Purse, Section};
use crate::session::Session;
use crate::text::{count, defuse, excerpt};
use crate::tokens::estimate;
use crate::transcript::{PartId, Source};
use crate::view::{StandIn, View};

pub fn text(Record { kind, branch, text }: &Record) -> String {
    let branch = excerpt(branch, 80);
    let about = match kind {
        RecordKind::Decision => format!("The user approved this conclusion of a side branch, {branch}."),
        RecordKind::Summary => format!("The user moved here from {branch}. This sums up the turns left there."),
    };
    format!(
        "<secateur-record>\nA record, not a request. {about} Files changed there may still be changed.\n\n{}\n</secateur-record>\n",
        defuse(text.trim())
    )
}

pub fn tokens(session: &Session) -> u32 {
    session.state().branching.in_force().map(|landed| estimate(&text(&landed.record))).sum()
}

/// Records get as much room as the user's words do.
pub fn allowance(budget: &CheckpointBudget) -> u32 {
    budget.words
}

/// Oldest first. A record is refused if it does not fit, so some are missing only on a smaller model.
fn affordable<'a>(session: &'a Session, budget: &CheckpointBudget) -> Vec<(&'a Landed, String)> {
    let mut purse = Purse(allowance(budget));
    let newest_first = session.state().branching.in_force().rev().map(|landed| (landed, text(&landed.record)));
    let mut records: Vec<_> = newest_first.filter(|(_, text)| purse.pay(text)).collect();
    records.reverse();
    records
}

fn carrier(session: &Session, view: &View, landed: &Landed) -> Option<PartId> {
    let earlier_turns = landed.anchor.checked_sub(1).map_or(0, |last| session.turn_of(last));
    let message = session.turn(earlier_turns + 1)?.start;
    let mut shown = session.live().get(&message)?.shown(view.kept.get(&message)?);
    shown
        .find(|part| part.content.text_from(Source::User).is_some())
        .map(|part| PartId { message, ordinal: part.ordinal })
}

pub(super) fn section(session: &Session, view: &View, budget: &CheckpointBudget) -> Section {
    let records = affordable(session, budget);
    let missing = session.state().branching.in_force().count() - records.len();
    let uncarried = records.into_iter().filter(|(landed, _)| carrier(session, view, landed).is_none());
    let note = (missing > 0).then(|| format!("({} left out for lack of room)\n", count(missing as u64, "record")));
    ("Records from other branches".to_owned(), uncarried.map(|(_, text)| text).chain(note).collect())
}

/// Puts each record that is not in the checkpoint before its prompt.
pub fn attach(session: &Session, view: &mut View, budget: &CheckpointBudget) {
    for (landed, text) in affordable(session, budget).into_iter().rev() {
        let Some(part) = carrier(session, view, landed) else { continue };
        let covers = view.kept.entry(part.message).or_default();
        let words = match covers.get(&part.ordinal) {
            Some(StandIn::Stub(shown)) => shown,
            _ => session.content(part).map_or("", |content| content.body()),
        };
        covers.insert(part.ordinal, StandIn::Stub(format!("{text}\n{words}")));
    }
}
