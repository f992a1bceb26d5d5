//! `secateur gc`, and what `doctor` says of the store.

use anyhow::Result;
use secateur_core::text::count;
use secateur_setup::{Finding, Level};
use secateur_store::Error;
use serde_json::json;

use crate::commands::{Outcome, said};
use crate::deletion;
use crate::place::{Place, host_database};

const START_ANEW: &str = "Stop OpenCode, and move secateur.db* away or put back a copy. A new store takes each session from OpenCode again, without its edits and memory.";
const MAX_LISTED: usize = 10;

#[derive(clap::Args)]
pub struct GcArgs {
    /// Also delete the sessions that OpenCode's database does not list, though they were never seen in it
    #[arg(long)]
    unlisted: bool,
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

pub fn gc(place: &Place, args: &GcArgs) -> Result<Outcome> {
    let Some(store) = place.store()? else {
        return said("There is no store yet.", json!({}));
    };
    let before = store.bytes();
    let swept = deletion::sweep(&place.paths, &store, args.unlisted)?;
    let is_scrubbed = store.scrub()?;
    let after = store.bytes();

    let [deleted, kept, unlisted] = [&swept.deleted, &swept.kept_for_forks, &swept.unlisted]
        .map(|sessions| Some(count(sessions.len() as u64, "session")).filter(|_| !sessions.is_empty()));
    let database = host_database(&place.paths);
    let lines = [
        deleted.map(|sessions| format!("Deleted {sessions} that OpenCode no longer has.")),
        kept.map(|sessions| {
            format!("Kept {sessions} that OpenCode has deleted, for forks that have had no prompt yet.")
        }),
        unlisted.map(|sessions| {
            format!("Kept {sessions} that Secateur never saw in {}. --unlisted deletes those too.", database.display())
        }),
        Some(format!("The store went from {} to {}.", megabytes(before), megabytes(after))),
        (!is_scrubbed).then(|| "Its log is in use, and shrinks with the next checkpoint.".to_owned()),
    ];
    let mut details = json!(swept);
    (details["bytesBefore"], details["bytesAfter"]) = (before.into(), after.into());
    said(lines.into_iter().flatten().collect::<Vec<_>>().join("\n"), details)
}

pub fn findings(place: &Place) -> Vec<Finding> {
    let problem =
        |message: String, fix: Option<&str>| Finding { level: Level::Problem, message, fix: fix.map(Into::into) };
    let check = || {
        let Some(store) = place.store()? else { return Ok(Vec::new()) };
        let damage = store.check()?;
        let more = damage.len().checked_sub(MAX_LISTED + 1).map(|n| format!("{} more have damage", n + 1));
        let listed = damage.into_iter().take(MAX_LISTED).chain(more);
        let mut findings: Vec<_> = listed.map(|damage| problem(format!("In the store, {damage}."), None)).collect();
        findings.last_mut().into_iter().for_each(|last| last.fix = Some(START_ANEW.to_owned()));
        if store.is_read_only()? {
            findings.push(problem("The store is read-only.".into(), Some("Make it writable, then restart OpenCode.")));
        }
        if findings.is_empty() {
            let sessions = count(store.sessions()?.len() as u64, "session");
            let message = format!("The store is sound: {sessions} in {}.", megabytes(store.bytes()));
            findings.push(Finding { level: Level::Ok, message, fix: None });
        }
        Ok(findings)
    };
    check().unwrap_or_else(|error: Error| {
        vec![problem(error.to_string(), matches!(error, Error::Damaged(_)).then_some(START_ANEW))]
    })
}
