//! How a branch opens and closes, and the record that it leaves.
//!
//! A merge is one operation in the parent's journal. It holds the record and closes the branch, so no crash can
//! leave one without the other.

use serde::{Deserialize, Serialize};

use crate::transcript::Millis;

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
        f.write_str(&crate::text::name_of(self))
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
