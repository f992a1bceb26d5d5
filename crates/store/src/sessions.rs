//! Sessions, and the requests that they made.

use secateur_core::session::{Sent, Traffic};
use secateur_core::transcript::Millis;

use crate::{Result, Store, Writer, json_column};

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

const SELECT: &str = "SELECT id, alias, directory, parent, revision, updated, coalesce(traffic, 'null') FROM session";

fn session_row(row: &rusqlite::Row) -> Result<SessionRow> {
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
        let transaction = self.transaction()?;
        // Nothing is written for a session that is known, so that any damage is met by reading it first.
        let known =
            "SELECT 1 FROM session WHERE alias = ? AND directory = ? AND coalesce(?, parent) IS parent AND NOT deleted";
        if self.query(known, origin_row, |_| Ok(()))?.is_empty() {
            let upsert = "INSERT INTO session (alias, directory, parent) VALUES (?, ?, ?) ON CONFLICT (alias)
                DO UPDATE SET directory = excluded.directory, parent = coalesce(excluded.parent, parent), deleted = 0";
            self.execute(upsert, origin_row)?;
        }
        transaction.commit()?;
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

    /// Oldest first.
    pub fn forks_of(&self, alias: &str) -> Result<Vec<String>> {
        self.query("SELECT alias FROM session WHERE forked_from = ? AND NOT deleted ORDER BY id", [alias], |row| {
            Ok(row.get(0)?)
        })
    }

    /// The session that this one is a fork of, unless that is deleted.
    pub fn original_of(&self, fork: SessionId) -> Result<Option<SessionRow>> {
        let original = format!("{SELECT} WHERE alias = (SELECT forked_from FROM session WHERE id = ?) AND NOT deleted");
        Ok(self.query(&original, [fork], session_row)?.pop())
    }

    /// Makes the forks of a deleted session those of its own original, so that they stay in their tree.
    pub fn pass_on_forks(&self, alias: &str) -> Result<()> {
        let pass_on = "UPDATE session SET forked_from = (SELECT forked_from FROM session WHERE alias = ?1) WHERE forked_from = ?1";
        self.write_alone(pass_on, [alias])
    }

    pub fn revision(&self, session: SessionId) -> Result<Option<i64>> {
        Ok(self.query("SELECT revision FROM session WHERE id = ?", [session], |row| Ok(row.get(0)?))?.pop())
    }

    pub fn requests(&self, session: SessionId) -> Result<Vec<Sent>> {
        self.query("SELECT record FROM request WHERE session = ? ORDER BY seq", [session], |row| json_column(row, 0))
    }
}

impl Writer<'_> {
    pub fn put_traffic(&self, traffic: &Traffic) -> Result<()> {
        for sent in traffic.recent() {
            self.store.execute(
                "REPLACE INTO request VALUES (?, ?, ?)",
                (self.session, sent.seq, serde_json::to_string(sent)?),
            )?;
        }
        let updated = traffic.recent().last().map(|sent| sent.time);
        let update = "UPDATE session SET traffic = ?, updated = coalesce(?, updated) WHERE id = ?";
        self.store.execute(update, (serde_json::to_string(traffic)?, updated, self.session))?;
        Ok(())
    }

    /// Makes this unused session a copy of `parent` as it stood with `length` messages. Blobs are shared.
    pub fn inherit(&self, parent: &SessionRow, length: u32) -> Result<()> {
        self.truncate(0)?;
        self.store.execute("DELETE FROM operation WHERE session = ?", [self.session])?;
        let copies = [
            "INSERT INTO message SELECT ?1, number, alias, lineage, header, starts_turn, outline FROM message WHERE session = ?2 AND number < ?3",
            "INSERT INTO part SELECT ?1, message, ordinal, slot, blob, native FROM part WHERE session = ?2 AND message < ?3",
            "INSERT INTO operation SELECT ?1, seq, parent, anchor, time, actor, action, payload
                FROM operation WHERE session = ?2 AND anchor <= ?3",
        ];
        for copy in copies {
            self.store.execute(copy, (self.session, parent.id, length))?;
        }
        self.set_original(&parent.alias)?;
        self.put_traffic(&parent.traffic.clone().for_fork())
    }

    /// Notes the session that this one is a fork of.
    pub fn set_original(&self, alias: &str) -> Result<()> {
        self.store.execute("UPDATE session SET forked_from = ? WHERE id = ?", (alias, self.session)).map(drop)
    }
}
