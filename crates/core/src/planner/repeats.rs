//! Answers a repeated call with a pointer, where its result is the same as one that the model still sees.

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
        let (twin, last) = tries.find(|(_, other)| other.tool == call.tool && other.subject == call.subject)?;
        // So a model that asks again after a pointer gets the whole result.
        let on = PartId { message, ordinal };
        let is_free = || {
            !globs(&settings.duplicates.protected_tools).is_match(&call.tool)
                && Guard::new(session, settings).in_bulk(on, &step.parts[ordinal as usize].content).is_none()
        };
        (view.shows_whole(twin) && last.result == call.result && is_free()).then_some(Rider::Pointer { on, twin })
    };
    step.calls().filter(|(_, call)| settings.duplicates.enabled && is_plain(call)).filter_map(pointer).collect()
}

fn is_plain(call: &Call) -> bool {
    let is_lookup =
        matches!(call.verb, Verb::Read | Verb::ReadPart | Verb::Run | Verb::Search | Verb::Fetch | Verb::Other);
    is_lookup
        && call.outcome == Outcome::Done
        && call.result.len() >= MIN_BYTES
        && call.media.is_empty()
        && !call.sealed
}
