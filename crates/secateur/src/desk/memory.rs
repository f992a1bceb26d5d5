//! A session's memory and its project's facts, as the user and the model read and change them.

use anyhow::{Context, Result, bail};
use secateur_core::journal::{Action, Actor};
use secateur_core::memory::{self, KEYS, Memory, PROJECT};
use secateur_core::text::{excerpt, inline, thousands};
use secateur_core::transcript::PartId;
use serde_json::{Map, Value, json};

use super::Desk;

const GOAL_CHARS: usize = 500;

/// The goal, which is the first request until someone sets another.
pub fn goal(desk: &Desk) -> String {
    let set = Some(desk.session.state().memory.goal.clone()).filter(|goal| !goal.is_empty());
    let first_request = || Some(inline(&desk.session.prompt_of(1)?, GOAL_CHARS));
    set.or_else(first_request).unwrap_or_default()
}

pub fn read(desk: &Desk, key: Option<&str>) -> Result<Value> {
    let mut document = json!(Memory { goal: goal(desk), ..desk.session.state().memory.clone() });
    document[PROJECT] = json!(desk.project_facts);
    let Some(key) = key else { return Ok(document) };
    let (key, entry) = key.split_once('.').map_or((key, None), |(key, entry)| (key, Some(entry)));
    let value = document.get(key).with_context(|| {
        format!("{} is not a key. The keys are {} and {PROJECT}.", excerpt(key, 40), KEYS.join(", "))
    })?;
    let Some(entry) = entry else { return Ok(value.clone()) };
    let item = || value.get(entry.parse::<usize>().ok()?.checked_sub(1)?);
    value.get(entry).or_else(item).cloned().with_context(|| format!("{key} has no entry {}.", excerpt(entry, 40)))
}

pub fn usage(desk: &Desk, memory: &Memory, facts: &memory::Facts) -> String {
    format!(
        "Memory holds {} of {} tokens.",
        thousands(memory.tokens(facts)),
        thousands(desk.budget().checkpoint.memory)
    )
}

pub fn patch(desk: &mut Desk, actor: Actor, patch: &Map<String, Value>) -> Result<String> {
    let (was, were) = (&desk.session.state().memory, &desk.project_facts);
    let (mut memory, mut facts) = (was.clone(), were.clone());
    let mut problems = memory.patch(actor, patch);
    problems.extend(
        patch
            .get(PROJECT)
            .and_then(|value| memory::merge(&mut facts, value).err())
            .map(|problem| format!("{PROJECT}: {problem}")),
    );
    let (tokens, cap) = (memory.tokens(&facts), desk.budget().checkpoint.memory);
    if tokens > cap && tokens > was.tokens(were) {
        bail!(
            "Nothing was changed: memory would take {} tokens of its {}. Shorten the patch, or delete entries with null in the same one.",
            thousands(tokens),
            thousands(cap)
        );
    }
    if memory == *was && facts == *were && !problems.is_empty() {
        bail!("Nothing was changed. {}", problems.join(". "));
    }
    let left_out: String = problems.iter().map(|problem| format!(" Left out {problem}.")).collect();
    let reply = format!("Saved. {}{left_out}{}", usage(desk, &memory, &facts), shrinkage(was, &memory));
    desk.commit_with(vec![(actor, Action::Memory { patch: patch.clone() })], |writer, desk| {
        let changed =
            facts.keys().chain(desk.project_facts.keys()).filter(|key| facts.get(*key) != desk.project_facts.get(*key));
        changed.into_iter().try_for_each(|key| {
            writer.put_fact(&desk.project, key, facts.get(key).map(String::as_str), desk.project_anchor(actor))
        })
    })?;
    Ok(reply)
}

/// A model that means to add an item often sends only that one.
fn shrinkage(was: &Memory, is: &Memory) -> String {
    let lists = [
        ("plan", was.plan.len(), is.plan.len()),
        ("open", was.open.len(), is.open.len()),
        ("refs", was.refs.len(), is.refs.len()),
    ];
    let shrunk = lists.into_iter().filter(|(_, before, after)| (1..*before).contains(after));
    shrunk
        .map(|(key, before, after)| {
            format!(" {key} went from {before} items to {after}, as a patch replaces a whole list.")
        })
        .collect()
}

pub fn reminders<'a>(desk: &'a Desk) -> impl Iterator<Item = &'a (PartId, String)> {
    desk.session
        .snapshot()
        .ledger
        .reminders
        .iter()
        .filter(|(id, _)| !desk.session.state().edits.covers.contains_key(id))
}
