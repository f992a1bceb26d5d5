//! `branch` and `label`.

use anyhow::{Context, Result, bail};
use secateur_core::branch::Opening;
use secateur_core::journal::{Action, Actor};
use secateur_core::text::inline;
use serde_json::json;

use super::{Given, Outcome, Words, said};
use crate::desk::Desk;
use crate::place::Place;
use crate::tree::{self, HostRecord};

const MAX_NAME_CHARS: usize = 80;

#[derive(clap::Args)]
pub struct BranchArgs {
    /// Its name. A last word such as anthropic/claude-haiku-4-5 is the model that it runs on
    #[arg(value_name = "NAME", required = true)]
    words: Vec<String>,
    /// provider/model, or `same`, which leaves every word to the name
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,
    /// Copy only the first N messages
    #[arg(long, value_name = "N")]
    messages: Option<u32>,
}

impl BranchArgs {
    fn opening(&self, desk: &Desk) -> Result<Opening> {
        let is_model =
            |word: &str| word.split_once('/').is_some_and(|(provider, id)| !provider.is_empty() && !id.is_empty());
        let (words, model) = match (self.words.as_slice(), self.model.as_deref()) {
            (words, Some("same")) => (words, None),
            (_, Some(model)) if !is_model(model) || model.contains(char::is_whitespace) => {
                bail!("a model is named as provider/model")
            }
            ([name @ .., last], None) if !name.is_empty() && is_model(last) => (name, Some(last.as_str())),
            (words, model) => (words, model),
        };
        let name = Some(inline(&words.join(" "), MAX_NAME_CHARS)).filter(|name| !name.is_empty());
        let (model, parent_model) = (model.map(str::to_owned), desk.model.name.clone());
        Ok(Opening { name: name.context("give the branch a name")?, model, parent_model })
    }
}

pub fn branch(place: &Place, desk: &Desk, args: &BranchArgs, given: Given) -> Result<Outcome> {
    let (opening, host) = (args.opening(desk)?, HostRecord::open(&place.paths, desk.store, &desk.row.directory));
    let Some(fork) = given.draft else {
        let shared = host.end(desk.store, &desk.row)?.settled.min(args.messages.unwrap_or(u32::MAX));
        let Opening { name, model, .. } = opening;
        return Ok(Outcome::Fork(Fork {
            session: desk.row.alias.clone(),
            before: host.boundary(desk.store, &desk.row, shared)?,
            line: format!("branch --messages {shared} --model {} -- {name}", model.as_deref().unwrap_or("same")),
            title: name,
            model,
        }));
    };
    let row = tree::adopt(desk.store, &host, &desk.row, fork, args.messages, desk.now)?;
    let message = match &opening.model {
        Some(model) => format!("You are on ⎇ {}, with {model}.", opening.name),
        None => format!("You are on ⎇ {}.", opening.name),
    };
    desk.of(row)?.commit(Actor::User, Action::Branch(opening))?;
    said(message, json!({ "goto": fork }))
}

/// Has the host copy `session` up to the message `before`. Then `line` is run with the copy's id.
#[derive(serde::Serialize, ts_rs::TS)]
pub struct Fork {
    pub session: String,
    pub before: Option<String>,
    pub title: String,
    /// `provider/id`
    pub model: Option<String>,
    pub line: String,
}

#[derive(clap::Args)]
pub struct LabelArgs {
    /// The message to label, such as m12 or t3 [default: the newest prompt]
    #[arg(long, value_name = "TARGET")]
    on: Option<String>,
    #[command(flatten)]
    text: Words,
}

pub fn label(desk: &mut Desk, args: &LabelArgs) -> Result<Outcome> {
    let newest = desk.session.start_of_newest_turns(1);
    let message =
        args.on.as_ref().map_or(Ok(newest), |target| desk.select_messages(target).map(|range| range.start))?;
    set_label(desk, message, &args.text.text())
}

pub fn set_label(desk: &mut Desk, message: u32, text: &str) -> Result<Outcome> {
    let text = inline(text, MAX_NAME_CHARS);
    if text.is_empty() && !desk.session.state().branching.labels.contains_key(&message) {
        bail!("give the label's text; without one, the label of m{message} would be removed");
    }
    let deed =
        if text.is_empty() { format!("m{message} has no label now.") } else { format!("Labelled m{message}: {text}") };
    desk.commit(Actor::User, Action::Label { message, text })?;
    said(deed, json!({ "applied": true }))
}
