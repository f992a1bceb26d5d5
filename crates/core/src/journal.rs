//! The append-only record of what was done to a session's view.
//!
//! Every operation is anchored to the history: it stands for as long as the messages before it do. That one
//! rule gives the host's undo and forks their meaning, for every kind of operation.

use serde::{Deserialize, Serialize};

use crate::branch::{Closing, Draft, Opening, Record};
use crate::edits::Edit;
use crate::ledger::Ledger;
use crate::model::Unit;
use crate::purse::CheckpointBudget;
use crate::transcript::{Millis, PartId};
use crate::view::View;

pub use crate::actor::Actor;

#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    /// Counts up from one within a session. A fork keeps its parent's numbers.
    pub seq: u32,
    /// The node of the edit graph that was checked out, which makes the journal that graph.
    pub parent: Option<u32>,
    /// How many messages the history held.
    pub anchor: u32,
    pub time: Millis,
    pub actor: Actor,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    /// The view changed before its end. The new one is this operation's [`Snapshot`].
    Rewrite(Receipt),
    /// The history was cut back to the anchor, which takes back every operation anchored later.
    Retract,
    /// The host began to compact, and showed us its first `seen` messages.
    Compact {
        seen: u32,
    },
    /// The view grew by a nudge. Like a rewrite, it has a [`Snapshot`].
    Nudge,
    /// The newest step got [`Rider`]s, in the same way.
    Ride,

    /// A node of the edit graph. Its edits are undone together.
    Edit {
        edits: Vec<Edit>,
    },
    /// Moves to another node of the graph, or to its root, and follows the fork of that name from there.
    Checkout {
        to: Option<u32>,
        fork: Option<String>,
    },
    Memory {
        patch: serde_json::Map<String, serde_json::Value>,
    },
    /// The user asks for a fold with the next request.
    Fold,
    Undo {
        of: u32,
    },
    Redo {
        of: u32,
    },
    /// Our copy of the messages from `from` up to `to` is gone for good.
    Erase {
        from: u32,
        to: u32,
    },

    /// Edits that wait for the user's approval, and the end of that wait.
    Propose {
        edits: Vec<Edit>,
    },
    Decide,
    /// A command that waits for a host with a model, and the end of that wait.
    Queue {
        line: String,
    },
    Dequeue,

    /// The session began as a copy of the first `shared` messages of another. Earlier operations are inherited.
    Forked {
        parent: String,
        shared: u32,
    },
    /// The user made this fork as a branch. Undoing it abandons the branch.
    Branch(Opening),
    /// A record arrives from another branch, this session's branches close, or both.
    Land {
        record: Option<Record>,
        closes: Vec<Closing>,
    },
    /// Takes the record of this number out of the prompt.
    Retire {
        number: u32,
    },
    Draft(Draft),
    /// An empty text removes the label.
    Label {
        message: u32,
        text: String,
    },

    Switch {
        on: bool,
    },
    Manual {
        on: bool,
    },
    /// `None` lets the model and the default decide again.
    Profile {
        name: Option<String>,
    },
}

/// Why a rewrite happened and what it cost.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub reason: Reason,
    pub tokens_before: u32,
    pub tokens_after: u32,
    /// What it costs to write again the tokens that would have been read from the cache.
    pub price: f64,
    /// What each later request saves.
    pub saving_per_request: f64,
    pub unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Reading stale tokens had come to cost as much as the rewrite.
    Price,
    /// The cache was lost anyway.
    ColdCache,
    /// The request had too many tokens, media or bytes.
    Window,
    Compaction,
    /// An edit could not wait.
    Edit,
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Reason::Price => "stale tokens had cost as much as a rewrite",
            Reason::ColdCache => "the cache was cold anyway",
            Reason::Window => "the window was full",
            Reason::Compaction => "OpenCode compacted",
            Reason::Edit => "an edit could not wait",
        })
    }
}

/// All that a rewrite leaves behind: the bytes to send, and what the next rewrite starts from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// What is sent: the plan with the edits laid over it, and the checkpoint.
    pub view: View,
    /// What the planner alone would send.
    pub plan: View,
    pub ledger: Ledger,
    /// How far the working set stands above its usual size, as a share of that.
    pub appetite: f64,
    /// Fixed at each fold, so that an edit and its undo leave the same checkpoint.
    pub budget: Option<CheckpointBudget>,
    /// The newest operation that the view has taken in.
    pub applied: u32,
    /// The prompt's size after the last fold.
    pub left_tokens: u32,
    /// Each lasts for as long as its step is in the plan.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub riders: Vec<Rider>,
}

