//! Finds the earlier tries of a call that keeps failing, folded or not.

use std::collections::BTreeMap;

use super::Ledger;
use super::line::Line;
use crate::transcript::{Call, PartId};
use crate::view::Live;

impl Ledger {
    /// The tries before `id` that ended as `call` did, newest first, back to message `from` or to one that did not.
    pub(crate) fn same_failures(&self, live: &Live, id: PartId, call: &Call, from: u32) -> Vec<PartId> {
        // Without a subject, two calls of a tool need not be about the same thing.
        let Some(failure) = Line::of_call(id, call).filter(|_| !call.subject.is_empty()) else { return Vec::new() };
        let folded = self.lines.iter().filter(|line| line.deed() == failure.deed());
        let mut tries: BTreeMap<_, _> = folded.map(|line| (line.id, line.ends_like(&failure))).collect();
        // A folded success on a file has no line.
        tries.extend(call.files.iter().filter_map(|file| Some((self.files.get(file)?.last_change()?, false))));
        for (&message, entry) in live.range(from..) {
            let same =
                entry.message.calls().filter(|(_, other)| other.tool == call.tool && other.subject == call.subject);
            tries.extend(same.map(|(ordinal, other)| {
                let id = PartId { message, ordinal };
                (id, Line::of_call(id, other).is_some_and(|line| line.ends_like(&failure)))
            }));
        }
        // Calls of one step were made before any of them had failed.
        let earlier = tries.into_iter().rev().filter(|(other, _)| (from..id.message).contains(&other.message));
        let mut same: Vec<_> = earlier.take_while(|(_, is_same)| *is_same).map(|(other, _)| other).collect();
        same.dedup_by_key(|other| other.message);
        same
    }
}
