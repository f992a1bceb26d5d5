//! Decides when to rewrite the view, and what the new one holds. The modes are settings of this one planner.

mod budget;
mod compose;
mod draft;
mod fold;
mod gate;
mod loop_guard;
mod nudge;
mod repeats;
mod rider;
mod sweeper;
mod tidy;
mod working_set;

pub use budget::Budget;
pub use nudge::{compressible, nudge};
pub use rider::ride;
pub use sweeper::sweep;

use crate::edits::Claim;
use crate::journal::{Reason, Receipt, Snapshot};
use crate::model::ReasoningRule;
use crate::session::{Miss, Request, Session};
use crate::settings::{Billing, Mode};
use crate::tokens::Load;
use crate::validity::{self, Violation};
use crate::view::View;
use gate::Gate;

/// A fold for the bill's sake has to take off this share of the history.
const MIN_SHRINK: f64 = 0.15;
/// On a cold cache a kept token costs a write, and the user has often moved on.
const COLD_SHARE: f64 = 0.15;

#[derive(Clone, Debug)]
pub struct Rewrite {
    pub snapshot: Snapshot,
    pub receipt: Receipt,
}

/// How much a rewrite changes besides laying the edits over the plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Edits,
    Tidy,
    Fold,
}

/// The rewrite that this request calls for, if any. On a violation, the present view stays in force.
pub fn plan(session: &Session, request: &Request) -> Result<Option<Rewrite>, Violation> {
    let (live, last) = (session.live(), session.snapshot());
    let budget = Budget::new(request, session.scale(request));
    let before = last.view.load(live);
    let gate = Gate::new(session, request, request.model.rates(session.scale(request).predict(before.tokens)));
    let is_unfit = breaks_reasoning_rule(session, request);
    let occasion = occasion(session, request, &budget, &gate).or(is_unfit.then_some((Reason::ColdCache, Depth::Edits)));
    let Some((mut reason, depth)) = occasion else { return Ok(None) };

    let planned = planned(session, request, reason, depth);
    if reason == Reason::Price && depth == Depth::Fold && !is_unfit {
        // Most folds do not pay yet, and the checkpoint is most of the work. It seldom shrinks.
        let view = compose::edited(session, &planned.0, None);
        if !gate.is_due(&view, (view.load(live) + last.view.checkpoint_load()).tokens) {
            return Ok(None);
        }
    }
    let mut snapshot = completed(session, request, depth, planned);
    if depth != Depth::Fold && !snapshot.view.load(live).fits(budget.hard) && request.settings.mode != Mode::Manual {
        reason = Reason::Window;
        snapshot = rewritten(session, request, reason, Depth::Fold);
    }
    let after = snapshot.view.load(live);
    let least = if depth == Depth::Fold && !has_queued(session) { f64::from(before.tokens) * MIN_SHRINK } else { 1.0 };
    let shrinks = f64::from(before.tokens) - f64::from(after.tokens) >= least;
    let worthwhile = match reason {
        Reason::Compaction => true,
        Reason::Edit => depth == Depth::Fold || !snapshot.view.sends_the_same_as(&last.view, live),
        Reason::Window => {
            shrinks
                || has_urgent_edits(session)
                || depth != Depth::Fold
                || !before.fits(budget.hard) && after.fits(budget.hard)
        }
        Reason::ColdCache => shrinks || depth == Depth::Edits && !snapshot.view.checkpoint.is_empty(),
        Reason::Price => shrinks && gate.is_due(&snapshot.view, after.tokens),
    };
    if !worthwhile && !is_unfit {
        return Ok(None);
    }
    validity::check(&snapshot.view, live, request.model.reasoning)?;
    Ok(Some(Rewrite { receipt: receipt(session, request, reason, &snapshot.view), snapshot }))
}

/// Whether the view was made for a model with another rule. A switch leaves such a view, and an undo brings it back.
fn breaks_reasoning_rule(session: &Session, request: &Request) -> bool {
    let (last, rule) = (session.snapshot(), request.model.reasoning);
    let upto = match session.cold(request) {
        Some(Miss::ModelSwitch) => last.view.upto,
        // Past the plan's end, a nudge may have put thinking in the view that is still valid.
        _ if rule == ReasoningRule::Bound => last.plan.upto,
        _ => return false,
    };
    matches!(validity::check(&last.view, session.live(), rule), Err(Violation::Reasoning(number)) if number < upto)
}

/// Whether an edit is waiting that the next request has to take in.
pub fn has_urgent_edits(session: &Session) -> bool {
    let (state, applied) = (session.state(), session.snapshot().applied);
    state.urgent > applied || state.restoring > applied && starts_turn(session)
}

pub fn is_fold_asked(session: &Session) -> bool {
    session.state().fold_asked > session.snapshot().applied
}

fn has_queued(session: &Session) -> bool {
    session.state().queued > session.snapshot().applied
}

fn starts_turn(session: &Session) -> bool {
    session.live().values().next_back().is_some_and(|entry| entry.message.is_prompt())
}

