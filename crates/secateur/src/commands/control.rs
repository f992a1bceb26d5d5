//! Commands that switch, choose, approve and purge.

use anyhow::{Context, Result, bail};
use secateur_core::journal::{Action, Actor};
use secateur_core::settings::{BASE_PROFILE, Mode};
use secateur_core::text::{count, thousands};
use serde_json::json;

use super::cut::{apply_edit, drop_with_words, effect};
use super::{Given, Outcome, Place, said};
use crate::desk::Desk;
use crate::sidecar::fallback;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Switch {
    On,
    Off,
    Toggle,
}

fn remove_fallback(place: &Place, desk: &Desk) -> Result<()> {
    if desk.store.is_on_disk() {
        fallback::Folder::new(&place.paths.data_dir()).write(&desk.row.alias, &Default::default())?;
    }
    Ok(())
}

pub fn switch(place: &Place, desk: &mut Desk, on: bool) -> Result<Outcome> {
    if desk.session.state().off == on {
        desk.commit(Actor::User, Action::Switch { on })?;
    }
    if on {
        return said("Secateur manages this session.", json!({ "on": true }));
    }
    remove_fallback(place, desk)?;
    let whole = desk.row.traffic.last().map_or(0, |sent| sent.unmanaged);
    let warning = if whole > desk.model.window {
        " That is more than this model takes, so OpenCode will compact it."
    } else {
        ""
    };
    said(
        format!(
            "Secateur is off in this session. Its whole history is sent, up to {} tokens.{warning}",
            thousands(whole)
        ),
        json!({ "on": false }),
    )
}

pub fn manual(desk: &mut Desk, switch: Option<Switch>) -> Result<Outcome> {
    let was_on = desk.settings.mode == Mode::Manual;
    let is_on = switch.map_or(was_on, |switch| switch == Switch::On || switch == Switch::Toggle && !was_on);
    if switch.is_some() {
        desk.commit(Actor::Host, Action::Manual { on: is_on })?;
    }
    let message = if is_on {
        "Manual mode is on: nothing is folded unasked, the model cannot edit, and OpenCode's compaction is the backstop."
    } else {
        "Manual mode is off."
    };
    said(message, json!({ "manual": is_on }))
}

pub fn profile(desk: &mut Desk, name: Option<&str>) -> Result<Outcome> {
    let base = desk.base;
    if let Some(name) = name {
        if !["auto", BASE_PROFILE].contains(&name) && !base.profiles.contains_key(name) {
            let names: Vec<_> =
                ["auto", BASE_PROFILE].into_iter().chain(base.profiles.keys().map(String::as_str)).collect();
            bail!("no profile has that name; choose among {}", names.join(", "));
        }
        desk.commit(Actor::Host, Action::Profile { name: Some(name.to_owned()).filter(|name| name != "auto") })?;
    }
    let (in_force, how) = base.profile_for(desk.model.key(), desk.session.state().profile.as_deref());
    let mut text = format!("Profile {in_force} ({how}), on {}.", desk.model.name);
    for (name, profile) in base.profiles.iter().filter(|_| name.is_none()) {
        let mut keys = json!(profile);
        keys.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
        let models = base
            .models
            .iter()
            .filter(|(_, model)| model.profile.as_ref() == Some(name))
            .map(|(model, _)| format!(", for {model}"));
        let default = if base.default_profile.as_ref() == Some(name) { ", the default" } else { "" };
        text += &format!("\n  {name} {keys}{}{default}", models.collect::<String>());
    }
    said(text, json!({ "profile": in_force, "chosen": how, "profiles": base.profiles }))
}

pub fn decide(desk: &mut Desk, approves: bool) -> Result<Outcome> {
    let edits = desk.session.state().proposals.clone();
    let asked = count(edits.len() as u64, "edit");
    if edits.is_empty() {
        return said("The model has asked for nothing.", json!({ "applied": false }));
    }
    if !approves {
        desk.commit(Actor::Host, Action::Decide)?;
        return said(format!("Rejected {asked}."), json!({ "applied": false }));
    }
    let action = Action::Edit { edits };
    let preview = desk.checked_preview(Actor::User, &action)?;
    desk.commit_with(vec![(Actor::Model, action), (Actor::User, Action::Decide)], |_, _| Ok(()))?;
    said(format!("Approved {asked}.\n{}", effect(&preview)), json!({ "applied": true, "rewrite": preview.receipt }))
}

#[derive(clap::Args)]
pub struct PurgeArgs {
    /// Its number, counting from one: 3 or t3
    turn: String,
    /// Erase Secateur's copy for good; OpenCode keeps its own
    #[arg(long)]
    forever: bool,
}

pub fn purge(place: &Place, desk: &mut Desk, args: &PurgeArgs, given: Given) -> Result<Outcome> {
    let turn = args.turn.trim_start_matches(['t', 'T']).parse().ok();
    let turns = desk.session.turns();
    let (turn, messages) = turn
        .and_then(|turn| Some((turn, desk.session.turn(turn)?)))
        .with_context(|| format!("give a turn from 1 to {turns}"))?;
    let edit = drop_with_words(desk, messages.clone())?;
    if !args.forever {
        let keeps = &desk.session.state().edits.keeps;
        if desk.session.state().edits.hides_words(messages.start)
            && keeps.keys().all(|id| !messages.contains(&id.message))
        {
            bail!("turn {turn} is out of the prompt already");
        }
        return apply_edit(desk, edit, &format!("Turn {turn} is out of the prompt. `undo` brings it back."));
    }
    if !given.confirmed {
        let prompt = desk
            .store
            .parts(desk.row.id, messages.start)?
            .first()
            .map(|part| secateur_core::text::excerpt(part.content.body(), 60));
        return Ok(Outcome::Confirm(format!(
            "Erase Secateur's copy of turn {turn}, {}, for good?",
            prompt.unwrap_or_default()
        )));
    }
    desk.commit_with(vec![(Actor::User, Action::Erase { from: messages.start, to: messages.end })], |writer, _| {
        writer.erase(messages)
    })?;
    remove_fallback(place, desk)?;
    crate::survival::erase(&place.paths, &desk.row)?;
    let lingers = if desk.store.scrub()? {
        ""
    } else {
        " The store's log is in use, and lets go of it with its next checkpoint."
    };
    said(
        format!(
            "Turn {turn} is erased from Secateur's store.{lingers} OpenCode keeps its own copy, and so does any fork."
        ),
        json!({ "applied": true }),
    )
}
