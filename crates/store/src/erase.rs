//! Deleting for good, which is the one exception to "nothing is lost".

use std::ops::Range;
use std::time::Instant;

use crate::{Result, SessionId, Store, Writer};

const IS_UNUSED: &str = "NOT EXISTS (SELECT 1 FROM part WHERE part.blob = blob.id)
    AND NOT EXISTS (SELECT 1 FROM operation WHERE payload = blob.id)";
/// What one transaction deletes, merges or gives back, which keeps the write lock short.
const SLICE_BLOBS: usize = 200;
const SLICE_PAGES: i64 = 500;

impl Writer<'_> {
    /// Empties the messages and drops every snapshot that may quote them. Call [`Store::scrub`] after the commit.
    ///
    /// A blob stays if another part has the same content, here or in a fork.
    pub fn erase(&self, messages: Range<u32>) -> Result<()> {
        let store = self.store;
        let range = (self.session, messages.start, messages.end);
        store.execute("DELETE FROM part WHERE session = ? AND message >= ? AND message < ?", range)?;
        store.execute(
            "UPDATE operation SET payload = NULL WHERE session = ? AND anchor > ?",
            (self.session, messages.start),
        )?;
        let mark = "UPDATE message SET outline = '[]', header = json_set(header, '$.erased', json('true')) WHERE session = ? AND number >= ? AND number < ?";
        store.execute(mark, range)?;
        Ok(())
    }
}

impl Store {
    /// Deletes those of the sessions that are marked as deleted, and scrubs. Their forks keep what they copied.
    ///
    /// The marks go last, so that whoever comes next finishes what was cut short.
    pub fn delete_sessions(&self, sessions: &[SessionId]) -> Result<bool> {
        for session in sessions {
            self.slice(|| self.empty(*session))?;
        }
        self.scrub()?;
        let emptied = "DELETE FROM session WHERE id IN (SELECT value FROM json_each(?)) AND deleted
            AND NOT EXISTS (SELECT 1 FROM message WHERE message.session = session.id)";
        self.write_alone(emptied, [serde_json::to_string(sessions)?])?;
        self.empty_log()
    }

    fn empty(&self, session: SessionId) -> Result<()> {
        let reset = "UPDATE session SET revision = revision + 1, traffic = NULL WHERE id = ? AND deleted";
        if self.execute(reset, [session])? == 0 {
            return Ok(());
        }
        for table in ["message", "part", "operation", "request"] {
            self.execute(&format!("DELETE FROM {table} WHERE session = ?"), [session])?;
        }
        // Facts and threads are the project's. No undo can take these back now, nor bring back what they replaced.
        self.execute("UPDATE project_entry SET anchor = 0 WHERE session = ?", [session])?;
        let replaced = "DELETE FROM project_entry AS old WHERE EXISTS (SELECT 1 FROM project_entry AS new
            WHERE (new.project, new.kind, new.key) = (old.project, old.kind, old.key) AND new.id > old.id AND new.anchor = 0)";
        self.execute(replaced, [])?;
        Ok(())
    }

    /// Removes every trace of the blobs that nothing uses, and gives their space back. False if a reader is in the way.
    pub fn scrub(&self) -> Result<bool> {
        let _alone = self.lock()?;
        let unused = self.query(&format!("SELECT id FROM blob WHERE {IS_UNUSED}"), [], |row| Ok(row.get(0)?))?;
        for blobs in unused.chunks(SLICE_BLOBS) {
            self.slice(|| blobs.iter().try_for_each(|blob| self.delete_if_unused(*blob)))?;
        }
        // The index keeps the words of deleted rows until all of it is merged anew, which a negative size begins.
        // A merge that is under way would be carried on instead, with the words that it has copied already.
        for first in [SLICE_PAGES, -SLICE_PAGES] {
            let mut pages = first;
            while self.slice(|| self.merge_index(pages))? {
                pages = SLICE_PAGES;
            }
        }
        let vacuum = format!("PRAGMA incremental_vacuum({SLICE_PAGES})");
        while !self.slice(|| self.query(&vacuum, [], |_| Ok(())))?.is_empty() {}
        self.empty_log()
    }

    fn delete_if_unused(&self, blob: i64) -> Result<()> {
        if self.execute(&format!("DELETE FROM blob WHERE id = ? AND {IS_UNUSED}"), [blob])? > 0 {
            self.execute("DELETE FROM unindexed WHERE blob = ?", [blob])?;
            self.execute("DELETE FROM search WHERE rowid = ?", [blob])?;
        }
        Ok(())
    }

    /// Whether there was anything to merge.
    fn merge_index(&self, pages: i64) -> Result<bool> {
        let before = self.db.total_changes();
        self.execute("INSERT INTO search (search, rank) VALUES ('merge', ?)", [pages])?;
        Ok(self.db.total_changes() - before > 1)
    }

    /// The write-ahead log holds earlier copies of pages.
    fn empty_log(&self) -> Result<bool> {
        Ok(self.query("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| Ok(row.get::<_, bool>(0)?))? == [false])
    }

    /// Commits `work`, then leaves the store to others for as long as it took. They poll for the lock.
    fn slice<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (start, done) = self.atomically(|| Ok((Instant::now(), work()?)))?;
        std::thread::sleep(start.elapsed());
        Ok(done)
    }
}
