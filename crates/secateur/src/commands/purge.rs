//! `purge`, which takes a turn out of the prompt or out of the store.

use anyhow::{Context, Result, bail};
use secateur_core::journal::{Action, Actor};
use serde_json::json;

use super::apply::apply_edit;
use super::cut::drop_with_words;
use super::{Given, Outcome, said};
use crate::desk::Desk;
use crate::place::Place;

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
    if desk.store.is_on_disk() {
        crate::deletion::erase_files(&place.paths, &desk.row)?;
    }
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
