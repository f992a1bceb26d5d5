//! Loads a session with only the messages that it may show.

use std::collections::BTreeSet;

use secateur_core::journal::{self, Operation};
use secateur_core::session::Session;
use secateur_core::state::State;
use secateur_core::transcript::Message;

use crate::{Result, SessionId, SessionRow, Store};

impl Store {
    /// The session as its journal leaves it, with the messages that it may show.
    pub fn resume(&self, row: &SessionRow, journal: &[Operation]) -> Result<Session> {
        let rewrite = journal::current_rewrite(journal);
        let snapshot = rewrite.map(|rewrite| self.snapshot(row.id, rewrite.seq)).transpose()?.unwrap_or_default();
        let (state, upto) = (State::of(journal), snapshot.plan.upto);
        let older = snapshot.view.kept.keys().chain(snapshot.plan.kept.keys()).copied().chain(held(&state));
        let mut live = self.numbered(row.id, older.filter(|number| *number < upto).collect())?;
        live.extend(self.messages(row.id, upto..u32::MAX)?);
        let length = live.last().map_or(0, |(number, _)| number + 1).max(upto);
        let prompts = "SELECT number FROM message WHERE session = ? AND starts_turn ORDER BY number";
        let prompts = self.query(prompts, [row.id], |row| Ok(row.get(0)?))?;
        Ok(Session::resume(snapshot, state, row.traffic.clone(), prompts, length, live))
    }

    /// The messages that are pinned or restored.
    pub fn held_messages(&self, session: SessionId, state: &State) -> Result<Vec<(u32, Message)>> {
        self.numbered(session, held(state).collect())
    }

    fn numbered(&self, session: SessionId, numbers: BTreeSet<u32>) -> Result<Vec<(u32, Message)>> {
        let numbers: Vec<_> = numbers.into_iter().collect();
        let runs =
            numbers.chunk_by(|a, b| a + 1 == *b).map(|run| self.messages(session, run[0]..run[run.len() - 1] + 1));
        Ok(runs.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

/// A held reply needs the message after it.
fn held(state: &State) -> impl Iterator<Item = u32> {
    state.edits.held_messages().into_keys().flat_map(|number| [number, number + 1])
}
