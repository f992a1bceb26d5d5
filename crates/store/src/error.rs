//! Why the store refuses or fails. No message quotes what it holds.

use std::path::PathBuf;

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
