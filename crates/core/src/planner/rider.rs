//! A note to the model rides on the newest part, which has not been sent, so the cache lasts.

use crate::journal::Snapshot;
use crate::session::Session;
use crate::view::StandIn;

/// The present snapshot with `text` after the newest part. `None` if that cannot carry it, or does already.
pub fn carrying(session: &Session, text: &str) -> Option<Snapshot> {
    let (mut next, live) = (session.snapshot().clone(), session.live());
    let (newest, entry) = live.last_key_value()?;
    let view = &mut next.view;
    let grown = live.range(view.upto..).filter(|(_, entry)| entry.message.is_spoken());
    view.kept.extend(grown.map(|(number, _)| (*number, Default::default())));
    view.upto = session.length();
    let covers = view.kept.get_mut(newest)?;
    let carrier =
        entry.shown(covers).filter(|part| part.content.takes_stub() && part.content.media().is_empty()).last()?;
    let note = format!("\n\n[secateur: {text}]");
    if carrier.stub.is_some_and(|stub| stub.contains(&note)) {
        return None;
    }
    let (ordinal, carried) = (carrier.ordinal, carrier.body().to_owned() + &note);
    covers.insert(ordinal, StandIn::Stub(carried));
    Some(next)
}
