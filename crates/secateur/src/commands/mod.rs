//! One grammar for `secateur …` in a shell and `/context …` in OpenCode.
//!
//! A command returns a report, which is shown as text or as JSON, or asks its caller for something first.

mod answer;
pub(crate) mod branch;
mod budget;
mod carry_on;
pub(crate) mod consumers;
mod control;
pub(crate) mod cut;
mod export;
mod format;
mod guard;
mod heartbeat;
mod history;
mod import;
mod insights;
mod intake;
mod keep;
mod merge;
mod prefixes;
mod replay;
mod rescue;
mod restore;
mod see;
mod setup;
mod shell;
pub mod slash;
mod status;
mod subject;
mod summaries;
mod threads;
mod tidy;
pub(crate) mod undo;
mod upkeep;

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use secateur_core::settings::Settings;
use secateur_setup::Paths;
use secateur_store::Store;
use serde::Serialize;
use serde_json::Value;

use crate::config;
use crate::desk::Desk;
pub use branch::Fork;
pub(crate) use format::{amount, local_time};
pub use setup::PLUGIN_FILES;
pub use shell::{grammar, main};

/// The commands that need no session.
#[derive(Subcommand)]
enum General {
    /// Show the savings of all sessions
    Stats,
    /// List the prompts, or print one
    Prompts(see::PromptsArgs),
    /// Write a report on how you use OpenCode, and where the money goes
    Insights(insights::Args),
    /// Score four risks to the context of your recent sessions, each with an action
    #[command(alias = "optimize-context")]
    Budget(budget::Args),
    /// Write what a new session needs to carry on; needs no model and no running OpenCode
    Rescue(rescue::Args),
    /// Start a new session from the last rescue
    Continue(subject::Subject),
    /// Tell whether a request continues the current task, and pick the context that it needs
    Intake(intake::Args),
}

/// The commands about one session.
#[derive(Subcommand)]
enum OnSession {
    /// Show what the prompt holds, what is covered, and what that has saved
    Status,
    /// Show what fills the prompt, by category, tool and file
    Consumers,
    /// Print the model's memory, or one key or entry of it
    Memory { key: Option<String> },
    /// List the edits, undone ones too
    #[command(alias = "log")]
    History {
        /// Show every line of edits
        #[arg(long)]
        tree: bool,
    },
    /// List the summaries, or export them
    Summaries(summaries::Args),
    /// Explain the last cache miss
    Why,
    /// Print HEARTBEAT_OK, or one problem and one action
    Heartbeat,

    /// Take large results, or a turn, out of the prompt
    #[command(alias = "hide")]
    Crop(cut::CropArgs),
    /// Take out the results since your last message, or the last N
    Sweep {
        #[arg(value_parser = clap::value_parser!(u32).range(1..))]
        n: Option<u32>,
    },
    /// Fold with the next request, whatever it costs
    Now,
    /// Have a model summarise the older steps
    Compress(tidy::CompressArgs),

    /// Take back your last edit, branch or merge
    Undo,
    /// Make your last undone edit again
    Redo,
    /// Bring back what a summary stands for; bare, list the summaries
    Decompress { n: Option<restore::SummaryNumber> },
    /// Put a decompressed summary back; bare, list those
    Recompress { n: Option<restore::SummaryNumber> },
    /// Bring a part or a range back into the prompt
    #[command(alias = "unhide")]
    Restore(Target),
    /// End every cover and mark
    Reset,
    /// Search what is covered
    Recall(Words),
    /// Print what a hash or a handle names, or list the parts of a turn or a range
    Deref { handle: String },

    /// Keep a part or a range through folds, while the window has room; bare, list the pins
    Pin(Target),
    /// Let a pinned or restored part be folded again
    Unpin(Target),
    /// Print the session's goal, or set it
    #[command(alias = "goal")]
    Objective(Words),
    /// List the project's side threads, print one, or change its status
    Threads(threads::Args),
    /// Delete a key or an entry of the memory, such as facts.port or project.port
    Forget(Words),
    /// Write the task, the memory and your constraints to files that you can edit
    Guard(guard::Args),

    /// Fork the session as a named branch, which keeps the view and the cache
    Branch(branch::BranchArgs),
    /// Close this branch, and leave a record of what it concluded in its parent
    Merge(merge::MergeArgs),
    /// List the records that merges and jumps have left, or export them
    Decisions(merge::DecisionsArgs),
    /// Name a point in the session; without text, remove the name
    Label(branch::LabelArgs),

    /// Have a model sort the turns into main, side and mixed
    Classify,
    /// Have a model park the side threads and take out stale output
    Focus(tidy::FocusArgs),
    /// Ask a side question that leaves no trace in the session
    Btw(Words),

    /// Manage this session again
    On,
    /// Send this session's history as it is
    Off,
    /// Leave all covering to you, or hand it back
    Manual { switch: Option<control::Switch> },
    /// Show the profiles, or pin one to this session; `auto` unpins
    Profile { name: Option<String> },
    /// Have the agent carry on, with no message from you
    Resume,
    /// Take a turn out of the prompt, your words included
    Purge(control::PurgeArgs),
    /// Accept the edits that the model has asked for
    Approve,
    /// Refuse the edits that the model has asked for
    Reject,
}

#[derive(clap::Args)]
struct Words {
    #[arg(value_name = "TEXT", allow_negative_numbers = true)]
    words: Vec<String>,
}

