//! What the plugin's TUI half and the screens say to each other. It is part of `plugin/wire.ts`.

use secateur_tui::Mouse;
use secateur_tui::card::Button;
use secateur_tui::cells::{Ink, Paper, Run};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::commands::Fork;
use crate::notice::Notice;

/// The commands that the TUI half takes to the screens, because they may move the user or need a dialog.
pub const VERBS: [&str; 9] = ["tree", "panel", "branch", "merge", "decisions", "label", "undo", "redo", "ctree"];

#[derive(Deserialize, TS)]
pub struct ScreenCall {
    pub session: Option<String>,
    pub event: Event,
    #[ts(type = "number")]
    pub now: i64,
}

#[derive(Deserialize, TS)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[ts(rename = "ScreenEvent")]
pub enum Event {
    /// Starts over with a command, which decides whether anything is shown.
    Open {
        line: String,
        width: u16,
        height: u16,
    },
    Resize {
        width: u16,
        height: u16,
    },
    Key {
        key: String,
        ctrl: bool,
        alt: bool,
        shift: bool,
    },
    Paste {
        text: String,
    },
    Mouse {
        action: Mouse,
        x: u16,
        y: u16,
    },
    /// The session may have grown.
    Refresh,
    /// Time has passed, and this much more of a draft has come.
    Progress {
        text: String,
    },
    /// What came of the last effect that needs an answer.
    Answer {
        text: String,
        failed: bool,
    },
}

#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Frame {
    /// Null while no screen is shown.
    pub rows: Option<Vec<Vec<Run>>>,
    pub effects: Vec<Effect>,
    /// Send `progress` several times a second.
    pub is_busy: bool,
}

#[derive(Serialize, TS)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Effect {
    /// Go back to where the screen was opened from.
    Close,
    Goto {
        session: String,
        prefill: Option<String>,
    },
    Say {
        text: String,
        failed: bool,
    },
    /// Have the server half run `resume`.
    Resume,
    /// Answer with the new session's id.
    Fork(Fork),
    /// Answer with the model's text.
    Draft {
        session: String,
        prompt: String,
        model: String,
    },
    /// Stop the draft, which then answers with a failure.
    Cancel,
    /// Lend the terminal to this program, and answer when it ends.
    Edit {
        program: String,
        arguments: Vec<String>,
    },
    /// Answer whether the terminal took it.
    Copy {
        text: String,
    },
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Glance {
    pub session: String,
    pub gauge_width: u16,
    pub card_width: u16,
    #[ts(type = "number")]
    pub now: i64,
}

/// What is always in sight. Each part is empty if it is switched off, or there is nothing to tell.
#[derive(Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Glanced {
    pub gauge: Vec<Vec<Run>>,
    pub gauge_width: u16,
    pub card: Vec<Vec<Run>>,
    pub buttons: Vec<Button>,
    pub notices: Vec<Notice>,
}

pub fn declarations(config: &ts_rs::Config) -> [String; 11] {
    macro_rules! of {
        ($($name:ty),*) => { [$(<$name>::decl(config)),*] };
    }
    of!(ScreenCall, Event, Mouse, Frame, Run, Ink, Paper, Effect, Glance, Glanced, Button)
}
