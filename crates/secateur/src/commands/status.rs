//! `secateur status`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use secateur_config::printable;
use secateur_core::edits::Edit;
use secateur_core::journal::{Action, Actor, Operation, Receipt, standing};
use secateur_core::model::Unit;
use secateur_core::savings::{self, Bills};
use secateur_core::session::{Miss, Sent, Session};
use secateur_core::settings::Mode;
use secateur_core::stand_ins;
use secateur_core::text::{count, inline, name_of, thousands};
use secateur_core::transcript::{Content, Millis, PartId};
use serde::Serialize;

use super::Report;
use crate::desk::Desk;
use crate::format::{amount, local_time, percent, table};

const MAX_REWRITES: usize = 12;

/// Sizes are in the provider's tokens, as of the newest request.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    version: &'static str,
    session: String,
    directory: String,
    model: String,
    on: bool,
    mode: Mode,
    profile: String,
    goal: String,
    memory_tokens: u32,
    memory_cap: u32,
    summaries: usize,
    pins: usize,
    edits_waiting: bool,
    /// The model's edits that wait for approval.
    proposals: Vec<String>,
    last_undo: Option<HostUndo>,
    requests: usize,
    window: u32,
    prompt: Prompt,
    covered: Covered,
    cache_hit_rate: Option<f64>,
    /// Requests that missed the cache for a reason other than a rewrite.
    cache_misses: BTreeMap<Miss, u32>,
    rewrites: Vec<RewriteRow>,
    /// Estimates, by unit.
    savings: BTreeMap<Unit, Saving>,
}

/// An undo in OpenCode.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HostUndo {
    first_message: u32,
    /// The model's edits and memory patches that went with those messages.
    model_changes: usize,
}

