//! Scales a report's numbers for the templates to draw.

use jiff::ToSpan;
use jiff::civil::Date;
use secateur_core::model::Unit;
use secateur_core::text::{count, thousands};

use crate::figures::{amount, brief_amount, percent, rounded, share};
use crate::paths::split_path;
use crate::report::{Count, Curve, Day, Item, Load, Week};

const MAX_BARS: usize = 8;
const MAX_DAYS: usize = 366;
const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

pub struct Bar {
    pub name: String,
    pub note: String,
    pub value: String,
    /// In percent of the chart.
    pub size: f64,
}

fn scaled(rows: impl Iterator<Item = (String, f64, String)>) -> Vec<Bar> {
    let rows: Vec<_> = rows.collect();
    let largest = rows.iter().map(|row| row.1).fold(0.0, f64::max);
    let bar = |(name, size, value)| Bar {
        name,
        note: String::new(),
        value,
        size: (1000.0 * share(size, largest)).round() / 10.0,
    };
    rows.into_iter().map(bar).collect()
}

pub fn counts(counts: &[Count]) -> Vec<Bar> {
    scaled(counts.iter().take(MAX_BARS).map(|row| (row.name.clone(), row.count.into(), thousands(row.count))))
}

pub fn labels(labels: &[Count]) -> Vec<Bar> {
    counts(labels).into_iter().map(|bar| Bar { name: super::words(&bar.name), ..bar }).collect()
}

pub fn loads(loads: &[Load]) -> Vec<Bar> {
    scaled(loads.iter().map(|load| (load.title.clone(), load.tokens as f64, rounded(load.tokens as f64))))
}

pub fn costs(items: &[Item], unit: &Unit) -> Vec<Bar> {
    let value = |cost| if *unit == Unit::Tokens { rounded(cost) } else { amount(cost, *unit) };
    let bars = scaled(items.iter().take(MAX_BARS).map(|item| (item.name.clone(), item.cost, value(item.cost))));
    let note = |item: &Item| item.count.map(|times| count(times, "time")).unwrap_or_default();
    bars.into_iter().zip(items).map(|(bar, item)| Bar { note: note(item), ..bar }).collect()
}

/// Costs of files or projects, each under the last part of its path.
pub fn places(items: &[Item], unit: &Unit) -> Vec<Bar> {
    let place = |(bar, item): (Bar, &Item)| {
        let (folder, name) = split_path(&item.name);
        let project = item.project.as_deref().map_or("", |project| split_path(project).1);
        let note: Vec<_> = [folder, project].into_iter().filter(|part| !part.is_empty()).collect();
        Bar { name: if name.is_empty() { "unknown" } else { name }.into(), note: note.join(" · "), ..bar }
    };
    costs(items, unit).into_iter().zip(items).map(place).collect()
}

pub fn weeks(weeks: &[Week]) -> Vec<Bar> {
    let newest = weeks[weeks.len().saturating_sub(MAX_BARS)..].iter();
    let bar = |Week { monday, sessions, achieved }: &Week| {
        let achieved = share((*achieved).into(), (*sessions).into());
        Bar {
            name: monday.clone(),
            note: String::new(),
            value: format!("{} of {sessions}", percent(achieved)),
            size: (100.0 * achieved).round(),
        }
    };
    newest.map(bar).collect()
}

/// The newest days, idle ones included.
pub fn days(active: &[Day]) -> Vec<Bar> {
    let date = |day: &Day| day.date.parse::<Date>().ok();
    let Some((first, last)) = active.first().and_then(date).zip(active.last().and_then(date)) else {
        return Vec::new();
    };
    let dates = (0..MAX_DAYS as i32).rev().map(|ago| last.saturating_sub(ago.days())).filter(|date| *date >= first);
    scaled(dates.map(|date| {
        let date = date.to_string();
        let messages = active.iter().find(|day| day.date == date).map_or(0, |day| day.messages);
        (date, messages.into(), count(messages, "message"))
    }))
}

/// Each weekday's hours. Sizes follow the square root, so that quiet hours still show.
pub fn heatmap(heatmap: &[[u32; 24]; 7]) -> Vec<(&'static str, Vec<Bar>)> {
    let hours = WEEKDAYS.iter().zip(heatmap).flat_map(|(day, hours)| {
        (0..)
            .zip(hours)
            .map(move |(hour, &n)| (format!("{day} {hour:02}:00"), f64::from(n).sqrt(), count(n, "message")))
    });
    let mut cells = scaled(hours).into_iter();
    WEEKDAYS.map(|day| (day, cells.by_ref().take(24).collect())).into()
}

pub struct Line<'a> {
    pub title: &'a str,
    pub caption: String,
    /// In a box of 100 by 100.
    pub points: String,
}

/// All on one scale of tokens.
pub fn lines<'a>(curves: &'a [Curve], unit: &Unit) -> Vec<Line<'a>> {
    let peak = |curve: &Curve| f64::from(curve.prompt_tokens.iter().max().copied().unwrap_or(0));
    let top = curves.iter().map(peak).fold(0.0, f64::max);
    let line = |curve: &'a Curve| {
        let width = 100.0 / curve.prompt_tokens.len() as f64;
        let steps = (0..).zip(&curve.prompt_tokens).map(|(i, tokens)| {
            let (x, y) = (f64::from(i) * width, 100.0 - 96.0 * share((*tokens).into(), top));
            format!("{x:.1},{y:.1} {:.1},{y:.1} ", x + width)
        });
        let (cost, requests) = (brief_amount(curve.cost, *unit), count(curve.steps, "request"));
        Line {
            title: &curve.title,
            caption: format!("{cost} · {requests} · peak {}", rounded(peak(curve))),
            points: steps.collect(),
        }
    };
    curves.iter().map(line).collect()
}
