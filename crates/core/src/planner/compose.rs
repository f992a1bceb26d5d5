//! Lays the edits over the plan, and writes the checkpoint. With no edits, the result is the plan's own bytes.

use std::collections::BTreeMap;

use super::draft;
use crate::checkpoint;
use crate::edits::{Claim, Edits, With};
use crate::journal::Actor;
use crate::ledger::Ledger;
use crate::model::ReasoningRule;
use crate::purse::CheckpointBudget;
use crate::session::{Request, Session};
use crate::text::{self, thousands};
use crate::tokens::Load;
use crate::transcript::{Content, PartId, Role, Source};
use crate::view::{Covers, Entry, Live, StandIn, View};

/// The messages that `plan` and the edits show. What is held from the archive joins while it fits in its `limit`.
pub fn edited(session: &Session, plan: &View, limit: Option<&dyn Fn(Claim) -> Load>) -> View {
    let (live, edits) = (session.live(), &session.state().edits);
    let planned = plan.messages(live).filter(|(_, entry, _)| entry.message.is_spoken());
    let kept =
        planned.filter_map(|(number, entry, covers)| Some((number, covered(number, entry, covers.clone(), edits)?)));
    let mut view = View { upto: session.length(), kept: kept.collect(), ..View::default() };

    let mut load = view.load(live);
    for (claim, number, whole) in edits.claims() {
        let Some(entry) = live.get(&number).filter(|entry| entry.message.is_spoken()) else { continue };
        let held = view.kept.get(&number);
        let mut covers = if whole {
            Covers::new()
        } else {
            held.cloned().unwrap_or_else(|| draft::stubbed(number, entry, Covers::new()))
        };
        covers.retain(|&ordinal, _| !edits.keeps.contains_key(&PartId { message: number, ordinal }));
        let covers = if whole { covered(number, entry, covers, edits).unwrap_or_default() } else { covers };
        let with = load - held.map_or(Load::default(), |held| entry.load(held)) + entry.load(&covers);
        if limit.is_none_or(|limit| with.fits(limit(claim))) {
            load = with;
            view.kept.insert(number, covers);
        }
    }
    mend_order(&mut view.kept, live);
    view
}

/// A message's covers with the edits laid over them, or `None` if nothing of it is left.
fn covered(number: u32, entry: &Entry, mut covers: Covers, edits: &Edits) -> Option<Covers> {
    let id = |ordinal: u32| PartId { message: number, ordinal };
    let drops: Vec<_> = edits.drops_of(number).map(|drop| &drop.dropped).collect();
    if !drops.is_empty() {
        let is_spared = |ordinal: u32| drops.iter().all(|dropped| dropped.spared.contains(&id(ordinal)));
        let spared: Vec<_> =
            entry.message.contents().map(|(ordinal, _)| ordinal).filter(|ordinal| is_spared(*ordinal)).collect();
        if entry.message.is_step() && spared.is_empty() {
            return None;
        }
        let mut stubs = draft::stubbed(number, entry, covers.clone());
        if entry.message.header.role == Role::User && drops.iter().any(|dropped| dropped.words) {
            // Something has to stay in its place, or two replies could meet.
            let mut note =
                Some(StandIn::Stub(format!("[secateur: the user removed this from the context; recall m{number}]")));
            stubs.extend(
                entry.message.contents().map(|(ordinal, _)| (ordinal, note.take().unwrap_or(StandIn::Nothing))),
            );
        }
        covers.extend(stubs.into_iter().filter(|(ordinal, _)| !spared.contains(ordinal)));
    }
    for (part, (with, actor)) in edits.covers.range(id(0)..=id(u32::MAX)) {
        let Some(content) = entry.message.parts.get(part.ordinal as usize).map(|part| &part.content) else { continue };
        let shown = covers.get(&part.ordinal);
        if shown != Some(&StandIn::Nothing) && !(shown.is_some() && matches!(with, With::Note(_))) {
            covers.insert(part.ordinal, stand_in(*part, entry, content, with, *actor));
        }
    }
    let says_something = entry.shown(&covers).any(|part| !matches!(part.content, Content::Reasoning(_)));
    (says_something || covers.is_empty()).then_some(covers)
}

