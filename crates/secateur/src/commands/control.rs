//! Commands that switch, choose and approve.

use anyhow::{Result, bail};
use secateur_core::journal::{Action, Actor};
use secateur_core::settings::Mode;
use secateur_core::text::{count, thousands};
use serde_json::json;

use super::apply::effect;
use super::{Outcome, said};
use crate::desk::Desk;
use crate::patch_files::PatchFiles;
use crate::place::Place;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Switch {
    On,
    Off,
    Toggle,
}

pub fn switch(place: &Place, desk: &mut Desk, on: bool) -> Result<Outcome> {
    if desk.session.state().off == on {
        desk.commit(Actor::User, Action::Switch { on })?;
    }
    if on {
        return said("Secateur manages this session.", json!({ "on": true }));
    }
    if desk.store.is_on_disk() {
        PatchFiles::new(&place.paths.data_dir()).remove(&desk.row.alias)?;
    }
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
        let choices = base.profile_choices();
        if !choices.iter().any(|choice| choice == name) {
            bail!("no profile has that name; choose among {}", choices.join(", "));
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
