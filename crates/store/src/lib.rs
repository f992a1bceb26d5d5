//! The archive: one SQLite database that all engines and shells of a user share. It knows nothing of OpenCode.

mod blobs;
mod erase;
mod health;
mod journal;
mod messages;
mod outlines;
mod project;
mod search;
mod sessions;
mod terms;
mod whereabouts;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, Transaction, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

pub use messages::{StoredPart, lineage};
pub use outlines::Outlined;
pub use sessions::{Origin, SessionId, SessionRow};
pub use whereabouts::Whereabouts;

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
    #[error("{0} is damaged, and is left as it is")]
    Damaged(PathBuf),
    #[error("{0} is read-only")]
    ReadOnly(PathBuf),
    #[error("another process has changed this session")]
    Conflict,
    #[error("the store failed: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the store cannot be migrated: {0}")]
    Migration(#[from] rusqlite_migration::Error),
    // The cause would quote the record.
    #[error("the store holds a damaged record")]
    Record(#[from] serde_json::Error),
    #[error("the store holds a damaged blob: {0}")]
    Blob(#[from] std::io::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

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
    /// Opens the store in `data_dir`, and creates it if need be.
    pub fn open(data_dir: &Path) -> Result<Store> {
        let path = data_dir.join(FILE_NAME);
        create_private(data_dir, &path).map_err(|error| Error::Open(path.clone(), error))?;
        let mut store = Store { db: Connection::open(&path)?, data_dir: Some(data_dir.to_owned()) };
        store.db.busy_timeout(BUSY_TIMEOUT)?;
        store.db.set_prepared_statement_cache_capacity(48);
        let version = store.version()?;
        if store.is_suspect() {
            store.check_structure()?;
        }
        if version < MIGRATIONS.len() {
            store.migrate()?;
        }
        // Without `secure_delete`, rows leave copies behind as they move between pages, which no erase could reach.
        let settings = "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8388608; PRAGMA cache_size = -8192;
            PRAGMA secure_delete = ON";
        store.db.execute_batch(settings).map_err(|error| store.noted(error))?;
        Ok(store)
    }

    fn migrate(&mut self) -> Result<()> {
        // Engines start together, and SQLite does not wait for the lock that a change of journal mode takes.
        let _alone = self.lock()?;
        let has_tables = !self.query("SELECT 1 FROM sqlite_schema", [], |_| Ok(()))?.is_empty();
        if has_tables && self.version()? == 0 {
            return Err(self.damaged());
        }
        self.db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")?;
        Ok(Migrations::from_slice(MIGRATIONS).to_latest(&mut self.db)?)
    }

    /// Opens the store only if there is one, so that looking creates nothing.
    pub fn open_existing(data_dir: &Path) -> Result<Option<Store>> {
        data_dir.join(FILE_NAME).exists().then(|| Store::open(data_dir)).transpose()
    }

    pub fn in_memory() -> Result<Store> {
        let mut db = Connection::open_in_memory()?;
        Migrations::from_slice(MIGRATIONS).to_latest(&mut db)?;
        Ok(Store { db, data_dir: None })
    }

    pub fn is_on_disk(&self) -> bool {
        self.data_dir.is_some()
    }

    /// The size of the database and its log.
    pub fn bytes(&self) -> u64 {
        let files = [FILE_NAME, "secateur.db-wal"].into_iter().filter_map(|name| self.beside(name)?.metadata().ok());
        files.map(|file| file.len()).sum()
    }

    fn beside(&self, name: &str) -> Option<PathBuf> {
        Some(self.data_dir.as_ref()?.join(name))
    }

    /// Waits for a lock that keeps out other migrations and scrubs, but no reader or writer.
    fn lock(&self) -> Result<Option<fs::File>> {
        let lock = |path: PathBuf| {
            fs::File::create(&path)
                .and_then(|file| file.lock().map(|()| file))
                .map_err(|error| Error::Open(path, error))
        };
        self.beside("secateur.db-lock").map(lock).transpose()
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
            return Err(Error::ReadOnly(self.beside(FILE_NAME).unwrap_or_default()));
        }
        Ok(transaction)
    }

    fn write_alone(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<()> {
        let transaction = self.transaction()?;
        self.execute(sql, parameters)?;
        Ok(transaction.commit()?)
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
