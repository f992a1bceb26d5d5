//! What only the host's database knows: titles, forks that have sent nothing yet, and each session's last reply.
//!
//! All of it only adds to our own store, so a database that cannot be read counts as an empty one.

use std::collections::HashMap;

use anyhow::Result;
use secateur_core::transcript::{Message, Recording};
use secateur_opencode::database::{self, Database};
use secateur_setup::Paths;
use secateur_store::{Outlined, SessionRow, Store};

use crate::place::host_database;

/// OpenCode 2's system messages have no id, so each goes by the one before it, this mark and a number.
pub const FOLLOWER: char = '~';

#[derive(Default)]
pub struct HostRecord {
    database: Option<Database>,
    /// One directory's, newest first.
    pub sessions: Vec<database::SessionRow>,
}

/// The end of a session's history, as the host has it now.
#[derive(Default)]
pub struct End {
    /// The messages since the last request, with the numbers that they will get.
    pub unsent: Vec<(u32, Message)>,
    /// How many messages there are, less those that the user has undone.
    pub length: u32,
    /// How many a fork can have. OpenCode 2 leaves out a step that has not ended, and a copy of it would never end.
    pub settled: u32,
}

impl HostRecord {
    pub fn open(paths: &Paths, store: &Store, directory: &str) -> HostRecord {
        let database = store.is_on_disk().then(|| Database::open(&host_database(paths)).ok()).flatten();
        let sessions = database.as_ref().and_then(|database| database.sessions_in(Some(directory)).ok());
        HostRecord { database, sessions: sessions.unwrap_or_default() }
    }

    fn session(&self, alias: &str) -> Option<&database::SessionRow> {
        self.sessions.iter().find(|session| session.id == alias)
    }

    pub fn ask<T>(
        &self,
        alias: &str,
        question: impl FnOnce(&Database, &database::SessionRow) -> Result<T, database::Error>,
    ) -> Option<T> {
        question(self.database.as_ref()?, self.session(alias)?).ok()
    }

    pub fn title(&self, alias: &str) -> Option<&str> {
        Some(self.session(alias)?.title.as_str()).filter(|title| !title.is_empty())
    }

    pub fn recording(&self, alias: &str) -> Option<Recording> {
        self.ask(alias, Database::recording)
    }

    /// The id that `fork` has for each message that it copied.
    pub fn copies(&self, original: &str, fork: &str) -> HashMap<String, String> {
        let fork = self.session(fork);
        let copies = fork.and_then(|fork| self.ask(original, |database, original| database.copies(original, fork)));
        copies.into_iter().flatten().collect()
    }

    pub fn end(&self, store: &Store, row: &SessionRow) -> Result<End> {
        let Some(Outlined { number, header, .. }) = store.last_outline(row.id)? else { return Ok(End::default()) };
        let last = header.alias.split(FOLLOWER).next().unwrap_or_default();
        let later = self.ask(&row.alias, |database, session| database.messages_after(session, last));
        let later = later.unwrap_or_default();
        // We may hold a system message that follows the last id.
        let is_held = |message: &Message| header.alias != last && message.header.role == header.role;
        let mut unsent: Vec<_> = (number + 1..).zip(later.messages.into_iter().skip_while(is_held)).collect();
        let mut length = number + 1 + unsent.len() as u32;
        let settled = length - u32::from(later.ends_unfinished && !unsent.is_empty());
        if let Some(undone) = self.ask(&row.alias, Database::undone_from).flatten() {
            let aliases = store.aliases(row.id)?;
            let mut all = aliases.iter().chain(unsent.iter().map(|(_, message)| &message.header.alias));
            length = all.position(|alias| *alias == undone).map_or(length, |number| number as u32);
            unsent.retain(|(number, _)| *number < length);
        }
        Ok(End { unsent, length, settled: settled.min(length) })
    }

    /// The id of the first message that a copy of `length` messages leaves out, unless it is a copy of all.
    pub fn boundary(&self, store: &Store, row: &SessionRow, length: u32) -> Result<Option<String>> {
        let End { unsent, length: whole, .. } = self.end(store, row)?;
        if length >= whole {
            return Ok(self.ask(&row.alias, Database::undone_from).flatten());
        }
        let stored = store.aliases(row.id)?.into_iter();
        let aliases = stored.chain(unsent.into_iter().map(|(_, message)| message.header.alias));
        Ok(aliases.skip(length as usize).find(|alias| !alias.contains(FOLLOWER)))
    }
}
