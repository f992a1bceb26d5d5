//! Where the host keeps each session, and whether it still does.

use crate::{Result, SessionId, Store};

#[derive(Clone, Debug)]
pub struct Whereabouts {
    pub id: SessionId,
    pub alias: String,
    pub directory: String,
    /// Names the host's database in which the session was found.
    pub found_in: Option<String>,
    /// The host has deleted it, and our copy has yet to go.
    pub deleted: bool,
    pub has_messages: bool,
}

impl Store {
    pub fn whereabouts(&self) -> Result<Vec<Whereabouts>> {
        let all = "SELECT id, alias, directory, found_in, deleted,
            EXISTS (SELECT 1 FROM message WHERE message.session = session.id) FROM session";
        self.query(all, [], |row| {
            Ok(Whereabouts {
                id: row.get(0)?,
                alias: row.get(1)?,
                directory: row.get(2)?,
                found_in: row.get(3)?,
                deleted: row.get(4)?,
                has_messages: row.get(5)?,
            })
        })
    }

    pub fn mark_found(&self, session: SessionId, database: &str) -> Result<()> {
        self.write_alone("UPDATE session SET found_in = ? WHERE id = ?", (database, session))
    }

    /// Takes the session off the lists. A fork can still inherit from it, until [`Store::delete_sessions`].
    pub fn mark_deleted(&self, alias: &str) -> Result<()> {
        self.write_alone("UPDATE session SET deleted = 1 WHERE alias = ?", [alias])
    }
}
