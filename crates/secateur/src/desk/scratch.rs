//! An export as a session in a store of its own, which lives only in memory.

use anyhow::Result;
use secateur_core::memory::Facts;
use secateur_core::session::{Request, Session};
use secateur_core::settings::Settings;
use secateur_core::transcript::{Message, Recording};
use secateur_insights::replay;
use secateur_store::{Origin, Store};

use crate::place;

/// The store, and the session's name in it. The prompt is the history since the host last compacted it.
pub fn store_of(recording: Recording, settings: &Settings) -> Result<(Store, String)> {
    let (model, prefix_tokens) = replay::last_terms(&recording, settings);
    let start = recording.messages.iter().rposition(|message| message.header.compaction).unwrap_or(0);
    let mut session = Session::default();
    for Message { mut header, parts } in recording.messages.into_iter().skip(start) {
        // The summary is where this history starts, not a reason to fold it.
        header.role = if std::mem::take(&mut header.compaction) { Default::default() } else { header.role };
        session.push(Message { header, parts });
    }
    let now = place::now();
    let request = Request {
        now,
        model: &model,
        settings,
        directory: "",
        project_facts: &Facts::new(),
        prefix: "",
        prefix_tokens,
        overhead_tokens: 0,
    };
    session.send(&request, false);

    let store = Store::in_memory()?;
    let row = store.ensure_session(Origin { alias: &recording.id, directory: "", parent: None })?;
    let writer = store.write(row.id, row.revision)?;
    writer.put_messages(&session.live().iter().map(|(number, entry)| (*number, &entry.message)).collect::<Vec<_>>())?;
    // It gives the sizes, but Secateur never made that request, so it stays out of the record as a parent's does.
    writer.put_traffic(&session.traffic().clone().for_fork())?;
    writer.commit()?;
    Ok((store, row.alias))
}
