//! One grammar for `secateur …` in a shell and `/context …` in OpenCode.

mod answer;
pub mod apply;
pub mod branch;
mod btw;
mod budget;
pub mod carry_on;
mod compress;
pub mod consumers;
mod control;
pub mod cut;
mod decisions;
mod export;
mod focus;
mod guard;
pub mod heartbeat;
mod history;
mod insights;
mod intake;
mod keep;
mod merge;
mod outcome;
pub mod prefixes;
mod purge;
mod requests;
mod rescue;
mod restore;
mod see;
mod side_call;
pub mod slash;
mod status;
pub mod subject;
mod summaries;
mod threads;
pub mod undo;

use anyhow::Result;
use clap::Subcommand;
use secateur_core::settings::Settings;

use crate::config;
use crate::desk::Desk;
use crate::place::Place;
pub use branch::Fork;
pub use outcome::{Given, Outcome, Reply, Report, done, review_question, said};

/// The commands that need no session.
#[derive(Subcommand)]
pub enum General {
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
pub enum OnSession {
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
    /// List the requests, each with its size and the size of the whole history
    Requests,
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
    Compress(compress::CompressArgs),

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
    Decisions(decisions::DecisionsArgs),
    /// Name a point in the session; without text, remove the name
    Label(branch::LabelArgs),

    /// Have a model sort the turns into main, side and mixed
    Classify,
    /// Have a model park the side threads and take out stale output
    Focus(focus::FocusArgs),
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
    Purge(purge::PurgeArgs),
    /// Accept the edits that the model has asked for
    Approve,
    /// Refuse the edits that the model has asked for
    Reject,
}

#[derive(clap::Args)]
pub struct Words {
    #[arg(value_name = "TEXT", allow_negative_numbers = true)]
    words: Vec<String>,
}

impl Words {
    fn text(&self) -> String {
        self.words.join(" ")
    }
}

#[derive(clap::Args)]
pub struct Target {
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

impl General {
    /// `session` is the one that the command was typed in.
    pub fn run(&self, place: &Place, settings: &Settings, session: Option<&str>) -> Result<Outcome> {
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
    pub fn run_on_project(&self, place: &Place, no_session: anyhow::Error) -> Result<Outcome> {
        let OnSession::Threads(args) = self else { return Err(no_session) };
        let store = place.store()?;
        threads::run(store.as_ref(), &config::project(&place.directory.to_string_lossy()), args)
    }

    pub fn run(&self, place: &Place, desk: &mut Desk, given: Given) -> Result<Outcome> {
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
            Requests => done(&requests::run(desk)?),
            Why => see::why(desk),
            Heartbeat => done(&heartbeat::run(place, desk)?),
            Guard(args) => guard::run(place, desk, args),
            Crop(args) => cut::crop(desk, args),
            Sweep { n } => cut::sweep(desk, n.map(|n| n as usize)),
            Now => cut::now(desk),
            Compress(args) => compress::compress(desk, args, given),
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
            Decisions(args) => decisions::decisions(place, desk, args),
            Label(args) => branch::label(desk, args),
            Classify => focus::classify(desk, given),
            Focus(args) => focus::focus(desk, args, given),
            Btw(question) => btw::btw(desk, &question.text(), given),
            On => control::switch(place, desk, true),
            Off => control::switch(place, desk, false),
            Manual { switch } => control::manual(desk, *switch),
            Profile { name } => control::profile(desk, name.as_deref()),
            Resume => Ok(Outcome::Resume(desk.settings.prompts.get("resume").to_owned())),
            Purge(args) => purge::purge(place, desk, args, given),
            Approve => control::decide(desk, true),
            Reject => control::decide(desk, false),
        }
    }
}
