//! Commands that bring things back. What is restored is not folded again unasked.

use anyhow::{Context, Result, bail};
use secateur_core::edits::Edit;
use secateur_core::recall::{self, Arguments};
use secateur_core::select::{Among, Selection};
use serde_json::json;

use super::apply::apply_edit;
use super::{Outcome, said, summaries};
use crate::desk::Desk;
use crate::format::describe;
use crate::quote::media_lines;
use crate::tools;

/// `2` or `s2`.
#[derive(Clone, Copy)]
pub struct SummaryNumber(u32);

impl std::str::FromStr for SummaryNumber {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim_start_matches(['s', 'S']).parse().map(SummaryNumber)
    }
}

pub fn decompress(desk: &mut Desk, number: Option<SummaryNumber>) -> Result<Outcome> {
    let Some(SummaryNumber(number)) = number else { return summaries::list(desk, false) };
    apply_edit(desk, desk.session.state().edits.decompress(number)?, &format!("Decompressed s{number}."))
}

pub fn recompress(desk: &mut Desk, number: Option<SummaryNumber>) -> Result<Outcome> {
    let Some(SummaryNumber(number)) = number else { return summaries::list(desk, true) };
    desk.session
        .state()
        .edits
        .summary(number)
        .filter(|drop| drop.decompressed)
        .with_context(|| format!("s{number} is not decompressed"))?;
    apply_edit(desk, Edit::Recompress(number), &format!("Compressed s{number} again."))
}

pub fn restore(desk: &mut Desk, target: &str) -> Result<Outcome> {
    let selection = desk.select(target, Among::Covered)?;
    if let Selection::Summary(number) = selection {
        return decompress(desk, Some(SummaryNumber(number)));
    }
    let edit = Edit::Restore(desk.parts(&selection)?.into_iter().map(|(id, _)| id).collect());
    let deed = format!("Done: {}.", edit.describe());
    apply_edit(desk, edit, &deed)
}

pub fn reset(desk: &mut Desk) -> Result<Outcome> {
    let edits = &desk.session.state().edits;
    if edits.covers.is_empty() && edits.drops.is_empty() && edits.marks.is_empty() {
        return said("There is no cover or mark to end.", json!({ "applied": false }));
    }
    apply_edit(desk, Edit::Reset, "Every cover and mark has ended. What the planner folded stays folded.")
}

pub fn recall(desk: &Desk, query: &str) -> Result<Outcome> {
    if query.trim().is_empty() {
        bail!("give some words, a path or an identifier to search for");
    }
    let hits = tools::recall::search(desk, query, Arguments::default().hits())?;
    let listed = hits.iter().map(
        |hit| json!({ "handle": hit.handle.to_string(), "hash": hit.hash, "label": describe(&desk.row.directory, &hit.content) }),
    );
    said(
        recall::hit_list(query, &hits, |content| describe(&desk.row.directory, content)),
        json!({ "hits": listed.collect::<Vec<_>>() }),
    )
}

pub fn deref(desk: &Desk, handle: &str) -> Result<Outcome> {
    if let Some(outline) =
        tools::recall::outline_of_span(desk, handle, |content| describe(&desk.row.directory, content))?
    {
        return said(outline, json!({}));
    }
    let parts = tools::recall::find(desk, &handle.parse()?)?;
    let texts: Vec<_> =
        parts.iter().map(|part| recall::document(&part.content) + &media_lines(&part.content)).collect();
    let handles: Vec<_> = parts.iter().map(|part| part.handle.to_string()).collect();
    let media = parts.iter().flat_map(|part| part.content.media());
    let media: Vec<_> =
        media.map(|media| json!({ "mime": media.mime, "name": media.name, "url": media.url })).collect();
    said(texts.join("\n"), json!({ "handles": handles, "media": media }))
}
