//! The append-only record of what was done to a session's view.
//!
//! Every operation is anchored to the history: it stands for as long as the messages before it do. That one
//! rule gives the host's undo and forks their meaning, for every kind of operation.

use serde::{Deserialize, Serialize};

use crate::ledger::Ledger;
use crate::model::Unit;
use crate::planner::Appetite;
use crate::transcript::Millis;
use crate::view::View;

#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    /// Counts up from one within a session. A fork keeps its parent's numbers.
    pub seq: u32,
    /// The operation that this one builds on, which makes the journal a graph of edits.
    pub parent: Option<u32>,
    /// How many messages the history held.
    pub anchor: u32,
    pub time: Millis,
    pub actor: Actor,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Actor {
    Planner,
    Host,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    /// The view changed before its end. The new one is this operation's [`Snapshot`].
    Rewrite(Receipt),
    /// The history was cut back to the anchor, which takes back every operation anchored later.
    Retract,
    /// The host began to compact, and showed us its first `seen` messages.
    Compact { seen: u32 },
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
}

/// All that a rewrite leaves behind: the bytes to send, and what the next rewrite starts from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub view: View,
    pub ledger: Ledger,
    pub appetite: Appetite,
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

/// The rewrite whose view is in force.
pub fn current_rewrite(journal: &[Operation]) -> Option<&Operation> {
    standing(journal).find(|operation| matches!(operation.action, Action::Rewrite(_)))
}

/// How many messages the host showed us, if it began to compact and no message has come since.
pub fn compaction_under_way(journal: &[Operation], length: u32) -> Option<u32> {
    standing(journal).take_while(|operation| operation.anchor == length).find_map(|operation| match operation.action {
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
