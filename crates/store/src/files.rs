//! The database and the files beside it: creating, opening and migrating.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};

use crate::{Error, Result, Store};

pub(crate) const MIGRATIONS: &[M] = &[M::up(include_str!("../migrations/01-initial.sql"))];
const FILE_NAME: &str = "secateur.db";
/// How long to wait for another process's write. The plugin waits longer than this for us.
const BUSY_TIMEOUT: Duration = Duration::from_secs(4);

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

    /// For messages. It is empty for a store in memory.
    pub(crate) fn path(&self) -> PathBuf {
        self.beside(FILE_NAME).unwrap_or_default()
    }

    pub(crate) fn beside(&self, name: &str) -> Option<PathBuf> {
        Some(self.data_dir.as_ref()?.join(name))
    }

    /// Waits for a lock that keeps out other migrations and scrubs, but no reader or writer.
    pub(crate) fn lock(&self) -> Result<Option<fs::File>> {
        let lock = |path: PathBuf| {
            fs::File::create(&path)
                .and_then(|file| file.lock().map(|()| file))
                .map_err(|error| Error::Open(path, error))
        };
        self.beside("secateur.db-lock").map(lock).transpose()
    }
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
