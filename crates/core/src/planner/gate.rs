//! Rent or buy: rewrite once reading stale tokens has cost as much as writing the rest again.
//!
//! The rent is worked out from the history each time, so restarts, forks and undos need no state for it.

use crate::model::{Rates, ReasoningRule};
use crate::session::{Request, Session};
use crate::transcript::Verb;
use crate::view::View;

/// A rewrite also risks re-reads, and the session may end before it has paid back.
const PATIENCE: f64 = 1.5;
/// For a rewrite that takes away the model's thinking in the middle of a task.
const MID_THOUGHT_RELUCTANCE: f64 = 2.0;

pub struct Gate<'a> {
    session: &'a Session,
    tail_steps: u32,
    /// How many reads of a token cost as much as rewriting one.
    reads_per_rewrite: f64,
}

impl<'a> Gate<'a> {
    pub fn new(session: &'a Session, request: &Request, rates: Rates) -> Gate<'a> {
        let reluctance = match request.model.reasoning {
            ReasoningRule::Bound if !at_a_pause(session) => MID_THOUGHT_RELUCTANCE,
            _ => 1.0,
        };
        let reads_per_rewrite = reluctance * PATIENCE * (rates.write - rates.read).max(0.0) / rates.read;
        Gate { session, tail_steps: request.settings.tail_steps, reads_per_rewrite }
    }

    /// A cheap test that spares most requests the fold. It takes the next view to be the size of the last.
    pub fn may_be_due(&self) -> bool {
        let (live, view) = (self.session.live(), &self.session.snapshot().view);
        let grown: u32 =
            live.range(self.session.snapshot().plan.upto..).map(|(_, entry)| entry.whole_load().tokens).sum();
        let last_size = view.load(live).tokens.saturating_sub(grown).max(grown / 4);
        self.is_due(&View { upto: u32::MAX, ..View::default() }, last_size)
    }

    pub fn is_due(&self, next: &View, next_tokens: u32) -> bool {
        let (live, view) = (self.session.live(), &self.session.snapshot().view);
        let planned = self.session.snapshot().plan.upto;
        let mut steps_since_rewrite = 0;
        let mut steps_after = 0u32;
        let mut token_reads = 0.0;
        for (number, entry, covers) in view.messages(live).rev() {
            let stays = next.covers(number).map_or(0, |covers| entry.load(covers).tokens);
            let stale = entry.load(covers).tokens.saturating_sub(stays);
            // An older part was in use at the last rewrite, and went stale halfway since, on average.
            let reads = if number < planned {
                steps_since_rewrite / 2
            } else {
                steps_after.saturating_sub(self.tail_steps / 2)
            };
            token_reads += f64::from(stale) * f64::from(reads);
            if entry.message.is_step() {
                steps_after += 1;
                steps_since_rewrite += u32::from(number >= planned);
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