impl HostUndo {
    fn last_in(journal: &[Operation]) -> Option<HostUndo> {
        let at = journal.iter().rposition(|operation| operation.action == Action::Retract)?;
        let first_message = journal[at].anchor;
        let went = standing(&journal[..at]).filter(|earlier| earlier.anchor > first_message);
        Some(HostUndo { first_message, model_changes: went.filter(|gone| gone.actor == Actor::Model).count() })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Prompt {
    total: u32,
    system_and_tools: u32,
    checkpoint: u32,
    /// Prompts, answers and instructions from before the last rewrite.
    conversation: u32,
    /// Calls from before the last rewrite, with their reasoning.
    kept_calls: u32,
    since_rewrite: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Covered {
    tokens: u32,
    folded_steps: u32,
    /// Parts of kept messages.
    parts: usize,
}

#[derive(Serialize)]
struct RewriteRow {
    time: Millis,
    #[serde(flatten)]
    receipt: Receipt,
}

#[derive(Serialize)]
struct Saving {
    #[serde(flatten)]
    bills: Bills,
    saved: f64,
}

pub fn run(desk: &Desk) -> Result<Status> {
    let (row, journal, session, state) = (&desk.row, &desk.journal, &desk.session, desk.session.state());
    let requests = desk.store.requests(row.id)?;
    let last = row.traffic.last().context("this session has sent no request through Secateur yet")?;

    let mut cache_misses = BTreeMap::new();
    for miss in requests.iter().filter_map(|sent| sent.miss).filter(|miss| *miss != Miss::FirstRequest) {
        *cache_misses.entry(miss).or_default() += 1;
    }
    let rewrites = journal.iter().filter_map(|operation| match operation.action {
        Action::Rewrite(receipt) => Some(RewriteRow { time: operation.time, receipt }),
        _ => None,
    });
    let snapshot = session.snapshot();
    let prompt = prompt(session, last);
    Ok(Status {
        model: row.traffic.model.as_ref().map(|model| model.name.clone()).unwrap_or_default(),
        requests: requests.len(),
        window: last.window,
        covered: Covered {
            tokens: (last.unmanaged + prompt.checkpoint).saturating_sub(last.predicted),
            folded_steps: snapshot.ledger.folded_steps,
            parts: covered_parts(session),
        },
        prompt,
        cache_hit_rate: savings::cache_hit_rate(&requests),
        cache_misses,
        rewrites: rewrites.collect(),
        savings: savings::bills(&requests)
            .into_iter()
            .map(|(unit, bills)| (unit, Saving { bills, saved: bills.saved() }))
            .collect(),
        version: crate::VERSION,
        last_undo: HostUndo::last_in(journal),
        on: !state.off,
        mode: desk.settings.mode,
        profile: desk.base.profile_for(desk.model.key(), state.profile.as_deref()).0,
        goal: crate::desk::memory::goal(desk),
        memory_tokens: state.memory.tokens(&desk.project_facts),
        memory_cap: desk.budget().checkpoint.memory,
        summaries: state.edits.in_force().filter(|drop| drop.number.is_some()).count(),
        pins: state.edits.keeps.len(),
        edits_waiting: !desk.edited_view().sends_the_same_as(&snapshot.view, session.live())
            && state.queued.max(state.urgent).max(state.restoring) > snapshot.applied,
        proposals: state.proposals.iter().map(Edit::describe).collect(),
        session: row.alias.clone(),
        directory: row.directory.clone(),
    })
}

fn covered_parts(session: &Session) -> usize {
    let view = &session.snapshot().view;
    let parts =
        view.kept.iter().flat_map(|(&message, covers)| covers.keys().map(move |&ordinal| PartId { message, ordinal }));
    parts.filter(|part| !stand_ins::shows_whole(session, view, *part)).count()
}

fn prompt(session: &Session, last: &Sent) -> Prompt {
    let view = &session.snapshot().view;
    let (mut conversation, mut kept_calls) = (0, 0);
    for (_, entry, covers) in
        view.messages(session.live()).take_while(|(number, _, _)| *number < session.snapshot().plan.upto)
    {
        for part in entry.shown(covers) {
            let is_work = matches!(part.content, Content::Call(_) | Content::Reasoning(_));
            *(if is_work { &mut kept_calls } else { &mut conversation }) += part.load.tokens;
        }
    }
    let history = last.predicted - last.fixed;
    let scaled = |estimate: u32| (u64::from(estimate) * u64::from(history) / u64::from(last.estimate.max(1))) as u32;
    let [checkpoint, conversation, kept_calls] = [view.checkpoint_load().tokens, conversation, kept_calls].map(scaled);
    let since_rewrite = history.saturating_sub(checkpoint + conversation + kept_calls);
    Prompt { total: last.predicted, system_and_tools: last.fixed, checkpoint, conversation, kept_calls, since_rewrite }
}

pub fn miss_text(miss: Miss) -> &'static str {
    match miss {
        Miss::FirstRequest => "the first request",
        Miss::Expired => "a pause",
        Miss::ModelSwitch => "a change of model",
        Miss::Prefix => "a change to OpenCode's prompt or tools",
        Miss::History => "OpenCode's change to an earlier message",
        Miss::Reported => "an edited rule file or an eviction",
    }
}

impl Report for Status {
    fn text(&self) -> String {
        let Status { prompt, covered, .. } = self;
        let place = if self.directory.is_empty() { "an export" } else { &self.directory };
        let mut out = format!("Secateur {}: {} in {}\n", self.version, printable(&self.session), printable(place));
        let mode = if self.on { name_of(self.mode) + " mode" } else { "switched off".to_owned() };
        out += &format!(
            "{}, {mode}, profile {}, {}\n",
            printable(&self.model),
            self.profile,
            count(self.requests as u64, "request")
        );
        out += &format!("Goal: {}\n\n", inline(&self.goal, 90));

        let full = percent(f64::from(prompt.total) / f64::from(self.window));
        out += &format!("Prompt: {} of {} usable tokens ({full})\n", thousands(prompt.total), thousands(self.window));
        out += if self.on { "" } else { "That is the last request that Secateur managed. `on` manages the next.\n" };
        let parts = [
            ("system prompt and tools", prompt.system_and_tools),
            ("checkpoint", prompt.checkpoint),
            ("kept prompts, answers and instructions", prompt.conversation),
            ("kept calls", prompt.kept_calls),
            (if self.rewrites.is_empty() { "history" } else { "added since the last rewrite" }, prompt.since_rewrite),
        ];
        let parts = parts.into_iter().filter(|(_, tokens)| *tokens > 0);
        out += &table("rl", &parts.map(|(name, tokens)| vec![thousands(tokens), name.to_owned()]).collect::<Vec<_>>());

        out += &match (covered.folded_steps, covered.parts) {
            (0, 0) => "\nCovered: nothing\n".to_owned(),
            (steps, parts) => format!(
                "\nCovered: {} tokens, in {} and {} of kept ones\n",
                thousands(covered.tokens),
                count(steps, "folded step"),
                count(parts as u64, "part")
            ),
        };
        let (memory, cap) = (thousands(self.memory_tokens), thousands(self.memory_cap));
        out += &format!(
            "Memory: {memory} of {cap} tokens. Summaries: {}. Pinned or restored: {}.\n",
            self.summaries, self.pins
        );
        out += if self.edits_waiting { "Edits are waiting for the next rewrite.\n" } else { "" };
        out.extend(self.proposals.iter().map(|edit| format!("The model asks to {edit}: approve or reject.\n")));
        out.extend(self.last_undo.iter().map(|HostUndo { first_message, model_changes }| {
            let changes = count(*model_changes as u64, "change");
            format!("OpenCode's last /undo took back m{first_message} and on, with {changes} of the model's.\n")
        }));
        out += &format!("Cache hit rate: {}\n", self.cache_hit_rate.map_or("not reported yet".to_owned(), percent));
        out.extend(
            self.cache_misses
                .iter()
                .map(|(miss, times)| format!("  missed {} after {}\n", count(*times, "time"), miss_text(*miss))),
        );

        if !self.rewrites.is_empty() {
            let heading = ["Time", "Before", "After", "Price", "Saves a request", "Reason"].map(String::from).to_vec();
            let earlier = self.rewrites.len().saturating_sub(MAX_REWRITES);
            let rows = self.rewrites[earlier..].iter().map(|RewriteRow { time, receipt }| {
                vec![
                    local_time(*time),
                    thousands(receipt.tokens_before),
                    thousands(receipt.tokens_after),
                    amount(receipt.price, receipt.unit),
                    amount(receipt.saving_per_request, receipt.unit),
                    receipt.reason.to_string(),
                ]
            });
            out += &format!(
                "\nRewrites{}:\n{}",
                if earlier > 0 {
                    format!(" ({earlier} earlier ones are in `secateur status --json`)")
                } else {
                    String::new()
                },
                table("lrrrrl", &std::iter::once(heading).chain(rows).collect::<Vec<_>>())
            );
        }
        for (unit, Saving { bills, saved }) in &self.savings {
            let [saved, with, without] = [*saved, bills.with, bills.without].map(|value| amount(value, *unit));
            out += &format!("\nEstimated net saving: {saved} ({with} with Secateur, {without} without)");
        }
        out
    }
}
