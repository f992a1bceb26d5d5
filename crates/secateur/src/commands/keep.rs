//! Commands about what lasts: pins, the goal, side threads and the memory.

use anyhow::{Context, Result, bail};
use secateur_core::edits::select::Among;
use secateur_core::edits::{Edit, Keep};
use secateur_core::journal::Actor;
use secateur_core::recall::label;
use secateur_core::text::{inline, thousands};
use secateur_core::threads::{Status, Thread};
use serde_json::{Map, Value, json};

use super::cut::apply_edit;
use super::format::table;
use super::{Outcome, said};
use crate::desk::Desk;
use crate::tools::memory;

pub fn pin(desk: &mut Desk, target: &str) -> Result<Outcome> {
    if target.is_empty() {
        return list_pins(desk);
    }
    let parts = desk.parts(&desk.select(target, Among::All)?)?;
    let what = match parts.as_slice() {
        [(id, content)] => format!("{id}, {}", inline(&label(content), 80)),
        parts => format!("{} parts", parts.len()),
    };
    apply_edit(desk, Edit::Pin(parts.into_iter().map(|(id, _)| id).collect()), &format!("Pinned {what}."))
}

fn list_pins(desk: &Desk) -> Result<Outcome> {
    let (edits, live) = (&desk.session.state().edits, desk.session.live());
    let rows = edits.keeps.iter().filter_map(|(id, (keep, _))| {
        let kind = if *keep == Keep::Pinned { "pinned" } else { "restored" };
        Some(vec![id.to_string(), kind.to_owned(), inline(&label(desk.session.content(*id)?), 80)])
    });
    let rows: Vec<_> = rows.collect();
    let usage =
        format!("Pins take {} of {} tokens.", thousands(edits.pinned_tokens(live)), thousands(desk.budget().pins));
    said(table("lll", &rows) + &usage, json!({ "pins": rows.iter().map(|row| &row[0]).collect::<Vec<_>>() }))
}

pub fn unpin(desk: &mut Desk, target: &str) -> Result<Outcome> {
    let mut parts: Vec<_> = desk.parts(&desk.select(target, Among::All)?)?.into_iter().map(|(id, _)| id).collect();
    parts.retain(|part| desk.session.state().edits.keeps.contains_key(part));
    if parts.is_empty() {
        bail!("that is not pinned; `pin` lists what is");
    }
    apply_edit(desk, Edit::Unpin(parts), "Unpinned.")
}

fn patch(desk: &mut Desk, key: &str, value: Value, deed: &str) -> Result<Outcome> {
    if !desk.settings.tools.memory {
        bail!("memory is switched off in the settings");
    }
    let patch = Map::from_iter([(key.to_owned(), value)]);
    let preview = desk.preview(Actor::User, &secateur_core::journal::Action::Memory { patch: patch.clone() })?;
    memory::patch(desk, Actor::User, &patch)?;
    // The preview does not see the project's facts change.
    let effect = if key == secateur_core::memory::PROJECT { String::new() } else { super::cut::effect(&preview) };
    said(format!("{deed}\n{effect}"), json!({ "applied": true }))
}

pub fn objective(desk: &mut Desk, text: &str) -> Result<Outcome> {
    if text.trim().is_empty() {
        return said(memory::goal(desk), json!({}));
    }
    patch(desk, "goal", text.into(), "The objective is set.")
}

/// `entry` is a key, `key.name` in a map, or `key.N` in a list, counting from one.
pub fn forget(desk: &mut Desk, entry: &str) -> Result<Outcome> {
    let (key, name) = entry.split_once(['.', ' ']).map_or((entry, None), |(key, name)| (key, Some(name)));
    let value = match (memory::read(desk, Some(key))?, name) {
        (_, None) if key == secateur_core::memory::PROJECT => {
            bail!("name one fact, as in project.NAME; other sessions rely on them")
        }
        (_, None) => Some(Value::Null),
        (Value::Object(entries), Some(name)) => entries.contains_key(name).then(|| json!({ name: null })),
        (Value::Array(mut items), Some(name)) => {
            name.parse::<usize>().ok().filter(|n| (1..=items.len()).contains(n)).map(|n| {
                items.remove(n - 1);
                items.into()
            })
        }
        _ => None,
    };
    patch(desk, key, value.with_context(|| format!("{key} has no such entry; `memory {key}` shows it"))?, "Forgotten.")
}

#[derive(clap::Args)]
pub struct ThreadsArgs {
    /// A thread to change
    #[arg(requires = "new_status")]
    id: Option<u32>,
    /// parked, investigating, resolved or deferred
    #[arg(value_name = "STATUS", value_parser = status)]
    new_status: Option<Status>,
    /// List only the threads with this status
    #[arg(long, value_parser = status)]
    status: Option<Status>,
}

fn status(text: &str) -> Result<Status, serde_json::Error> {
    serde_json::from_value(text.into())
}

pub fn threads(desk: &mut Desk, args: &ThreadsArgs) -> Result<Outcome> {
    let mut threads = match args.id.zip(args.new_status) {
        Some((id, status)) => vec![memory::set_status(desk, Actor::User, id, status)?],
        None => desk.store.threads(&desk.project)?,
    };
    threads.retain(|thread| args.status.is_none_or(|status| thread.status == status));
    let lines: Vec<_> = threads.iter().map(Thread::line).collect();
    said(
        if lines.is_empty() { "There are no side threads.".to_owned() } else { lines.join("\n") },
        json!({ "threads": threads }),
    )
}
