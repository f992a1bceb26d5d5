//! The `memory` tool: its actions on the document, the project's threads and the host's reminders.

use anyhow::{Context, Result, bail};
use secateur_core::edits::{Edit, With};
use secateur_core::journal::{Action, Actor};
use secateur_core::select::Among;
use secateur_core::settings::{Mode, Permission};
use secateur_core::text::{excerpt, thousands};
use secateur_core::threads::{Status, Thread};
use serde::Deserialize;
use serde_json::{Value, json};

use super::parse;
use crate::desk::Desk;
use crate::desk::memory::{patch, read, reminders, usage};

const MAX_THREAD_CHARS: usize = 4_000;
const MAX_LISTED_THREADS: usize = 100;

#[derive(Deserialize)]
pub struct Arguments {
    action: Option<String>,
    #[serde(default)]
    data: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    key: Option<String>,
    id: Option<u32>,
    status: Option<Status>,
    limit: Option<usize>,
    offset: usize,
    handle: String,
}

pub fn run(desk: &mut Desk, arguments: Arguments) -> Result<String> {
    let mut data = match arguments.data {
        Value::String(text) if text.trim_start().starts_with('{') => {
            serde_json::from_str(&text).map_err(|error| anyhow::anyhow!("data is not valid JSON: {error}"))?
        }
        Value::String(word) => {
            json!({ "key": Some(&word).filter(|word| !word.is_empty()), "id": word.parse::<u32>().ok(), "handle": word })
        }
        Value::Null => json!({}),
        data => data,
    };
    let action = arguments.action.unwrap_or_default().trim().to_lowercase();
    if action == "threads" && data["status"] == "all" {
        data["status"] = Value::Null;
    }
    let details = || parse::<Details>(&data);
    match action.as_str() {
        "patch" => patch(
            desk,
            Actor::Model,
            data.as_object()
                .filter(|patch| !patch.is_empty())
                .context("Give the keys to change in data, as a JSON object.")?,
        ),
        "read" => Ok(format!("{:#}", read(desk, details()?.key.as_deref())?)),
        "stats" => Ok(usage(desk, &desk.session.state().memory, &desk.project_facts)),
        "ref" => super::refs::add(desk, parse(&data)?),
        "park" => park(desk, parse(&data)?),
        "threads" => list_threads(desk, details()?),
        "resolve" => resolve(desk, details()?),
        "reminders" => Ok(lines(reminders(desk).map(|(id, text)| format!("{id} {text}")), "There are none.")),
        "retire" => retire(desk, &details()?.handle),
        "help" => Ok(desk.settings.prompts.get("memory-help").to_owned()),
        other => bail!("{} is not an action.\n{}", excerpt(other, 40), desk.settings.prompts.get("memory-help")),
    }
}

fn lines(lines: impl Iterator<Item = String>, if_none: &str) -> String {
    Some(lines.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty()).unwrap_or_else(|| if_none.to_owned())
}

fn put(desk: &mut Desk, thread: &Thread) -> Result<u32> {
    desk.commit_with(Vec::new(), |writer, desk| {
        writer.put_thread(&desk.project, thread, desk.project_anchor(Actor::Model))
    })
}

fn park(desk: &mut Desk, thread: Thread) -> Result<String> {
    if thread.title.trim().is_empty() || json!(thread).to_string().len() > MAX_THREAD_CHARS {
        bail!("Give data a title, and keep the whole thread under {} characters.", thousands(MAX_THREAD_CHARS as u64));
    }
    let is_same = |open: &Thread| open.status != Status::Resolved && open.title.eq_ignore_ascii_case(&thread.title);
    if let Some(open) = desk.store.threads(&desk.project)?.into_iter().find(is_same) {
        bail!("That is parked already: {}", open.line());
    }
    let handle = |target: &String| Ok(desk.select(target, Among::All)?.to_string());
    let sources = thread.sources.iter().map(handle).collect::<Result<_>>()?;
    let thread = Thread { id: 0, status: Status::Parked, session: desk.row.alias.clone(), sources, ..thread };
    Ok(format!("Parked as thread {}.", put(desk, &thread)?))
}

fn list_threads(desk: &Desk, Details { status, limit, offset, .. }: Details) -> Result<String> {
    let threads = desk.store.threads(&desk.project)?;
    let matching = threads.iter().rev().filter(|thread| status.is_none_or(|status| thread.status == status));
    Ok(lines(
        matching
            .skip(offset)
            .take(limit.unwrap_or(20).min(MAX_LISTED_THREADS))
            .map(|thread| thread.line_for(&desk.row.alias)),
        "There are no such threads.",
    ))
}

fn resolve(desk: &mut Desk, Details { id, status, .. }: Details) -> Result<String> {
    let id = id.context("Give data the id of a thread; the threads action lists them.")?;
    let thread = desk.store.threads(&desk.project)?.into_iter().find(|thread| thread.id == id);
    let thread = Thread {
        status: status.unwrap_or(Status::Resolved),
        ..thread.with_context(|| format!("There is no thread {id}; list the threads for their ids."))?
    };
    put(desk, &thread)?;
    Ok(thread.line())
}

fn retire(desk: &mut Desk, handle: &str) -> Result<String> {
    if desk.settings.mode == Mode::Manual || desk.settings.edits.permission != Permission::Allow {
        bail!("The user does not let you take reminders out. Carry on with it in place.");
    }
    let (part, _) = reminders(desk)
        .find(|(id, _)| id.to_string() == handle.trim())
        .context("No reminder has that handle. The reminders action lists them.")?;
    desk.commit(Actor::Model, Action::Edit { edits: vec![Edit::Cover { parts: vec![*part], with: With::Stub }] })?;
    Ok("Retired. It leaves the checkpoint at the next rewrite.".to_owned())
}
