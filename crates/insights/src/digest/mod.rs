//! What reports need to know of one session.

mod cost;
mod labels;
mod misses;
mod pressure;
mod rules;

use std::collections::{BTreeMap, BTreeSet};

use secateur_core::model::Unit;
use secateur_core::savings::Bills;
use secateur_core::settings::Settings;
use secateur_core::transcript::{Message, Millis, Outcome, Recording, Source};
use serde::{Deserialize, Serialize};

use crate::intake::{Identity, identify};
use crate::prices::Models;
use crate::redact::quote;
pub use cost::Costs;
pub use labels::Inferred;
pub use misses::Cause;
pub(crate) use pressure::{FAR_TOKENS, LARGE_PROMPT_TOKENS, LARGE_RESULT_TOKENS, Pressure};

/// Only `session` is redacted. The keys of the maps are as recorded.
#[derive(Clone, Debug)]
pub struct Digest {
    pub session: Summary,
    pub(crate) pressure: Pressure,
    pub costs: BTreeMap<Unit, Costs>,
    /// From Secateur's own record of the session's requests. Empty if it did not manage the session.
    pub recorded_bills: BTreeMap<Unit, Bills>,
    /// From a replay, if the session was given one.
    pub replayed_bills: Option<(Unit, Bills)>,
    pub(crate) is_fork: bool,
    pub(crate) times: Vec<Millis>,
    pub(crate) prompt_sizes: Vec<u32>,
    pub(crate) tools: BTreeMap<String, u32>,
    pub(crate) agents: BTreeMap<String, u32>,
    pub(crate) instructions: BTreeSet<String>,
    /// The tokens of the first read of each file that the session read and did not change.
    pub(crate) consulted: BTreeMap<String, u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub id: String,
    pub title: String,
    pub directory: String,
    pub subagent: bool,
    pub updated: Option<Millis>,
    pub messages: u32,
    pub steps: u32,
    pub tool_calls: u32,
    pub failed_calls: u32,
    pub peak_tokens: u32,
    pub cost: BTreeMap<Unit, f64>,
    pub task: Inferred,
    pub outcome: Inferred,
    pub frictions: Vec<Inferred>,
    pub task_identity: Identity,
}

impl Digest {
    pub fn of(recording: &Recording, settings: &Settings) -> Digest {
        let copied = recording.messages.iter().take_while(|message| recording.is_copy(message)).count();
        let own = &recording.messages[copied..];
        let calls = || own.iter().flat_map(Message::calls).map(|(_, call)| call);
        let prompts: Vec<_> = own.iter().flat_map(|message| message.texts_from(Source::User)).collect();
        let request = prompts.first().copied().unwrap_or(&recording.title);
        // A subagent's prompts are a model's words, not the user's.
        let users_words = if recording.parent.is_some() { &[] } else { prompts.as_slice() };

        let costs = cost::by_unit(recording, copied, &Models::as_billed(recording, settings));
        let usages = own.iter().filter(|message| message.is_step()).filter_map(|message| message.header.usage);
        let prompt_sizes: Vec<_> = usages.map(|usage| usage.prompt()).filter(|size| *size > 0).collect();
        let frictions = labels::frictions(own, users_words);
        let (pressure, consulted) = pressure::measure(own, users_words);
        let times: Vec<_> = own.iter().filter_map(|message| message.header.time).collect();
        let mut tools = BTreeMap::new();
        calls().for_each(|call| *tools.entry(call.tool.clone()).or_default() += 1);
        let title = [&recording.title, request, &recording.id].into_iter().find(|text| !text.trim().is_empty());
        Digest {
            session: Summary {
                id: quote(&recording.id, 80),
                title: quote(title.unwrap_or("Untitled"), 100),
                directory: quote(&recording.directory, 400),
                subagent: recording.parent.is_some(),
                updated: times.iter().max().copied(),
                messages: own.len() as u32,
                steps: own.iter().filter(|message| message.is_step()).count() as u32,
                tool_calls: tools.values().sum(),
                failed_calls: calls().filter(|call| call.outcome == Outcome::Failed).count() as u32,
                peak_tokens: prompt_sizes.iter().max().copied().unwrap_or(0),
                cost: costs.iter().map(|(unit, costs)| (*unit, costs.total())).collect(),
                task: labels::task(request, &recording.title),
                outcome: labels::outcome(own),
                frictions,
                task_identity: identify(request),
            },
            pressure,
            costs,
            recorded_bills: BTreeMap::new(),
            replayed_bills: None,
            is_fork: copied > 0,
            times,
            prompt_sizes,
            tools,
            agents: recording.agents.clone(),
            instructions: users_words.iter().flat_map(|prompt| rules::in_prompt(prompt)).collect(),
            consulted,
        }
    }

    /// What two exports of one session share. An id alone will not do, since people blank ids before sharing.
    pub fn key(&self) -> Option<(String, Millis)> {
        Some((self.session.id.clone(), *self.times.first()?))
    }

    pub(crate) fn is_managed(&self) -> bool {
        !self.recorded_bills.is_empty()
    }
}

impl Summary {
    pub(crate) fn is_achieved(&self) -> bool {
        self.outcome.label == "achieved"
    }
}
