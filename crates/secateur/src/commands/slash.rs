//! The grammar as `/context …` in OpenCode.

use anyhow::{Result, anyhow, bail};
use clap::error::{ContextKind, ErrorKind};
use clap::{Parser, Subcommand};
use secateur_core::settings::Settings;
use secateur_core::transcript::Millis;
use secateur_store::Store;
use serde_json::json;

use super::{General, Given, OnSession, Outcome, said};
use crate::desk::{self, Desk};
use crate::place::Place;

/// The commands that are slash commands of their own, with their descriptions.
pub const ALIASES: [(&str, &str); 10] = [
    ("branch", "Fork this session as a named branch"),
    ("merge", "Close this branch, and keep its conclusion"),
    ("decisions", "Show the records of merged branches"),
    ("objective", "Show or set the session's goal"),
    ("focus", "Park side threads and take out stale output"),
    ("threads", "List the project's side threads"),
    ("btw", "Ask a side question that leaves no trace"),
    ("insights", "Write a report on your use of OpenCode"),
    ("optimize-context", "Score four risks to the context"),
    ("rescue", "Write what a new session needs to carry on"),
];

/// The commands that read the host's history. They get an engine of their own, so that no request waits for them.
pub const SCANS: [&str; 5] = ["insights", "budget", "optimize-context", "rescue", "intake"];

pub const SHELL_ONLY: [&str; 8] = ["install", "uninstall", "doctor", "import", "gc", "replay", "demo", "completions"];

/// See and steer the context. `/context help COMMAND` lists a command's options.
#[derive(Parser)]
#[command(name = "/context", no_binary_name = true, color = clap::ColorChoice::Never, term_width = 100)]
struct Slash {
    /// Do not ask for confirmation
    #[arg(long, global = true)]
    yes: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Open the tree of this session and its branches
    Tree,
    /// Open the context panel: budgets, archived turns, side threads and edits
    Panel,
    #[command(flatten)]
    OnSession(OnSession),
    #[command(flatten)]
    General(General),
}

/// People do not quote what they type into a prompt, so only spaces split it.
pub fn words(line: &str) -> Vec<&str> {
    let mut words: Vec<_> = super::prefixes::translate(line.split_whitespace().collect());
    let takes_prose = match words.as_slice() {
        [_, "--help" | "-h" | "--yes" | "--", ..] => false,
        ["objective" | "goal" | "btw" | "recall", _, ..] => true,
        ["compress", focus @ ..] => !focus.iter().any(|word| word.starts_with("--range")),
        _ => false,
    };
    if takes_prose {
        words.insert(1, "--");
    }
    words
}

#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub place: &'a Place,
    pub store: &'a Store,
    pub settings: &'a Settings,
    pub session: Option<&'a str>,
    pub now: Millis,
}

pub fn run(caller: &Caller, line: &str, given: Given) -> Result<Outcome> {
    run_words(caller, words(line), given)
}

pub fn run_words<'a>(caller: &Caller, words: impl IntoIterator<Item = &'a str>, given: Given) -> Result<Outcome> {
    let Slash { yes, command } = match Slash::try_parse_from(words) {
        Ok(slash) => slash,
        Err(error) if error.use_stderr() => bail!("{}", mistake(&error)),
        Err(help) => return said(help.to_string(), json!({})),
    };
    let command = match command.unwrap_or(Command::OnSession(OnSession::Status)) {
        Command::Tree | Command::Panel => bail!("That needs OpenCode's terminal. In a shell, use `secateur tree`."),
        Command::General(command) => return command.run(caller.place, caller.settings, caller.session),
        Command::OnSession(command) => command,
    };
    desk::retrying(|| {
        let row = caller.session.map(|alias| caller.store.session(alias)).transpose()?.flatten();
        let Some(row) = row else {
            return command.run_on_project(caller.place, anyhow!(desk::UNSEEN));
        };
        let mut desk = Desk::open(caller.store, row, caller.settings, caller.now)?;
        command.run(caller.place, &mut desk, Given { confirmed: given.confirmed || yes, ..given })
    })
}

fn mistake(error: &clap::Error) -> String {
    let verb = error.get(ContextKind::InvalidSubcommand).filter(|_| error.kind() == ErrorKind::InvalidSubcommand);
    let text = error.to_string();
    let text = text.trim_start_matches("error: ").trim_end();
    match verb.map(ToString::to_string) {
        Some(verb) if SHELL_ONLY.contains(&verb.as_str()) => {
            format!("That works only in a shell: `secateur {verb}`.")
        }
        Some(_) => format!("{}`/context help` lists the commands.", text.split("Usage:").next().unwrap_or(text)),
        None => text.to_owned(),
    }
}
