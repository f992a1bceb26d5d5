//! Lines the host's list of messages up with our history.
//!
//! The list is a window on the history: it starts later once the host has compacted, and what is missing from
//! its end has been undone. The list for a compaction also skips messages, and its end says nothing.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use secateur_core::journal;
use secateur_core::transcript::{Message, Millis, Role};
use secateur_store::Store;

use super::failure::Failure;
use super::fork;
use super::tracked::Tracked;
use super::wire::{Open, Opened};

#[derive(Default)]
pub struct Listing {
    /// Our number for each listed message that we know.
    pub numbers: Vec<u32>,
    /// Messages fed since the last request, by position.
    pub inbox: BTreeMap<u32, Message>,
    pub fork_of: Vec<String>,
    pub compacting: bool,
    /// The list starts before anything that we know, so it cannot be continuing our history.
    reaches_further_back: bool,
}

pub fn open(tracked: &mut Tracked, open: Open) -> Opened {
    let mut numbers: Vec<u32> = Vec::new();
    for id in &open.ids {
        let next = numbers.last().map(|last| *last as usize + 1);
        let reach = if next.is_none() || open.compacting { usize::MAX } else { 1 };
        let Some(skipped) = tracked.aliases.iter().skip(next.unwrap_or(0)).take(reach).position(|alias| alias == id)
        else {
            break;
        };
        numbers.push((next.unwrap_or(0) + skipped) as u32);
    }
    let reaches_further_back = numbers.is_empty() && {
        let known: HashSet<_> = tracked.aliases.iter().collect();
        open.ids.iter().any(|id| known.contains(id))
    };
    let positions = (0..).zip(&numbers);
    let refresh =
        positions.filter(|(_, number)| tracked.session.live().contains_key(number)).map(|(at, _)| at).collect();
    let opened = Opened { keep: numbers.len() as u32, refresh, ..Opened::default() };
    tracked.listing = Listing {
        numbers,
        inbox: BTreeMap::new(),
        fork_of: open.fork_of,
        compacting: open.compacting,
        reaches_further_back,
    };
    opened
}

/// Brings the history up to date with a list whose `unknown` positions have been fed.
pub fn follow(tracked: &mut Tracked, store: &Store, unknown: Range<u32>, now: Millis) -> Result<(), Failure> {
    let listing = &mut tracked.listing;
    let is_complete = listing.inbox.range(unknown.start..).map(|(at, _)| *at).eq(unknown.clone());
    if unknown.start as usize > listing.numbers.len() || !is_complete {
        return Err(Failure::Stale);
    }
    listing.numbers.truncate(unknown.start as usize);
    if listing.numbers.is_empty() {
        fork::recognise(tracked, store, now)?;
    }

    let known = tracked.listing.numbers.len() as u32;
    let mut new: Vec<_> = tracked.listing.inbox.split_off(&known).into_values().collect();
    let length = standing_length(tracked, &mut new);
    tracked.retract(store, length, now)?;
    for (position, message) in std::mem::take(&mut tracked.listing.inbox) {
        tracked.refresh(tracked.listing.numbers[position as usize], message);
    }
    for message in new {
        tracked.listing.numbers.push(tracked.session.length());
        tracked.push(message);
    }
    Ok(())
}

/// How much of our history the host still has, before the `new` messages.
fn standing_length(tracked: &Tracked, new: &mut [Message]) -> u32 {
    let (listing, length) = (&tracked.listing, tracked.session.length());
    if let Some(last) = listing.numbers.last() {
        return if listing.compacting && new.is_empty() { length } else { last + 1 };
    }
    let overflowed = new.iter().any(|message| message.header.overflow && message.header.role == Role::User);
    let Some(marker) =
        new.iter_mut().find(|message| message.header.compaction).filter(|_| !listing.reaches_further_back)
    else {
        return if listing.compacting && !listing.reaches_further_back { length } else { 0 };
    };
    let Some(seen) = journal::compaction_under_way(&tracked.journal, length) else { return length };
    // We hold all that is behind OpenCode 2's checkpoint, and ours takes its place.
    if marker.header.role == Role::User {
        marker.parts.iter_mut().for_each(|part| part.slot = None);
    }
    // After an overflow, OpenCode 1 summarises less than it has.
    if overflowed { length } else { seen }
}