impl Words {
    fn text(&self) -> String {
        self.words.join(" ")
    }
}

#[derive(clap::Args)]
struct Target {
    /// A handle (m12.1), a turn (t3), a range (m10..m40), a tool name, a path or quoted words
    #[arg(value_name = "TARGET", allow_negative_numbers = true)]
    words: Vec<String>,
}

impl Target {
    fn text(&self) -> String {
        self.words.join(" ")
    }
}

/// No shell takes the quotation marks off what is typed into OpenCode's prompt.
fn unquoted(text: &str) -> &str {
    let within = |mark: char| text.strip_prefix(mark)?.strip_suffix(mark).filter(|inner| !inner.contains(mark));
    within('"').or_else(|| within('\'')).unwrap_or(text)
}

/// What a command has to say.
trait Report: Serialize {
    fn text(&self) -> String;

    fn succeeded(&self) -> bool {
        true
    }
}

pub struct Reply {
    pub text: String,
    json: Value,
    succeeded: bool,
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

/// The user's environment and working directory.
pub struct Place {
    pub paths: Paths,
    pub directory: PathBuf,
}

fn done(report: &impl Report) -> Result<Outcome> {
    Ok(Outcome::Done(Reply { text: report.text(), json: serde_json::to_value(report)?, succeeded: report.succeeded() }))
}

/// A short reply. `details` is an object that joins it in JSON.
fn said(message: impl Into<String>, mut details: Value) -> Result<Outcome> {
    let text = message.into();
    details["message"] = text.clone().into();
    Ok(Outcome::Done(Reply { text, json: details, succeeded: true }))
}

impl General {
    /// `session` is the one that the command was typed in.
    fn run(&self, place: &Place, settings: &Settings, session: Option<&str>) -> Result<Outcome> {
        match self {
            General::Insights(args) => done(&insights::run(place, settings, args)?),
            General::Budget(args) => done(&budget::run(place, settings, args)?),
            General::Rescue(args) => rescue::run(place, args, session),
            General::Continue(subject) => carry_on::offer(place, subject),
            General::Intake(args) => intake::run(place, settings, args, session),
            General::Stats => done(&see::stats(place)?),
            General::Prompts(args) => see::prompts(settings, args),
        }
    }
}

impl OnSession {
    /// For a caller that has no session, which is an error unless the command is about the project.
    fn run_on_project(&self, place: &Place, no_session: anyhow::Error) -> Result<Outcome> {
        let OnSession::Threads(args) = self else { return Err(no_session) };
        let store = Store::open_existing(&place.paths.data_dir())?;
        threads::run(store.as_ref(), &config::project(&place.directory.to_string_lossy()), args)
    }

    fn run(&self, place: &Place, desk: &mut Desk, given: Given) -> Result<Outcome> {
        let mut outcome = self.dispatch(place, desk, given)?;
        if let Outcome::Done(reply) = &mut outcome
            && desk.session.state().off
            && reply.json["applied"] == true
        {
            reply.text += "\nSecateur is off in this session, so the prompt changes only after `on`.";
        }
        Ok(outcome)
    }

    fn dispatch(&self, place: &Place, desk: &mut Desk, given: Given) -> Result<Outcome> {
        use OnSession::*;
        match self {
            Status => done(&status::run(desk)?),
            Consumers => done(&consumers::run(desk)),
            Memory { key } => see::memory(desk, key.as_deref()),
            History { tree } => see::history(desk, *tree),
            Summaries(args) => summaries::run(place, desk, args),
            Why => see::why(desk),
            Heartbeat => done(&heartbeat::run(place, desk)?),
            Guard(args) => guard::run(place, desk, args),
            Crop(args) => cut::crop(desk, args),
            Sweep { n } => cut::sweep(desk, n.map(|n| n as usize)),
            Now => cut::now(desk),
            Compress(args) => tidy::compress(desk, args, given),
            Undo => undo::undo(desk),
            Redo => undo::redo(desk),
            Decompress { n } => restore::decompress(desk, *n),
            Recompress { n } => restore::recompress(desk, *n),
            Restore(target) => restore::restore(desk, &target.text()),
            Reset => restore::reset(desk),
            Recall(query) => restore::recall(desk, &query.text()),
            Deref { handle } => restore::deref(desk, handle),
            Pin(target) => keep::pin(desk, &target.text()),
            Unpin(target) => keep::unpin(desk, &target.text()),
            Objective(text) => keep::objective(desk, unquoted(&text.text())),
            Threads(args) => threads::run(Some(desk.store), &desk.project, args),
            Forget(entry) => keep::forget(desk, &entry.text()),
            Branch(args) => branch::branch(place, desk, args, given),
            Merge(args) => merge::merge(place, desk, args, given),
            Decisions(args) => merge::decisions(place, desk, args),
            Label(args) => branch::label(desk, args),
            Classify => tidy::classify(desk, given),
            Focus(args) => tidy::focus(desk, args, given),
            Btw(question) => tidy::btw(desk, &question.text(), given),
            On => control::switch(place, desk, true),
            Off => control::switch(place, desk, false),
            Manual { switch } => control::manual(desk, *switch),
            Profile { name } => control::profile(desk, name.as_deref()),
            Resume => Ok(Outcome::Resume(desk.settings.prompts.get("resume").to_owned())),
            Purge(args) => control::purge(place, desk, args, given),
            Approve => control::decide(desk, true),
            Reject => control::decide(desk, false),
        }
    }
}
