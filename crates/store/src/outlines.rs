//! Each message in brief, so that a long history can be listed without reading its parts.

use std::ops::Range;

use secateur_core::outline::Line;
use secateur_core::transcript::Header;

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
}
