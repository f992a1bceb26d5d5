//! One session's state between requests. The sidecar and `replay` both drive this.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::journal::Snapshot;
use crate::limits::{Finding, Limits};
use crate::memory::Facts;
use crate::meter::{Meter, Scale};
use crate::model::{Model, Rates, Unit};
use crate::settings::Settings;
use crate::state::State;
use crate::transcript::{Content, Header, Message, Millis, PartId, Role, Source, Usage};
use crate::view::{Entry, Live};

/// OpenCode 2 reports usage in events that can trail the next request.
const AWAITED_REPORTS: usize = 3;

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

/// What the provider has seen of this session. It outlives restarts and undos, and forks inherit it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traffic {
    pub model: Option<Model>,
    prefix: String,
    /// The parts of the host's system prompt, with their estimated sizes.
    pub system: Vec<(String, u32)>,
    meter: Meter,
    #[serde(default)]
    limits: Limits,
    /// The newest requests, oldest first.
    recent: Vec<Sent>,
    /// Requests up to this number were made by the session that this one was forked from.
    inherited: u32,
}

/// One request as it went out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    pub seq: u32,
    pub time: Millis,
    /// How many messages the history held, which is also the number of the reply.
    pub length: u32,
    pub estimate: u32,
    pub predicted: u32,
    /// What the system prompt and the tools take of `predicted`.
    pub fixed: u32,
    /// What Secateur's tools take of `fixed`.
    pub overhead: u32,
    /// The size that the prompt would have had with nothing covered and nothing compacted.
    pub unmanaged: u32,
    pub window: u32,
    pub rates: Rates,
    pub unit: Unit,
    pub rewritten: bool,
    /// It was only needed because the model fetched again what had been folded.
    pub refetch: bool,
    pub miss: Option<Miss>,
    pub usage: Option<Usage>,
}

