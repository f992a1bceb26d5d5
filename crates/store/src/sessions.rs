//! Each session's own row.

use secateur_core::session::Traffic;
use secateur_core::transcript::Millis;

use crate::{Result, Store, json_column};

pub type SessionId = i64;

/// Where a session belongs, as the host tells it.
#[derive(Clone, Copy, Debug)]
pub struct Origin<'a> {
    pub alias: &'a str,
    pub directory: &'a str,
    pub parent: Option<&'a str>,
}

#[derive(Clone, Debug)]
pub struct SessionRow {
    pub id: SessionId,
    pub alias: String,
    pub directory: String,
    pub parent: Option<String>,
    pub revision: i64,
    pub updated: Millis,
    pub traffic: Traffic,
}

pub(crate) const SELECT: &str =
    "SELECT id, alias, directory, parent, revision, updated, coalesce(traffic, 'null') FROM session";

pub(crate) fn session_row(row: &rusqlite::Row) -> Result<SessionRow> {
    Ok(SessionRow {
        id: row.get(0)?,
        alias: row.get(1)?,
        directory: row.get(2)?,
        parent: row.get(3)?,
        revision: row.get(4)?,
        updated: row.get(5)?,
        traffic: json_column::<Option<_>>(row, 6)?.unwrap_or_default(),
    })
}

impl Store {
    pub fn ensure_session(&self, origin: Origin) -> Result<SessionRow> {
        let origin_row = (origin.alias, origin.directory, origin.parent);
        // Nothing is written for a session that is known, so that any damage is met by reading it first.
        let known =
            "SELECT 1 FROM session WHERE alias = ? AND directory = ? AND coalesce(?, parent) IS parent AND NOT deleted";
        let upsert = "INSERT INTO session (alias, directory, parent) VALUES (?, ?, ?) ON CONFLICT (alias)
            DO UPDATE SET directory = excluded.directory, parent = coalesce(excluded.parent, parent), deleted = 0";
        self.atomically(|| {
            let is_known = !self.query(known, origin_row, |_| Ok(()))?.is_empty();
            if is_known { Ok(0) } else { self.execute(upsert, origin_row) }
        })?;
        Ok(self.session(origin.alias)?.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    pub fn session(&self, alias: &str) -> Result<Option<SessionRow>> {
        Ok(self.query(&format!("{SELECT} WHERE alias = ?"), [alias], session_row)?.pop())
    }

    /// Newest first, without those that the host has deleted.
    pub fn sessions(&self) -> Result<Vec<SessionRow>> {
        self.query(&format!("{SELECT} WHERE NOT deleted ORDER BY updated DESC"), [], session_row)
    }

    /// The newest session in `directory` that is not a subagent's.
    pub fn newest_session(&self, directory: &str) -> Result<Option<SessionRow>> {
        let newest = format!(
            "{SELECT} WHERE directory = ? AND parent IS NULL AND updated > 0 AND NOT deleted ORDER BY updated DESC LIMIT 1"
        );
        Ok(self.query(&newest, [directory], session_row)?.pop())
    }

    pub fn revision(&self, session: SessionId) -> Result<Option<i64>> {
        Ok(self.query("SELECT revision FROM session WHERE id = ?", [session], |row| Ok(row.get(0)?))?.pop())
    }
}
