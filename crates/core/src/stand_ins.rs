//! Tells apart the stand-ins that hide nothing from the model: a part with a note on it, and a pointer to a repeat.

use crate::journal::Rider;
use crate::session::Session;
use crate::transcript::{Content, PartId};
use crate::view::{Shown, StandIn, View};

/// The nudge, note or record that a stub adds to a part, if it holds that part whole.
pub fn addition<'a>(stub: &'a str, content: &Content) -> Option<&'a str> {
    let body = content.body();
    let note = stub.strip_prefix(body).filter(|rest| rest.starts_with('\n')).map(str::trim_start);
    let record = || stub.strip_suffix(body).filter(|rest| !body.is_empty() && rest.ends_with('\n'));
    note.filter(|note| note.starts_with("[secateur: ")).or_else(record)
}

pub fn is_whole(part: &Shown) -> bool {
    part.stub.is_none_or(|stub| addition(stub, part.content).is_some())
}

pub fn shows_whole(session: &Session, view: &View, part: PartId) -> bool {
    match view.covers(part.message).map(|covers| covers.get(&part.ordinal)) {
        Some(None) => true,
        Some(Some(StandIn::Stub(stub))) => {
            session.content(part).is_some_and(|content| addition(stub, content).is_some())
        }
        _ => false,
    }
}

/// Each result that the view replaces with a pointer, and the earlier one that it points to.
pub fn pointers<'a>(session: &'a Session, view: &'a View) -> impl Iterator<Item = (PartId, PartId)> + 'a {
    let snapshot = session.snapshot();
    let all = snapshot.riders.iter().filter_map(|rider| match rider {
        Rider::Pointer { on, twin } => Some((*on, *twin)),
        Rider::Note { .. } => None,
    });
    all.filter(move |(on, twin)| {
        let is_replaced = view.covers(on.message).is_some_and(|covers| covers.contains_key(&on.ordinal));
        let has_other_cause = !snapshot.plan.shows_whole(*on) || session.state().edits.covers.contains_key(on);
        is_replaced && !has_other_cause && view.shows_whole(*twin)
    })
}
