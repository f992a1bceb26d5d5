//! Gives a fork its parent's state before its first request, so that it can be seen and steered at once.

use anyhow::Result;
use secateur_core::journal::{self, Action, Actor};
use secateur_core::retraction::retract;
use secateur_core::transcript::Millis;
use secateur_opencode::database::Database;
use secateur_setup::Paths;
use secateur_store::{Origin, SessionRow, Store, Writer};

use super::host::{FOLLOWER, HostRecord};

/// Makes the writer's unused session a fork of `parent`. Of the `shared` messages, the newest may not be stored yet.
///
/// `undone_from` is the parent's stored length, if the host's undo is about to cut it back to `shared`.
/// The fork then gets the commands that outlive that undo, as its parent will.
pub fn inherit(
    store: &Store,
    writer: &Writer,
    parent: &SessionRow,
    shared: u32,
    now: Millis,
    undone_from: Option<u32>,
) -> secateur_store::Result<()> {
    writer.inherit(parent, shared)?;
    let mut inherited = store.journal(parent.id)?;
    let reissued = undone_from.map(|length| retract(&inherited, length, shared, now)).unwrap_or_default();
    inherited.retain(|operation| operation.anchor <= shared);
    for operation in reissued.into_iter().filter(|operation| operation.action != Action::Retract) {
        writer.append(&operation, None)?;
        inherited.push(operation);
    }
    let forked = Action::Forked { parent: parent.alias.clone(), shared };
    writer.append(&journal::next(&inherited, None, shared, now, Actor::Host, forked), None)
}

/// Takes in the host's session `fork`. Without `shared`, the host's database tells how much of `parent` it copied.
pub fn adopt(
    store: &Store,
    host: &HostRecord,
    parent: &SessionRow,
    fork: &str,
    shared: Option<u32>,
    now: Millis,
) -> Result<SessionRow> {
    let row = store.ensure_session(Origin { alias: fork, directory: &parent.directory, parent: None })?;
    let provisional = provisional_origin(store, &row)?;
    if row.revision > 0 && provisional.is_none() {
        return Ok(row);
    }
    let copies = host.copies(&parent.alias, fork);
    let copy_of = |alias: &String| {
        let (id, place) = alias.split_at(alias.find(FOLLOWER).unwrap_or(alias.len()));
        copies.get(id).map(|copy| format!("{copy}{place}"))
    };
    let mut aliases = store.aliases(parent.id)?;
    let (stored, end) = (aliases.len() as u32, host.end(store, parent)?);
    aliases.extend(end.unsent.into_iter().map(|(_, message)| message.header.alias));
    let copied = || aliases.iter().rposition(|alias| copy_of(alias).is_some()).map_or(0, |last| last as u32 + 1);
    let shared = shared.unwrap_or_else(copied);
    if provisional == Some((parent.alias.clone(), shared)) {
        return Ok(row);
    }
    let renamed = aliases.iter().take(shared as usize).map(|alias| copy_of(alias).unwrap_or_else(|| alias.clone()));

    let writer = store.write(row.id, row.revision)?;
    inherit(store, &writer, parent, shared, now, (shared == end.length && shared < stored).then_some(stored))?;
    writer.rename(0, &renamed.collect::<Vec<_>>())?;
    writer.commit()?;
    Ok(store.session(fork)?.unwrap_or(row))
}

/// The parent and the shared length of a fork that nothing has happened to since it was adopted.
/// OpenCode 1 copies row by row, so it may have been half made then.
fn provisional_origin(store: &Store, row: &SessionRow) -> secateur_store::Result<Option<(String, u32)>> {
    if row.traffic.recent().next().is_some() {
        return Ok(None);
    }
    Ok(match store.journal(row.id)?.pop().map(|operation| operation.action) {
        Some(Action::Forked { parent, shared }) => Some((parent, shared)),
        _ => None,
    })
}

fn awaits_adoption(store: &Store, host: &HostRecord, fork: &str) -> Result<bool> {
    let Some(row) = store.session(fork)? else { return Ok(true) };
    let Some((_, shared)) = provisional_origin(store, &row)? else { return Ok(false) };
    Ok(host.end(store, &row)?.length > shared)
}

/// Before a session's first request, takes in what the host has copied into it since it was adopted.
pub fn finish_adoption(paths: &Paths, store: &Store, session: &str, now: Millis) -> Result<()> {
    match store.session(session)? {
        Some(row) if provisional_origin(store, &row)?.is_some() => {
            adopt_host_forks(store, &HostRecord::open(paths, store, &row.directory), session, now)
        }
        _ => Ok(()),
    }
}

/// Takes in the forks that the host made in the tree of `session`, which may be one of them.
pub fn adopt_host_forks(store: &Store, host: &HostRecord, session: &str, now: Millis) -> Result<()> {
    let began = |alias: &str| host.ask(alias, Database::began).flatten();
    let Some(start) = began(session) else { return Ok(()) };
    let mut forks: Vec<_> =
        host.sessions.iter().filter(|fork| fork.forked.is_some() && fork.parent.is_none()).collect();
    forks.sort_by_key(|fork| fork.forked);
    for fork in forks {
        if began(&fork.id) != Some(start) || !awaits_adoption(store, host, &fork.id)? {
            continue;
        }
        // OpenCode 1 names no original. It is the one with most in common, and then the one that the title names.
        let likeliest = || {
            let earlier = host.sessions.iter().rev().filter(|other| other.forked < fork.forked);
            let kin = earlier.filter(|other| began(&other.id) == Some(start));
            let fit = |other: &&secateur_opencode::database::SessionRow| {
                (host.copies(&other.id, &fork.id).len(), fork.title.starts_with(&other.title))
            };
            kin.max_by_key(fit).map(|other| other.id.clone())
        };
        let original = host.ask(&fork.id, Database::original).flatten().or_else(likeliest);
        if let Some(parent) = original.map(|alias| store.session(&alias)).transpose()?.flatten() {
            crate::desk::retrying(|| adopt(store, host, &parent, &fork.id, None, now))?;
        }
    }
    Ok(())
}
