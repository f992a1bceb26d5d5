//! A session's requests: what went out, what the provider made of it, and so what its cache holds.

use serde::{Deserialize, Serialize};

use super::limits::{Finding, Limits};
use super::{Request, Session};
use crate::meter::{Meter, Scale};
use crate::model::{Model, Rates, Unit};
use crate::transcript::{Header, Millis, Role, Usage};

/// OpenCode 2 reports usage in events that can trail the next request.
const AWAITED_REPORTS: usize = 3;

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
    pub fn was_sent(&self, message: u32) -> bool {
        self.traffic.recent.last().is_some_and(|sent| sent.length == message + 1)
    }

    /// Notes what the next message says of the last request.
    pub(super) fn note_outcome(&mut self, &Header { overflow, compaction, .. }: &Header) {
        let follows_last_request = self.traffic.last().is_some_and(|sent| sent.length <= self.length);
        if overflow && follows_last_request {
            self.note_refusal();
        }
        if let Some(last) = self.traffic.recent.last().filter(|_| compaction && follows_last_request) {
            self.traffic.limits.note_compaction(last);
        }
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

    /// Matches a reply's usage with the request that it answers.
    pub(super) fn settle(&mut self, number: u32) {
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
        let scale = self.scale(request);
        let estimate = self.snapshot.view.load(&self.live).tokens;
        let predicted = scale.predict(estimate);
        let sent = Sent {
            seq: self.traffic.recent.last().map_or(1, |last| last.seq + 1),
            time: request.now,
            length: self.length,
            estimate,
            predicted,
            fixed: scale.predict(0),
            overhead: request.overhead_tokens,
            unmanaged: scale.predict(self.unmanaged_tokens()),
            window: request.model.window,
            rates: request.model.rates(predicted),
            unit: request.model.unit,
            rewritten,
            refetch: super::appetite::newest_step_only_refetches(self),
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
