//! Each session's messages. A part's content is a blob, which forks and repeated results share.

use std::ops::Range;

use rayon::prelude::*;
use secateur_core::transcript::{Content, Header, Message, Part, PartId};
use serde_json::value::RawValue;

use crate::blobs::Packed;
use crate::{Result, SessionId, Store, Writer, blobs, json_column};

#[derive(Clone, Debug)]
pub struct StoredPart {
    pub id: PartId,
    /// In hexadecimal.
    pub hash: String,
    pub content: Content,
}

const PARALLEL_FROM: usize = 64;
const SELECT_PART: &str = "SELECT message, ordinal, lower(hex(hash)), data FROM part JOIN blob ON blob.id = part.blob";

fn stored_part(row: &rusqlite::Row) -> Result<StoredPart> {
    let id = PartId { message: row.get(0)?, ordinal: row.get(1)? };
    Ok(StoredPart { id, hash: row.get(2)?, content: blobs::unpack(row, 3)? })
}

/// A hash of what a fork's copy of the message shares with it.
pub fn lineage(message: &Message) -> i64 {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&[message.header.role as u8]).update(&message.header.time.unwrap_or(0).to_le_bytes());
    for text in message.lineage() {
        hasher.update(text.as_bytes()).update(&[0]);
    }
    let mut start = [0; 8];
    hasher.finalize_xof().fill(&mut start);
    i64::from_le_bytes(start)
}

/// All that can be worked out before the store is locked.
struct PackedMessage {
    lineage: i64,
    outline: String,
    contents: Vec<Packed>,
}

fn pack(message: &Message) -> Result<PackedMessage> {
    Ok(PackedMessage {
        lineage: lineage(message),
        outline: serde_json::to_string(&secateur_core::outline::of(message))?,
        contents: message.parts.iter().map(|part| blobs::pack(&part.content)).collect::<Result<_>>()?,
    })
}

impl Store {
    /// The host's ids of the session's messages, by number.
    pub fn aliases(&self, session: SessionId) -> Result<Vec<String>> {
        self.query("SELECT alias FROM message WHERE session = ? ORDER BY number", [session], |row| Ok(row.get(0)?))
    }

    pub fn lineages(&self, session: SessionId) -> Result<Vec<i64>> {
        self.query("SELECT lineage FROM message WHERE session = ? ORDER BY number", [session], |row| Ok(row.get(0)?))
    }

    /// The sessions that hold a message of this lineage, newest first.
    pub fn sessions_with(&self, lineage: i64) -> Result<Vec<String>> {
        let holders = "SELECT alias FROM session WHERE id IN (SELECT session FROM message WHERE lineage = ?) ORDER BY updated DESC";
        self.query(holders, [lineage], |row| Ok(row.get(0)?))
    }

    pub fn messages(&self, session: SessionId, numbers: Range<u32>) -> Result<Vec<(u32, Message)>> {
        let range = (session, numbers.start, numbers.end);
        let headers = "SELECT number, alias, header FROM message WHERE session = ? AND number >= ? AND number < ? ORDER BY number";
        let mut messages = self.query(headers, range, |row| {
            Ok((
                row.get(0)?,
                Message { header: Header { alias: row.get(1)?, ..json_column(row, 2)? }, parts: Vec::new() },
            ))
        })?;
        let parts = "SELECT message, slot, native, data FROM part JOIN blob ON blob.id = part.blob
            WHERE session = ? AND message >= ? AND message < ? ORDER BY message, ordinal";
        let parts = self.query(parts, range, |row| {
            let native = row.get::<_, Option<String>>(2)?.map(RawValue::from_string).transpose()?;
            Ok((row.get::<_, u32>(0)?, Part { slot: row.get(1)?, native, content: blobs::unpack(row, 3)? }))
        })?;
        for (number, part) in parts {
            if let Ok(at) = messages.binary_search_by_key(&number, |(number, _)| *number) {
                messages[at].1.parts.push(part);
            }
        }
        Ok(messages)
    }

    pub fn parts(&self, session: SessionId, message: u32) -> Result<Vec<StoredPart>> {
        self.query(
            &format!("{SELECT_PART} WHERE session = ? AND message = ? ORDER BY ordinal"),
            (session, message),
            stored_part,
        )
    }

    pub fn part(&self, session: SessionId, id: PartId) -> Result<Option<StoredPart>> {
        let one = format!("{SELECT_PART} WHERE session = ? AND message = ? AND ordinal = ?");
        Ok(self.query(&one, (session, id.message, id.ordinal), stored_part)?.pop())
    }

    /// The session's parts whose hash starts with these hexadecimal digits, one for each blob.
    pub fn parts_by_hash(&self, session: SessionId, digits: &str) -> Result<Vec<StoredPart>> {
        let matching = format!("{SELECT_PART} WHERE +session = ? AND hash BETWEEN unhex(?) AND unhex(?) GROUP BY hash");
        self.query(&matching, (session, format!("{digits:0<64}"), format!("{digits:f<64}")), stored_part)
    }
}

impl Writer<'_> {
    pub fn put_messages(&self, messages: &[(u32, &Message)]) -> Result<()> {
        // Waking other threads takes longer than packing the message or two of a usual request.
        if messages.len() < PARALLEL_FROM {
            return messages
                .iter()
                .try_for_each(|&(number, message)| self.put_message(number, message, pack(message)?));
        }
        let (sender, packed) = std::sync::mpsc::sync_channel(512);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                messages.par_iter().try_for_each_with(sender, |sender, item| sender.send((item, pack(item.1))).ok())
            });
            packed.into_iter().try_for_each(|(&(number, message), packed)| self.put_message(number, message, packed?))
        })
    }

    fn put_message(&self, number: u32, message: &Message, packed: PackedMessage) -> Result<()> {
        let PackedMessage { lineage, outline, contents } = packed;
        let store = self.store;
        let header = serde_json::to_string(&message.header)?;
        store.execute(
            "REPLACE INTO message VALUES (?, ?, ?, ?, ?, ?, ?)",
            (self.session, number, &message.header.alias, lineage, header, message.is_prompt(), outline),
        )?;
        for ((ordinal, part), content) in (0u32..).zip(&message.parts).zip(&contents) {
            let (blob, is_new) = store.put_blob(content)?;
            if is_new {
                store.execute("INSERT INTO unindexed VALUES (?)", [blob])?;
            }
            let row = (self.session, number, ordinal, part.slot, blob, part.native.as_deref().map(RawValue::get));
            store.execute("REPLACE INTO part VALUES (?, ?, ?, ?, ?, ?)", row)?;
        }
        Ok(())
    }

    /// Gives the messages from `first` on the ids that a fork has for them.
    pub fn rename(&self, first: u32, aliases: &[String]) -> Result<()> {
        for (number, alias) in (first..).zip(aliases) {
            self.store.execute(
                "UPDATE message SET alias = ? WHERE session = ? AND number = ?",
                (alias, self.session, number),
            )?;
        }
        Ok(())
    }

    /// Removes the messages from `length` on, as the host has.
    pub fn truncate(&self, length: u32) -> Result<()> {
        self.store.execute("DELETE FROM message WHERE session = ? AND number >= ?", (self.session, length))?;
        self.store.execute("DELETE FROM project_entry WHERE session = ? AND anchor > ?", (self.session, length))?;
        self.store.execute("DELETE FROM part WHERE session = ? AND message >= ?", (self.session, length))?;
        Ok(())
    }
}
