//! The archive: one SQLite database that all engines and shells of a user share. It knows nothing of OpenCode.

mod blobs;
mod erase;
mod error;
mod files;
mod forks;
mod health;
mod journal;
mod messages;
mod outlines;
mod project;
mod requests;
mod resume;
mod search;
mod sessions;
mod terms;
mod whereabouts;

use std::path::PathBuf;

use rusqlite::{Connection, Transaction, TransactionBehavior};

pub use error::{Error, Result};
pub use messages::{StoredPart, lineage};
pub use outlines::Outlined;
pub use sessions::{Origin, SessionId, SessionRow};
pub use whereabouts::Whereabouts;

pub struct Store {
    db: Connection,
    /// `None` for a store in memory.
    data_dir: Option<PathBuf>,
}

/// A transaction on one session. Nothing of it is stored unless it is committed.
pub struct Writer<'a> {
    store: &'a Store,
    transaction: Transaction<'a>,
    session: SessionId,
    revision: i64,
}

impl Store {
    /// Begins to write to a session that the caller knows at `revision`.
    pub fn write(&self, session: SessionId, revision: i64) -> Result<Writer<'_>> {
        let transaction = self.transaction()?;
        let bump = "UPDATE session SET revision = revision + 1 WHERE id = ? AND revision = ?";
        if self.execute(bump, (session, revision))? == 0 {
            return Err(Error::Conflict);
        }
        Ok(Writer { store: self, transaction, session, revision: revision + 1 })
    }

    /// Changes whenever another process writes to the store.
    pub fn data_version(&self) -> Result<i64> {
        Ok(self.db.pragma_query_value(None, "data_version", |row| row.get(0))?)
    }

    /// Every write goes through here. Another process may have upgraded the store, or met damage, since it was opened.
    fn transaction(&self) -> Result<Transaction<'_>> {
        if self.is_suspect() {
            return Err(self.damaged());
        }
        let transaction =
            Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate).map_err(|error| self.noted(error))?;
        self.version()?;
        // SQLite would say so only at the first change, which may come after the reply.
        if self.is_read_only()? {
            return Err(Error::ReadOnly(self.path()));
        }
        Ok(transaction)
    }

    /// Stores all of `work` or none of it.
    fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = self.transaction()?;
        let done = work()?;
        transaction.commit().map_err(|error| self.noted(error))?;
        Ok(done)
    }

    fn write_alone(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<()> {
        self.atomically(|| self.execute(sql, parameters)).map(drop)
    }

    fn execute(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<usize> {
        let changed = self.db.prepare_cached(sql).and_then(|mut statement| statement.execute(parameters));
        changed.map_err(|error| self.noted(error))
    }

    fn query<T>(
        &self,
        sql: &str,
        parameters: impl rusqlite::Params,
        read: impl Fn(&rusqlite::Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let rows = || self.db.prepare_cached(sql)?.query_and_then(parameters, read)?.collect::<Result<_>>();
        rows().map_err(|error| self.noted(error))
    }
}

impl Writer<'_> {
    /// Returns the session's new revision.
    pub fn commit(self) -> Result<i64> {
        self.transaction.commit().map_err(|error| self.store.noted(error))?;
        Ok(self.revision)
    }
}

fn json_column<T: serde::de::DeserializeOwned>(row: &rusqlite::Row, column: usize) -> Result<T> {
    Ok(serde_json::from_slice(row.get_ref(column)?.as_bytes().map_err(rusqlite::Error::from)?)?)
}