/// A change to a result that was made before it was first sent, and so cost no rewrite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rider {
    Note {
        on: PartId,
        text: String,
    },
    /// Stands for the result while the view shows its `twin` whole.
    Pointer {
        on: PartId,
        twin: PartId,
    },
}

impl Rider {
    pub fn carrier(&self) -> PartId {
        let (Rider::Note { on, .. } | Rider::Pointer { on, .. }) = self;
        *on
    }
}

impl Action {
    /// How many messages an operation of this kind depends on. An undo in the host leaves the user's choices alone.
    pub fn anchor(&self, length: u32) -> u32 {
        match self {
            Action::Switch { .. }
            | Action::Manual { .. }
            | Action::Profile { .. }
            | Action::Queue { .. }
            | Action::Dequeue
            | Action::Forked { .. }
            | Action::Branch(_) => 0,
            Action::Label { message, .. } => message + 1,
            Action::Memory { patch } if patch.keys().eq([crate::memory::CONSTRAINTS]) => 0,
            Action::Erase { from, .. } => from + 1,
            _ => length,
        }
    }

    /// Whether it only files sessions and messages, and so calls for no rewrite.
    pub fn is_clerical(&self) -> bool {
        matches!(self, Action::Branch(_) | Action::Label { .. } | Action::Draft(_) | Action::Land { record: None, .. })
    }
}

/// The next operation of a journal whose history holds `length` messages.
pub fn next(
    journal: &[Operation],
    head: Option<u32>,
    length: u32,
    time: Millis,
    actor: Actor,
    action: Action,
) -> Operation {
    Operation {
        seq: journal.last().map_or(1, |last| last.seq + 1),
        parent: head,
        anchor: action.anchor(length),
        time,
        actor,
        action,
    }
}

/// The operations that the history still bears out, newest first.
pub fn standing(journal: &[Operation]) -> impl Iterator<Item = &Operation> {
    let mut shortest = u32::MAX;
    journal.iter().rev().filter(move |operation| {
        let retracts = operation.action == Action::Retract;
        if retracts {
            shortest = shortest.min(operation.anchor);
        }
        !retracts && operation.anchor <= shortest
    })
}

/// [`standing`], oldest first.
pub fn standing_in_order(journal: &[Operation]) -> Vec<&Operation> {
    let mut operations: Vec<_> = standing(journal).collect();
    operations.reverse();
    operations
}

/// The operation whose snapshot is in force.
pub fn current_rewrite(journal: &[Operation]) -> Option<&Operation> {
    // A snapshot is void if it holds erased text, or comes from a fold that the user has taken back.
    let (mut before_seq, mut before_message) = (u32::MAX, u32::MAX);
    standing(journal).find(|operation| {
        match operation.action {
            Action::Erase { from, .. } => before_message = before_message.min(from),
            Action::Undo { of } if journal.iter().any(|undone| undone.seq == of && undone.action == Action::Fold) => {
                before_seq = before_seq.min(of)
            }
            _ => {}
        }
        matches!(operation.action, Action::Rewrite(_) | Action::Nudge | Action::Ride)
            && operation.seq < before_seq
            && operation.anchor <= before_message
    })
}

/// How many messages the host showed us, if it began to compact and no message has come since.
pub fn compaction_under_way(journal: &[Operation], length: u32) -> Option<u32> {
    standing(journal).filter(|operation| operation.anchor == length).find_map(|operation| match operation.action {
        Action::Compact { seen } => Some(seen),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_retraction_takes_back_only_what_came_before_it_and_lies_beyond_it() {
        let mark = Action::Compact { seen: 0 };
        let actions = [(10, mark.clone()), (30, mark.clone()), (20, Action::Retract), (30, mark)];
        let operation =
            |(seq, (anchor, action))| Operation { seq, parent: None, anchor, time: 0, actor: Actor::Host, action };
        let journal: Vec<_> = (1..).zip(actions).map(operation).collect();
        assert_eq!(standing(&journal).map(|operation| operation.seq).collect::<Vec<_>>(), [4, 1]);
    }
}
