//! `secateur …` in a shell: the shared grammar, and the commands that only a shell has.

mod demo;
mod import;
mod replay;
mod setup;
mod upkeep;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::{Parser, Subcommand};
use secateur_core::journal::{Action, Actor};
use secateur_core::settings::Settings;
use secateur_core::text::terminal_safe;
use secateur_core::transcript::Recording;
use secateur_setup::Paths;
use secateur_store::{SessionRow, Store};
use serde_json::json;

use crate::commands::slash::Caller;
use crate::commands::subject::{newest_export, newest_session};
use crate::commands::{General, Given, OnSession, Outcome, Reply, carry_on, done, heartbeat, review_question, said};
use crate::config;
use crate::desk::{self, Desk, scratch};
use crate::place::{self, Place};
use crate::screen::{Copied, terminal};

pub use setup::PLUGIN_FILES;

/// A context manager for the OpenCode coding agent: long sessions stay small and cheap, and nothing is lost.
#[derive(Parser)]
#[command(name = "secateur", version)]
struct Cli {
    /// Print JSON for programs to read
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Add Secateur to OpenCode 1 and 2
    Install(setup::Where),
    /// Remove Secateur from OpenCode; the archive stays
    Uninstall(setup::Where),
    /// Check the installation, the settings and the store
    Doctor,
    /// Bring over the settings and the work of ACP, DCP, mega-smart-context, context-tree, ContextOS and Frankencode
    Import(import::Args),
    /// Delete the sessions that OpenCode no longer has, and give unused space back
    Gc(upkeep::GcArgs),
    /// Estimate the bill with and without Secateur, on exports or on your OpenCode history
    Replay(replay::Args),
    /// Replay a made-up session, and in a terminal open its tree; needs no OpenCode and no key
    Demo,
    /// Open the tree of a session and its branches
    Tree(Choice),
    /// Print a script that completes these commands in your shell
    Completions { shell: clap_complete::Shell },
    /// Answer the plugin on standard input and output
    #[command(hide = true)]
    Serve,
    #[command(flatten)]
    General(General),
    #[command(flatten)]
    OnSession(OnSession),
}

/// What a shell adds to each command about a session.
#[derive(clap::Args)]
struct Choice {
    /// The session's id in OpenCode [default: this directory's newest]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Work on an export instead, or on the newest of several; nothing is saved
    #[arg(long, value_name = "EXPORT", num_args = 1.., conflicts_with = "session")]
    file: Vec<PathBuf>,
    /// Do not ask for confirmation
    #[arg(long)]
    yes: bool,
}

/// Every command and option that a shell has.
pub fn grammar() -> clap::Command {
    use clap::{Args, CommandFactory};
    let with_choice = |command: clap::Command| {
        let about = command.get_about().cloned().unwrap_or_default();
        if OnSession::has_subcommand(command.get_name()) { Choice::augment_args(command).about(about) } else { command }
    };
    Cli::command().mut_subcommands(with_choice)
}

/// `secateur context status` is taken for `secateur status`, since OpenCode has it as `/context status`.
fn arguments() -> impl Iterator<Item = std::ffi::OsString> {
    std::env::args_os().enumerate().filter(|(at, word)| *at != 1 || word != "context").map(|(_, word)| word)
}

pub fn main() -> ExitCode {
    use clap::FromArgMatches;
    let matches = grammar().get_matches_from(arguments());
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let choice = || Choice::from_arg_matches(matches.subcommand().map_or(&matches, |(_, matches)| matches));
    match run(cli, choice) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("secateur: {}", terminal_safe(&error.to_string()));
            ExitCode::FAILURE
        }
    }
}

fn run(Cli { json, command }: Cli, choice: impl FnOnce() -> Result<Choice, clap::Error>) -> Result<bool> {
    let place = || -> Result<Place> {
        Ok(Place {
            paths: Paths::from_env()?,
            directory: std::env::current_dir().context("the working directory is gone")?,
        })
    };
    let outcome = match command {
        Command::Install(scope) => done(&setup::install(&place()?, &scope)?),
        Command::Uninstall(scope) => done(&setup::uninstall(&place()?, &scope)?),
        Command::Doctor => done(&setup::doctor(&place()?)?),
        Command::Import(args) => done(&import::run(&place()?, &args)?),
        Command::Gc(args) => upkeep::gc(&place()?, &args),
        Command::Replay(args) => done(&replay::run(&place()?, &args)?),
        Command::Demo => {
            if !json && terminal::is_at_hand() {
                let (place, now) = (place()?, place::now());
                let (store, settings) = (&demo::store(&place, now)?, &Settings::default());
                terminal::run(
                    &Caller { place: &place, store, settings, session: Some(demo::SESSION), now },
                    Some(Copied::of(&Recording::default(), demo::CAVEAT)),
                )?;
            }
            done(&replay::demo())
        }
        Command::Tree(choice) => return tree(&place()?, &choice).map(|()| true),
        Command::Completions { shell } => setup::completions(shell),
        Command::Serve => {
            #[cfg(unix)]
            crate::sidecar::end_with_the_host();
            let input = io::BufReader::with_capacity(1 << 18, io::stdin());
            return Ok(crate::sidecar::serve(Paths::from_env()?, input, io::stdout().lock()).map(|()| true)?);
        }
        Command::General(General::Continue(subject)) if !json && terminal::is_at_hand() => {
            carry_on::launch(&place()?, &subject)
        }
        Command::General(command) => {
            place().and_then(|place| command.run(&place, &settings(&place.paths, &place.directory), None))
        }
        Command::OnSession(command @ OnSession::Heartbeat) => {
            on_session(&place()?, &command, &choice()?).or_else(|cause| done(&heartbeat::without_session(&cause)))
        }
        Command::OnSession(command) => on_session(&place()?, &command, &choice()?),
    }?;
    let Outcome::Done(Reply { text, json: value, succeeded }) = outcome else {
        bail!("that works only inside OpenCode, as /context")
    };
    let mut stdout = io::stdout();
    let text = if json { serde_json::to_string_pretty(&value)? } else { terminal_safe(text.trim_end()) };
    writeln!(stdout, "{text}")?;
    Ok(succeeded)
}

