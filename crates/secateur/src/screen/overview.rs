//! A session as it stands between two requests: its gauge, and the figures of the card and the context panel.

use anyhow::Result;
use secateur_core::branch::RecordKind;
use secateur_core::journal::{self, Action, Actor};
use secateur_core::savings;
use secateur_core::session::Sent;
use secateur_core::settings::Mode;
use secateur_core::text::{count, excerpt, inline, name_of};
use secateur_core::tokens::estimate;
use secateur_core::transcript::{Content, Source, Usage};
use secateur_core::view::View;
use secateur_insights::figures::brief_amount;
use secateur_tui::gauge::Gauge;
use secateur_tui::model::{Allowance, Overview};

use crate::commands::undo;
use crate::desk::{Desk, memory};
use crate::format::local_time;
use crate::tree::{Family, HostRecord};

/// A smaller change to the prompt is not a jump.
const JUMP_PERCENT: i64 = 5;
const JUMP_REQUESTS: u32 = 12;
const SPARKLINE_REQUESTS: usize = 40;
const MAX_EDITS: usize = 200;

/// A desk that also holds the messages since the last request. It is only for looking.
pub struct Present<'a> {
    pub desk: Desk<'a>,
    /// What the next request shows, unless the planner rewrites first.
    pub view: View,
    pub tokens: u32,
    /// How many messages have been in a request.
    pub sent: u32,
    /// How many there are, less those that the user has undone.
    pub length: u32,
}

impl<'a> Present<'a> {
    pub fn of(mut desk: Desk<'a>, host: &HostRecord) -> Result<Present<'a>> {
        let (end, sent) = (host.end(desk.store, &desk.row)?, desk.session.length());
        end.unsent.into_iter().for_each(|(_, message)| desk.session.push(message));
        let view = desk.next_view();
        let kept = view.messages(desk.session.live()).filter(|(number, ..)| *number < end.length);
        let load = view.checkpoint_load() + kept.map(|(_, entry, covers)| entry.load(covers)).sum();
        let unmanaged =
            usages(&desk).next().filter(|_| desk.session.state().off).map(|usage| usage.prompt() + usage.output);
        let tokens = unmanaged.unwrap_or(desk.session.scale(&desk.request()).predict(load.tokens));
        Ok(Present { desk, view, tokens, sent, length: end.length })
    }
}

/// Newest first.
fn usages<'a>(desk: &'a Desk) -> impl Iterator<Item = Usage> + 'a {
    desk.session.live().values().rev().filter_map(|entry| entry.message.header.usage).filter(|usage| usage.prompt() > 0)
}

fn prompt_size(sent: &Sent) -> u32 {
    sent.usage.map_or(sent.predicted, |usage| usage.prompt())
}

pub fn gauge(present: &Present, family: &Family) -> Result<Gauge> {
    let desk = &present.desk;
    let has_cache = usages(desk).any(|usage| usage.cache_read + usage.cache_write > 0);
    Ok(Gauge {
        branch: family.parent().map(|_| family.current().name.clone()),
        tokens: present.tokens,
        window: desk.model.window,
        cached: usages(desk).next().filter(|_| has_cache).map(|usage| (usage.cache_read, usage.prompt())),
        jump: jump(present, &desk.store.newest_requests(desk.row.id, JUMP_REQUESTS)?),
    })
}

/// The newest large change from one prompt to the next, with what caused it.
fn jump(present: &Present, requests: &[Sent]) -> Option<(i32, String)> {
    let live = present.desk.session.live();
    let reported = |sent: &Sent| {
        live.get(&sent.length).and_then(|reply| reply.message.header.usage).filter(|usage| usage.prompt() > 0)
    };
    let sizes =
        requests.iter().map(|sent| (reported(sent).map_or(prompt_size(sent), |usage| usage.prompt()), sent.length));
    let sizes: Vec<_> = sizes.chain([(present.tokens, present.length)]).collect();
    sizes.windows(2).enumerate().rev().find_map(|(at, pair)| {
        let [(before, from), (after, to)] = *pair else { return None };
        let percent = (i64::from(after) - i64::from(before)) * 100 / i64::from(before.max(1));
        let was_edited = || {
            let rewrite_at = |time| {
                present.desk.journal.iter().rev().find_map(|operation| match operation.action {
                    Action::Rewrite(receipt) if operation.time == time => Some(receipt.reason),
                    _ => None,
                })
            };
            requests.get(at + 1).is_none_or(|sent| rewrite_at(sent.time) == Some(journal::Reason::Edit))
        };
        let parts = live.range(from..to.max(from)).flat_map(|(_, entry)| {
            entry.message.contents().map(|(ordinal, content)| (entry.part_load(ordinal).whole().tokens, content))
        });
        let growth = parts
            .max_by_key(|(tokens, _)| *tokens)
            .filter(|(tokens, _)| percent > 0 && *tokens > (after - before) / 20);
        let cause = match growth {
            _ if percent.abs() < JUMP_PERCENT => return None,
            _ if to < from => "undo".to_owned(),
            Some((_, Content::Call(call))) => inline(&call.tool, 16),
            Some((_, Content::Text(Source::User, _))) => "prompt".to_owned(),
            Some((_, Content::Text(Source::Assistant, _) | Content::Reasoning(_))) => "answer".to_owned(),
            Some(_) => "attachment".to_owned(),
            None if was_edited() => "edit".to_owned(),
            None if percent < 0 => "fold".to_owned(),
            None => return None,
        };
        Some((percent as i32, cause))
    })
}

