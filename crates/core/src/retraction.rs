//! What the journal gains when the host cuts the history back.
//!
//! A host's undo shows only with the next request, so the user's commands in between are anchored to messages
//! that are about to go. No turn has seen those commands, so they are issued again on what remains.

use std::collections::BTreeMap;

use crate::edits::{Dropped, Edit};
use crate::journal::{self, Action, Actor, Operation};
use crate::state::State;
use crate::transcript::{Millis, PartId};

/// The operations to append when a history of `from` messages is cut back to `length`.
pub fn retract(journal: &[Operation], from: u32, length: u32, now: Millis) -> Vec<Operation> {
    let mut unseen = journal::standing_in_order(journal);
    unseen.retain(|operation| operation.anchor == from && operation.actor == Actor::User);
    let mut after = journal.to_vec();
    after.push(journal::next(journal, None, length, now, Actor::Host, Action::Retract));
    let mut seqs: BTreeMap<_, _> = journal::standing(&after).map(|operation| (operation.seq, operation.seq)).collect();
    for operation in unseen {
        let Some(action) = reissued(&operation.action, length, &seqs) else { continue };
        let again = journal::next(&after, State::of(&after).head, length, operation.time, Actor::User, action);
        seqs.insert(operation.seq, again.seq);
        after.push(again);
    }
    after.split_off(journal.len())
}

/// `seqs` gives the number by which each operation that still stands now goes.
fn reissued(action: &Action, length: u32, seqs: &BTreeMap<u32, u32>) -> Option<Action> {
    Some(match action {
        Action::Edit { edits } => {
            let edits: Vec<_> = edits.iter().filter_map(|edit| within(edit.clone(), length)).collect();
            (!edits.is_empty()).then_some(Action::Edit { edits })?
        }
        Action::Undo { of } => Action::Undo { of: *seqs.get(of)? },
        Action::Redo { of } => Action::Redo { of: *seqs.get(of)? },
        Action::Checkout { to: Some(to), fork } => Action::Checkout { to: Some(*seqs.get(to)?), fork: fork.clone() },
        Action::Checkout { to: None, .. }
        | Action::Memory { .. }
        | Action::Fold
        | Action::Land { .. }
        | Action::Retire { .. } => action.clone(),
        _ => return None,
    })
}

/// What is left of an edit in the first `length` messages. New messages will take the numbers of the others.
fn within(mut edit: Edit, length: u32) -> Option<Edit> {
    let stays = |part: &PartId| part.message < length;
    let is_left = match &mut edit {
        Edit::Cover { parts, .. }
        | Edit::Mark { parts, .. }
        | Edit::Restore(parts)
        | Edit::Pin(parts)
        | Edit::Unpin(parts) => {
            parts.retain(stays);
            !parts.is_empty()
        }
        // A summary of messages that are gone would tell of work that was undone.
        Edit::Drop(Dropped { messages, summary: Some(_), .. }) => messages.end <= length,
        Edit::Drop(Dropped { messages, spared, .. }) => {
            spared.retain(stays);
            messages.end = messages.end.min(length);
            messages.start < messages.end
        }
        Edit::Decompress(_) | Edit::Recompress(_) | Edit::Reset => true,
    };
    is_left.then_some(edit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_since_the_last_request_outlive_the_turn_that_is_undone() {
        let parts = |messages: &[u32]| messages.iter().map(|&message| PartId { message, ordinal: 0 }).collect();
        let pin = |messages: &[u32]| Action::Edit { edits: vec![Edit::Pin(parts(messages))] };
        let mut journal = Vec::new();
        for (length, actor, action) in [
            (8, Actor::User, pin(&[1])),
            (10, Actor::Model, pin(&[2])),
            (10, Actor::User, pin(&[3, 9])),
            (10, Actor::User, pin(&[9])),
            (10, Actor::User, pin(&[4])),
            (10, Actor::User, Action::Undo { of: 5 }),
        ] {
            journal.push(journal::next(&journal, State::of(&journal).head, length, 0, actor, action));
        }
        journal.extend(retract(&journal, 10, 6, 0));
        let state = State::of(&journal);
        assert_eq!(state.edits.keeps.keys().copied().collect::<Vec<_>>(), parts(&[3]));
        assert_eq!(state.redoable.len(), 1);
    }
}
