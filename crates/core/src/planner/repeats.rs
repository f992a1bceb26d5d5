//! Answers a repeated call with a pointer, where its result is the same as one that the model still sees.

use super::tidy::is_repeatable;
use crate::globs::globs;
use crate::guard::Guard;
use crate::journal::Rider;
use crate::session::Session;
use crate::settings::Settings;
use crate::transcript::{Call, Message, Outcome, PartId, Verb};

/// A shorter result saves too little to send the model looking for it.
const MIN_BYTES: usize = 400;

/// For the newest step.
pub fn pointers(session: &Session, settings: &Settings, message: u32, step: &Message) -> Vec<Rider> {
    let (view, live) = (&session.snapshot().view, session.live());
    let pointer = |(ordinal, call): (u32, &Call)| {
        let earlier = view.messages(live).rev().filter(|(number, ..)| *number < message);
        let mut tries = earlier.flat_map(|(message, entry, _)| {
            entry.message.calls().rev().map(move |(ordinal, other)| (PartId { message, ordinal }, other))
        });
        // Only the last try counts, so a model that asks again after a pointer gets the whole result.
        let (twin, last) = tries.find(|(_, other)| other.tool == call.tool && other.subject == call.subject)?;
        let on = PartId { message, ordinal };
        let is_free = || {
            !globs(&settings.duplicates.protected_tools).is_match(&call.tool)
                && Guard::new(session, settings).in_bulk(on, &step.parts[ordinal as usize].content).is_none()
        };
        (view.shows_whole(twin) && last.result == call.result && is_free()).then_some(Rider::Pointer { on, twin })
    };
    step.calls().filter(|(_, call)| settings.duplicates.enabled && is_plain(call)).filter_map(pointer).collect()
}

/// What the model recalls, it has asked to see.
fn is_plain(call: &Call) -> bool {
    is_repeatable(call)
        && call.verb != Verb::Recall
        && call.outcome == Outcome::Done
        && call.result.len() >= MIN_BYTES
        && call.media.is_empty()
}
