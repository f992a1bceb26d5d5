//! Tells the model when a call keeps failing in the same way. After a fold, it no longer sees its earlier tries.

use crate::journal::Rider;
use crate::session::Session;
use crate::settings::{Mode, Settings};
use crate::transcript::{Message, Outcome, PartId};

const TRIES_NAMED: usize = 4;

/// For the newest step. It comes again each time that the count has doubled.
pub fn note(session: &Session, settings: &Settings, message: u32, step: &Message) -> Option<Rider> {
    let limit = settings.loop_guard as usize;
    if limit < 2 || settings.mode == Mode::Manual {
        return None;
    }
    let mut failed = step.calls().filter(|(_, call)| call.outcome != Outcome::Done && call.media.is_empty());
    failed.find_map(|(ordinal, call)| {
        let (on, turn_start) = (PartId { message, ordinal }, session.start_of_newest_turns(1));
        let earlier = session.snapshot().ledger.same_failures(session.live(), on, call, turn_start);
        let times = earlier.len() + 1;
        (times.is_multiple_of(limit) && (times / limit).is_power_of_two()).then(|| {
            let named: Vec<_> = earlier.iter().take(TRIES_NAMED).rev().map(PartId::to_string).collect();
            let text = settings.prompts.fill("loop", &[("times", times.to_string()), ("earlier", named.join(" "))]);
            Rider::Note { on, text }
        })
    })
}
