//! What the sessions of a project share: facts and side threads.
//!
//! Entries are only added, and the newest for a key counts, so a host's undo can take back a session's own.

use secateur_core::memory::Facts;
use secateur_core::threads::Thread;

use crate::{Result, Store, Writer, json_column};

const NEWEST: &str =
    "SELECT key, value, max(id) FROM project_entry WHERE project = ? AND kind = ? GROUP BY key HAVING value != 'null'";

impl Store {
    /// Begins to write entries that come from no session, and that no undo takes back.
    pub fn write_shared(&self) -> Result<Writer<'_>> {
        Ok(Writer { store: self, transaction: self.transaction()?, session: 0, revision: 0 })
    }

    pub fn project_facts(&self, project: &str) -> Result<Facts> {
        Ok(self.query(NEWEST, (project, "fact"), |row| Ok((row.get(0)?, json_column(row, 1)?)))?.into_iter().collect())
    }

    /// Oldest first.
    pub fn threads(&self, project: &str) -> Result<Vec<Thread>> {
        let mut threads: Vec<Thread> = self.query(NEWEST, (project, "thread"), |row| json_column(row, 1))?;
        threads.sort_by_key(|thread| thread.id);
        Ok(threads)
    }
}

impl Writer<'_> {
    /// `None` deletes the fact. `anchor` is as in the journal.
    pub fn put_fact(&self, project: &str, key: &str, value: Option<&str>, anchor: u32) -> Result<()> {
        self.put_entry(project, "fact", key, &serde_json::to_string(&value)?, anchor)
    }

    /// A thread with the id zero gets the next free one. Returns the id.
    pub fn put_thread(&self, project: &str, thread: &Thread, anchor: u32) -> Result<u32> {
        let next_free = || Ok::<_, crate::Error>(self.store.threads(project)?.last().map_or(1, |last| last.id + 1));
        let id = if thread.id == 0 { next_free()? } else { thread.id };
        self.put_entry(
            project,
            "thread",
            &id.to_string(),
            &serde_json::to_string(&Thread { id, ..thread.clone() })?,
            anchor,
        )?;
        Ok(id)
    }

    fn put_entry(&self, project: &str, kind: &str, key: &str, value: &str, anchor: u32) -> Result<()> {
        let insert = "INSERT INTO project_entry (project, kind, key, value, session, anchor) VALUES (?, ?, ?, ?, ?, ?)";
        self.store.execute(insert, (project, kind, key, value, self.session, anchor))?;
        Ok(())
    }
}
