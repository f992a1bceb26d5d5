//! Tells the model when a call keeps failing in the same way. After a fold, it no longer sees its earlier tries.

use super::rider;
use crate::journal::Snapshot;
use crate::session::{Request, Session};
use crate::settings::Mode;
use crate::text::excerpt;
use crate::transcript::{Outcome, PartId};

const TRIES_NAMED: usize = 4;

/// The snapshot with that note in it, if one is due. It comes again each time that the count has doubled.
pub fn redirect(session: &Session, request: &Request) -> Option<Snapshot> {
    let (settings, (&message, newest)) = (request.settings, session.live().last_key_value()?);
    let limit = settings.loop_guard as usize;
    if limit < 2 || settings.mode == Mode::Manual || session.was_sent(message) {
        return None;
    }
    let mut failed = newest.message.calls().filter(|(_, call)| call.outcome != Outcome::Done);
    let (call, earlier) = failed.find_map(|(ordinal, call)| {
        let (id, turn_start) = (PartId { message, ordinal }, session.start_of_newest_turns(1));
        let earlier = session.snapshot().ledger.same_failures(session.live(), id, call, turn_start);
        let times = earlier.len() + 1;
        (times.is_multiple_of(limit) && (times / limit).is_power_of_two()).then_some((call, earlier))
    })?;
    let named: Vec<_> = earlier.iter().take(TRIES_NAMED).rev().map(PartId::to_string).collect();
    let values = [
        ("call", excerpt(&format!("{} {}", call.tool, call.subject), 80)),
        ("times", (earlier.len() + 1).to_string()),
        ("earlier", named.join(" ")),
    ];
    rider::carrying(session, &settings.prompts.fill("loop", &values))
}