/// Why the cache could not serve a request, other than by a rewrite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Miss {
    FirstRequest,
    Expired,
    ModelSwitch,
    /// The host changed its system prompt or its tools.
    Prefix,
    /// The host changed an earlier message.
    History,
    /// Only the reported usage shows it: an edited rule file, say, or an eviction by the provider.
    Reported,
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

    pub fn was_sent(&self, message: u32) -> bool {
        self.traffic.recent.last().is_some_and(|sent| sent.length == message + 1)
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
        let Header { overflow, compaction, .. } = message.header;
        let follows_last_request = self.traffic.last().is_some_and(|sent| sent.length <= self.length);
        if overflow && follows_last_request {
            self.note_refusal();
        }
        if let Some(last) = self.traffic.recent.last().filter(|_| compaction && follows_last_request) {
            self.traffic.limits.note_compaction(last);
        }
        self.live.insert(self.length, Entry::new(message));
        self.length += 1;
        self.settle(self.length - 1);
    }

    /// Notes that the provider refused the last request as too large, unless that request has an answer.
    pub fn note_refusal(&mut self) {
        let Some(last) = self.traffic.recent.last() else { return };
        if last.usage.is_none() && !self.live.range(last.length..).any(|(_, entry)| entry.message.is_step()) {
            self.traffic.limits.note_refusal(last, self.snapshot.view.load(&self.live).bytes);
        }
    }

    /// A listed model, within what its server has turned out to take.
    pub fn limited(&self, model: Model) -> Model {
        match self.last_sent_to(&model) {
            Some(last) => self.traffic.limits.apply(model, last.seq + 1),
            None => model,
        }
    }

    /// What has come to light about this model's server since this was last asked.
    pub fn take_finding(&mut self, model: &Model) -> Option<Finding> {
        self.traffic.limits.take_finding().filter(|_| self.last_sent_to(model).is_some())
    }

    fn last_sent_to(&self, model: &Model) -> Option<&Sent> {
        self.traffic.last().filter(|_| self.traffic.model.as_ref().is_some_and(|last| last.name == model.name))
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

    /// Matches a reply's usage with the request that it answers.
    fn settle(&mut self, number: u32) {
        let header = &self.live[&number].message.header;
        let is_reply = header.role == Role::Assistant && !header.compaction;
        let Some(usage) = header.usage.filter(|usage| is_reply && usage.prompt() > 0) else { return };
        let Traffic { recent, meter, limits, .. } = &mut self.traffic;
        let Some(at) = recent.iter().rposition(|sent| sent.length == number) else { return };
        if recent[at].usage.replace(usage).is_some() {
            return;
        }
        if recent[at + 1..].iter().all(|later| later.miss != Some(Miss::ModelSwitch)) {
            // At the start of a turn, some providers stop counting the reasoning of the last one.
            let sent = &recent[at];
            let extended = recent[..at].last().filter(|earlier| {
                let starts_turn = self.prompts.iter().rfind(|prompt| **prompt < number) >= Some(&earlier.length);
                !sent.rewritten && sent.miss.is_none() && !starts_turn
            });
            if limits.note_usage(sent, usage, extended) {
                meter.observe(sent.estimate, usage.prompt());
            }
        }
        let was_cached = |earlier: Usage| earlier.cache_read > 0 && usage.cache_read < earlier.prompt() / 2;
        if !recent[at].rewritten && recent[..at].last().and_then(|sent| sent.usage).is_some_and(was_cached) {
            recent[at].miss.get_or_insert(Miss::Reported);
        }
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

    pub fn scale(&self, request: &Request) -> Scale {
        let scale = self.traffic.meter.scale(request.prefix_tokens.min(request.model.ceiling() / 2));
        // Another model's tokenizer may be denser, and its first report has yet to come.
        let unproven = self.cold(request) == Some(Miss::ModelSwitch);
        if unproven { Scale { slope: scale.slope.max(1.25), ..scale } } else { scale }
    }

    /// Why the provider's cache holds nothing for this request, if it does not.
    pub fn cold(&self, request: &Request) -> Option<Miss> {
        let (Some(last), Some(model)) = (self.traffic.recent.last(), &self.traffic.model) else {
            return Some(Miss::FirstRequest);
        };
        if model.name != request.model.name {
            Some(Miss::ModelSwitch)
        } else if request.now - last.time > request.model.cache_lifetime {
            Some(Miss::Expired)
        } else {
            (self.traffic.prefix != request.prefix).then_some(Miss::Prefix)
        }
    }

    /// Notes that the request goes out with the present view.
    pub fn send(&mut self, request: &Request, rewritten: bool) -> &Sent {
        let Snapshot { view, plan, ledger, .. } = &self.snapshot;
        let scale = self.scale(request);
        let estimate = view.load(&self.live).tokens;
        let unfolded: u32 = plan.messages(&self.live).map(|(_, entry, _)| entry.whole_load().tokens).sum();
        let predicted = scale.predict(estimate);
        let sent = Sent {
            seq: self.traffic.recent.last().map_or(1, |last| last.seq + 1),
            time: request.now,
            length: self.length,
            estimate,
            predicted,
            fixed: scale.predict(0),
            overhead: request.overhead_tokens,
            unmanaged: scale.predict(ledger.folded_tokens.saturating_add(unfolded)),
            window: request.model.window,
            rates: request.model.rates(predicted),
            unit: request.model.unit,
            rewritten,
            refetch: crate::planner::newest_step_only_refetches(self),
            miss: self.cold(request).or(std::mem::take(&mut self.altered).then_some(Miss::History)),
            usage: None,
        };
        let traffic = &mut self.traffic;
        if sent.miss == Some(Miss::ModelSwitch) {
            (traffic.meter, traffic.limits) = Default::default();
        }
        traffic.limits.note_sent(&sent);
        traffic.model = Some(request.model.clone());
        request.prefix.clone_into(&mut traffic.prefix);
        traffic.recent.drain(..traffic.recent.len().saturating_sub(AWAITED_REPORTS - 1));
        traffic.recent.push(sent);
        &traffic.recent[traffic.recent.len() - 1]
    }
}

impl Traffic {
    pub fn last(&self) -> Option<&Sent> {
        self.recent.last()
    }

    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// This session's requests whose records may still change.
    pub fn recent(&self) -> impl Iterator<Item = &Sent> {
        self.recent.iter().filter(|sent| sent.seq > self.inherited)
    }

    /// A fork shares its parent's cache, but not its bill.
    pub fn for_fork(self) -> Traffic {
        Traffic { inherited: self.recent.last().map_or(0, |sent| sent.seq), ..self }
    }
}