pub fn overview(present: &Present, host: &HostRecord, family: &Family) -> Result<Overview> {
    let Present { desk, view, .. } = present;
    let (state, snapshot, live, budget) =
        (desk.session.state(), desk.session.snapshot(), desk.session.live(), desk.budget());
    let requests = desk.store.requests(desk.row.id)?;
    let allowance = |used: u32, cap: u32| Allowance { used: desk.tokens(used), cap: desk.tokens(cap) };
    let working = view.load(live).tokens - view.checkpoint_load().tokens;
    let summaries =
        state.edits.in_force().filter_map(|drop| Some(estimate(&drop.dropped.summary.as_ref()?.text))).sum::<u32>();
    let own_drops = state.edits.in_force().filter(|drop| drop.actor == Actor::User && drop.number.is_none());
    let decisions =
        state.branching.in_force().map(|landed| &landed.record).filter(|record| record.kind == RecordKind::Decision);
    let saving = savings::bills(&requests).remove(&desk.model.unit).filter(|bills| bills.without > 0.0);
    let standing = match family.parent() {
        Some(parent) => {
            let title = parent.parent.map_or(host.title(&parent.row.alias), |_| None).unwrap_or(&parent.name);
            format!("{} · from {}", family.current().status, excerpt(title, 60))
        }
        None if family.members.len() == 1 => "trunk".to_owned(),
        None => format!("trunk · {}", count(family.members.len() as u64 - 1, "branch")),
    };
    Ok(Overview {
        version: crate::VERSION.to_owned(),
        gauge: gauge(present, family)?,
        standing,
        mode: if state.off { "off".to_owned() } else { name_of(desk.settings.mode) + " mode" },
        profile: desk.base.profile_for(desk.model.key(), state.profile.as_deref()).0,
        goal: memory::goal(desk),
        memory: Allowance { used: state.memory.tokens(&desk.project_facts), cap: budget.checkpoint.memory },
        working_set: allowance(
            working,
            if desk.settings.mode == Mode::Window { desk.settings.window_tokens } else { budget.hard.tokens },
        ),
        summaries: Allowance { used: summaries.min(budget.checkpoint.summaries), cap: budget.checkpoint.summaries },
        pins: Allowance { used: state.edits.pinned_tokens(live), cap: budget.pins },
        fixed_tokens: desk.session.scale(&desk.request()).predict(0),
        covered_tokens: desk.tokens(desk.session.unmanaged_tokens().saturating_sub(working)),
        folded_steps: snapshot.ledger.folded_steps,
        crops: (state.edits.covers.values().filter(|(_, actor)| *actor == Actor::User).count() + own_drops.count())
            as u32,
        saving: saving.map(|bills| (brief_amount(bills.saved(), desk.model.unit), 1.0 - bills.ratio())),
        requests: requests
            .iter()
            .rev()
            .take(SPARKLINE_REQUESTS)
            .rev()
            .map(|sent| (prompt_size(sent), sent.rewritten))
            .collect(),
        decisions: decisions.map(|record| format!("{}: {}", record.branch, inline(record.gist(), 120))).collect(),
        notices: memory::reminders(desk).map(|(part, text)| (*part, inline(text, 400))).collect(),
        threads: desk.store.threads(&desk.project)?,
        edits: edits(desk),
        undo: state.undoable.last().map(|seq| undo::describe(desk, *seq)),
        redo: state.redoable.last().map(|seq| undo::describe(desk, *seq)),
    })
}

fn edits(desk: &Desk) -> Vec<(String, bool)> {
    let is_deed = |action: &Action| {
        matches!(action, Action::Edit { .. } | Action::Fold | Action::Land { .. } | Action::Retire { .. })
    };
    let deeds = journal::standing(&desk.journal).filter(|operation| is_deed(&operation.action)).take(MAX_EDITS);
    let described = deeds.map(|operation| {
        let (time, actor) = (local_time(operation.time), name_of(operation.actor));
        (
            format!("{time}  {actor}: {}", undo::describe(desk, operation.seq)),
            !desk.session.state().undone.contains(&operation.seq),
        )
    });
    described.collect()
}
