//! Values stored once, under the hash of their content.

use rusqlite::OptionalExtension;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, Store};

/// Higher levels gain a tenth in size and would double the time of a first fold.
pub const LEVEL: i32 = 1;

impl Store {
    /// The blob's id, and whether it is new.
    pub(crate) fn put_blob(&self, value: &impl Serialize) -> Result<(i64, bool)> {
        let json = serde_json::to_vec(value)?;
        let hash = blake3::hash(&json);
        let mut find = self.db.prepare_cached("SELECT id FROM blob WHERE hash = ?")?;
        if let Some(id) = find.query_row([hash.as_bytes()], |row| row.get(0)).optional()? {
            return Ok((id, false));
        }
        let data = self.compressor.borrow_mut().compress(&json)?;
        self.execute("INSERT INTO blob (hash, data) VALUES (?, ?)", (hash.as_bytes(), data))?;
        Ok((self.db.last_insert_rowid(), true))
    }
}

/// Reads a value from a `blob.data` column.
pub fn unpack<T: DeserializeOwned>(row: &rusqlite::Row, column: usize) -> Result<T> {
    let data = row.get_ref(column)?.as_blob().map_err(rusqlite::Error::from)?;
    Ok(serde_json::from_slice(&zstd::decode_all(data)?)?)
}
