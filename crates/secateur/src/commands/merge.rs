//! `merge`, which closes a branch.

use anyhow::{Context, Result, bail};
use secateur_core::branch::{Closing, Draft, Record, RecordKind, Status};
use secateur_core::journal::{Action, Actor};
use secateur_core::text::{count, inline};
use serde_json::json;

use super::{Given, Outcome, said};
use crate::desk::Desk;
use crate::place::Place;
use crate::tree::{Family, HostRecord, Member, record};

#[derive(clap::Args)]
pub struct MergeArgs {
    /// Close it as rejected, with a note if you like; nothing lands
    #[arg(long, value_name = "NOTE", num_args = 0.., conflicts_with_all = ["tournament", "outcome"])]
    discard: Option<Vec<String>>,
    /// Keep this branch, and reject the open ones that start at the same point
    #[arg(long)]
    tournament: bool,
    /// Write the record yourself, with no model
    #[arg(long, value_name = "TEXT", num_args = 1..)]
    outcome: Vec<String>,
    /// The reasons for that outcome
    #[arg(long, value_name = "TEXT", num_args = 1.., requires = "outcome")]
    why: Vec<String>,
}

/// The parent of a branch that can be merged.
pub fn destination(family: &Family) -> Result<&Member> {
    let parent = family.parent().context("This session is a trunk, so it has nothing to merge into.")?;
    match family.current().status {
        Status::Open | Status::Abandoned => Ok(parent),
        status => bail!("This branch is already {status}. `undo` opens it again."),
    }
}

pub fn merge(place: &Place, desk: &mut Desk, args: &MergeArgs, given: Given) -> Result<Outcome> {
    let host = HostRecord::open(&place.paths, desk.store, &desk.row.directory);
    let family = Family::of(desk.store, &host, &desk.row)?;
    let (branch, parent, tournament) = (family.current(), destination(&family)?, args.tournament);
    if tournament && family.rivals().next().is_none() {
        bail!("No other open branch starts where this one does, so there is no tournament.");
    }
    let closing = |member: &Member, status, note: String| Closing { session: member.row.alias.clone(), status, note };
    let details = json!({ "applied": true, "goto": parent.row.alias });
    if let Some(note) = &args.discard {
        let closes = vec![closing(branch, Status::Rejected, inline(&note.join(" "), 1_000))];
        record::land(&mut desk.of(parent.row.clone())?, None, closes)?;
        return said(format!("Discarded ⎇ {}. `undo` opens it again.", branch.name), details);
    }

    let line = [("merge", true), (" --tournament", tournament), (" --yes", given.confirmed)];
    let line: String = line.into_iter().filter(|(_, applies)| *applies).map(|(word, _)| word).collect();
    let by_hand = (!args.outcome.is_empty()).then(|| record::of_outcome(&args.outcome.join(" "), &args.why.join(" ")));
    let waiting = branch.branching.draft.as_ref().filter(|(length, draft)| {
        given.confirmed && *length == desk.session.length() && draft.tournament == tournament
    });
    let Some(text) = by_hand.as_deref().or(given.draft).or(waiting.map(|(_, draft)| draft.text.as_str())) else {
        let prompt = record::decision_prompt(desk, &host, &family, tournament)?;
        return Ok(Outcome::Draft { prompt, model: desk.model.name.clone(), line });
    };
    let is_approved = given.confirmed || by_hand.is_some();
    if is_approved || text.trim().is_empty() {
        record::check(text)?;
    }
    let text = record::completed(desk, &family, text, tournament);
    if !is_approved {
        desk.commit(Actor::Host, Action::Draft(Draft { text: text.clone(), tournament }))?;
        return Ok(Outcome::Review { text, line });
    }

    let losers = family.rivals().filter(|_| tournament);
    let mut closes: Vec<_> =
        losers.map(|loser| closing(loser, Status::Rejected, format!("lost to {}", branch.name))).collect();
    let rejected =
        if tournament { format!(", and rejected {}", count(closes.len() as u64, "other")) } else { String::new() };
    closes.push(closing(branch, Status::Squashed, String::new()));
    let record = Record { kind: RecordKind::Decision, branch: branch.name.clone(), text };
    record::land(&mut desk.of(parent.row.clone())?, Some(record), closes)?;
    let (from, to) = (&branch.name, &parent.name);
    said(format!("Merged ⎇ {from} into {to}{rejected}. The model gets its ◆ record with the next request."), details)
}
