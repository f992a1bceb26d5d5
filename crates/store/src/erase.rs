//! Deleting for good, which is the one exception to "nothing is lost".

use std::ops::Range;

use crate::{Result, Store, Writer};

impl Writer<'_> {
    /// Empties the messages and drops every snapshot that may quote them. Call [`Store::scrub`] after the commit.
    ///
    /// A blob stays if another part has the same content, here or in a fork.
    pub fn erase(&self, messages: Range<u32>) -> Result<()> {
        let store = self.store;
        let range = (self.session, messages.start, messages.end);
        let mut blobs: Vec<i64> = store.query(
            "DELETE FROM part WHERE session = ? AND message >= ? AND message < ? RETURNING blob",
            range,
            |row| Ok(row.get(0)?),
        )?;
        let snapshots = "SELECT payload FROM operation WHERE session = ? AND anchor > ? AND payload IS NOT NULL";
        blobs.extend(store.query(snapshots, (self.session, messages.start), |row| Ok(row.get::<_, i64>(0)?))?);
        store.execute(
            "UPDATE operation SET payload = NULL WHERE session = ? AND anchor > ?",
            (self.session, messages.start),
        )?;
        let mark = "UPDATE message SET outline = '[]', header = json_set(header, '$.erased', json('true')) WHERE session = ? AND number >= ? AND number < ?";
        store.execute(mark, range)?;

        let unused = "DELETE FROM blob WHERE id IN (SELECT value FROM json_each(?))
            AND NOT EXISTS (SELECT 1 FROM part WHERE part.blob = blob.id)
            AND id NOT IN (SELECT payload FROM operation WHERE payload IS NOT NULL) RETURNING id";
        for blob in store.query(unused, [serde_json::to_string(&blobs)?], |row| Ok(row.get::<_, i64>(0)?))? {
            store.execute("DELETE FROM unindexed WHERE blob = ?", [blob])?;
            store.execute("DELETE FROM search WHERE rowid = ?", [blob])?;
        }
        // Until the index is merged, it keeps the words of deleted rows.
        store.execute("INSERT INTO search (search) VALUES ('optimize')", [])?;
        Ok(())
    }
}

impl Store {
    /// Empties the write-ahead log, which holds earlier copies of pages. False if a reader is in the way.
    pub fn scrub(&self) -> Result<bool> {
        Ok(!self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))?)
    }
}
