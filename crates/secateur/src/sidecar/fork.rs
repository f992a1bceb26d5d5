//! Recognises a new session as a fork, and gives it its parent's state at the fork point.

use secateur_core::journal;
use secateur_store::{SessionRow, Store, lineage};

use super::engine::Failure;
use super::tracked::Tracked;

/// The messages from `first` on that a session has in common with a parent.
struct Overlap {
    parent: SessionRow,
    first: u32,
    length: u32,
}

pub fn inherit(tracked: &mut Tracked, store: &Store) -> Result<(), Failure> {
    let Some(Overlap { parent, first, length }) = find_parent(tracked, store)? else { return Ok(()) };
    let copies = tracked.listing.inbox.values().take(length as usize);
    let aliases: Vec<_> = copies.map(|message| message.header.alias.clone()).collect();
    tracked.listing.numbers = (first..first + length).collect();
    tracked
        .reshape(store, |writer| writer.inherit(&parent, first + length).and_then(|()| writer.rename(first, &aliases)))
}

fn find_parent(tracked: &Tracked, store: &Store) -> Result<Option<Overlap>, Failure> {
    let listing = &tracked.listing;
    let Some(opening) = listing.inbox.values().next() else { return Ok(None) };
    // OpenCode 1 names no parent, but its copies keep their times, which no other session shares.
    let candidates =
        if opening.header.time.is_some() { store.sessions_with(lineage(opening))? } else { listing.fork_of.clone() };
    if candidates.is_empty() {
        return Ok(None);
    }
    let ours: Vec<_> = listing.inbox.values().map(lineage).collect();
    let mut best: Option<Overlap> = None;
    for alias in candidates {
        let Some(parent) = store.session(&alias)? else { continue };
        let theirs = store.lineages(parent.id)?;
        let common = |first: usize| theirs[first..].iter().zip(&ours).take_while(|(a, b)| a == b).count() as u32;
        // An uncompacted session is listed from its start, wherever else its first message recurs.
        let is_compacted = listing.inbox.values().any(|message| message.header.compaction);
        let starts = if is_compacted { 0..theirs.len() } else { 0..theirs.len().min(1) };
        let overlap = starts.map(|first| (common(first), first as u32)).max().filter(|(length, _)| *length > 0);
        let end = theirs.len() as u32;
        let just_compacted =
            opening.header.compaction && journal::compaction_under_way(&store.journal(parent.id)?, end).is_some();
        let Some((length, first)) = overlap.or(just_compacted.then_some((0, end))) else { continue };
        if best.as_ref().is_none_or(|best| length > best.length) {
            best = Some(Overlap { parent, first, length });
        }
    }
    Ok(best)
}
