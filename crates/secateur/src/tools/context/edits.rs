//! Turns each of the model's actions into an edit, or says why it may not have it.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use secateur_core::edits::{Edit, Mark, MarkKind, With, range_handle};
use secateur_core::guard::{Guard, Protection};
use secateur_core::journal::Actor;
use secateur_core::select::{Among, Selection};
use secateur_core::text::{inline, thousands};
use secateur_core::tokens::estimate;
use secateur_core::transcript::{Content, PartId};
use serde::Deserialize;

use super::list::suggestion;
use crate::desk::Desk;

const MAX_NOTE_CHARS: usize = 2_000;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Item {
    pub target: String,
    pub text: String,
    pub topic: String,
}

pub fn note(item: &Item) -> Result<String> {
    if item.text.trim().is_empty() || item.text.chars().count() > MAX_NOTE_CHARS {
        bail!("Give text, of at most {} characters.", thousands(MAX_NOTE_CHARS as u64));
    }
    Ok(item.text.trim().to_owned())
}

/// The parts of the target that the model may cover. One that it named by itself has to be among them.
fn coverable(desk: &Desk, guard: &Guard, item: &Item, allowed: &[Protection]) -> Result<Vec<PartId>> {
    let parts = desk.parts(&desk.select(&item.target, Among::Whole)?)?;
    let protection = |(id, content): &(PartId, Content)| {
        guard.against_model(*id, content).filter(|protection| !allowed.contains(protection))
    };
    let is_shown =
        |id: PartId| desk.session.snapshot().view.covers(id.message).is_some() && !desk.session.state().edits.hides(id);
    let free: Vec<_> =
        parts.iter().filter(|part| is_shown(part.0) && protection(part).is_none()).map(|(id, _)| *id).collect();
    match parts.iter().find_map(|part| Some((part.0, protection(part)?))) {
        _ if !free.is_empty() => Ok(free),
        Some((id, Protection::Tail)) => {
            bail!("{id} is among the newest steps. To have it go later, mark it discardable.")
        }
        Some((id, protection)) => bail!("{id} is {protection}, so it stays. list shows what you can cover."),
        None => bail!("That is out of your context already."),
    }
}

pub fn cover(desk: &Desk, guard: &Guard, item: &Item, with: With) -> Result<Edit> {
    let is_note = matches!(with, With::Note(_));
    let mut parts = coverable(desk, guard, item, if is_note { &[Protection::Tail, Protection::Tool] } else { &[] })?;
    let is_result = |part: &PartId| {
        desk.session
            .content(*part)
            .is_some_and(|content| content.takes_stub() && (!is_note || content.media().is_empty()))
    };
    // Of a whole step, the results are meant.
    if is_note || parts.iter().any(is_result) {
        parts.retain(is_result);
    }
    if parts.is_empty() || with != With::Stub && parts.len() > 1 {
        bail!("Name one result, such as m12.1. For several steps, use compress.");
    }
    Ok(Edit::Cover { parts, with })
}

pub fn compress(desk: &Desk, guard: &Guard, messages: Range<u32>, item: &Item) -> Result<Edit> {
    let most = desk.budget().checkpoint.summaries / 2;
    if item.text.trim().is_empty() || estimate(&item.text) > most {
        bail!("Give the summary in text, in at most {} words.", thousands(most / 2));
    }
    let topic = inline(if item.topic.trim().is_empty() { &item.text } else { &item.topic }, 60);
    // A range that runs into the newest steps ends before them.
    let dropped =
        guard.drop(messages.start..messages.end.min(guard.tail_start), false, Some((&topic, item.text.trim())));
    let dropped = dropped
        .with_context(|| format!("Nothing in {} can be compressed. {}", range_handle(&messages), suggestion(desk)))?;
    let covered = dropped.summary.as_ref().map_or(0, |summary| summary.tokens);
    let least = ((f64::from(covered) * desk.settings.edits.min_summary_share) as u32).min(most / 4);
    if estimate(&item.text) < least {
        bail!(
            "Nothing was changed: that summary is too thin. Write at least {} words, with the paths, names, errors and decisions.",
            thousands(least)
        );
    }
    Ok(Edit::Drop(dropped))
}

pub fn archive(desk: &Desk, guard: &Guard, item: &Item) -> Result<Edit> {
    let turn = desk.session.turn_of(desk.select_messages(&item.target)?.start);
    compress(desk, guard, desk.session.turn(turn).context("That is in no turn.")?, item)
}

pub fn unhide(desk: &Desk, _: &Guard, item: &Item) -> Result<Edit> {
    let edits = &desk.session.state().edits;
    let selection = desk.select(&item.target, Among::Covered)?;
    if let Selection::Summary(number) = selection {
        if edits.summary(number).is_some_and(|drop| drop.actor == Actor::User) {
            bail!("The user made s{number}. Read what it stands for with recall.");
        }
        return Ok(edits.decompress(number)?);
    }
    not_the_users(desk, &selection).map(Edit::Restore)
}

/// `text` is a kind, then perhaps a number of turns, then perhaps a reason.
pub fn mark(desk: &Desk, guard: &Guard, item: &Item) -> Result<Edit> {
    let mut words = item.text.split_whitespace().map(|word| word.trim_end_matches([':', ','])).peekable();
    let (kind, usual_turns) = match words.next().map(str::to_lowercase).as_deref() {
        Some("pinned") => return pin(desk, item),
        Some("discardable") => (MarkKind::Discardable, 3),
        Some("ephemeral") => (MarkKind::Ephemeral, 5),
        Some("side-thread") => (MarkKind::SideThread, 0),
        _ => bail!("Start text with discardable, ephemeral, side-thread or pinned."),
    };
    let turns =
        words.next_if(|word| word.parse::<u16>().is_ok()).and_then(|word| word.parse().ok()).unwrap_or(usual_turns);
    let mark = Mark {
        kind,
        due: desk.session.turns() + turns.max(1),
        reason: inline(&words.collect::<Vec<_>>().join(" "), 500),
    };
    Ok(Edit::Mark { parts: coverable(desk, guard, item, &[Protection::Tail])?, mark })
}

fn pin(desk: &Desk, item: &Item) -> Result<Edit> {
    not_the_users(desk, &desk.select(&item.target, Among::All)?).map(Edit::Pin)
}

fn not_the_users(desk: &Desk, selection: &Selection) -> Result<Vec<PartId>> {
    let parts: Vec<_> = desk.parts(selection)?.into_iter().map(|(id, _)| id).collect();
    if parts.iter().any(|part| desk.session.state().edits.covered_by_user(*part)) {
        bail!("The user took that out. Read it with recall if you need it.");
    }
    Ok(parts)
}
