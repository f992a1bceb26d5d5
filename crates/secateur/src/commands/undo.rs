//! `undo` and `redo`, of the user's own edits, branches, merges and landed summaries.

use anyhow::Result;
use secateur_core::edits::Edit;
use secateur_core::journal::{Action, Actor, Operation};
use secateur_core::text::inline;
use serde_json::json;

use super::apply::apply;
use super::{Outcome, said};
use crate::desk::Desk;

fn operation<'a>(desk: &'a Desk, seq: u32) -> Option<&'a Operation> {
    desk.journal.iter().rfind(|operation| operation.seq == seq)
}

pub fn describe(desk: &Desk, seq: u32) -> String {
    match operation(desk, seq).map(|operation| &operation.action) {
        Some(Action::Edit { edits }) => inline(&edits.iter().map(Edit::describe).collect::<Vec<_>>().join("; "), 200),
        Some(Action::Fold) => "the fold".to_owned(),
        Some(Action::Branch(opening)) => format!("the branch ⎇ {}", opening.name),
        Some(Action::Land { record: None, .. }) => "the discarding of a branch".to_owned(),
        Some(Action::Land { record: Some(record), closes }) => {
            format!("the {} of ⎇ {}", if closes.is_empty() { "summary" } else { "merge" }, record.branch)
        }
        Some(Action::Retire { number }) => format!("the retiring of record {number}"),
        _ => "the change to the memory".to_owned(),
    }
}

fn switch(desk: &mut Desk, action: Action, of: u32, deed: &str) -> Result<Outcome> {
    let deed = format!("{deed}: {}.", describe(desk, of));
    let Some(undone) = operation(desk, of).map(|operation| operation.action.clone()).filter(Action::is_clerical) else {
        return apply(desk, action, &deed);
    };
    let abandons = matches!((&action, undone), (Action::Undo { .. }, Action::Branch(_)));
    let parent = desk.store.original_of(desk.row.id)?.filter(|_| abandons).map(|row| row.alias);
    desk.commit(Actor::User, action)?;
    let fate = if abandons { " It is abandoned, and stays in the tree." } else { "" };
    said(deed + fate, json!({ "applied": true, "goto": parent }))
}

pub fn undo(desk: &mut Desk) -> Result<Outcome> {
    let parent = desk.store.original_of(desk.row.id)?;
    // A branch whose trunk is deleted has nothing to go back to.
    let own = desk.session.state().undoable.last().and_then(|seq| operation(desk, *seq));
    let own = own.filter(|own| parent.is_some() || !matches!(own.action, Action::Branch(_)));
    let (own, own_time) = own.map(|own| (own.seq, own.time)).unzip();
    // The merge that closed this branch is in its parent's journal.
    if let Some(parent) = parent {
        let mut parent = desk.of(parent)?;
        let closure = parent.session.state().branching.closed.get(&desk.row.alias);
        let closure = closure.filter(|closure| Some(closure.time) >= own_time);
        if let Some(of) = closure.map(|closure| closure.seq) {
            return switch(&mut parent, Action::Undo { of }, of, "Undone");
        }
    }
    match own {
        Some(of) => switch(desk, Action::Undo { of }, of, "Undone"),
        None => said("You have made no edit to undo.", json!({ "applied": false })),
    }
}

pub fn redo(desk: &mut Desk) -> Result<Outcome> {
    match desk.session.state().redoable.last() {
        Some(&of) => switch(desk, Action::Redo { of }, of, "Redone"),
        None => said("There is nothing to redo.", json!({ "applied": false })),
    }
}
