//! The made-up session, run through the engine and given some branches, in a store that lives only in memory.

use anyhow::{Context, Result};
use secateur_core::memory::Facts;
use secateur_core::savings::usage_of;
use secateur_core::session::Request;
use secateur_core::settings::Settings;
use secateur_core::transcript::{Content, Message, Millis};
use secateur_insights::{replay, sample};
use secateur_store::{Origin, Store};

use crate::commands::Given;
use crate::commands::slash::{self, Caller};
use crate::place::Place;
use crate::sidecar::Tracked;

pub const SESSION: &str = "sample";
pub const CAVEAT: &str = "made up; nothing is saved";
const DIRECTORY: &str = "/srv/loans";
const PREFIX_TOKENS: u32 = 9_000;
/// After this many turns of the trunk: a name, the sample's turn that it holds, and how it ends.
const BRANCHES: [(usize, &str, usize, &str); 3] = [
    (3, "holds-by-cron", 5, "merge --discard needs a scheduler that the library does not run"),
    (
        6,
        "audit-trail",
        6,
        "merge --outcome Waived fines go in the audit table, written in the same transaction. --why A separate log could miss one.",
    ),
    (7, "全角検索", 7, ""),
];
const TRUNK_TURNS: [usize; 8] = [0, 1, 2, 3, 4, 5, 8, 9];

/// It ends at `now`.
pub fn store(place: &Place, now: Millis) -> Result<Store> {
    let (store, settings, sample) = (Store::in_memory()?, Settings::default(), sample::session());
    let end = sample.messages.last().and_then(|last| last.header.time).unwrap_or(now);
    let turns: Vec<_> = sample.messages.chunk_by(|_, next| !next.is_prompt()).collect();
    let stage = Stage { store: &store, settings: &settings, shift: now - end };
    let run = |session: &str, line: &str, draft: Option<&str>, now: Millis| {
        let caller = Caller { place, store: &store, settings: &settings, session: Some(session), now };
        slash::run(&caller, line, Given { draft, confirmed: true }).map(drop)
    };
    for (done, turn) in TRUNK_TURNS.into_iter().enumerate() {
        let (length, time) = stage.play(SESSION, turns[turn])?;
        for (_, name, turn, ending) in BRANCHES.into_iter().filter(|(after, ..)| *after == done + 1) {
            run(SESSION, &format!("branch --messages {length} {name}"), Some(name), time)?;
            let (_, time) = stage.play(name, turns[turn])?;
            if !ending.is_empty() {
                run(name, ending, None, time)?;
            }
        }
    }
    for line in [
        "pin m2.1",
        "label --on t5 before the holds",
        "crop read -2 --apply",
        "objective Finish the open changes to the loans service",
    ] {
        run(SESSION, line, None, now)?;
    }
    Ok(store)
}

struct Stage<'a> {
    store: &'a Store,
    settings: &'a Settings,
    shift: Millis,
}

impl Stage<'_> {
    /// Adds messages to a session, with a request before each step. Returns its length and the time.
    fn play(&self, session: &str, messages: &[Message]) -> Result<(u32, Millis)> {
        let row = self.store.ensure_session(Origin { alias: session, directory: DIRECTORY, parent: None })?;
        let (mut tracked, model) =
            (Tracked::load(self.store, row)?, replay::listed_model(replay::PriceList::Claude, self.settings));
        let mut now = 0;
        for mut message in messages.iter().cloned() {
            now = message.header.time.context("the sample has times")? + self.shift;
            message.header.time = Some(now);
            if message.is_step() {
                let cached = tracked.session.traffic().last().map_or(0, |sent| sent.predicted);
                let request = Request {
                    now,
                    model: &model,
                    settings: self.settings,
                    directory: DIRECTORY,
                    project_facts: &Facts::new(),
                    prefix: "",
                    prefix_tokens: PREFIX_TOKENS,
                    overhead_tokens: secateur_core::tools::overhead_tokens(self.settings),
                };
                tracked.advance(self.store, &request)?;
                let sent = tracked.session.traffic().last().context("a request has gone out")?;
                let cached = if sent.miss.is_some() {
                    0
                } else if sent.rewritten {
                    PREFIX_TOKENS
                } else {
                    cached
                };
                let written = message.contents().map(|(_, content)| match content {
                    Content::Call(call) => secateur_core::tokens::estimate(&call.input),
                    other => secateur_core::tokens::estimate(other.body()),
                });
                message.header.usage = Some(usage_of(sent.predicted, cached, written.sum()));
            }
            tracked.push(message);
            tracked.save(self.store)?;
        }
        Ok((tracked.session.length(), now))
    }
}