fn stand_in(part: PartId, entry: &Entry, content: &Content, with: &With, actor: Actor) -> StandIn {
    let rules = content.call().and_then(|call| Some(&call.result[call.rules_from?..])).unwrap_or("");
    let tokens = thousands(entry.part_load(part.ordinal).body.tokens);
    let who = if actor == Actor::User { "the user" } else { "you" };
    StandIn::Stub(match with {
        _ if content.text_from(Source::Assistant).is_some() => return StandIn::Nothing,
        With::Stub => format!("[secateur: {who} hid these {tokens} tokens; recall {part}]{rules}"),
        With::Text(text) => {
            format!("[secateur: {who} replaced these {tokens} tokens; recall {part}]\n{}{rules}", text::defuse(text))
        }
        With::Note(note) => format!("{}\n[secateur: your note] {}", content.body(), text::defuse(note)),
    })
}

/// A reply has to be followed by the user. Where that message is not at hand, the reply goes.
fn mend_order(kept: &mut BTreeMap<u32, Covers>, live: &Live) {
    let replies: Vec<_> = kept.keys().copied().filter(|number| live[number].message.is_reply()).collect();
    for reply in replies.into_iter().rev() {
        let Some((&next, entry)) = live.range(reply + 1..).find(|(_, entry)| entry.message.is_spoken()) else {
            continue;
        };
        let follower = kept.range(reply + 1..).next().map(|(number, _)| *number);
        if follower == Some(next) || follower.is_some_and(|follower| !live[&follower].message.is_step()) {
            continue;
        }
        if entry.message.is_step() {
            kept.remove(&reply);
        } else {
            kept.insert(next, draft::stubbed(next, entry, Covers::new()));
        }
    }
}

/// Makes `view` ready to send.
pub fn finish(
    mut view: View,
    session: &Session,
    request: &Request,
    ledger: &Ledger,
    plan: &View,
    budget: &CheckpointBudget,
) -> View {
    let live = session.live();
    if request.model.reasoning == ReasoningRule::Bound {
        view.kept.retain(|number, covers| {
            let reasoning =
                live[number].message.contents().filter(|(_, content)| matches!(content, Content::Reasoning(_)));
            covers.extend(reasoning.map(|(ordinal, _)| (ordinal, StandIn::Nothing)));
            live[number].shown(covers).next().is_some()
        });
    }
    view.checkpoint = checkpoint::render(session, request, ledger, &view, plan, budget);
    checkpoint::records::attach(session, &mut view, budget);
    let first_step = view.kept.keys().find(|number| live[number].message.is_step());
    let opening = session.turn(1).map(|turn| turn.start);
    view.checkpoint_after = opening.filter(|opening| {
        !view.checkpoint.is_empty() && view.kept.contains_key(opening) && first_step.is_none_or(|step| step > opening)
    });
    view
}

/// Takes the edits out of a view that was planned over them, so that undoing one still has an effect.
pub fn without_edits(mut next: View, edited: &View, last_plan: &View) -> View {
    next.kept.retain(|number, covers| {
        let Some(planned) = last_plan.covers(*number) else { return false };
        let laid_over = edited.kept.get(number).into_iter().flatten();
        for (ordinal, _) in
            laid_over.filter(|(ordinal, stand_in)| covers.get(ordinal) == Some(stand_in)).collect::<Vec<_>>()
        {
            match planned.get(ordinal) {
                Some(stand_in) => covers.insert(*ordinal, stand_in.clone()),
                None => covers.remove(ordinal),
            };
        }
        true
    });
    next
}
