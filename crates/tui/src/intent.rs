//! What a screen wants done by whoever runs it.

use std::collections::BTreeSet;

use secateur_core::transcript::PartId;

#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    Close,
    /// The words of a command, for the current session.
    Run(Vec<String>),
    Crop(Marks),
    Move(Move),
    Label {
        session: String,
        message: u32,
        text: String,
    },
    Copy(String),
    /// Merge with a record that the user writes.
    WriteRecord,
    /// Merge with the record under review.
    Approve,
    /// Go back to the editor with the record under review.
    Revise,
    /// Stop the draft that is under way, and whatever it was for.
    Cancel,
}

impl Intent {
    pub(crate) fn run<const N: usize>(words: [&str; N]) -> Intent {
        Intent::Run(words.map(str::to_owned).to_vec())
    }
}

/// A switch to another session, or to a new fork of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Move {
    pub session: String,
    /// Fork it with this many messages.
    pub fork: Option<u32>,
    pub name: String,
    /// Empty for the same model.
    pub model: String,
    /// Put the first message that the fork leaves out into the prompt.
    pub prefill: bool,
    /// The current session's messages from this one on are left behind.
    pub leaves_from: u32,
    /// The numbers of the records that the destination lacks.
    pub leaves_records: Vec<u32>,
    /// How much that is, in words.
    pub leaves: String,
    /// Summarise them, with this focus, which may be empty.
    pub summary: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    pub results: BTreeSet<PartId>,
    pub turns: BTreeSet<u32>,
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        self.results.is_empty() && self.turns.is_empty()
    }
}
