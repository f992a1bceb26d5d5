//! `summaries`, which lists or exports them.

use std::path::PathBuf;

use anyhow::{Result, bail};
use secateur_core::edits::range_handle;
use secateur_core::text::{inline, thousands};
use serde_json::json;

use super::{Outcome, export, said};
use crate::desk::Desk;
use crate::format::table;
use crate::place::Place;

const MAX_ROWS: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    /// Write their texts to a Markdown file
    #[arg(long, value_name = "PATH", num_args = 0..=1, default_missing_value = "secateur-summaries.md")]
    export: Option<PathBuf>,
}

pub fn run(place: &Place, desk: &Desk, args: &Args) -> Result<Outcome> {
    let Some(path) = &args.export else { return list(desk, false) };
    let standing = desk.session.state().edits.drops.iter().filter(|drop| !drop.decompressed);
    let sections = standing.filter_map(|drop| {
        let (number, summary) = (drop.number?, drop.dropped.summary.as_ref()?);
        let (topic, range) = (inline(&summary.topic, 60), range_handle(&drop.dropped.messages));
        Some(format!("## s{number}: {topic} ({range})\n\n{}\n", summary.text))
    });
    let sections: Vec<_> = sections.collect();
    if sections.is_empty() {
        bail!("There are no summaries to export.");
    }
    export::write(&place.directory.join(path), "summaries", &sections)
}

pub fn list(desk: &Desk, decompressed: bool) -> Result<Outcome> {
    let edits = &desk.session.state().edits;
    let summaries = edits.drops.iter().rev().filter(|drop| drop.decompressed == decompressed);
    let summaries =
        summaries.filter_map(|drop| Some((drop.number?, drop.dropped.summary.as_ref()?, drop))).take(MAX_ROWS);
    let (mut rows, mut listed) = (Vec::new(), Vec::new());
    for (number, summary, drop) in summaries.collect::<Vec<_>>().into_iter().rev() {
        let (range, tokens, inside) = (
            range_handle(&drop.dropped.messages),
            desk.tokens(summary.tokens),
            edits.enclosing(drop).and_then(|outer| outer.number),
        );
        let nesting = inside.map_or(String::new(), |outer| format!(" (inside s{outer})"));
        rows.push(vec![
            format!("s{number}"),
            range.clone(),
            format!("{} tokens", thousands(tokens)),
            inline(&summary.topic, 60) + &nesting,
        ]);
        listed.push(
            json!({ "number": number, "range": range, "tokens": tokens, "topic": summary.topic, "inside": inside }),
        );
    }
    let none = if decompressed { "No summary is decompressed." } else { "There are no summaries." };
    said(if rows.is_empty() { none.to_owned() } else { table("llrl", &rows) }, json!({ "summaries": listed }))
}
