//! Which session is a copy of which, and the copying.

use crate::sessions::{SELECT, session_row};
use crate::{Result, SessionId, SessionRow, Store, Writer};

impl Store {
    /// Oldest first.
    pub fn forks_of(&self, alias: &str) -> Result<Vec<String>> {
        self.query("SELECT alias FROM session WHERE forked_from = ? AND NOT deleted ORDER BY id", [alias], |row| {
            Ok(row.get(0)?)
        })
    }

    /// The session that this one is a fork of, unless that is deleted.
    pub fn original_of(&self, fork: SessionId) -> Result<Option<SessionRow>> {
        let original = format!("{SELECT} WHERE alias = (SELECT forked_from FROM session WHERE id = ?) AND NOT deleted");
        Ok(self.query(&original, [fork], session_row)?.pop())
    }

    /// Makes the forks of a deleted session those of its own original, so that they stay in their tree.
    pub fn pass_on_forks(&self, alias: &str) -> Result<()> {
        let pass_on = "UPDATE session SET forked_from = (SELECT forked_from FROM session WHERE alias = ?1) WHERE forked_from = ?1";
        self.write_alone(pass_on, [alias])
    }
}

impl Writer<'_> {
    /// Makes this unused session a copy of `parent` as it stood with `length` messages. Blobs are shared.
    pub fn inherit(&self, parent: &SessionRow, length: u32) -> Result<()> {
        self.truncate(0)?;
        self.store.execute("DELETE FROM operation WHERE session = ?", [self.session])?;
        let copies = [
            "INSERT INTO message SELECT ?1, number, alias, lineage, header, starts_turn, outline FROM message WHERE session = ?2 AND number < ?3",
            "INSERT INTO part SELECT ?1, message, ordinal, slot, blob, native FROM part WHERE session = ?2 AND message < ?3",
            "INSERT INTO operation SELECT ?1, seq, parent, anchor, time, actor, action, payload
                FROM operation WHERE session = ?2 AND anchor <= ?3",
        ];
        for copy in copies {
            self.store.execute(copy, (self.session, parent.id, length))?;
        }
        self.set_original(&parent.alias)?;
        self.put_traffic(&parent.traffic.clone().for_fork())
    }

    /// Notes the session that this one is a fork of.
    pub fn set_original(&self, alias: &str) -> Result<()> {
        self.store.execute("UPDATE session SET forked_from = ? WHERE id = ?", (alias, self.session)).map(drop)
    }
}
