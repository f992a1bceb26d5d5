//! Asks the model to summarise. A nudge rides on the newest part, and goes with any rewrite.

use std::ops::Range;

use super::rider;
use crate::edits::range_handle;
use crate::guard::Guard;
use crate::journal::Snapshot;
use crate::recall::label;
use crate::session::{Request, Session};
use crate::settings::{Force, Mode, Settings};
use crate::text::{count, excerpt, thousands};
use crate::tools;
use crate::view::StandIn;

/// A smaller range is not worth a step.
const MIN_TOKENS: u32 = 2_000;
const MAX_DOUBLINGS: usize = 6;
/// In `auto` mode, folding is not enough if the last fold left the prompt above this share of its ceiling.
const CROWDED: f64 = 0.75;

/// A range that the model may compress, with its size.
pub fn compressible(session: &Session, settings: &Settings) -> Option<(Range<u32>, u32)> {
    let guard = Guard::new(session, settings);
    let (view, edits) = (&session.snapshot().view, &session.state().edits);
    let mut steps =
        view.messages(session.live()).filter(|(number, entry, _)| entry.message.is_step() && !edits.drops(*number));
    let dropped = guard.drop(steps.next()?.0..guard.tail_start, false, Some(("", "")))?;
    let is_fresh = |number: &u32| {
        view.covers(*number).is_some()
            && !edits.drops(*number)
            && dropped.spared.iter().all(|part| part.message != *number)
    };
    let fresh = session
        .live()
        .range(dropped.messages.clone())
        .filter(|(number, entry)| entry.message.is_step() && is_fresh(number));
    let tokens = fresh.filter_map(|(number, entry)| Some(entry.load(view.covers(*number)?).tokens)).sum();
    Some((dropped.messages, tokens)).filter(|(_, tokens)| *tokens > 0)
}

/// The snapshot with a nudge in it, if one is due.
pub fn nudge(session: &Session, request: &Request) -> Option<Snapshot> {
    let (settings, state, snapshot, live) = (request.settings, session.state(), session.snapshot(), session.live());
    let exceeds_share = |tokens: u32| f64::from(tokens) > CROWDED * f64::from(request.model.ceiling());
    let was_crowded = exceeds_share(snapshot.left_tokens);
    let is_wanted = settings.mode == Mode::Guided || settings.mode == Mode::Auto && was_crowded;
    if !is_wanted
        || !tools::is_on(tools::CONTEXT, settings)
        || state.queued > snapshot.applied
        || !state.proposals.is_empty()
    {
        return None;
    }
    let scale = session.scale(request);
    let size = scale.predict(snapshot.view.load(live).tokens);
    // The prompt may have shrunk since the fold, by an edit or by a better count from the provider.
    let is_crowded = was_crowded && exceeds_share(size);
    let (min, max) = limits(request);
    let (&newest, entry) = live.last_key_value()?;
    let steps_since = |anchor: u32| live.range(anchor..).filter(|(_, entry)| entry.message.is_step()).count() as u32;
    let is_long_turn = steps_since(session.start_of_newest_turns(1)) >= settings.nudges.iterations;
    let is_large = size >= max || size >= min && (entry.message.is_prompt() || is_long_turn);
    let is_due = is_crowded || settings.mode == Mode::Guided && is_large;
    let gap = settings.nudges.frequency << state.ignored_nudges.len().saturating_sub(1).min(MAX_DOUBLINGS);
    let is_rested = state.ignored_nudges.last().is_none_or(|anchor| session.length() - anchor >= gap);
    if !is_due || !is_rested || session.was_sent(newest) {
        return None;
    }

    let (range, tokens) = compressible(session, settings).filter(|(_, tokens)| *tokens >= MIN_TOKENS)?;
    let steps: Vec<_> = live
        .range(range.clone())
        .filter(|(number, entry)| entry.message.is_step() && snapshot.view.covers(**number).is_some())
        .collect();
    let landmark = |(_, entry): &(&u32, &crate::view::Entry)| {
        entry.message.contents().next_back().map(|(_, content)| excerpt(&label(content), 80))
    };
    let text = settings.prompts.fill(
        if size >= max || settings.nudges.force == Force::Strong { "nudge-strong" } else { "nudge" },
        &[
            ("percent", &format!("{}%", u64::from(size) * 100 / u64::from(request.model.window))),
            ("range", &range_handle(&range)),
            ("steps", &count(steps.len() as u64, "step")),
            ("tokens", &thousands((f64::from(tokens) * scale.slope) as u32)),
            ("first", &landmark(steps.first()?)?),
            ("last", &landmark(steps.last()?)?),
        ],
    );

    let mut next = rider::grown(session);
    let covers = next.view.kept.get_mut(&newest)?;
    let carrier =
        entry.shown(covers).filter(|part| part.content.takes_stub() && part.content.media().is_empty()).last()?;
    let (ordinal, carried) = (carrier.ordinal, rider::with_note(carrier.body(), &text));
    covers.insert(ordinal, StandIn::Stub(carried));
    Some(next)
}

/// The prompt sizes between which the model is nudged.
pub fn limits(request: &Request) -> (u32, u32) {
    let (chosen, nudges) = (request.settings.for_model(request.model.key()), &request.settings.nudges);
    let [min, max] = [chosen.nudge_min.unwrap_or(nudges.min), chosen.nudge_max.unwrap_or(nudges.max)];
    (min.tokens(request.model.window), max.tokens(request.model.window))
}
