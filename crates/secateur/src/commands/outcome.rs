//! What a command gives back: a report, shown as text or as JSON, or a need that its caller has to meet first.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::Fork;

/// What a command has to say.
pub trait Report: Serialize {
    fn text(&self) -> String;

    fn succeeded(&self) -> bool {
        true
    }
}

pub struct Reply {
    pub text: String,
    pub json: Value,
    pub succeeded: bool,
}

impl Reply {
    /// The session that the user should be taken to.
    pub fn goto(&self) -> Option<&str> {
        self.json["goto"].as_str()
    }
}

pub enum Outcome {
    Done(Reply),
    /// Ask the user, then run the command again with `Given::confirmed`.
    Confirm(String),
    /// Put `prompt` to `model`, then run `line` with its answer in `Given::draft`.
    Draft {
        prompt: String,
        model: String,
        line: String,
    },
    /// Show the user a drafted record, then run `line` with `Given::confirmed`, and with any changes in `Given::draft`.
    Review {
        text: String,
        line: String,
    },
    Fork(Fork),
    /// Wake the agent with this cue.
    Resume(String),
}

/// A review, for a caller that can ask but has no editor.
pub fn review_question(record: &str) -> String {
    format!("{record}\nLand this record?")
}

/// What the caller has obtained for a command.
#[derive(Clone, Copy, Default)]
pub struct Given<'a> {
    pub confirmed: bool,
    /// A model's answer, a reviewed record or a fork's id.
    pub draft: Option<&'a str>,
}

pub fn done(report: &impl Report) -> Result<Outcome> {
    Ok(Outcome::Done(Reply { text: report.text(), json: serde_json::to_value(report)?, succeeded: report.succeeded() }))
}

/// A short reply. `details` is an object that joins it in JSON.
pub fn said(message: impl Into<String>, mut details: Value) -> Result<Outcome> {
    let text = message.into();
    details["message"] = text.clone().into();
    Ok(Outcome::Done(Reply { text, json: details, succeeded: true }))
}
