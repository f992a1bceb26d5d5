//! Deletes our copy of each session that the host has deleted, once no fork needs it.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use secateur_opencode::database::{self, Database};
use secateur_setup::Paths;
use secateur_store::{SessionRow, Store, Whereabouts};
use serde::Serialize;

use crate::imported::waiting::Waiting;
use crate::patch_files::PatchFiles;
use crate::place::host_database;
use crate::{survival, tools};

/// Each is a list of the host's ids.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Swept {
    pub deleted: Vec<String>,
    /// A fork of each has yet to make its first request, with which it inherits.
    pub kept_for_forks: Vec<String>,
    /// Not in the host's database, and never seen there. They may be in another.
    pub unlisted: Vec<String>,
}

struct HostIndex {
    database: Database,
    identity: String,
    sessions: HashMap<String, database::SessionRow>,
}

impl HostIndex {
    fn read(paths: &Paths) -> Result<Option<HostIndex>> {
        let Some(database) = Database::open_existing(&host_database(paths))? else { return Ok(None) };
        let sessions = database.sessions()?.into_iter().map(|session| (session.id.clone(), session)).collect();
        Ok(Some(HostIndex { identity: database.identity()?, sessions, database }))
    }
}

pub fn sweep(paths: &Paths, store: &Store, unlisted_too: bool) -> Result<Swept> {
    // Ours are read first, so that a session made in between does not look deleted.
    let mut ours = store.whereabouts()?;
    let host = HostIndex::read(paths)?;
    let identity = host.as_ref().map(|host| &host.identity);
    let mut swept = Swept::default();
    for session in ours.iter_mut().filter(|session| !session.deleted) {
        let was_there = identity.is_some() && session.found_in.as_ref() == identity;
        match host.as_ref().filter(|host| host.sessions.contains_key(&session.alias)) {
            Some(_) if was_there => {}
            Some(host) => store.mark_found(session.id, &host.identity)?,
            None if was_there || unlisted_too => {
                store.mark_deleted(&session.alias)?;
                session.deleted = true;
            }
            None => swept.unlisted.push(session.alias.clone()),
        }
    }

    let mut doomed = Vec::new();
    for session in ours.iter().filter(|session| session.deleted) {
        store.pass_on_forks(&session.alias)?;
        store.session(&session.alias)?.map_or(Ok(()), |row| erase_files(paths, &row))?;
        if host.as_ref().map_or(Ok(false), |host| has_heir(store, host, &ours, session))? {
            swept.kept_for_forks.push(session.alias.clone());
        } else {
            swept.deleted.push(session.alias.clone());
            doomed.push(session.id);
        }
    }
    PatchFiles::new(&paths.data_dir()).remove_unfinished();
    if !doomed.is_empty() {
        store.delete_sessions(&doomed)?;
    }
    Ok(swept)
}

/// Deletes what Secateur has written of a session's words outside the store.
pub fn erase_files(paths: &Paths, row: &SessionRow) -> Result<()> {
    PatchFiles::new(&paths.data_dir()).remove(&row.alias)?;
    Waiting::of(paths, &row.alias).map_or(Ok(()), Waiting::clear)?;
    tools::erase_saved(row)?;
    survival::erase(paths, row)
}

/// Whether the host has a fork that we have not met, and that only `session` can hand its state to.
fn has_heir(store: &Store, host: &HostIndex, ours: &[Whereabouts], session: &Whereabouts) -> Result<bool> {
    let Some(first_request) = store.requests(session.id)?.first().map(|sent| sent.time) else { return Ok(false) };
    let aliases = |wanted: fn(&Whereabouts) -> bool| -> HashSet<_> {
        ours.iter().filter(|other| wanted(other)).map(|other| &other.alias).collect()
    };
    let (met, lasting) = (aliases(|other| other.has_messages), aliases(|other| !other.deleted));
    let (messages, lineages) = (store.outlines(session.id, 0..u32::MAX)?, store.lineages(session.id)?);
    for fork in host.sessions.values().filter(|fork| !met.contains(&fork.id) && fork.updated >= first_request) {
        if host.database.original(fork)?.as_ref() == Some(&session.alias) {
            return Ok(session.has_messages);
        }
        // OpenCode 1 names no original, but a copy keeps its time. Any session with the newest copy will do.
        let times = host.database.copied_times(fork, first_request)?;
        let mut copied = messages.iter().zip(&lineages).rev();
        if let Some((_, lineage)) = copied.find(|(copy, _)| copy.header.time.is_some_and(|time| times.contains(&time)))
            && !store.sessions_with(*lineage)?.iter().any(|alias| lasting.contains(alias))
        {
            return Ok(true);
        }
    }
    Ok(false)
}
