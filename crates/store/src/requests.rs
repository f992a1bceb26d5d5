//! The requests that each session has made.

use secateur_core::session::{Sent, Traffic};
use secateur_core::transcript::Millis;

use crate::{Result, SessionId, Store, Writer, json_column};

impl Store {
    pub fn requests(&self, session: SessionId) -> Result<Vec<Sent>> {
        self.query("SELECT record FROM request WHERE session = ? ORDER BY seq", [session], |row| json_column(row, 0))
    }

    /// Oldest first.
    pub fn newest_requests(&self, session: SessionId, most: u32) -> Result<Vec<Sent>> {
        let newest =
            "SELECT record FROM (SELECT * FROM request WHERE session = ? ORDER BY seq DESC LIMIT ?) ORDER BY seq";
        self.query(newest, (session, most), |row| json_column(row, 0))
    }

    /// When each reply was asked for, by its number.
    pub fn request_times(&self, session: SessionId) -> Result<Vec<(u32, Millis)>> {
        let times = "SELECT record ->> 'length', record ->> 'time' FROM request WHERE session = ? ORDER BY seq";
        self.query(times, [session], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}

impl Writer<'_> {
    pub fn put_traffic(&self, traffic: &Traffic) -> Result<()> {
        for sent in traffic.recent() {
            self.store.execute(
                "REPLACE INTO request VALUES (?, ?, ?)",
                (self.session, sent.seq, serde_json::to_string(sent)?),
            )?;
        }
        let updated = traffic.recent().last().map(|sent| sent.time);
        let update = "UPDATE session SET traffic = ?, updated = coalesce(?, updated) WHERE id = ?";
        self.store.execute(update, (serde_json::to_string(traffic)?, updated, self.session))?;
        Ok(())
    }
}
