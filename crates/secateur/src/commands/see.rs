//! Commands that only look.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use secateur_core::journal::{Action, Receipt};
use secateur_core::model::Unit;
use secateur_core::prompts::DEFAULTS;
use secateur_core::savings::{self, Bills};
use secateur_core::session::Miss;
use secateur_core::settings::Settings;
use secateur_core::text::{count, thousands};
use serde::Serialize;
use serde_json::json;

use super::status::miss_text;
use super::{Outcome, Report, said};
use crate::desk::{self, Desk, edit_log};
use crate::format::{amount, local_time, percent};
use crate::place::Place;

pub fn memory(desk: &Desk, key: Option<&str>) -> Result<Outcome> {
    let memory = desk::memory::read(desk, key)?;
    said(format!("{memory:#}"), json!({ "memory": memory }))
}

pub fn history(desk: &Desk, tree: bool) -> Result<Outcome> {
    let nodes = edit_log::nodes(desk, tree);
    said(edit_log::text(&nodes), json!({ "edits": nodes }))
}

pub fn why(desk: &Desk) -> Result<Outcome> {
    let requests = desk.store.requests(desk.row.id)?;
    let missed = requests.iter().rposition(|sent| sent.miss.map_or(sent.rewritten, |miss| miss != Miss::FirstRequest));
    let Some(at) = missed else {
        return said("No request has missed the cache since the first.", json!({ "cause": null }));
    };
    let sent = &requests[at];
    let receipt = desk.journal.iter().rev().find_map(|operation| match operation.action {
        Action::Rewrite(receipt) if sent.rewritten && operation.time == sent.time => Some(receipt),
        _ => None,
    });
    let cause = match (sent.miss.filter(|miss| *miss != Miss::History || receipt.is_none()), receipt) {
        (Some(Miss::Expired), _) if at > 0 => {
            format!("a pause of {}", count((sent.time - requests[at - 1].time) / 60_000, "minute"))
        }
        (Some(miss), _) => miss_text(miss).to_owned(),
        (None, Some(Receipt { reason, .. })) => format!("a rewrite, because {reason}"),
        (None, None) => "a rewrite".to_owned(),
    };
    // A rewrite leaves the system prompt and the tools in the cache.
    let kept = if matches!(sent.miss, None | Some(Miss::History)) { sent.fixed } else { 0 };
    let written = sent.usage.map_or(sent.predicted - kept, |usage| usage.input + usage.cache_write);
    let about = if sent.usage.is_some() { "" } else { "about " };
    let extra = f64::from(written) * (sent.rates.write - sent.rates.read) / 1e6;
    let (time, ago) = (local_time(sent.time), count((requests.len() - 1 - at) as u64, "request"));
    let message = format!(
        "The last cache miss was at {time}, {ago} ago, after {cause}.\nWriting {about}{} tokens cost {} more than reading them.",
        thousands(written),
        amount(extra, sent.unit)
    );
    said(
        message,
        json!({ "cause": cause, "miss": sent.miss, "rewrite": receipt, "time": sent.time, "tokens": written, "price": extra, "unit": sent.unit }),
    )
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    sessions: u32,
    requests: u64,
    rewrites: u64,
    tokens_sent: u64,
    /// Estimates, by unit.
    bills: BTreeMap<Unit, Bills>,
}

pub fn stats(place: &Place) -> Result<Stats> {
    let mut stats = Stats::default();
    let Some(store) = place.store()? else { return Ok(stats) };
    for row in store.sessions()? {
        let requests = store.requests(row.id)?;
        stats.sessions += u32::from(!requests.is_empty());
        stats.requests += requests.len() as u64;
        stats.rewrites += requests.iter().filter(|sent| sent.rewritten).count() as u64;
        stats.tokens_sent += requests.iter().map(|sent| u64::from(sent.predicted)).sum::<u64>();
        for (unit, bills) in savings::bills(&requests) {
            *stats.bills.entry(unit).or_default() += bills;
        }
    }
    Ok(stats)
}

impl Report for Stats {
    fn text(&self) -> String {
        let counts =
            [count(self.sessions, "session"), count(self.requests, "request"), count(self.rewrites, "rewrite")]
                .join(", ");
        let bills = self.bills.iter().map(|(unit, bills)| {
            let [saved, without] = [bills.saved(), bills.without].map(|value| amount(value, *unit));
            format!("\nEstimated net saving: {saved} of {without} ({})", percent(1.0 - bills.ratio()))
        });
        format!("{counts}, {} prompt tokens sent{}", thousands(self.tokens_sent), bills.collect::<String>())
    }
}

#[derive(clap::Args)]
pub struct PromptsArgs {
    name: Option<String>,
}

pub fn prompts(settings: &Settings, args: &PromptsArgs) -> Result<Outcome> {
    let names = || DEFAULTS.iter().map(|(name, _)| *name);
    let Some(name) = &args.name else {
        let listed = names().map(|name| {
            format!("{name}{}\n", if settings.prompts.overrides.contains_key(name) { " (overridden)" } else { "" })
        });
        let texts: BTreeMap<_, _> = names().map(|name| (name, settings.prompts.get(name))).collect();
        return said(
            listed.collect::<String>()
                + "\nTo override one, put it in secateur-prompts/NAME.md beside a secateur.jsonc.",
            json!({ "prompts": texts }),
        );
    };
    let known = names()
        .find(|known| known == name)
        .with_context(|| format!("no prompt has that name; there are {}", names().collect::<Vec<_>>().join(", ")))?;
    said(settings.prompts.get(known), json!({}))
}
