//! Files a branch under its parent. The two may never have made a request, so they come from the host's database.

use anyhow::{Context, Result, ensure};
use secateur_core::branching::Branching;
use secateur_core::journal::{self, Action, Actor};
use secateur_core::state::State;
use secateur_core::transcript::Recording;
use secateur_import::Branch;
use secateur_opencode::database::Database;
use secateur_setup::Paths;
use secateur_store::{Origin, SessionRow, Store, lineage};

use super::Fate;
use crate::place::{self, host_database};

pub fn add(store: &Store, paths: &Paths, Branch { parent, session, opening, closing }: &Branch) -> Result<Fate> {
    let database = Database::open(&host_database(paths))?;
    let listed = database.sessions()?;
    let recording = |id: &String| -> Result<Recording> {
        let row = listed.iter().find(|row| row.id == *id).context("OpenCode no longer has it, or its parent")?;
        Ok(database.recording(row)?)
    };
    let (original, copy) = (recording(parent)?, recording(session)?);
    let (parent, fork) = (stored(store, &original)?, stored(store, &copy)?);
    ensure!(parent.id < fork.id, "it ran with Secateur before its parent did");

    let branching = |row: &SessionRow| -> Result<Branching> { Ok(State::of(&store.journal(row.id)?).branching) };
    let (above, own) = (branching(&parent)?, branching(&fork)?);
    let forked = || Action::Forked { parent: parent.alias.clone(), shared: shared(&original, &copy) };
    let closing = closing.clone().filter(|_| !above.closed.contains_key(&fork.alias));
    let changes = [
        (&fork, Actor::Host, own.origins.is_empty().then(forked)),
        (&fork, Actor::User, opening.clone().filter(|_| own.opening.is_none()).map(Action::Branch)),
        (&parent, Actor::User, closing.map(|closing| Action::Land { record: None, closes: vec![closing] })),
    ];
    let mut fate = Fate::Present;
    for (row, actor, action) in changes {
        let Some(action) = action else { continue };
        append(store, row, actor, action)?;
        fate = Fate::Brought;
    }
    Ok(fate)
}

/// Where the host's list starts, and so our numbers.
fn start(recording: &Recording) -> usize {
    recording.messages.iter().rposition(|message| message.header.compaction).unwrap_or(0)
}

fn shared(original: &Recording, copy: &Recording) -> u32 {
    let common = original.messages.iter().zip(&copy.messages).take_while(|(a, b)| lineage(a) == lineage(b)).count();
    common.saturating_sub(start(original).max(start(copy))) as u32
}

/// Only a request shows what the host still lists of a compacted session, so that one gets no messages here.
fn stored(store: &Store, recording: &Recording) -> Result<SessionRow> {
    let row = store.ensure_session(Origin { alias: &recording.id, directory: &recording.directory, parent: None })?;
    if row.revision == 0 && start(recording) == 0 {
        let writer = store.write(row.id, row.revision)?;
        writer.put_messages(&(0..).zip(&recording.messages).collect::<Vec<_>>())?;
        writer.commit()?;
    }
    Ok(row)
}

fn append(store: &Store, row: &SessionRow, actor: Actor, action: Action) -> Result<()> {
    let writer = store.write(row.id, store.revision(row.id)?.unwrap_or(row.revision))?;
    let (journal, now) = (store.journal(row.id)?, place::now());
    if let Action::Forked { parent, .. } = &action {
        writer.set_original(parent)?;
    }
    writer.append(&journal::next(&journal, State::of(&journal).head, 0, now, actor, action), None)?;
    Ok(writer.commit().map(drop)?)
}
