//! Changes to the newest step. It has not been sent, so the cache lasts.

use super::{loop_guard, repeats};
use crate::journal::{Rider, Snapshot};
use crate::session::{Request, Session};
use crate::view::{StandIn, View};

/// The present snapshot with the riders that the newest step calls for, if there are any.
pub fn ride(session: &Session, request: &Request) -> Option<Snapshot> {
    let (&message, step) = session.live().last_key_value()?;
    let last = session.snapshot();
    if session.was_sent(message) || last.riders.last().is_some_and(|rider| rider.carrier().message == message) {
        return None;
    }
    let mut new = repeats::pointers(session, request.settings, message, &step.message);
    new.extend(loop_guard::note(session, request.settings, message, &step.message));
    if new.is_empty() {
        return None;
    }
    let mut next = grown(session);
    apply(&new, &mut next.view, session);
    next.riders.extend(new);
    Some(next)
}

/// The present snapshot, with a view that can change any message so far.
pub(super) fn grown(session: &Session) -> Snapshot {
    let mut next = session.snapshot().clone();
    let newer = session.live().range(next.view.upto..).filter(|(_, entry)| entry.message.is_spoken());
    next.view.kept.extend(newer.map(|(number, _)| (*number, Default::default())));
    next.view.upto = session.length();
    next
}

/// A part that an edit covers or keeps stays as the edit has it.
pub(super) fn apply(riders: &[Rider], view: &mut View, session: &Session) {
    for rider in riders {
        let on = rider.carrier();
        let is_free = view.shows_whole(on) && !session.state().edits.keeps.contains_key(&on);
        let Some(content) = session.content(on).filter(|content| is_free && content.takes_stub()) else { continue };
        let shown = match rider {
            Rider::Note { text, .. } => with_note(content.body(), text),
            Rider::Pointer { twin, .. }
                if view.shows_whole(*twin)
                    && session.content(*twin).is_some_and(|twin| twin.body() == content.body()) =>
            {
                format!(
                    "[secateur: exactly the same result as this call gave earlier, which is still above; recall {on}]"
                )
            }
            Rider::Pointer { .. } => continue,
        };
        view.kept.entry(on.message).or_default().insert(on.ordinal, StandIn::Stub(shown));
    }
}

pub(super) fn with_note(body: &str, note: &str) -> String {
    format!("{body}\n\n[secateur: {note}]")
}
