//! `secateur rescue`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use secateur_core::text::{count, list_item};
use secateur_insights::redact::quote;
use secateur_opencode::database::{Database, SessionRow};
use serde_json::json;

use super::subject::{HostSessions, Subject};
use super::{Outcome, said};
use crate::folder::Folder;
use crate::format::{local_time, wrote};
use crate::place::Place;
use crate::survival::handover;
use crate::survival::summary::{self, code_span};

pub const FOLDER: &str = "rescue";
pub const PROMPT_NAME: &str = "continue-prompt.md";
const EXPORTS: &str = "exports";

#[derive(clap::Args)]
pub struct Args {
    /// Export this project's newest N sessions
    #[arg(long, value_name = "N", default_value_t = 20)]
    max_count: usize,
    #[command(flatten)]
    subject: Subject,
}

#[derive(Default)]
struct Exports {
    files: Vec<PathBuf>,
    index: String,
    skipped: Vec<String>,
}

pub fn run(place: &Place, args: &Args, current: Option<&str>) -> Result<Outcome> {
    let brief = args.subject.brief(place, current)?.context("this project has no session to rescue")?;
    let folder = Folder::in_project(&place.directory)?.subfolder(FOLDER)?;
    let snapshot = summary::redacted(json!(brief));
    let mut files = vec![
        folder.write("restore-summary.md", summary::restore_summary(&brief))?,
        folder.write("latest-snapshot.json", format!("{snapshot:#}\n"))?,
        folder.write(PROMPT_NAME, summary::continue_prompt(&brief))?,
    ];
    handover::keep(place, &brief)?;
    let exports = export_recent(place, &folder.subfolder(EXPORTS)?, args.max_count);
    let skipped: String =
        exports.skipped.iter().map(|problem| list_item(&format!("Skipped {}", code_span(problem)))).collect();
    let index =
        format!("# Recent sessions\n\nExports are exact, so they may hold secrets.\n\n{}{skipped}", exports.index);
    files.push(folder.write("index.md", index)?);

    let [goal, next_step] = [&brief.memory.goal, brief.next_step()].map(|text| quote(text, 200));
    let text = format!(
        "Rescued {}, and exported {}.\nGoal: {goal}\nNext: {next_step}\n{skipped}{}`secateur continue` starts a new session from it.",
        quote(&brief.session, 80),
        count(exports.files.len() as u64, "session"),
        wrote(&files),
    );
    said(
        text,
        json!({ "session": brief.session, "goal": goal, "nextStep": next_step, "files": files, "exports": exports.files, "skipped": exports.skipped }),
    )
}

/// A crash may have damaged the host's database, and the rest of the bundle is still worth having.
fn export_recent(place: &Place, folder: &Folder, max_count: usize) -> Exports {
    let mut exports = Exports::default();
    let host = HostSessions::read(place).unwrap_or_else(|error| {
        exports.skipped.push(quote(&error.to_string(), 400));
        None
    });
    let Some(HostSessions { database, rows }) = host else { return exports };
    for row in rows.iter().take(max_count) {
        match export(&database, row, folder) {
            Ok(path) => {
                let file = code_span(&format!("{EXPORTS}/{}.json", row.id));
                exports.index += &list_item(&format!("{} {file} {}", local_time(row.updated), code_span(&row.title)));
                exports.files.push(path);
            }
            Err(error) => exports.skipped.push(quote(&format!("{}: {error}", row.id), 400)),
        }
    }
    exports
}

fn export(database: &Database, row: &SessionRow, folder: &Folder) -> Result<PathBuf> {
    folder.write(&format!("{}.json", row.id), serde_json::to_vec(&database.export(row)?)?)
}
