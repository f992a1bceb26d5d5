//! Renders reports as self-contained pages. They hold no script, and their policy forbids scripts and requests.

mod charts;

use askama::Template;
use secateur_core::model::Unit;
use secateur_core::text;
use secateur_core::text::capitalised;

use crate::digest::Summary;
use crate::figures::{self, brief_amount, share};
use crate::report::{Budget, Coverage, Insights, Meta, Saving, Spend};
use crate::risk::{self, Level};

/// The page lists the newest sessions, and the JSON all of them.
const MAX_SESSIONS: usize = 50;

#[derive(Template)]
#[template(path = "insights.html")]
struct InsightsPage<'a> {
    report: &'a Insights,
    coverage: &'a Coverage,
    newest: &'a [Summary],
}

#[derive(Template)]
#[template(path = "budget.html")]
struct BudgetPage<'a> {
    report: &'a Budget,
    coverage: &'a Coverage,
}

pub fn insights(report: &Insights) -> String {
    let newest = &report.sessions[..report.sessions.len().min(MAX_SESSIONS)];
    InsightsPage { report, coverage: &report.meta.coverage, newest }.to_string()
}

pub fn budget(report: &Budget) -> String {
    BudgetPage { report, coverage: &report.coverage }.to_string()
}

/// The main points about one unit's spending, a sentence each.
pub fn findings(unit: Unit, spend: &Spend) -> Vec<String> {
    let amount = |value: f64| brief_amount(value, unit);
    let of_total = |value: f64| figures::percent(share(value, spend.total));
    let tool = spend.by_tool.iter().find(|item| !item.name.starts_with('('));
    let tool = tool.map(|item| format!("The costliest tool is {}: {} of the total.", item.name, of_total(item.cost)));
    let misses = spend.cache_misses.first().map(|worst| {
        let cost = spend.cache_miss_cost();
        format!("Cache misses cost {} ({}). Main cause: {}.", amount(cost), of_total(cost), worst.name)
    });
    let change = |saving: Saving, [saved, cost]: [&str; 2]| {
        format!(
            "Secateur {} an estimated {} in {} that cost {}. With a reliable cache, that is {} against {}.",
            if saving.saved < 0.0 { cost } else { saved },
            figures::percent(share(saving.saved.abs(), saving.without)),
            text::count(saving.sessions, "session"),
            amount(saving.recorded_cost),
            amount(saving.with),
            amount(saving.without)
        )
    };
    let saved = spend.estimated_saving.map(|saving| change(saving, ["saved", "added"]));
    let possible =
        spend.estimated_possible_saving.map(|saving| change(saving, ["would have saved", "would have added"]));
    [tool, misses, saved, possible].into_iter().flatten().collect()
}

/// Rounded down, so that 100 means all.
fn percent_read(meta: &Meta) -> u128 {
    let (read, unread) = (u128::from(meta.sessions), u128::from(meta.coverage.unreadable));
    100 * read / (read + unread).max(1)
}

fn cost_of(session: &Summary) -> String {
    session.cost.iter().map(|(unit, cost)| brief_amount(*cost, *unit)).collect::<Vec<_>>().join(" + ")
}

/// `tool_failure` as `tool failure`.
fn words(label: &str) -> String {
    label.replace('_', " ")
}
