//! Recognises messages under new ids: those of a fork, which gets its parent's state at the fork point.

use secateur_core::journal;
use secateur_core::transcript::Millis;
use secateur_store::{SessionRow, Store, lineage};

use super::failure::Failure;
use super::listing::Listing;
use super::tracked::Tracked;

/// The messages from `first` on that the host's list has in common with a stored session.
struct Overlap {
    row: SessionRow,
    first: u32,
    length: u32,
}

/// For a list that starts with a message whose id we do not know.
pub fn recognise(tracked: &mut Tracked, store: &Store, now: Millis) -> Result<(), Failure> {
    let is_new = tracked.journal.is_empty() && tracked.aliases.is_empty();
    let candidates = match journal::compaction_under_way(&tracked.journal, tracked.session.length()) {
        _ if is_new => possible_parents(&tracked.listing, store)?,
        // An undo can take a fork back behind a compaction, to messages that it has only under its parent's ids.
        None => vec![tracked.row.alias.clone()],
        Some(_) => Vec::new(),
    };
    let Some(Overlap { row, first, length }) = best_overlap(&tracked.listing, store, &candidates)? else {
        return Ok(());
    };
    let copies = tracked.listing.inbox.values().take(length as usize);
    let aliases: Vec<_> = copies.map(|message| message.header.alias.clone()).collect();
    tracked.listing.numbers = (first..first + length).collect();
    // The parent's last reply reaches us only with its next request.
    let unsent = tracked.listing.inbox.values().skip(length as usize).take_while(|message| message.is_reply()).count();
    let is_whole = store.last_outline(row.id)?.is_some_and(|last| last.number + 1 == first + length);
    let shared = first + length + if is_whole { unsent as u32 } else { 0 };
    tracked.reshape(store, |writer| {
        if is_new {
            crate::tree::inherit(store, writer, &row, shared, now, None)?;
        }
        writer.rename(first, &aliases)
    })
}

/// OpenCode 1 names no parent, but a fork's messages keep their times, which no other session shares.
fn possible_parents(listing: &Listing, store: &Store) -> Result<Vec<String>, Failure> {
    let messages: Vec<_> = listing.inbox.values().collect();
    let Some(opening) = messages.first().filter(|opening| opening.header.time.is_some()) else {
        return Ok(listing.fork_of.clone());
    };
    let mut parents = store.sessions_with(lineage(opening))?;
    // Straight after a compaction, all that is listed can be new to us. We were told of it between its two messages.
    if let Some([request, summary]) = messages.windows(2).rfind(|pair| pair[1].header.compaction)
        && let Some((from, to)) = request.header.time.zip(summary.header.time)
    {
        parents.extend(store.sessions_active_between(from, to)?);
    }
    Ok(parents)
}

fn best_overlap(listing: &Listing, store: &Store, candidates: &[String]) -> Result<Option<Overlap>, Failure> {
    let mut best: Option<Overlap> = None;
    let ours: Vec<_> = listing.inbox.values().filter(|_| !candidates.is_empty()).map(lineage).collect();
    let is_compacted = listing.inbox.values().any(|message| message.header.compaction);
    for alias in candidates {
        let Some(row) = store.session(alias)? else { continue };
        let theirs = store.lineages(row.id)?;
        let common = |first: usize| theirs[first..].iter().zip(&ours).take_while(|(a, b)| a == b).count() as u32;
        // Without a compaction the list starts where the session does, wherever else its first message recurs.
        let starts = if is_compacted || listing.compacting { 0..theirs.len() } else { 0..theirs.len().min(1) };
        let overlap = starts.map(|first| (common(first), first as u32)).max().filter(|(length, _)| *length > 0);
        let end = theirs.len() as u32;
        let just_compacted = is_compacted && journal::compaction_under_way(&store.journal(row.id)?, end).is_some();
        let Some((length, first)) = overlap.or(just_compacted.then_some((0, end))) else { continue };
        if best.as_ref().is_none_or(|best| length > best.length) {
            best = Some(Overlap { row, first, length });
        }
    }
    Ok(best)
}
