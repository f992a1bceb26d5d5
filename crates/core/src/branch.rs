//! Where a session stands among its forks, and what it has been told of them.
//!
//! A merge is one operation in the parent's journal. It holds the record and closes the branch, so no crash can
//! leave one without the other.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opening {
    pub name: String,
    /// `provider/id`, if it is to run on a model of its own.
    pub model: Option<String>,
    pub parent_model: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub text: String,
    pub tournament: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub kind: RecordKind,
    /// The name of the branch that it tells of.
    pub branch: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RecordKind {
    /// What a merged branch concluded.
    Decision,
    /// What a jump left behind.
    Summary,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Closing {
    pub session: String,
    pub status: Status,
    pub note: String,
}

#[derive(Clone, Debug)]
pub struct Closure {
    pub closing: Closing,
    pub seq: u32,
    pub time: Millis,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Open,
    Squashed,
    Rejected,
    Abandoned,
}

#[derive(Clone, Debug)]
pub struct Landed {
    /// Counts from one, and stays whatever is undone.
    pub number: u32,
    pub seq: u32,
    /// The length of the history when it landed.
    pub anchor: u32,
    pub time: Millis,
    pub record: Record,
    /// The user has taken it out of the prompt.
    pub retired: bool,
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

impl Record {
    pub const DECISION_TITLE: &str = "# Decision: ";

    /// Its first line that says something: a decision's outcome, or a summary's goal.
    pub fn gist(&self) -> &str {
        // The line under a decision's title is its date and model.
        let preamble = if self.text.starts_with(Record::DECISION_TITLE) { 2 } else { 0 };
        let says_something = |line: &&str| !line.is_empty() && !line.starts_with('#');
        let lines = || self.text.lines().map(str::trim);
        lines().skip(preamble).find(says_something).or_else(|| lines().find(says_something)).unwrap_or("")
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gist_is_the_first_thing_that_a_record_says() {
        for text in [
            "## Goal\nKeep it.\n\n## Constraints\nNone.",
            "# Decision: a\n2027-01-04, a/b\n\n## Outcome\nKeep it.\n\n## Why\nIt works.",
            "# Decision: a\n2027-01-04, a/b\n\nKeep it.\n\n## Rejected alternatives\n- b: not chosen.",
            "# Decision: a\nKeep it.",
        ] {
            assert_eq!(Record { kind: RecordKind::Decision, branch: "a".into(), text: text.into() }.gist(), "Keep it.");
        }
    }
}
