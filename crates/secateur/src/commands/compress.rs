//! `compress`: a model summarises the older steps.

use anyhow::{Result, bail};
use secateur_core::edits::{Edit, range_handle};
use secateur_core::guard::Guard;
use secateur_core::journal::{Action, Actor};
use secateur_core::planner;
use secateur_core::text::{block_quote, inline};
use secateur_core::tokens::estimate;
use serde::Deserialize;
use serde_json::json;

use super::answer::json_in;
use super::apply::apply_previewed;
use super::side_call::{helper_model, transcript, unusable};
use super::{Given, Outcome, Words, said};
use crate::desk::Desk;

#[derive(clap::Args)]
pub struct CompressArgs {
    #[command(flatten)]
    focus: Words,
    /// The steps to summarise [default: all before the newest]
    #[arg(long, value_name = "mA..mB")]
    range: Option<String>,
}

pub fn compress(desk: &mut Desk, args: &CompressArgs, given: Given) -> Result<Outcome> {
    let guard = Guard::new(&desk.session, &desk.settings);
    let range = match &args.range {
        Some(range) => Some(desk.select_messages(range)?).map(|range| range.start..range.end.min(guard.tail_start)),
        None => planner::compressible(&desk.session, &desk.settings).map(|(range, _)| range),
    };
    let Some(range) = range.filter(|range| guard.drop(range.clone(), false, None).is_some()) else {
        let why = match args.range {
            Some(_) => {
                "Nothing in that range can be compressed. Your words, what is pinned or restored, and the newest steps stay."
            }
            None => "There is nothing to compress yet.",
        };
        return said(why, json!({ "applied": false }));
    };
    let most = desk.budget().checkpoint.summaries / 2;
    let Some(draft) = given.draft else {
        let focus = Some(args.focus.text()).filter(|focus| !focus.is_empty());
        let values = [
            ("words", (most / 4).min(600).to_string()),
            ("focus", focus.as_ref().map_or(String::new(), |focus| format!("The user asks you to focus on: {focus}"))),
            ("transcript", transcript(desk, range.clone(), false)),
        ];
        let prompt = desk.settings.prompts.fill("compress", &values);
        return Ok(Outcome::Draft {
            prompt,
            model: helper_model(desk),
            line: format!("compress --range {} -- {}", range_handle(&range), focus.unwrap_or_default()),
        });
    };
    #[derive(Deserialize)]
    struct Drafted {
        topic: String,
        summary: String,
    }
    let Drafted { topic, summary } = json_in(draft, '{').ok_or_else(unusable)?;
    let dropped = guard.drop(range.clone(), false, Some((&inline(&topic, 60), summary.trim())));
    let edit = dropped
        .filter(|_| !summary.trim().is_empty() && estimate(&summary) <= most)
        .map(Edit::Drop)
        .ok_or_else(unusable)?;
    let action = Action::Edit { edits: vec![edit] };
    let preview = desk.preview(Actor::User, &action)?;
    if preview.saved <= 0 {
        bail!("The summary is no smaller than what it stands for, so nothing was changed.");
    }
    apply_previewed(desk, action, &preview, &format!("Compressed {}:\n{}", range_handle(&range), block_quote(&summary)))
}
