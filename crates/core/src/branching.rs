//! Where a session stands among its forks, and what it has been told of them.

use std::collections::BTreeMap;

use crate::branch::{Closing, Draft, Landed, Opening, Status};
use crate::journal::{Action, Operation};
use crate::transcript::Millis;

#[derive(Clone, Debug, Default)]
pub struct Branching {
    /// Those of its ancestors, oldest first, and then its own.
    pub origins: Vec<Origin>,
    /// `None` for a trunk, and for a fork that the host made.
    pub opening: Option<Opening>,
    /// The user has undone its opening.
    pub abandoned: bool,
    /// This session's own branches that are closed, by their ids in the host.
    pub closed: BTreeMap<String, Closure>,
    /// Oldest first, inherited ones included.
    pub records: Vec<Landed>,
    pub labels: BTreeMap<u32, String>,
    /// A decision record that waits for the user, with the length of the history that it was drafted from.
    pub draft: Option<(u32, Draft)>,
    landings: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub parent: String,
    /// How many messages it had in common with its parent.
    pub shared: u32,
    pub seq: u32,
    pub time: Millis,
}

#[derive(Clone, Debug)]
pub struct Closure {
    pub closing: Closing,
    pub seq: u32,
    pub time: Millis,
}

impl Branching {
    /// `counts` is false for an operation that the user has undone.
    pub(crate) fn follow(&mut self, operation: &Operation, counts: bool) {
        let Operation { seq, anchor, time, .. } = *operation;
        match &operation.action {
            Action::Forked { parent, shared } => {
                self.origins.push(Origin { parent: parent.clone(), shared: *shared, seq, time });
                (self.opening, self.abandoned, self.draft) = (None, false, None);
                self.closed.clear();
            }
            Action::Branch(opening) => (self.opening, self.abandoned) = (Some(opening.clone()), !counts),
            Action::Land { record, closes } => {
                self.landings += u32::from(record.is_some());
                if counts {
                    let landed = |record| Landed { number: self.landings, seq, anchor, time, record, retired: false };
                    self.records.extend(record.clone().map(landed));
                    for closing in closes {
                        self.closed.insert(closing.session.clone(), Closure { closing: closing.clone(), seq, time });
                    }
                }
            }
            Action::Retire { number } if counts => self
                .records
                .iter_mut()
                .filter(|landed| landed.number == *number)
                .for_each(|landed| landed.retired = true),
            Action::Label { message, text } if text.is_empty() => drop(self.labels.remove(message)),
            Action::Label { message, text } => drop(self.labels.insert(*message, text.clone())),
            Action::Draft(draft) => self.draft = Some((anchor, draft.clone())),
            _ => {}
        }
    }

    /// Where it leaves `ancestor`, which is its parent once the sessions between them are deleted.
    pub fn origin_in(&self, ancestor: &str) -> Option<Origin> {
        let mut shared = u32::MAX;
        self.origins.iter().rev().find_map(|origin| {
            shared = shared.min(origin.shared);
            (origin.parent == ancestor).then(|| Origin { shared, ..origin.clone() })
        })
    }

    /// The records that the model is sent.
    pub fn in_force(&self) -> impl DoubleEndedIterator<Item = &Landed> {
        self.records.iter().filter(|landed| !landed.retired)
    }

    /// What has become of the session named `own`, whose parent is `parent`.
    pub fn status(&self, own: &str, parent: &Branching) -> Status {
        let closed = parent.closed.get(own).map(|closure| closure.closing.status);
        closed.unwrap_or(if self.abandoned { Status::Abandoned } else { Status::Open })
    }
}

impl Origin {
    /// What is still shared. The host's undo can have cut either history back past the fork point.
    pub fn still_shared(&self, journals: [&[Operation]; 2]) -> u32 {
        let is_later_cut = |operation: &&Operation| operation.action == Action::Retract && operation.time >= self.time;
        journals.into_iter().flatten().filter(is_later_cut).map(|cut| cut.anchor).fold(self.shared, u32::min)
    }
}
