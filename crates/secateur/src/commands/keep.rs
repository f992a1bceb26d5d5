//! Commands about what lasts: pins, the goal and the memory.

use anyhow::{Context, Result, bail};
use secateur_core::edits::{Edit, Keep};
use secateur_core::journal::Actor;
use secateur_core::select::Among;
use secateur_core::text::thousands;
use serde_json::{Map, Value, json};

use super::apply::apply_edit;
use super::{Outcome, said};
use crate::desk::{Desk, memory};
use crate::format::{describe, table};

pub fn pin(desk: &mut Desk, target: &str) -> Result<Outcome> {
    if target.is_empty() {
        return list_pins(desk);
    }
    let parts = desk.parts(&desk.select(target, Among::All)?)?;
    let what = match parts.as_slice() {
        [(id, content)] => format!("{id}, {}", describe(&desk.row.directory, content)),
        [(first, _), .., (last, _)] => format!("{} parts, from {first} to {last}", parts.len()),
        [] => bail!("there is nothing there"),
    };
    apply_edit(desk, Edit::Pin(parts.into_iter().map(|(id, _)| id).collect()), &format!("Pinned {what}."))
}

fn list_pins(desk: &Desk) -> Result<Outcome> {
    let (edits, live) = (&desk.session.state().edits, desk.session.live());
    let rows = edits.keeps.iter().filter_map(|(id, (keep, _))| {
        let kind = if *keep == Keep::Pinned { "pinned" } else { "restored" };
        Some(vec![id.to_string(), kind.to_owned(), describe(&desk.row.directory, desk.session.content(*id)?)])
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
    let effect = if key == secateur_core::memory::PROJECT { String::new() } else { super::apply::effect(&preview) };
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
    if entry.is_empty() {
        bail!("name what to forget, such as notes, facts.port or open.2; `memory` shows what there is");
    }
    let (key, name) = entry.split_once(['.', ' ']).map_or((entry, None), |(key, name)| (key, Some(name)));
    let value = match (memory::read(desk, Some(key))?, name) {
        (_, None) if key == secateur_core::memory::PROJECT => {
            bail!("name one fact, as in project.NAME; other sessions rely on them")
        }
        (value, None) if [json!(""), json!([]), json!({})].contains(&value) => bail!("{key} is empty already"),
        (_, None) if key == "goal" && desk.session.state().memory.goal.is_empty() => {
            bail!("the goal is your first request; `objective TEXT` sets another")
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
