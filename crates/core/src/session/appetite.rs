//! Feedback from the agent: when it fetches again what was folded, the working set grows.

use foldhash::{HashSet, HashSetExt};

use crate::ledger::Ledger;
use crate::session::Session;
use crate::transcript::{Call, Verb};

const GROWTH_PER_REFETCH: f64 = 0.08;
const MAX_EXCESS: f64 = 3.0;
const HALF_LIFE_STEPS: f64 = 60.0;

impl Session {
    /// How far the working set should stand above its usual size, after the steps since the last rewrite.
    pub(crate) fn appetite(&self) -> f64 {
        let decay = 0.5f64.powf(1.0 / HALF_LIFE_STEPS);
        let after_step = |excess: f64, again: u32| excess * decay + GROWTH_PER_REFETCH * f64::from(again.min(2));
        refetches(self).into_iter().fold(self.snapshot().appetite, after_step).min(MAX_EXCESS)
    }
}

/// Whether the request that follows the newest step would have been spared with nothing folded.
pub fn newest_step_only_refetches(session: &Session) -> bool {
    let Some(newest) = session.live().values().next_back() else { return false };
    let mut calls = newest.message.calls().peekable();
    calls.peek().is_some() && calls.all(|(_, call)| repeats_folded(call, &session.snapshot().ledger))
}

/// Running the tests again is work, even when nothing has changed.
fn repeats_folded(call: &Call, ledger: &Ledger) -> bool {
    let is_fetch = call.reads() || matches!(call.verb, Verb::Search | Verb::Fetch | Verb::Skill);
    call.verb == Verb::Recall || is_fetch && ledger.has_twin_of(call)
}

/// For each step since the last rewrite, how many of its calls fetched what had been folded.
fn refetches(session: &Session) -> Vec<u32> {
    let (view, ledger) = (&session.snapshot().view, &session.snapshot().ledger);
    let mut in_sight = HashSet::new();
    let mut steps = Vec::new();
    for (number, entry, covers) in view.messages(session.live()).filter(|(_, entry, _)| entry.message.is_step()) {
        let mut again = 0;
        for (ordinal, call) in entry.message.calls() {
            let is_in_sight = call.files.iter().any(|file| in_sight.contains(file));
            again += u32::from(!is_in_sight && (ledger.has_shown_file_of(call) || repeats_folded(call, ledger)));
            if call.verb == Verb::Write || (call.reads() && !covers.contains_key(&ordinal)) {
                in_sight.extend(&call.files);
            }
        }
        steps.extend((number >= session.snapshot().plan.upto).then_some(again));
    }
    steps
}
