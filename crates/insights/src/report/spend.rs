//! Where the money went, and what Secateur changed or would have.

use std::collections::{BTreeMap, BTreeSet};

use secateur_core::model::Unit;
use secateur_core::savings::Bills;
use serde::{Deserialize, Serialize};

use super::ranked;
use crate::digest::{Costs, Digest};
use crate::redact::quote;

const MAX_ITEMS: usize = 20;
const MAX_CURVES: usize = 6;
const MAX_CURVE_POINTS: usize = 240;
/// A replay takes far longer a step than a digest, so each unit's costliest sessions get one, up to this many steps.
const REPLAYED_STEPS: u32 = 2_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spend {
    pub total: f64,
    pub sessions: u32,
    pub by_project: Vec<Item>,
    pub by_model: Vec<Item>,
    pub by_tool: Vec<Item>,
    pub by_file: Vec<Item>,
    /// By cause, with what they cost over hits.
    pub cache_misses: Vec<Item>,
    pub costliest_sessions: Vec<Curve>,
    /// An estimate for the sessions that Secateur managed, from its record of their requests.
    pub estimated_saving: Option<Saving>,
    /// An estimate for the costliest of the others, from a replay.
    pub estimated_possible_saving: Option<Saving>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub cost: f64,
    /// Of a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// Of cache misses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Curve {
    pub id: String,
    pub title: String,
    pub cost: f64,
    pub steps: u32,
    /// Each request's prompt. In a long session, the largest of each few.
    pub prompt_tokens: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Saving {
    pub sessions: u32,
    /// What the host recorded for those sessions. The two bills below come from a model of the cache.
    pub recorded_cost: f64,
    pub with: f64,
    pub without: f64,
    /// Negative when Secateur costs more than it saves.
    pub saved: f64,
}

impl Spend {
    pub(crate) fn cache_miss_cost(&self) -> f64 {
        self.cache_misses.iter().fold(0.0, |sum, item| sum + item.cost)
    }
}

/// The digests with a cost in `unit`, the costliest first, with their indices.
fn costliest(digests: &[Digest], unit: Unit) -> Vec<(usize, &Digest, &Costs)> {
    let billed = digests.iter().enumerate().filter_map(|(i, digest)| Some((i, digest, digest.costs.get(&unit)?)));
    let mut billed: Vec<_> = billed.collect();
    billed.sort_by(|a, b| b.2.total().total_cmp(&a.2.total()));
    billed
}

fn units(digests: &[Digest]) -> BTreeSet<Unit> {
    digests.iter().flat_map(|digest| digest.costs.keys().copied()).collect()
}

/// The indices of the digests whose sessions should be replayed for [`Digest::replayed_bills`].
pub fn worth_replaying(digests: &[Digest]) -> Vec<usize> {
    let mut chosen = Vec::new();
    for unit in units(digests) {
        let mut room = REPLAYED_STEPS;
        for (i, digest, _) in costliest(digests, unit) {
            let steps = digest.session.steps;
            // A replay has one unit, and bills a fork for the steps that it copied.
            if !digest.is_managed() && digest.costs.len() == 1 && !digest.is_fork && (1..=room).contains(&steps) {
                room -= steps;
                chosen.push(i);
            }
        }
    }
    chosen
}

pub(super) fn by_unit(digests: &[Digest]) -> BTreeMap<Unit, Spend> {
    units(digests).into_iter().map(|unit| (unit, spend(digests, unit))).collect()
}

fn spend(digests: &[Digest], unit: Unit) -> Spend {
    let billed = costliest(digests, unit);
    let each = || billed.iter().map(|(_, digest, costs)| (*digest, *costs));
    let named = |field: fn(&Costs) -> &BTreeMap<String, f64>| {
        top(each().flat_map(|(_, costs)| field(costs)).map(|(name, cost)| (name, *cost)))
    };
    let files = each().flat_map(|(digest, costs)| {
        costs.by_file.iter().map(|(file, cost)| ((file, &digest.session.directory), *cost))
    });
    let by_file = ranked(files).into_iter().take(MAX_ITEMS);
    let by_file = by_file.map(|((file, project), cost)| Item { project: Some(project.clone()), ..item(file, cost) });
    let misses = || each().flat_map(|(_, costs)| costs.misses.iter().copied());
    let cache_misses = ranked(misses()).into_iter().map(|(cause, cost)| {
        let count = misses().filter(|(other, _)| *other == cause).count() as u32;
        Item { count: Some(count), ..item(cause.describe(), cost) }
    });
    let saving = |bills: &dyn Fn(&Digest) -> Option<Bills>| {
        each().filter_map(|(digest, costs)| Some((bills(digest)?, costs.total()))).fold(None, |sum, (bills, cost)| {
            let Saving { sessions, recorded_cost, with, without, saved } = sum.unwrap_or_default();
            Some(Saving {
                sessions: sessions + 1,
                recorded_cost: recorded_cost + cost,
                with: with + bills.with,
                without: without + bills.without,
                saved: saved + bills.saved(),
            })
        })
    };
    Spend {
        total: each().map(|(_, costs)| costs.total()).sum(),
        sessions: billed.len() as u32,
        by_project: top(each().map(|(digest, costs)| (&digest.session.directory, costs.total()))),
        by_model: named(|costs| &costs.by_model),
        by_tool: named(|costs| &costs.by_tool),
        by_file: by_file.collect(),
        cache_misses: cache_misses.collect(),
        costliest_sessions: each().take(MAX_CURVES).map(|(digest, costs)| curve(digest, costs)).collect(),
        estimated_saving: saving(&|digest| digest.recorded_bills.get(&unit).copied()),
        estimated_possible_saving: saving(&|digest| digest.replayed_bills.filter(|(of, _)| *of == unit).unzip().1),
    }
}

fn top<'a>(items: impl Iterator<Item = (&'a String, f64)>) -> Vec<Item> {
    ranked(items).into_iter().take(MAX_ITEMS).map(|(name, cost)| item(name, cost)).collect()
}

fn item(name: &str, cost: f64) -> Item {
    Item { name: quote(name, 400), cost, project: None, count: None }
}

fn curve(Digest { session, prompt_sizes, .. }: &Digest, costs: &Costs) -> Curve {
    let stretches = prompt_sizes.chunks(prompt_sizes.len().div_ceil(MAX_CURVE_POINTS).max(1));
    Curve {
        id: session.id.clone(),
        title: session.title.clone(),
        cost: costs.total(),
        steps: session.steps,
        prompt_tokens: stretches.filter_map(|stretch| stretch.iter().max().copied()).collect(),
    }
}
