//! Adds digests up to `insights.json` and `context-budget.json`. All text in them is redacted.

mod activity;
mod budget;
mod examples;
mod spend;

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use secateur_core::model::Unit;
use secateur_core::transcript::Millis;
use serde::{Deserialize, Serialize};

use crate::digest::{Digest, Summary};
use crate::figures::share;
use crate::instructions::{self, Repeated};
use crate::redact::quote;
pub use activity::{Day, Visuals, Week};
pub use budget::{Budget, Check, Load, Readiness, SessionLoad, Status};
pub use examples::{Example, Examples, QuickWin, Strength};
pub use spend::{Curve, Item, Saving, Spend, worth_replaying};

const MAX_COUNTS: usize = 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Insights {
    pub meta: Meta,
    /// Dollars for the models whose cost the host recorded, and weighted tokens for the others.
    pub spend: BTreeMap<Unit, Spend>,
    pub counts: Counts,
    pub visuals: Visuals,
    pub repeated_instructions: Vec<Repeated>,
    pub examples: Examples,
    /// Newest first.
    pub sessions: Vec<Summary>,
    pub metadata_only_sessions: Vec<Listed>,
}

/// A session that the host lists, and whose messages are damaged or missing. It counts in no total.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listed {
    pub id: String,
    pub title: String,
    pub directory: String,
    pub updated: Millis,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Meta {
    pub sessions: u64,
    pub messages: u64,
    pub tool_calls: u64,
    pub active_days: u64,
    /// The share of sessions whose inferred outcome is `achieved`.
    pub completion_rate: f64,
    pub friction_rate: f64,
    /// In messages.
    pub average_session_length: f64,
    /// The first and the last active day.
    pub date_range: Option<[String; 2]>,
    /// The share of the chosen sessions and exports that could be read.
    pub export_coverage: f64,
    #[serde(flatten)]
    pub coverage: Coverage,
}

/// What was asked for, and what of it is missing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    pub days: Option<u32>,
    /// Sessions that are too old, or beyond the limit on their number.
    pub left_out: u64,
    /// Each session that could not be read, with the reason.
    pub diagnostics: Vec<String>,
    pub unreadable: u64,
    #[serde(skip)]
    pub metadata_only: Vec<Listed>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub tasks: Vec<Count>,
    pub outcomes: Vec<Count>,
    pub frictions: Vec<Count>,
    pub tools: Vec<Count>,
    pub agents: Vec<Count>,
    pub task_identity_domains: Vec<Count>,
    pub task_identity_scopes: Vec<Count>,
    pub task_identity_durabilities: Vec<Count>,
    pub task_identity_object_types: Vec<Count>,
    pub task_identity_object_names: Vec<Count>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Count {
    pub name: String,
    pub count: u32,
}

impl Insights {
    pub fn new(digests: &[Digest], mut coverage: Coverage, zone: &TimeZone) -> Insights {
        let mut sessions: Vec<_> = digests.iter().map(|digest| digest.session.clone()).collect();
        sessions.sort_by_key(|session| std::cmp::Reverse(session.updated));
        let visuals = Visuals::new(digests, zone);
        let sum = |field: fn(&Summary) -> u32| sessions.iter().map(|session| u64::from(field(session))).sum::<u64>();
        let mean = |field| share(sum(field) as f64, sessions.len() as f64);
        let days = &visuals.daily_activity;
        let metadata_only_sessions = std::mem::take(&mut coverage.metadata_only);
        let chosen = sessions.len() as u64 + coverage.unreadable;
        let meta = Meta {
            sessions: sessions.len() as u64,
            messages: sum(|session| session.messages),
            tool_calls: sum(|session| session.tool_calls),
            active_days: days.len() as u64,
            completion_rate: mean(|session| session.is_achieved().into()),
            friction_rate: mean(|session| (!session.frictions.is_empty()).into()),
            average_session_length: mean(|session| session.messages),
            date_range: days.first().zip(days.last()).map(|(first, last)| [first.date.clone(), last.date.clone()]),
            export_coverage: 1.0 - share(coverage.unreadable as f64, chosen as f64),
            coverage,
        };
        Insights {
            meta,
            spend: spend::by_unit(digests),
            counts: Counts::new(digests),
            visuals,
            repeated_instructions: instructions::commonest(digests),
            examples: Examples::new(digests, &sessions),
            sessions,
            metadata_only_sessions,
        }
    }
}

impl Counts {
    fn new(digests: &[Digest]) -> Counts {
        let sessions = || digests.iter().map(|digest| &digest.session);
        let labels =
            |label: fn(&Summary) -> Option<&String>| tally(sessions().filter_map(label).map(|name| (name, &1)));
        Counts {
            tasks: labels(|session| Some(&session.task.label)),
            outcomes: labels(|session| Some(&session.outcome.label)),
            frictions: tally(sessions().flat_map(|session| &session.frictions).map(|friction| (&friction.label, &1))),
            tools: tally(digests.iter().flat_map(|digest| &digest.tools)),
            agents: tally(digests.iter().flat_map(|digest| &digest.agents)),
            task_identity_domains: labels(|session| Some(&session.task_identity.domain)),
            task_identity_scopes: labels(|session| Some(&session.task_identity.scope)),
            task_identity_durabilities: labels(|session| Some(&session.task_identity.durability)),
            task_identity_object_types: labels(|session| Some(&session.task_identity.object_type)),
            task_identity_object_names: labels(|session| session.task_identity.object_name.as_ref()),
        }
    }
}

fn tally<'a>(items: impl Iterator<Item = (&'a String, &'a u32)>) -> Vec<Count> {
    let sums = ranked(items.map(|(name, count)| (name, f64::from(*count))));
    sums.into_iter().take(MAX_COUNTS).map(|(name, sum)| Count { name: quote(name, 80), count: sum as u32 }).collect()
}

/// Each key's sum, the largest first.
fn ranked<K: Ord>(items: impl Iterator<Item = (K, f64)>) -> Vec<(K, f64)> {
    let mut sums = BTreeMap::new();
    items.for_each(|(key, value)| *sums.entry(key).or_insert(0.0) += value);
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_by(|a, b| b.1.total_cmp(&a.1));
    sums
}
