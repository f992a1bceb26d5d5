//! Full-text search over a session's parts.

use std::collections::HashSet;

use secateur_core::transcript::{Content, PartId, Verb};

use crate::{Result, SessionId, Store, blobs, terms};

/// How many compressed bytes are indexed in one transaction, which keeps the write lock short.
const SLICE_BYTES: usize = 24_000;
const SLICE_BLOBS: u32 = 64;

impl Store {
    /// Indexes a few of the waiting blobs, of any session or of one, and says whether there were any.
    pub fn index_slice(&self, session: Option<SessionId>) -> Result<bool> {
        let waiting = "SELECT blob, length(data) FROM unindexed AS waiting JOIN blob ON blob.id = waiting.blob
            WHERE ?1 IS NULL OR EXISTS (SELECT 1 FROM part WHERE part.blob = waiting.blob AND session = ?1) LIMIT ?2";
        let waiting =
            self.query(waiting, (session, SLICE_BLOBS), |row| Ok((row.get::<_, i64>(0)?, row.get::<_, u32>(1)?)))?;
        if waiting.is_empty() {
            return Ok(false);
        }
        // Someone is waiting for the session's index, and larger transactions finish it sooner.
        let mut room = if session.is_some() { usize::MAX } else { SLICE_BYTES };
        self.atomically(|| {
            for (blob, bytes) in waiting {
                // Another engine may have got there first.
                if self.execute("DELETE FROM unindexed WHERE blob = ?", [blob])? > 0 {
                    self.index(blob)?;
                }
                match room.checked_sub(bytes as usize) {
                    Some(left) => room = left,
                    None => break,
                }
            }
            Ok(true)
        })
    }

    fn index(&self, blob: i64) -> Result<()> {
        // A damaged blob is left out, so that it cannot hold up the others.
        let content =
            self.query("SELECT data FROM blob WHERE id = ?", [blob], |row| Ok(blobs::unpack::<Content>(row, 0).ok()))?;
        let Some(content) = content.into_iter().flatten().next() else { return Ok(()) };
        let (subject, text) = match &content {
            Content::Call(call) if call.verb == Verb::Recall => return Ok(()),
            Content::Call(call) => {
                (format!("{} {}", call.tool, call.subject), format!("{}\n{}", call.argument_text(), call.result))
            }
            Content::Media(media) => (format!("{} {}", media.name.as_deref().unwrap_or(""), media.mime), String::new()),
            _ => (String::new(), content.body().to_owned()),
        };
        let (subject, text) = (terms::split(&subject), terms::split(&text));
        let insert = "INSERT INTO search (rowid, subject, words, compounds) VALUES (?, ?, ?, ?)";
        self.execute(insert, (blob, subject.words, text.words, text.compounds))?;
        Ok(())
    }

    /// Every part that holds all the words of `query`.
    pub fn parts_with(&self, session: SessionId, query: &str) -> Result<Vec<PartId>> {
        let Some(strictest) = terms::expressions(query).into_iter().next() else { return Ok(Vec::new()) };
        while self.index_slice(Some(session))? {}
        let holders = "SELECT message, ordinal FROM search CROSS JOIN part ON part.blob = search.rowid AND session = ? WHERE search MATCH ?";
        self.query(holders, (session, strictest), |row| Ok(PartId { message: row.get(0)?, ordinal: row.get(1)? }))
    }

    /// The best `limit` parts that `wanted` accepts. Of parts with the same content, only the newest is listed.
    pub fn search(
        &self,
        session: SessionId,
        query: &str,
        limit: usize,
        wanted: impl Fn(PartId) -> bool,
    ) -> Result<Vec<PartId>> {
        while self.index_slice(Some(session))? {}
        let ranked =
            "SELECT message, ordinal, blob FROM search CROSS JOIN part ON part.blob = search.rowid AND session = ?
            WHERE search MATCH ? ORDER BY bm25(search, 4.0, 1.0, 1.0), message DESC";
        let mut blobs = HashSet::new();
        let mut hits = Vec::new();
        for expression in terms::expressions(query) {
            let matches = self.query(ranked, (session, expression), |row| {
                Ok((PartId { message: row.get(0)?, ordinal: row.get(1)? }, row.get::<_, i64>(2)?))
            })?;
            hits.extend(
                matches
                    .into_iter()
                    .filter(|(id, blob)| wanted(*id) && blobs.insert(*blob))
                    .map(|(id, _)| id)
                    .take(limit),
            );
            // A looser search would bury what was asked for among things that only resemble it.
            if !hits.is_empty() {
                break;
            }
        }
        Ok(hits)
    }
}
