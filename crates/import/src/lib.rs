//! Reads what other context managers have stored, and says what each piece is in Secateur's terms. It writes nothing.

mod acp;
mod context_tree;
mod contextos;
mod frankencode;
mod search;
mod settings;
mod smart_context;

use std::path::{Path, PathBuf};

use secateur_core::branch::{Closing, Opening, Record};
use secateur_core::threads::Thread;
use secateur_setup::{Layer, Paths};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use search::Search;

/// All that one tool has left on this machine.
pub struct Found {
    pub tool: &'static str,
    /// The configs that still load it.
    pub listed_in: Vec<PathBuf>,
    pub items: Vec<Item>,
    pub left_out: Vec<LeftOut>,
}

pub struct Item {
    pub source: PathBuf,
    pub piece: Piece,
}

#[derive(Serialize)]
pub struct LeftOut {
    pub source: PathBuf,
    pub what: String,
    pub why: String,
}

#[derive(Serialize)]
pub enum Piece {
    Setting {
        layer: Layer,
        key: Vec<String>,
        value: Value,
    },
    /// One member of a setting that is a list.
    Listed {
        layer: Layer,
        key: Vec<String>,
        value: Value,
    },
    Prompt {
        layer: Layer,
        name: &'static str,
        text: String,
    },
    Fact {
        directory: PathBuf,
        text: String,
    },
    Thread {
        directory: String,
        thread: Thread,
    },
    Branch(Branch),
    ForSession {
        session: String,
        carried: Carried,
    },
}

#[derive(Serialize)]
pub struct Branch {
    pub parent: String,
    pub session: String,
    /// `None` for a fork that the host made.
    pub opening: Option<Opening>,
    pub closing: Option<Closing>,
}

/// What a session takes up with its next request. Messages go by the host's ids.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Carried {
    Summary {
        messages: Vec<String>,
        topic: String,
        text: String,
    },
    Memory(Map<String, Value>),
    Profile(String),
    /// A record that was posted as a message. `None` if it was taken back.
    Decision {
        message: String,
        record: Option<Record>,
    },
    Label {
        message: String,
        text: String,
    },
    CroppedTurn {
        message: String,
    },
    /// One entry of `tools` for each cropped result.
    CroppedResults {
        message: String,
        tools: Vec<String>,
    },
}

/// Looks at the global files and at those of the project that `directory` is in.
pub fn find(paths: &Paths, directory: &Path) -> Vec<Found> {
    let readers: [(_, fn(&mut Search)); 6] = [
        ("ACP", acp::read_acp),
        ("DCP", acp::read_dcp),
        ("mega-smart-context", smart_context::read),
        ("context-tree", context_tree::read),
        ("ContextOS", contextos::read),
        ("Frankencode", frankencode::read),
    ];
    let configured = secateur_setup::Configured::read(paths, directory);
    let found = readers.into_iter().filter_map(|(tool, read)| {
        let mut search = Search::new(tool, paths, directory, &configured);
        read(&mut search);
        search.finish()
    });
    found.collect()
}
