//! What a journal adds up to.

use std::collections::{BTreeMap, BTreeSet};

use crate::branching::Branching;
use crate::edits::{Edit, Edits};
use crate::journal::{self, Action, Actor, Operation};
use crate::memory::Memory;

/// A restore by the model lapses with one that comes this many messages later, or they would pile up without end.
const MODEL_RESTORE_MESSAGES: u32 = 200;

#[derive(Clone, Debug, Default)]
pub struct State {
    /// The newest operation. A snapshot notes how far it has taken the journal in.
    pub seq: u32,
    pub edits: Edits,
    pub memory: Memory,
    pub branching: Branching,

    /// The node of the edit graph that is checked out.
    pub head: Option<u32>,
    /// Named lines of edits, with their newest nodes.
    pub forks: BTreeMap<String, Option<u32>>,
    pub fork: Option<String>,
    /// The user's operations that `undo` and `redo` would take next, last.
    pub undoable: Vec<u32>,
    pub redoable: Vec<u32>,
    pub undone: BTreeSet<u32>,

    /// The newest operation that applies at once.
    pub urgent: u32,
    /// The newest cover that waits for a rewrite.
    pub queued: u32,
    /// The newest restore that waits for a rewrite or the next turn.
    pub restoring: u32,
    pub fold_asked: u32,

    pub off: bool,
    /// When it was last switched off or on.
    pub switched: u32,
    pub manual: Option<bool>,
    pub profile: Option<String>,
    /// The model's edits that wait for the user's approval.
    pub proposals: Vec<Edit>,
    /// Commands from a shell that wait for a host with a model.
    pub jobs: Vec<String>,
    /// The anchor of the newest cover by the model or the user, and those of the nudges since.
    pub ignored_nudges: Vec<u32>,
}

impl State {
    pub fn of(journal: &[Operation]) -> State {
        let standing = journal::standing_in_order(journal);
        let mut state = State { seq: journal.last().map_or(0, |last| last.seq), ..State::default() };
        for operation in &standing {
            state.follow(operation, &standing);
        }
        let path = path(&standing, state.head);
        let is_models_restore = |operation: &Operation| {
            operation.actor == Actor::Model
                && matches!(&operation.action, Action::Edit { edits } if edits.iter().any(Edit::restores))
        };
        let newest_restore =
            standing.iter().rfind(|operation| is_models_restore(operation)).map(|newest| newest.anchor);
        let lapsed_before = newest_restore.unwrap_or(0).saturating_sub(MODEL_RESTORE_MESSAGES);
        let mut summaries = 0;
        for operation in standing {
            let counts = !state.undone.contains(&operation.seq);
            match &operation.action {
                Action::Memory { patch } if counts => drop(state.memory.patch(operation.actor, patch)),
                Action::Edit { edits } => {
                    for edit in edits {
                        // A summary keeps its number whatever is undone or checked out.
                        summaries += u32::from(edit.adds_summary());
                        if counts && path.contains(&operation.seq) {
                            state.edits.apply(edit, operation.actor, edit.adds_summary().then_some(summaries));
                            if operation.actor == Actor::Model && operation.anchor < lapsed_before {
                                state.edits.release(edit);
                            }
                        }
                    }
                }
                _ => state.branching.follow(operation, counts),
            }
        }
        state.edits.index();
        state
    }

