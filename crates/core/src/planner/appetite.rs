//! Feedback from the agent: when it fetches again what was folded, the working set grows.

use foldhash::{HashSet, HashSetExt};
use serde::{Deserialize, Serialize};

use super::knob;
use crate::session::Session;
use crate::transcript::{Call, Verb};

const MAX_EXCESS: f64 = 3.0;
const HALF_LIFE_STEPS: f64 = 60.0;

/// How far the working set stands above its usual size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Appetite(f64);

impl Appetite {
    pub fn factor(self) -> f64 {
        1.0 + self.0
    }

    /// The appetite after the steps since the last rewrite.
    pub(super) fn now(session: &Session) -> Appetite {
        let decay = 0.5f64.powf(1.0 / HALF_LIFE_STEPS);
        let after_step =
            |excess: f64, step: Refetches| excess * decay + knob("GROW", 0.1) * f64::from(step.again.min(2));
        Appetite(refetches(session).into_iter().fold(session.snapshot().appetite.0, after_step).min(MAX_EXCESS))
    }
}

/// Whether the request that follows the newest step would have been spared with nothing folded.
pub fn newest_step_only_refetches(session: &Session) -> bool {
    let ends_in_step = session.live().values().next_back().is_some_and(|entry| entry.message.is_step());
    ends_in_step && refetches(session).last().is_some_and(|step| step.again > 0 && step.other == 0)
}

#[derive(Clone, Copy, Default)]
struct Refetches {
    again: u32,
    other: u32,
}

/// For each step since the last rewrite, how many of its calls fetched what had been folded.
fn refetches(session: &Session) -> Vec<Refetches> {
    let (view, ledger) = (&session.snapshot().view, &session.snapshot().ledger);
    let mut in_sight = HashSet::new();
    let mut steps = Vec::new();
    for (number, entry, covers) in view.messages(session.live()).filter(|(_, entry, _)| entry.message.is_step()) {
        let mut step = Refetches::default();
        for (ordinal, call) in entry.message.calls() {
            if number >= view.upto {
                let out_of_sight = |call: &Call| !call.files.iter().any(|file| in_sight.contains(file));
                let again = call.verb == Verb::Recall || (out_of_sight(call) && ledger.already_fetched(call));
                *(if again { &mut step.again } else { &mut step.other }) += 1;
            }
            if call.verb == Verb::Write || (call.reads() && !covers.contains_key(&ordinal)) {
                in_sight.extend(&call.files);
            }
        }
        if number >= view.upto {
            steps.push(step);
        }
    }
    steps
}
