//! `secateur heartbeat`. It looks only for problems that one command clears, and writes nothing.

use anyhow::Result;
use secateur_core::journal::{Action, Actor};
use secateur_core::transcript::Millis;
use serde::Serialize;

use super::format::percent;
use super::{Place, Report};
use crate::desk::Desk;
use crate::survival::guard_files::GuardFiles;
use crate::survival::{Brief, snapshots};

const CROWDED_SHARE: f64 = 0.8;
const STALE_HOURS: Millis = 12;

#[derive(Serialize)]
pub struct Heartbeat {
    ok: bool,
    problem: Option<String>,
    action: Option<String>,
}

/// What is wrong, and the command that clears it.
type Problem = (String, &'static str);

pub fn run(place: &Place, desk: &Desk) -> Result<Heartbeat> {
    let brief = Brief::of(&desk.row.alias, &desk.session, desk.now);
    let off = desk.session.state().off.then(|| ("Secateur is switched off for this session.".to_owned(), "on"));
    let unsaved = || unapplied_edits(place, desk, &brief).or_else(|| stale_snapshot(place, &brief));
    let found = off.or(crowding(desk)?).or_else(|| desk.store.is_on_disk().then(unsaved)?);
    let (problem, command) = found.unzip();
    let action = command.map(|command| format!("secateur {command} --session {}", desk.row.alias));
    Ok(Heartbeat { ok: problem.is_none(), problem, action })
}

fn crowding(desk: &Desk) -> Result<Option<Problem>> {
    let share = f64::from(desk.edited_view().load(desk.session.live()).tokens) / f64::from(desk.budget().hard.tokens);
    let is_folding = desk.session.state().fold_asked > desk.session.snapshot().applied;
    let can_be_cleared = share > CROWDED_SHARE && !is_folding && desk.preview(Actor::User, &Action::Fold)?.saved > 0;
    Ok(can_be_cleared.then(|| (format!("The history takes {} of its room.", percent(share)), "now")))
}

fn unapplied_edits(place: &Place, desk: &Desk, brief: &Brief) -> Option<Problem> {
    let problem = match GuardFiles::existing(&place.paths, &desk.row)?.edits(brief) {
        Ok(edits) if edits.is_empty() => return None,
        Ok(_) => "The guard files have edits that the session lacks.".to_owned(),
        Err(error) => format!("A guard file needs mending first: {error}."),
    };
    Some((problem, "guard --apply"))
}

fn stale_snapshot(place: &Place, brief: &Brief) -> Option<Problem> {
    let problem = match snapshots::latest(&place.paths, &brief.session) {
        None => "This session has no snapshot.".to_owned(),
        Some(saved) if saved.memory != brief.memory => "The memory has changed since the last snapshot.".to_owned(),
        Some(saved) if saved.messages != brief.messages && brief.time - saved.time > STALE_HOURS * 3_600_000 => {
            format!("The last snapshot is over {STALE_HOURS} hours old, and the session has moved on.")
        }
        Some(_) => return None,
    };
    Some((problem, "guard --snapshot"))
}

impl Report for Heartbeat {
    fn succeeded(&self) -> bool {
        self.ok
    }

    fn text(&self) -> String {
        let found = self.problem.as_ref().zip(self.action.as_ref());
        found.map_or_else(|| "HEARTBEAT_OK".to_owned(), |(problem, action)| format!("{problem}\nRun `{action}`."))
    }
}
