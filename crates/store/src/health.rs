//! Finds damage, and keeps every process from writing to a store that is damaged or newer than it.

use std::fs;

use rusqlite::ErrorCode;
use secateur_core::text::count;

use crate::files::MIGRATIONS;
use crate::{Error, Result, Store, blobs};

/// An empty file beside a store in which SQLite has met damage. It goes once the store passes a check.
const SUSPECT: &str = "secateur.db-damaged";

impl Store {
    /// The number of migrations that the store has had.
    pub(crate) fn version(&self) -> Result<usize> {
        match self.query("PRAGMA user_version", [], |row| Ok(row.get::<_, u32>(0)? as usize))?[..] {
            [version] if version <= MIGRATIONS.len() => Ok(version),
            _ => Err(Error::Newer(self.path())),
        }
    }

    pub(crate) fn is_suspect(&self) -> bool {
        self.beside(SUSPECT).is_some_and(|mark| mark.exists())
    }

    pub(crate) fn damaged(&self) -> Error {
        Error::Damaged(self.path())
    }

    /// Passes an error on, and warns the other processes if it shows damage.
    pub(crate) fn noted(&self, error: impl Into<Error>) -> Error {
        match error.into() {
            Error::Sqlite(error)
                if matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) =>
            {
                self.condemn()
            }
            error => error,
        }
    }

    fn condemn(&self) -> Error {
        let _ = self.beside(SUSPECT).map(fs::File::create);
        self.damaged()
    }

    pub(crate) fn check_structure(&self) -> Result<()> {
        if self.query("PRAGMA integrity_check(1)", [], |row| Ok(row.get::<_, String>(0)?))? != ["ok"] {
            return Err(self.condemn());
        }
        let _ = self.beside(SUSPECT).map(fs::remove_file);
        Ok(())
    }

    pub fn is_read_only(&self) -> Result<bool> {
        Ok(self.db.is_readonly(rusqlite::MAIN_DB)?)
    }

    /// Reads everything. Damage to the file is an error, and damage to what it holds is listed.
    pub fn check(&self) -> Result<Vec<String>> {
        let _snapshot = self.db.unchecked_transaction()?;
        self.check_structure()?;
        let blobs = self.query("SELECT id, hash, data FROM blob", [], |row| {
            Ok(Some(row.get::<_, i64>(0)?).filter(|_| !blobs::is_intact(row, 1, 2)))
        })?;
        let altered = serde_json::to_string(&blobs.into_iter().flatten().collect::<Vec<_>>())?;
        let losses = "SELECT alias, count(*) FROM session JOIN (
                SELECT session, blob FROM part UNION ALL SELECT session, payload FROM operation WHERE payload NOT NULL
            ) AS used ON used.session = session.id
            WHERE used.blob IN (SELECT value FROM json_each(?)) OR used.blob NOT IN (SELECT id FROM blob) GROUP BY alias";
        let mut problems = self.query(losses, [altered], |row| {
            Ok(format!("session {} has lost {}", row.get::<_, String>(0)?, count(row.get::<_, i64>(1)?, "part")))
        })?;
        for alias in self.query("SELECT alias FROM session", [], |row| Ok(row.get::<_, String>(0)?))? {
            let failure = self.read_records(&alias).err();
            problems.extend(failure.map(|error| format!("session {alias} cannot be read, as {error}")));
        }
        Ok(problems)
    }

    fn read_records(&self, alias: &str) -> Result<()> {
        let Some(row) = self.session(alias)? else { return Ok(()) };
        self.journal(row.id)?;
        self.requests(row.id)?;
        self.outlines(row.id, 0..u32::MAX).map(drop)
    }
}