/// Why a rewrite is worth working out, if it is.
fn occasion(session: &Session, request: &Request, budget: &Budget, gate: &Gate) -> Option<(Reason, Depth)> {
    let (live, last, settings) = (session.live(), session.snapshot(), request.settings);
    let (size, scale, cold) = (last.view.load(live), session.scale(request), session.cold(request));
    let is_ripe = last.ledger.folded_steps > 0 || size.tokens >= budget.floor;
    let depth = if settings.mode == Mode::Auto && is_ripe { Depth::Fold } else { Depth::Tidy };
    let queued = has_queued(session);
    let overfills_window = || size.tokens - crate::tokens::estimate(&last.view.checkpoint) > settings.window_tokens;

    Some(if live.range(last.plan.upto..).any(|(_, entry)| entry.message.header.compaction) {
        (Reason::Compaction, Depth::Fold)
    } else if is_fold_asked(session) {
        (Reason::Edit, Depth::Fold)
    } else if has_urgent_edits(session) && (size.fits(budget.hard) || settings.mode == Mode::Manual) {
        (Reason::Edit, Depth::Edits)
    } else if settings.mode != Mode::Manual && !size.fits(budget.hard)
        || settings.mode == Mode::Window && overfills_window()
    {
        (Reason::Window, Depth::Fold)
    } else if queued
        && (request.model.billing == Billing::Requests || scale.predict(size.tokens) >= nudge::limits(request).1)
    {
        (Reason::Edit, depth)
    } else if cold == Some(Miss::FirstRequest) && !is_ripe && !request.project_facts.is_empty() {
        (Reason::ColdCache, Depth::Edits)
    } else if request.model.billing == Billing::Requests || !(is_ripe || queued) {
        return None;
    } else if cold.is_some() {
        (Reason::ColdCache, depth)
    } else if queued || (if depth == Depth::Fold { gate.may_be_due() } else { starts_turn(session) }) {
        (Reason::Price, depth)
    } else {
        return None;
    })
}

/// The snapshot that a rewrite would leave. It is not checked.
pub fn rewritten(session: &Session, request: &Request, reason: Reason, depth: Depth) -> Snapshot {
    completed(session, request, depth, planned(session, request, reason, depth))
}

/// The next plan, and the appetite that it was made with.
fn planned(session: &Session, request: &Request, reason: Reason, depth: Depth) -> (View, f64) {
    let last = session.snapshot();
    match depth {
        Depth::Edits => (last.plan.clone(), last.appetite),
        Depth::Tidy => (tidy::tidy(session, request.settings), last.appetite),
        Depth::Fold => {
            let is_cold = reason == Reason::Compaction || session.cold(request).is_some();
            let (appetite, budget) = (session.appetite(), Budget::new(request, session.scale(request)));
            let size = (1.0 + appetite) * request.settings.working_set * if is_cold { COLD_SHARE } else { 1.0 };
            let present = compose::edited(session, &last.plan, None);
            let folded = fold::fold(session, request, &present, &budget, size);
            (compose::without_edits(folded, &present, &last.plan), appetite)
        }
    }
}

/// Takes what a plan folds into the ledger, and writes the view.
fn completed(session: &Session, request: &Request, depth: Depth, (plan, appetite): (View, f64)) -> Snapshot {
    let (live, last) = (session.live(), session.snapshot());
    let scale = session.scale(request);
    let budget = Budget::new(request, scale);
    let (ledger, applied) = (last.ledger.clone(), session.state().seq);
    let riders = last.riders.iter().filter(|rider| plan.covers(rider.carrier().message).is_some()).cloned().collect();
    let mut next = Snapshot { view: View::default(), plan, ledger, appetite, applied, riders, ..*last };
    if depth != Depth::Edits {
        next.ledger.absorb(live, &last.plan, &next.plan, &budget.checkpoint);
        next.budget = Some(budget.checkpoint);
    }
    let finished = |limit: Option<&dyn Fn(Claim) -> Load>| {
        let mut view = compose::edited(session, &next.plan, limit);
        rider::apply(&next.riders, &mut view, session);
        compose::finish(view, session, request, &next.ledger, &next.plan, &next.budget.unwrap_or(budget.checkpoint))
    };
    let mut view = finished(None);
    if depth == Depth::Fold && !view.load(live).fits(budget.soft) && !session.state().edits.claims().is_empty() {
        // The window outranks pins.
        let checkpoint = Load::of_text(&view.checkpoint);
        view =
            finished(Some(&|claim| if claim == Claim::ModelRestore { budget.soft } else { budget.hard } - checkpoint));
    }
    if depth == Depth::Fold {
        next.left_tokens = scale.predict(view.load(live).tokens);
    }
    Snapshot { view, ..next }
}

/// Whether `next` differs from the present view only in messages that the provider has yet to see.
pub fn keeps_the_cache(session: &Session, next: &View) -> bool {
    // A fork inherits its parent's last request, which can be longer than its own history.
    let unseen = if starts_turn(session) && !session.was_sent(session.length() - 1) { 1 } else { 0 };
    let seen = session.traffic().last().map_or(0, |sent| sent.length).min(session.length() - unseen);
    next.starts_like(&session.snapshot().view, session.live(), seen)
}

/// What it costs and saves to send `next` in place of the present view.
pub fn receipt(session: &Session, request: &Request, reason: Reason, next: &View) -> Receipt {
    let scale = session.scale(request);
    let [before, after] = [&session.snapshot().view, next].map(|view| view.load(session.live()).tokens);
    let rates = request.model.rates(scale.predict(before));
    let is_free = reason == Reason::Compaction || session.cold(request).is_some() || keeps_the_cache(session, next);
    let per_token = scale.slope / 1e6;
    Receipt {
        reason,
        tokens_before: scale.predict(before),
        tokens_after: scale.predict(after),
        price: if is_free { 0.0 } else { f64::from(after) * (rates.write - rates.read) * per_token },
        saving_per_request: (f64::from(before) - f64::from(after)) * rates.read * per_token,
        unit: request.model.unit,
    }
}