fn settings(paths: &Paths, directory: &Path) -> Settings {
    let loaded = config::load(paths, directory, None);
    loaded.problems.iter().for_each(|problem| eprintln!("secateur: {problem}"));
    loaded.value
}

/// The store, the session's name in it, and its settings.
fn chosen(place: &Place, choice: &Choice, export: Option<Recording>) -> Result<(Store, String, Settings)> {
    let (store, alias) = match export {
        Some(recording) => scratch::store_of(recording, &settings(&place.paths, &place.directory))?,
        None => {
            let store = place.store()?;
            let store =
                store.context("no session has run with Secateur yet; `secateur doctor` checks the installation")?;
            let alias = choice
                .session
                .clone()
                .map_or_else(|| newest_session(&store, &place.directory).map(|row| row.alias), Ok)?;
            (store, alias)
        }
    };
    let directory =
        if choice.file.is_empty() { named(&store, &alias)?.directory.into() } else { place.directory.clone() };
    Ok((store, alias, settings(&place.paths, &directory)))
}

fn named(store: &Store, alias: &str) -> Result<SessionRow> {
    store.session(alias)?.with_context(|| format!("Secateur has not seen a session named {alias}"))
}

fn tree(place: &Place, choice: &Choice) -> Result<()> {
    let export = newest_export(place, &choice.file)?;
    let copied = export.as_ref().map(|export| Copied::of(export, "an export; nothing is saved"));
    let (store, alias, settings) = chosen(place, choice, export)?;
    let caller = Caller { place, store: &store, settings: &settings, session: Some(&alias), now: 0 };
    terminal::run(&caller, copied)
}

fn on_session(place: &Place, command: &OnSession, choice: &Choice) -> Result<Outcome> {
    let (store, alias, settings) = match chosen(place, choice, newest_export(place, &choice.file)?) {
        Err(none) if choice.session.is_none() && choice.file.is_empty() => return command.run_on_project(place, none),
        chosen => chosen?,
    };
    let mut given = Given { confirmed: choice.yes, draft: None };
    loop {
        let outcome = desk::retrying(|| {
            let mut desk = Desk::open(&store, named(&store, &alias)?, &settings, place::now())?;
            match command.run(place, &mut desk, given)? {
                Outcome::Review { text, .. } => Ok(Outcome::Confirm(review_question(&text))),
                Outcome::Fork(_) => bail!("only OpenCode can fork its sessions; type /branch NAME there"),
                Outcome::Draft { line, .. } if choice.file.is_empty() => {
                    desk.commit(Actor::Host, Action::Queue { line })?;
                    said(
                        "That needs a model, so OpenCode will do it before this session's next request, and show the result.",
                        json!({ "queued": true }),
                    )
                }
                Outcome::Draft { .. } => bail!("that needs a model, and none can be asked about an export"),
                outcome => Ok(outcome),
            }
        })?;
        match outcome {
            Outcome::Confirm(question) if confirmed(&question)? => given.confirmed = true,
            Outcome::Confirm(_) => return said("Nothing was changed.", json!({})),
            Outcome::Done(mut reply) => {
                if !choice.file.is_empty() {
                    eprintln!("On an export: nothing is saved.");
                } else if choice.session.is_none() && !matches!(command, OnSession::Status) {
                    eprintln!("Session {}", terminal_safe(&alias));
                }
                reply.json["session"] = alias.into();
                return Ok(Outcome::Done(reply));
            }
            needs_host => return Ok(needs_host),
        }
    }
}

fn confirmed(question: &str) -> Result<bool> {
    if !io::stdin().is_terminal() {
        bail!("{question} Add --yes to confirm.");
    }
    eprint!("{} [y/N] ", terminal_safe(question));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opencode_is_told_every_command_that_only_a_shell_has() {
        let grammar = grammar();
        let names = grammar.get_subcommands().filter(|command| !command.is_hide_set()).map(clap::Command::get_name);
        let own =
            names.filter(|name| !General::has_subcommand(name) && !OnSession::has_subcommand(name) && *name != "tree");
        assert_eq!(own.collect::<Vec<_>>(), crate::commands::slash::SHELL_ONLY);
    }
}
