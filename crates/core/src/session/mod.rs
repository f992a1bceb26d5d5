//! One session's state between requests. The sidecar and `replay` both drive this.

mod appetite;
mod limits;
mod traffic;

use std::ops::Range;

use crate::journal::Snapshot;
use crate::memory::Facts;
use crate::model::Model;
use crate::settings::Settings;
use crate::state::State;
use crate::transcript::{Content, Message, Millis, PartId, Source};
use crate::view::{Entry, Live};

pub use limits::Finding;
pub use traffic::{Miss, Sent, Traffic};

#[derive(Clone, Debug, Default)]
pub struct Session {
    live: Live,
    length: u32,
    /// The numbers of the user's prompts, each of which starts a turn.
    prompts: Vec<u32>,
    snapshot: Snapshot,
    state: State,
    traffic: Traffic,
    /// The host altered a message that had been sent.
    altered: bool,
}

/// A request that the host is about to send.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub now: Millis,
    pub model: &'a Model,
    pub settings: &'a Settings,
    /// Where the agent's relative paths start. Empty if that is not known.
    pub directory: &'a str,
    pub project_facts: &'a Facts,
    /// Changes whenever the host's system prompt or tools do.
    pub prefix: &'a str,
    /// A guess at their size, for use until the provider has reported one.
    pub prefix_tokens: u32,
    /// What our own tools take of them.
    pub overhead_tokens: u32,
}

impl Session {
    /// `live` must hold every message that the snapshot shows or plans, and each that the state holds.
    pub fn resume(
        snapshot: Snapshot,
        state: State,
        traffic: Traffic,
        prompts: Vec<u32>,
        length: u32,
        live: Vec<(u32, Message)>,
    ) -> Session {
        let live = live.into_iter().map(|(number, message)| (number, Entry::new(message))).collect();
        Session { live, length, prompts, snapshot, state, traffic, altered: false }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// `held` are messages from the archive that the new state holds.
    pub fn set_state(&mut self, state: State, held: Vec<(u32, Message)>) {
        self.state = state;
        for (number, message) in held {
            self.live.entry(number).or_insert_with(|| Entry::new(message));
        }
    }

    pub fn set_system(&mut self, parts: Vec<(String, u32)>) {
        self.traffic.system = parts;
    }

    /// Notes that the journal so far leaves the view as it is.
    pub fn settle_edits(&mut self) {
        self.snapshot.applied = self.state.seq;
    }

    pub fn content(&self, part: PartId) -> Option<&Content> {
        Some(&self.live.get(&part.message)?.message.parts.get(part.ordinal as usize)?.content)
    }

    /// The estimated size of the history with nothing folded or covered.
    pub fn unmanaged_tokens(&self) -> u32 {
        let Snapshot { plan, ledger, .. } = &self.snapshot;
        let unfolded = plan.messages(&self.live).map(|(_, entry, _)| entry.whole_load().tokens);
        unfolded.fold(ledger.folded_tokens, u32::saturating_add)
    }

    pub fn turns(&self) -> u32 {
        self.prompts.len() as u32
    }

    /// The messages of a turn. Turns count from one.
    pub fn turn(&self, turn: u32) -> Option<Range<u32>> {
        Some(
            *self.prompts.get(turn.checked_sub(1)? as usize)?
                ..self.prompts.get(turn as usize).copied().unwrap_or(self.length),
        )
    }

    /// What the user wrote to start a turn, unless it is folded.
    pub fn prompt_of(&self, turn: u32) -> Option<String> {
        let entry = self.live.get(&self.turn(turn)?.start)?;
        Some(entry.message.texts_from(Source::User).collect::<Vec<_>>().join(" "))
    }

    pub fn turn_of(&self, message: u32) -> u32 {
        self.prompts.partition_point(|prompt| *prompt <= message) as u32
    }

    pub fn start_of_newest_turns(&self, turns: u32) -> u32 {
        if turns == 0 {
            self.length
        } else {
            self.turn(self.turns().saturating_sub(turns) + 1).map_or(0, |turn| turn.start)
        }
    }

    pub fn length(&self) -> u32 {
        self.length
    }

    pub fn live(&self) -> &Live {
        &self.live
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn traffic(&self) -> &Traffic {
        &self.traffic
    }

    pub fn push(&mut self, message: Message) {
        self.prompts.extend(message.is_prompt().then_some(self.length));
        self.note_outcome(&message.header);
        self.live.insert(self.length, Entry::new(message));
        self.length += 1;
        self.settle(self.length - 1);
    }

    /// Takes in the host's newer copy of a message that is not folded, and says whether anything in it changed.
    pub fn refresh(&mut self, number: u32, newer: Message) -> bool {
        let Some(Entry { mut message, .. }) = self.live.remove(&number) else { return false };
        let header = message.header.clone();
        let altered = message.refresh(newer);
        let changed = altered || header != message.header;
        self.altered |= altered;
        self.live.insert(number, Entry::new(message));
        self.settle(number);
        changed
    }

    /// Puts a rewrite in force and lets go of what it folds, which the caller has stored.
    pub fn adopt(&mut self, snapshot: Snapshot) {
        let held = self.state.edits.held_messages();
        let is_held = |number: u32| held.contains_key(&number) || held.contains_key(&number.wrapping_sub(1));
        self.live.retain(|&number, _| {
            snapshot.plan.covers(number).is_some() || snapshot.view.covers(number).is_some() || is_held(number)
        });
        self.snapshot = snapshot;
    }
}
