//! `secateur heartbeat`. It looks only for problems that one command clears, and writes nothing.

use anyhow::Result;
use secateur_core::journal::{Action, Actor};
use secateur_core::text::thousands;
use secateur_core::transcript::{Header, Message, Recording};
use secateur_core::view::View;
use secateur_insights::digest::Digest;
use secateur_insights::report::{Check, Status};
use secateur_insights::risk::{self, Level};
use serde::Serialize;

use super::Report;
use crate::desk::Desk;
use crate::format::percent;
use crate::place::Place;
use crate::survival::{Brief, readiness};

const CROWDED_SHARE: f64 = 0.8;

#[derive(Serialize)]
pub struct Heartbeat {
    ok: bool,
    level: Level,
    problem: Option<&'static str>,
    evidence: Option<String>,
    action: Option<String>,
}

const HEALTHY: Heartbeat = Heartbeat { ok: true, level: Level::Green, problem: None, evidence: None, action: None };

fn found(level: Level, problem: &'static str, evidence: String, action: String) -> Heartbeat {
    Heartbeat { ok: false, level, problem: Some(problem), evidence: Some(evidence), action: Some(action) }
}

/// A monitor needs an answer in the same shape when there is nothing to look at.
pub fn without_session(cause: &anyhow::Error) -> Heartbeat {
    found(Level::Red, "There is no session to check.", cause.to_string(), "secateur doctor".to_owned())
}

pub fn run(place: &Place, desk: &Desk) -> Result<Heartbeat> {
    let unsaved = || unsaved(place, desk).filter(|_| desk.store.is_on_disk());
    Ok(switched_off(desk).or(needs_fold(desk)?).or_else(unsaved).unwrap_or(HEALTHY))
}

fn switched_off(desk: &Desk) -> Option<Heartbeat> {
    let evidence = "`off` was given, so its whole history is sent.".to_owned();
    let action = readiness::command_on(&desk.row, "on");
    desk.session.state().off.then(|| found(Level::Red, "Secateur is switched off for this session.", evidence, action))
}

fn needs_fold(desk: &Desk) -> Result<Option<Heartbeat>> {
    let view = desk.edited_view();
    let Some((problem, evidence)) = crowding(desk, &view).or_else(|| red_risk(desk, &view)) else { return Ok(None) };
    let is_folding = secateur_core::planner::is_fold_asked(&desk.session);
    let can_be_cleared = !is_folding && desk.preview(Actor::User, &Action::Fold)?.saved > 0;
    Ok(can_be_cleared.then(|| found(Level::Red, problem, evidence, readiness::command_on(&desk.row, "now"))))
}

fn crowding(desk: &Desk, view: &View) -> Option<(&'static str, String)> {
    let [used, room] = [view.load(desk.session.live()), desk.budget().hard].map(|load| desk.tokens(load.tokens));
    let share = f64::from(used) / f64::from(room);
    let evidence = format!("The history takes {} of its room of {} tokens.", percent(share), thousands(room));
    (share > CROWDED_SHARE).then_some(("The prompt is crowded.", evidence))
}

/// Scores only what the prompt still shows, since nothing could clear a risk that lies in the past.
fn red_risk(desk: &Desk, view: &View) -> Option<(&'static str, String)> {
    let shown = view.messages(desk.session.live()).map(|(_, entry, covers)| {
        let whole = (0..).zip(&entry.message.parts).filter(|(ordinal, _)| !covers.contains_key(ordinal));
        // A step's usage may be that of a prompt which is no longer sent.
        Message {
            header: Header { usage: None, ..entry.message.header.clone() },
            parts: whole.map(|(_, part)| part.clone()).collect(),
        }
    });
    let messages = shown.collect();
    let risks = risk::assess(&[Digest::of(&Recording { messages, ..Recording::default() }, &desk.settings)]);
    let worst = risk::worst(&risks);
    let evidence = format!("{} scores {} of 100: {}.", worst.title, worst.score, worst.evidence[0].text);
    (worst.risk_level == Level::Red).then_some(("The context budget is red.", evidence))
}

fn unsaved(place: &Place, desk: &Desk) -> Option<Heartbeat> {
    let brief = Brief::of(&desk.row.alias, &desk.session, desk.now);
    let warn = |problem, check: Check| Some(found(Level::Yellow, problem, check.detail, check.action?));
    match readiness::guard_files(&place.paths, &desk.row, &brief) {
        check if check.status == Status::Edited => warn("The guard files have edits that were not applied.", check),
        _ => warn("No snapshot is current.", readiness::snapshot(&place.paths, &desk.row, &brief)),
    }
}

impl Report for Heartbeat {
    fn succeeded(&self) -> bool {
        self.ok
    }

    fn text(&self) -> String {
        match (self.problem, &self.evidence, &self.action) {
            (Some(problem), Some(evidence), Some(action)) => {
                format!("{}: {problem}\n{evidence}\nRun `{action}`.", self.level.name().to_uppercase())
            }
            _ => "HEARTBEAT_OK".to_owned(),
        }
    }
}
