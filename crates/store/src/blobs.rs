//! Values stored once, under the hash of their content.

use std::cell::RefCell;
use std::io::{self, Read};

use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::bulk::Compressor;
use zstd::zstd_safe::{DCtx, ResetDirective};

use crate::{Result, Store};

/// Higher levels gain a tenth in size and would double the time of a first fold.
const LEVEL: i32 = 1;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::default());
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

/// A value that is ready to be stored. Making one takes no lock.
pub struct Packed {
    hash: blake3::Hash,
    data: Vec<u8>,
}

pub fn pack(value: &impl Serialize) -> Result<Packed> {
    let json = serde_json::to_vec(value)?;
    let data = COMPRESSOR.with_borrow_mut(|compressor| {
        compressor.set_compression_level(LEVEL)?;
        // With a checksum, a damaged blob fails to unpack instead of giving other text.
        compressor.include_checksum(true)?;
        compressor.compress(&json)
    })?;
    Ok(Packed { hash: blake3::hash(&json), data })
}

impl Store {
    /// The blob's id, and whether it is new.
    pub(crate) fn put_blob(&self, Packed { hash, data }: &Packed) -> Result<(i64, bool)> {
        if self.execute("INSERT OR IGNORE INTO blob (hash, data) VALUES (?, ?)", (hash.as_bytes(), data))? > 0 {
            return Ok((self.db.last_insert_rowid(), true));
        }
        let find = "SELECT id, data = ? FROM blob WHERE hash = ?";
        let found = self.query(find, (data, hash.as_bytes()), |row| Ok((row.get(0)?, row.get::<_, bool>(1)?)))?;
        let &(id, is_same) = found.first().ok_or_else(|| self.damaged())?;
        // What is about to be covered must not rest on a copy that has been damaged.
        if !is_same {
            self.execute("UPDATE blob SET data = ? WHERE id = ?", (data, id))?;
        }
        Ok((id, false))
    }
}

/// As a stream, since the size that a damaged blob claims cannot be trusted.
fn decompress(data: &[u8]) -> io::Result<Vec<u8>> {
    DECOMPRESSOR.with_borrow_mut(|context| {
        // The last blob may have failed halfway.
        let _ = context.reset(ResetDirective::SessionOnly);
        let mut json = Vec::with_capacity(data.len() * 4);
        zstd::Decoder::with_context(data, context).read_to_end(&mut json).map(|_| json)
    })
}

/// Whether a `blob.data` column still has the hash in a `blob.hash` column.
pub fn is_intact(row: &rusqlite::Row, hash: usize, data: usize) -> bool {
    let bytes = |column| row.get_ref(column).ok()?.as_blob().ok();
    let json = bytes(data).and_then(|data| decompress(data).ok());
    json.zip(bytes(hash)).is_some_and(|(json, hash)| blake3::hash(&json) == *hash)
}

/// Reads a value from a `blob.data` column.
pub fn unpack<T: DeserializeOwned>(row: &rusqlite::Row, column: usize) -> Result<T> {
    let data = row.get_ref(column)?.as_blob().map_err(rusqlite::Error::from)?;
    Ok(serde_json::from_slice(&decompress(data)?)?)
}
