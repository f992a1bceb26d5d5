//! The archive: one SQLite database that all engines and shells of a user share. It knows nothing of OpenCode.

mod blobs;
mod erase;
mod journal;
mod messages;
mod outlines;
mod project;
mod search;
mod sessions;
mod terms;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, Transaction, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

pub use messages::{StoredPart, lineage};
pub use outlines::Outlined;
pub use sessions::{Origin, SessionId, SessionRow};

const MIGRATIONS: &[M] = &[M::up(include_str!("../migrations/01-initial.sql"))];
const FILE_NAME: &str = "secateur.db";
/// How long to wait for another process's write. The plugin waits longer than this for us.
const BUSY_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} cannot be opened: {1}")]
    Open(PathBuf, std::io::Error),
    #[error("{0} was written by a newer Secateur; upgrade to use it")]
    Newer(PathBuf),
    #[error("another process has changed this session")]
    Conflict,
    #[error("the store failed: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the store cannot be migrated: {0}")]
    Migration(#[from] rusqlite_migration::Error),
    #[error("the store holds a damaged record: {0}")]
    Record(#[from] serde_json::Error),
    #[error("the store holds a damaged blob: {0}")]
    Blob(#[from] std::io::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

pub struct Store {
    db: Connection,
}

/// A transaction on one session. Nothing of it is stored unless it is committed.
pub struct Writer<'a> {
    store: &'a Store,
    transaction: Transaction<'a>,
    session: SessionId,
    revision: i64,
}

impl Store {
    /// Opens the store in `data_dir`, and creates it if need be.
    pub fn open(data_dir: &Path) -> Result<Store> {
        let path = data_dir.join(FILE_NAME);
        create_private(data_dir, &path).map_err(|error| Error::Open(path.clone(), error))?;
        let mut db = Connection::open(&path)?;
        db.busy_timeout(BUSY_TIMEOUT)?;
        let version = |db: &Connection| db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0));
        match (version(&db)? as usize).cmp(&MIGRATIONS.len()) {
            std::cmp::Ordering::Greater => return Err(Error::Newer(path)),
            std::cmp::Ordering::Equal => {}
            std::cmp::Ordering::Less => {
                // Engines start together, and SQLite does not wait for the lock that a change of journal mode takes.
                let lock =
                    fs::File::create(data_dir.join("secateur.db-lock")).and_then(|file| file.lock().map(|()| file));
                let _lock = lock.map_err(|error| Error::Open(path, error))?;
                db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")?;
                Migrations::from_slice(MIGRATIONS).to_latest(&mut db)?;
            }
        }
        db.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8388608; PRAGMA cache_size = -8192",
        )?;
        // Rows leave copies behind when they move between pages, which a later erase could not reach.
        db.execute_batch("PRAGMA secure_delete = ON")?;
        db.set_prepared_statement_cache_capacity(48);
        Ok(Store { db })
    }

    /// Opens the store only if there is one, so that looking creates nothing.
    pub fn open_existing(data_dir: &Path) -> Result<Option<Store>> {
        data_dir.join(FILE_NAME).exists().then(|| Store::open(data_dir)).transpose()
    }

    pub fn in_memory() -> Result<Store> {
        let mut db = Connection::open_in_memory()?;
        Migrations::from_slice(MIGRATIONS).to_latest(&mut db)?;
        Ok(Store { db })
    }

    pub fn is_on_disk(&self) -> bool {
        self.db.path().is_some_and(|path| !path.is_empty())
    }

    /// Begins to write to a session that the caller knows at `revision`.
    pub fn write(&self, session: SessionId, revision: i64) -> Result<Writer<'_>> {
        let transaction = self.transaction()?;
        let bump = "UPDATE session SET revision = revision + 1 WHERE id = ? AND revision = ?";
        if self.execute(bump, (session, revision))? == 0 {
            return Err(Error::Conflict);
        }
        Ok(Writer { store: self, transaction, session, revision: revision + 1 })
    }

    fn transaction(&self) -> rusqlite::Result<Transaction<'_>> {
        Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)
    }

    fn execute(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(parameters)?)
    }

    fn query<T>(
        &self,
        sql: &str,
        parameters: impl rusqlite::Params,
        read: impl Fn(&rusqlite::Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.db.prepare_cached(sql)?.query_and_then(parameters, read)?.collect()
    }
}

impl Writer<'_> {
    /// Returns the session's new revision.
    pub fn commit(self) -> Result<i64> {
        self.transaction.commit()?;
        Ok(self.revision)
    }
}

fn json_column<T: serde::de::DeserializeOwned>(row: &rusqlite::Row, column: usize) -> Result<T> {
    Ok(serde_json::from_slice(row.get_ref(column)?.as_bytes().map_err(rusqlite::Error::from)?)?)
}

/// Transcripts hold secrets. SQLite gives its side files the database's own mode.
fn create_private(data_dir: &Path, path: &Path) -> std::io::Result<()> {
    let (mut folder, mut file) = (fs::DirBuilder::new(), fs::OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    folder.recursive(true).create(data_dir)?;
    // Closing a second handle on an open database would drop this process's locks on it.
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
