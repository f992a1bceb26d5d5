//! What the tree screen lists: each message in brief, recent requests, and each session's forks.

use std::ops::Range;

use secateur_core::outline::Line;
use secateur_core::session::Sent;
use secateur_core::transcript::{Header, Millis, PartId};

use crate::{Result, SessionId, Store, json_column};

pub struct Outlined {
    pub number: u32,
    pub header: Header,
    pub starts_turn: bool,
    pub lines: Vec<Line>,
}

impl Store {
    pub fn outlines(&self, session: SessionId, numbers: Range<u32>) -> Result<Vec<Outlined>> {
        let range = "SELECT number, alias, header, outline, starts_turn FROM message
            WHERE session = ? AND number >= ? AND number < ? ORDER BY number";
        self.query(range, (session, numbers.start, numbers.end), |row| {
            let header = Header { alias: row.get(1)?, ..json_column(row, 2)? };
            Ok(Outlined { number: row.get(0)?, header, starts_turn: row.get(4)?, lines: json_column(row, 3)? })
        })
    }

    pub fn last_outline(&self, session: SessionId) -> Result<Option<Outlined>> {
        let last = self.query("SELECT max(number) FROM message WHERE session = ?", [session], |row| Ok(row.get(0)?))?;
        let Some(&Some(last)) = last.first() else { return Ok(None) };
        Ok(self.outlines(session, last..u32::MAX)?.pop())
    }

    /// Every part that holds all the words of `query`.
    pub fn parts_with(&self, session: SessionId, query: &str) -> Result<Vec<PartId>> {
        let Some(strictest) = crate::terms::expressions(query).into_iter().next() else { return Ok(Vec::new()) };
        while self.index_slice(Some(session))? {}
        let holders = "SELECT message, ordinal FROM search CROSS JOIN part ON part.blob = search.rowid AND session = ? WHERE search MATCH ?";
        self.query(holders, (session, strictest), |row| Ok(PartId { message: row.get(0)?, ordinal: row.get(1)? }))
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

    /// Changes whenever another process writes to the store.
    pub fn data_version(&self) -> Result<i64> {
        Ok(self.db.pragma_query_value(None, "data_version", |row| row.get(0))?)
    }
}
