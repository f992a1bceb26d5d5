//! Decides when to rewrite the view, and what the new one holds.

mod appetite;
mod budget;
mod draft;
mod fold;
mod working_set;

pub use appetite::Appetite;
pub(crate) use appetite::newest_step_only_refetches;

use crate::journal::{Reason, Receipt, Snapshot};
use crate::model::{Rates, ReasoningRule};
use crate::session::{Request, Session};
use crate::settings::Billing;
use crate::transcript::Verb;
use crate::validity::{self, Violation};
use crate::view::View;
use budget::Budget;

/// A rewrite for the bill's sake has to take off this share of the history.
const MIN_SHRINK: f64 = 0.15;
/// A rewrite also risks re-reads, and the session may end before it has paid back.
const PATIENCE: f64 = 1.5;
/// For a rewrite that takes away the model's thinking in the middle of a task.
const MID_THOUGHT_RELUCTANCE: f64 = 2.0;

#[derive(Clone, Debug)]
pub struct Rewrite {
    pub snapshot: Snapshot,
    pub receipt: Receipt,
}

/// The rewrite that this request calls for, if any. On a violation, the present view stays in force.
pub fn plan(session: &Session, request: &Request) -> Result<Option<Rewrite>, Violation> {
    let (live, view) = (session.live(), &session.snapshot().view);
    let scale = session.scale(request);
    let budget = Budget::new(request, scale);
    let before = view.load(live);
    let cold = session.cold(request).is_some();
    let rates = request.model.rates(scale.predict(before.tokens));
    let gate = Gate::new(session, request, rates);

    let reason = if live.range(view.upto..).any(|(_, entry)| entry.message.header.compaction) {
        Reason::Compaction
    } else if !before.fits(budget.hard) {
        Reason::Window
    } else if request.model.billing == Billing::Requests || (view.upto == 0 && before.tokens < budget.floor) {
        return Ok(None);
    } else if cold {
        Reason::ColdCache
    } else if gate.may_be_due() {
        Reason::Price
    } else {
        return Ok(None);
    };

    let cold = cold || reason == Reason::Compaction;
    let snapshot = fold::fold(session, request, &budget, cold);
    let after = snapshot.view.load(live);
    let shrinks_enough = f64::from(after.tokens) <= f64::from(before.tokens) * (1.0 - MIN_SHRINK);
    let worthwhile = match reason {
        Reason::Compaction => true,
        Reason::Window => after.fits(budget.hard) || shrinks_enough,
        Reason::ColdCache => shrinks_enough,
        Reason::Price => shrinks_enough && gate.is_due(&snapshot.view, after.tokens),
    };
    if !worthwhile {
        return Ok(None);
    }
    validity::check(&snapshot.view, live, request.model.reasoning)?;

    let per_token = scale.slope / 1e6;
    let receipt = Receipt {
        reason,
        tokens_before: scale.predict(before.tokens),
        tokens_after: scale.predict(after.tokens),
        price: if cold { 0.0 } else { f64::from(after.tokens) * (rates.write - rates.read) * per_token },
        saving_per_request: (f64::from(before.tokens) - f64::from(after.tokens)) * rates.read * per_token,
        unit: request.model.unit,
    };
    Ok(Some(Rewrite { snapshot, receipt }))
}

/// The view to summarise when the host compacts: as small as it gets, whatever the cache holds.
pub fn plan_for_compaction(session: &Session, request: &Request) -> Result<Snapshot, Violation> {
    let snapshot = fold::fold(session, request, &Budget::new(request, session.scale(request)), true);
    validity::check(&snapshot.view, session.live(), request.model.reasoning)?;
    Ok(snapshot)
}

/// Rent or buy: rewrite once reading stale tokens has cost as much as writing the rest again.
///
/// The rent is worked out from the history each time, so restarts, forks and undos need no state for it.
struct Gate<'a> {
    session: &'a Session,
    tail_steps: u32,
    /// How many reads of a token cost as much as rewriting one.
    reads_per_rewrite: f64,
}

impl<'a> Gate<'a> {
    fn new(session: &'a Session, request: &Request, rates: Rates) -> Gate<'a> {
        let reluctance = match request.model.reasoning {
            ReasoningRule::Bound if !at_a_pause(session) => MID_THOUGHT_RELUCTANCE,
            _ => 1.0,
        };
        let reads_per_rewrite = reluctance * PATIENCE * (rates.write - rates.read).max(0.0) / rates.read;
        Gate { session, tail_steps: request.settings.tail_steps, reads_per_rewrite }
    }

    /// A cheap test that spares most requests the fold. It takes the next view to be the size of the last.
    fn may_be_due(&self) -> bool {
        let (live, view) = (self.session.live(), &self.session.snapshot().view);
        let grown: u32 = live.range(view.upto..).map(|(_, entry)| entry.whole_load().tokens).sum();
        let last_size = view.load(live).tokens.saturating_sub(grown).max(grown / 4);
        self.is_due(&View { upto: u32::MAX, ..View::default() }, last_size)
    }

    fn is_due(&self, next: &View, next_tokens: u32) -> bool {
        let (live, view) = (self.session.live(), &self.session.snapshot().view);
        let mut steps_since_rewrite = 0;
        let mut steps_after = 0u32;
        let mut token_reads = 0.0;
        for (number, entry, covers) in view.messages(live).rev() {
            let stays = next.covers(number).map_or(0, |covers| entry.load(covers).tokens);
            let stale = entry.load(covers).tokens.saturating_sub(stays);
            // An older part was in use at the last rewrite, and went stale halfway since, on average.
            let reads = if number < view.upto {
                steps_since_rewrite / 2
            } else {
                steps_after.saturating_sub(self.tail_steps / 2)
            };
            token_reads += f64::from(stale) * f64::from(reads);
            if entry.message.is_step() {
                steps_after += 1;
                steps_since_rewrite += u32::from(number >= view.upto);
            }
        }
        token_reads >= self.reads_per_rewrite * f64::from(next_tokens)
    }
}

/// At the start of a turn or after a change to the todo list, losing earlier thinking hurts least.
fn at_a_pause(session: &Session) -> bool {
    session.live().values().rfind(|entry| entry.message.is_spoken()).is_some_and(|entry| {
        let sets_todos = entry.message.calls().any(|(_, call)| matches!(call.verb, Verb::OpenTodos | Verb::CloseTodos));
        entry.message.is_prompt() || sets_todos
    })
}