    fn follow(&mut self, operation: &Operation, standing: &[&Operation]) {
        let Operation { seq, actor, action, .. } = operation;
        let by_user = *actor == Actor::User;
        let action_of = |seq: &u32| Some(&node(standing, *seq)?.action);
        if by_user {
            let bears_on = match action {
                Action::Undo { of } | Action::Redo { of } => action_of(of),
                _ => Some(action),
            };
            self.urgent = if bears_on.is_some_and(Action::is_clerical) { self.urgent } else { *seq };
            let shares_facts = matches!(action, Action::Memory { patch } if patch.contains_key(crate::memory::PROJECT));
            let is_edit = matches!(action, Action::Edit { .. } | Action::Memory { .. } | Action::Fold);
            let is_branching = matches!(action, Action::Branch(_) | Action::Land { .. } | Action::Retire { .. });
            if is_edit && !shares_facts || is_branching {
                self.undoable.push(*seq);
                self.redoable.clear();
            }
        }
        let is_fold = |seq: &u32| action_of(seq) == Some(&Action::Fold);
        match action {
            Action::Edit { edits } => {
                self.head = Some(*seq);
                self.forks.extend(self.fork.clone().map(|name| (name, self.head)));
                if edits.iter().any(Edit::restores) {
                    self.restoring = *seq;
                }
                if edits.iter().any(|edit| matches!(edit, Edit::Cover { .. } | Edit::Drop(_) | Edit::Recompress(_))) {
                    self.queued = *seq;
                    if *actor != Actor::Planner {
                        self.ignored_nudges = vec![operation.anchor];
                    }
                }
            }
            Action::Checkout { to, fork } => {
                (self.head, self.fork, self.restoring) = (*to, fork.clone(), *seq);
                self.forks.extend(fork.clone().map(|name| (name, *to)));
            }
            Action::Undo { of } => {
                self.undoable.retain(|other| other != of);
                self.redoable.push(*of);
                self.undone.insert(*of);
                self.fold_asked = if is_fold(of) { 0 } else { self.fold_asked };
            }
            Action::Redo { of } => {
                self.redoable.retain(|other| other != of);
                self.undoable.push(*of);
                self.undone.remove(of);
                self.fold_asked = if is_fold(of) { *seq } else { self.fold_asked };
            }
            Action::Fold => self.fold_asked = *seq,
            Action::Switch { on } => (self.off, self.switched) = (!on, *seq),
            Action::Manual { on } => self.manual = Some(*on),
            Action::Profile { name } => self.profile.clone_from(name),
            Action::Propose { edits } => self.proposals.extend(edits.iter().cloned()),
            Action::Decide => {
                self.proposals.clear();
                // An approval follows the model's edit at once, and makes it the user's to undo.
                self.undoable.extend(self.head.filter(|_| by_user));
            }
            Action::Queue { line } => self.jobs.push(line.clone()),
            Action::Dequeue => self.jobs.clear(),
            Action::Nudge => self.ignored_nudges.push(operation.anchor),
            Action::Forked { .. } => {
                // The parent's own branches and merges are not the fork's to take back.
                let is_own = |seq: &u32| !matches!(action_of(seq), Some(Action::Branch(_) | Action::Land { .. }));
                self.undoable.retain(is_own);
                self.redoable.retain(is_own);
                self.jobs.clear();
            }
            Action::Rewrite(_)
            | Action::Ride
            | Action::Branch(_)
            | Action::Land { .. }
            | Action::Retire { .. }
            | Action::Draft(_)
            | Action::Label { .. }
            | Action::Retract
            | Action::Compact { .. }
            | Action::Memory { .. }
            | Action::Erase { .. } => {}
        }
    }
}

/// The nodes of the edit graph from its root to `head`. `standing` is in the journal's order.
pub fn path(standing: &[&Operation], head: Option<u32>) -> BTreeSet<u32> {
    let line = std::iter::successors(head.and_then(|head| node(standing, head)), |child| node(standing, child.parent?));
    line.map(|operation| operation.seq).collect()
}

fn node<'a>(standing: &[&'a Operation], seq: u32) -> Option<&'a Operation> {
    Some(standing[standing.binary_search_by_key(&seq, |operation| operation.seq).ok()?])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transcript::PartId;

    #[test]
    fn only_the_models_restores_lapse_and_only_with_a_much_later_one() {
        let mut journal = Vec::new();
        let mut restore = |length: u32, actor: Actor, message: u32| {
            let edits = vec![Edit::Restore(vec![PartId { message, ordinal: 0 }])];
            journal.push(journal::next(&journal, State::of(&journal).head, length, 0, actor, Action::Edit { edits }));
            State::of(&journal).edits.held_messages().into_keys().collect::<Vec<_>>()
        };
        restore(10, Actor::User, 1);
        restore(10, Actor::Model, 2);
        assert_eq!(restore(200, Actor::Model, 3), [1, 2, 3]);
        assert_eq!(restore(300, Actor::User, 4), [1, 2, 3, 4]);
        assert_eq!(restore(300, Actor::Model, 5), [1, 3, 4, 5]);
    }
}
