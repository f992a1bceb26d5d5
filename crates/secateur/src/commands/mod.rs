//! The command line. Each command returns a report, which is printed as text or as JSON.

mod budget;
mod format;
mod history;
mod insights;
mod replay;
mod setup;
mod status;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use secateur_setup::Paths;
use serde::Serialize;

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
    /// Check the installation and the settings
    Doctor,
    /// Show what a session's prompt holds, what is covered, and what that has saved
    Status(status::Args),
    /// Estimate the bill with and without Secateur, on exports or on your OpenCode history
    Replay(replay::Args),
    /// Write a report on how you use OpenCode, and where the money goes
    Insights(insights::Args),
    /// Score four risks to the context of your recent sessions, each with an action
    Budget(budget::Args),
    /// Replay a made-up session; needs no OpenCode and no key
    Demo,
    /// Answer the plugin on standard input and output
    #[command(hide = true)]
    Serve,
}

/// What a command has to say.
trait Report: Serialize {
    fn text(&self) -> String;

    fn succeeded(&self) -> bool {
        true
    }
}

/// The user's environment and working directory.
struct Place {
    paths: Paths,
    directory: PathBuf,
}

pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("secateur: {}", secateur_config::printable(&error.to_string()));
            ExitCode::FAILURE
        }
    }
}

fn run(Cli { json, command }: Cli) -> Result<bool> {
    let place = || -> Result<Place> {
        Ok(Place {
            paths: Paths::from_env()?,
            directory: std::env::current_dir().context("the working directory is gone")?,
        })
    };
    match command {
        Command::Install(scope) => print(&setup::install(&place()?, &scope)?, json),
        Command::Uninstall(scope) => print(&setup::uninstall(&place()?, &scope)?, json),
        Command::Doctor => print(&setup::doctor(&place()?)?, json),
        Command::Status(args) => print(&status::run(&place()?, &args)?, json),
        Command::Replay(args) => print(&replay::run(&place()?, &args)?, json),
        Command::Insights(args) => print(&insights::run(&place()?, &args)?, json),
        Command::Budget(args) => print(&budget::run(&place()?, &args)?, json),
        Command::Demo => print(&replay::demo(), json),
        Command::Serve => {
            let input = io::BufReader::with_capacity(1 << 18, io::stdin());
            crate::sidecar::serve(Paths::from_env()?, input, io::stdout().lock())?;
            Ok(true)
        }
    }
}

fn print(report: &impl Report, json: bool) -> Result<bool> {
    let text = if json { serde_json::to_string_pretty(report)? } else { report.text() };
    writeln!(io::stdout(), "{}", text.trim_end())?;
    Ok(report.succeeded())
}
