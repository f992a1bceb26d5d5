//! The journal's rows.

use secateur_core::journal::{Operation, Snapshot};
use secateur_core::transcript::Millis;

use crate::{Result, SessionId, Store, Writer, blobs, json_column};

impl Store {
    pub fn journal(&self, session: SessionId) -> Result<Vec<Operation>> {
        let all = "SELECT seq, parent, anchor, time, actor, action FROM operation WHERE session = ? ORDER BY seq";
        self.query(all, [session], |row| {
            Ok(Operation {
                seq: row.get(0)?,
                parent: row.get(1)?,
                anchor: row.get(2)?,
                time: row.get(3)?,
                actor: json_column(row, 4)?,
                action: json_column(row, 5)?,
            })
        })
    }

    /// The sessions that journalled anything in this span of time.
    pub fn sessions_active_between(&self, from: Millis, to: Millis) -> Result<Vec<String>> {
        let active = "SELECT alias FROM session WHERE id IN (SELECT session FROM operation WHERE time BETWEEN ? AND ?)";
        self.query(active, (from, to), |row| Ok(row.get(0)?))
    }

    /// What the rewrite numbered `seq` left behind.
    pub fn snapshot(&self, session: SessionId, seq: u32) -> Result<Snapshot> {
        let payload = "SELECT data FROM operation JOIN blob ON blob.id = payload WHERE session = ? AND seq = ?";
        Ok(self
            .query(payload, (session, seq), |row| blobs::unpack(row, 0))?
            .pop()
            .ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }
}

impl Writer<'_> {
    pub fn append(&self, operation: &Operation, snapshot: Option<&Snapshot>) -> Result<()> {
        let payload =
            snapshot.map(|snapshot| self.store.put_blob(&blobs::pack(snapshot)?)).transpose()?.map(|(id, _)| id);
        let Operation { seq, parent, anchor, time, actor, action } = operation;
        let (actor, action) = (serde_json::to_string(actor)?, serde_json::to_string(action)?);
        let row = (self.session, seq, parent, anchor, time, actor, action, payload);
        self.store.execute("INSERT INTO operation VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)?;
        Ok(())
    }
}
