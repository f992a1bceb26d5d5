//! Questions about one session that do not need the whole of it read.

use std::collections::HashSet;

use rusqlite::OptionalExtension;
use secateur_core::transcript::{Content, Message, Outcome};

use super::tables::Tables;
use super::{Database, Error, SessionRow};
use crate::Host;
use crate::tools::INTERRUPTED;

const NO_RESULT_YET: &str = "(no result yet)";

/// The end of a session.
#[derive(Default)]
pub struct Later {
    pub messages: Vec<Message>,
    /// The last of them is a step that has not ended.
    pub ends_unfinished: bool,
}

impl Database {
    /// The messages after the one with this id, or none if there is no such message.
    pub fn messages_after(&self, session: &SessionRow, id: &str) -> Result<Later, Error> {
        let tables @ Tables { messages, order, .. } = Tables::of(session.host);
        let is_later = format!("({order}) > (SELECT {order} FROM {messages} WHERE id = ?2 AND session_id = ?1)");
        let rows = self.rows(&tables.messages_where(&is_later), (&session.id, id))?;
        let stored = rows.into_iter().filter_map(|row| self.stored(session.host, row).transpose());
        let mut stored = stored.collect::<Result<Vec<_>, _>>()?;
        let unfinished = stored.last_mut().filter(|last| last.is_unfinished);
        let ends_unfinished = unfinished.is_some();
        for part in unfinished.into_iter().flat_map(|step| &mut step.message.parts) {
            // A call that is still running has not failed.
            if let Content::Call(call) = &mut part.content
                && call.result == INTERRUPTED
            {
                (call.outcome, call.result) = (Outcome::Done, NO_RESULT_YET.to_owned());
            }
        }
        Ok(Later { messages: stored.into_iter().map(|stored| stored.message).collect(), ends_unfinished })
    }

    /// The first message that the user has undone, while they can still redo it.
    pub fn undone_from(&self, session: &SessionRow) -> Result<Option<String>, Error> {
        let revert = format!("SELECT revert ->> 'messageID' FROM {} WHERE id = ?", Tables::of(session.host).sessions);
        Ok(self.db.query_row(&revert, [&session.id], |row| row.get(0))?)
    }

    /// When its first message was written, which a fork has in common with its original.
    pub fn began(&self, session: &SessionRow) -> Result<Option<i64>, Error> {
        Ok(self.stamps(session, 1)?.pop().map(|(_, time)| time))
    }

    /// The session that `fork` was copied from, where the host tells.
    pub fn original(&self, fork: &SessionRow) -> Result<Option<String>, Error> {
        let Tables { sessions, original, .. } = Tables::of(fork.host);
        let original = format!("SELECT {original} FROM {sessions} WHERE id = ?");
        Ok(self.db.query_row(&original, [&fork.id], |row| row.get(0)).optional()?.flatten())
    }

    /// The ids of the messages that two sessions start with in common. A copy has a new id, but keeps its time.
    pub fn copies(&self, original: &SessionRow, fork: &SessionRow) -> Result<Vec<(String, String)>, Error> {
        let pairs = self.stamps(original, u32::MAX)?.into_iter().zip(self.stamps(fork, u32::MAX)?);
        Ok(pairs.take_while(|(a, b)| a.1 == b.1).map(|(a, b)| (a.0, b.0)).collect())
    }

    /// The times of a session's messages, unless it was made before `since` or its host names originals.
    pub fn copied_times(&self, fork: &SessionRow, since: i64) -> Result<HashSet<i64>, Error> {
        if fork.host == Host::V2 {
            return Ok(HashSet::new());
        }
        let Tables { sessions, messages, .. } = Tables::of(fork.host);
        let times = format!(
            "SELECT time_created FROM {messages}
            WHERE session_id = ?1 AND (SELECT time_created FROM {sessions} WHERE id = ?1) >= ?2"
        );
        Ok(self.db.prepare_cached(&times)?.query_map((&fork.id, since), |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Tells this database from another, from one made anew in its place, and from itself once its sessions have moved.
    pub fn identity(&self) -> Result<String, Error> {
        let path = self.db.path().unwrap_or_default();
        let made = std::fs::metadata(path).and_then(|file| file.created()).ok();
        let made = made.and_then(|made| made.duration_since(std::time::UNIX_EPOCH).ok()).unwrap_or_default();
        let tables = "SELECT coalesce(group_concat(name ORDER BY name), '') FROM sqlite_schema
            WHERE type = 'table' AND name GLOB 'session*'";
        let tables: String = self.db.query_row(tables, [], |row| row.get(0))?;
        Ok(format!("{path} {} {tables}", made.as_nanos()))
    }

    fn stamps(&self, session: &SessionRow, most: u32) -> rusqlite::Result<Vec<(String, i64)>> {
        let Tables { messages, order, .. } = Tables::of(session.host);
        let stamps = format!("SELECT id, time_created FROM {messages} WHERE session_id = ? ORDER BY {order} LIMIT ?");
        self.db.prepare_cached(&stamps)?.query_map((&session.id, most), |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    }
}
