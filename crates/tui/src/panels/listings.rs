//! The consumers, the decisions and the next request, as entries.

use ratatui::text::Line;
use secateur_core::branch::{RecordKind, Status};
use secateur_core::text::{count, thousands};

use super::{Entry, Folds, Listing, action};
use crate::keys::Command;
use crate::model::{Bucket, Tree};
use crate::paint::{ACCENT, BAD, INFO, KEY, MUTED, PLAIN, SPECIAL, STRONG, bar, size, span, wrap};
use crate::questions;

const MAX_BAR_CELLS: u16 = 30;

fn indented(text: &str, width: u16) -> impl Iterator<Item = Entry> {
    wrap(text, width, PLAIN).into_iter().map(|mut line| {
        line.spans.insert(0, span("  ", PLAIN));
        line.into()
    })
}

pub(super) fn consumers(buckets: Vec<Bucket>, folds: &Folds, width: u16) -> Listing {
    let total = buckets.iter().map(|bucket| bucket.tokens).sum();
    let figures = |tokens: u32, style| {
        let percent = f64::from(tokens) * 100.0 / f64::from(u32::max(total, 1));
        let mut line = Line::from_iter(bar(tokens, total, (width / 4).min(MAX_BAR_CELLS).into(), style));
        line.extend([
            span(format!(" {:>5}", format!("~{}", size(tokens))), PLAIN),
            span(format!(" {percent:>3.0}%"), MUTED),
        ]);
        line
    };
    let mut entries = Vec::new();
    for Bucket { name, tokens, within, .. } in buckets {
        let members = within.into_iter().map(|Bucket { name, tokens, part, .. }| Entry {
            right: figures(tokens, INFO),
            part,
            ..Line::raw(format!("    {name}")).into()
        });
        entries.extend(folds.group(&name, false).with(members.collect(), "", figures(tokens, ACCENT)));
    }
    (format!("~{} tokens in the next request", thousands(total)), entries)
}

/// The newest record starts open.
pub(super) fn decisions(tree: &Tree, folds: &Folds, width: u16) -> Listing {
    let mut entries = Vec::new();
    for (age, landed) in tree.records().iter().rev().enumerate() {
        let (number, record) = (landed.number, &landed.record);
        let group = folds.group(&number.to_string(), age == 0);
        let is_open = group.is_open;
        let (glyph, style) = if record.kind == RecordKind::Decision { ("◆ ", INFO) } else { ("≣ ", SPECIAL) };
        let gist = if is_open { String::new() } else { format!(" · {}", record.gist()) };
        let retire = action(Command::Mark, "retire", move || questions::retire(number));
        entries.push(Entry {
            line: Line::from(vec![
                group.marker(),
                span(glyph, style),
                span(record.branch.clone(), STRONG),
                span(gist, PLAIN),
            ]),
            right: Line::styled(if landed.retired { "retired".to_owned() } else { format!("record {number}") }, MUTED),
            group: Some(group),
            copy: Some(record.text.clone()),
            actions: if landed.retired { Vec::new() } else { vec![retire] },
            part: None,
        });
        for line in record.text.lines().chain([""]).filter(|_| is_open) {
            let style = if line.starts_with('#') { KEY } else { PLAIN };
            let pieces = indented(if line.is_empty() { " " } else { line }, width);
            entries.extend(pieces.map(|entry| Entry::from(entry.line.style(style))));
        }
    }
    let rejected = tree.branches.iter().filter(|branch| branch.status == Status::Rejected);
    entries.extend(rejected.map(|branch| Entry {
        line: Line::from(vec![
            span("  ⎇ ", BAD),
            span(branch.name.clone(), STRONG),
            span(format!("  {}", branch.note), PLAIN),
        ]),
        right: Line::styled("rejected", MUTED),
        ..Entry::default()
    }));
    if entries.is_empty() {
        entries.push(Line::styled("No branch has been merged into this session yet.", MUTED).into());
    }
    let in_force = tree.records().iter().filter(|landed| !landed.retired).count();
    (format!("{} in this branch's context", count(in_force as u64, "record")), entries)
}

pub(super) fn request(sections: Vec<(String, String)>, folds: &Folds, width: u16) -> Listing {
    let mut entries = Vec::new();
    for (heading, body) in sections {
        let group = folds.group(&heading, true);
        let line = Line::from(vec![group.marker(), span(heading, KEY)]);
        let lines: Vec<_> = indented(if group.is_open { &body } else { "" }, width).collect();
        entries.push(Entry { line, group: Some(group), copy: Some(body), ..Entry::default() });
        entries.extend(lines);
    }
    ("every message as the model will get it".to_owned(), entries)
}
