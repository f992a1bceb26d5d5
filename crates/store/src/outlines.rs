//! What the tree screen lists: each message in brief, recent requests, and each session's forks.

use std::ops::Range;

use secateur_core::outline::Line;
use secateur_core::session::Sent;
use secateur_core::transcript::{Header, Millis, PartId};

use crate::{Result, SessionId, SessionRow, Store, json_column};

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

    /// Oldest first.
    pub fn forks_of(&self, alias: &str) -> Result<Vec<String>> {
        self.query("SELECT alias FROM session WHERE forked_from = ? AND NOT deleted ORDER BY id", [alias], |row| {
            Ok(row.get(0)?)
        })
    }

    /// The session that this one is a fork of, unless that is deleted.
    pub fn original_of(&self, fork: SessionId) -> Result<Option<SessionRow>> {
        let original = "SELECT alias FROM session
            WHERE alias = (SELECT forked_from FROM session WHERE id = ?) AND NOT deleted";
        let alias: Option<String> = self.query(original, [fork], |row| Ok(row.get(0)?))?.pop();
        alias.map_or(Ok(None), |alias| self.session(&alias))
    }

    /// Makes the forks of a deleted session those of its own original, so that they stay in their tree.
    pub fn pass_on_forks(&self, alias: &str) -> Result<()> {
        let pass_on = "UPDATE session SET forked_from = (SELECT forked_from FROM session WHERE alias = ?1) WHERE forked_from = ?1";
        self.write_alone(pass_on, [alias]).map(drop)
    }
}
