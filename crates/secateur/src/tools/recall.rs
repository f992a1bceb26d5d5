//! The `recall` tool, over the session's own archive and its parents'.

use anyhow::{Result, bail};
use secateur_core::edits::{Edits, range_handle};
use secateur_core::recall::{self, Arguments, Found, Handle, Target};
use secateur_core::select::is_span;
use secateur_core::state::State;
use secateur_core::text::{excerpt, inline};
use secateur_core::transcript::{Content, PartId, Source};
use secateur_store::{SessionRow, StoredPart};

use super::Reply;
use crate::desk::Desk;

/// Subagents do not nest this deep, so a longer chain is a loop.
const MAX_GENERATIONS: usize = 8;
const MAX_SUMMARY_HITS: usize = 3;
const MAX_OUTLINED_MESSAGES: u32 = 30;

pub fn run(desk: &Desk, arguments: &Arguments) -> Result<Reply> {
    fn given(argument: &Option<String>) -> Option<&str> {
        argument.as_deref().map(str::trim).filter(|text| !text.is_empty())
    }
    if let Some(handle) = given(&arguments.handle)
        && let Some(outline) = outline_of_span(desk, handle, recall::label)?
    {
        return Ok(outline.into());
    }
    match (given(&arguments.handle), given(&arguments.query)) {
        (Some(handle), _) => match find(desk, &handle.parse()?)?.as_slice() {
            [part] if arguments.outline != Some(true) => {
                // A quarter of the window, at about three characters to the token.
                let room_chars = desk.model.ceiling() as usize * 3 / 4;
                Ok(Reply {
                    text: recall::page(part, arguments, room_chars),
                    media: part.content.media().to_vec(),
                    notice: None,
                })
            }
            parts => Ok(recall::outline(parts).into()),
        },
        (None, Some(query)) => {
            Ok(recall::hit_list(query, &search(desk, query, arguments.hits())?, recall::label).into())
        }
        (None, None) => bail!("Give a query to search what was folded, or a handle such as m12.1 to read it."),
    }
}

/// The parts of a turn or a range, a line each. `None` if `target` is neither.
pub fn outline_of_span(desk: &Desk, target: &str, label: impl Fn(&Content) -> String) -> Result<Option<String>> {
    if !is_span(target) {
        return Ok(None);
    }
    let span = desk.select_messages(target)?;
    let end = span.end.min(span.start + MAX_OUTLINED_MESSAGES);
    let mut out = String::new();
    for (message, stored) in desk.store.messages(desk.row.id, span.start..end)? {
        out.extend(stored.contents().filter(|(_, content)| !matches!(content, Content::Reasoning(_))).map(
            |(ordinal, content)| {
                let id = PartId { message, ordinal };
                format!("{id} {}: {}\n", inline(&label(content), 120), excerpt(content.body(), 80))
            },
        ));
    }
    if end < span.end {
        out += &format!("The rest is {}.\n", range_handle(&(end..span.end)));
    }
    Ok(Some(if out.is_empty() { format!("Nothing is stored under {target}.") } else { out }))
}

/// The session, then the ones that started it, as far as the settings allow.
fn family(desk: &Desk) -> Result<Vec<SessionRow>> {
    let mut family = vec![desk.row.clone()];
    while desk.settings.parent_archive && family.len() < MAX_GENERATIONS {
        let Some(parent) =
            family[family.len() - 1].parent.as_ref().map(|alias| desk.store.session(alias)).transpose()?.flatten()
        else {
            break;
        };
        family.push(parent);
    }
    Ok(family)
}

fn found(generation: usize, part: StoredPart) -> Found {
    Found { handle: Handle { generation, target: Target::Part(part.id) }, hash: part.hash, content: part.content }
}

fn summary(edits: &Edits, generation: usize, number: u32) -> Option<Found> {
    let dropped = &edits.summary(number)?.dropped;
    let summary = dropped.summary.as_ref()?;
    let content = Content::Text(
        Source::Summary,
        format!("{} ({})\n{}", summary.topic, range_handle(&dropped.messages), summary.text),
    );
    Some(Found { handle: Handle { generation, target: Target::Summary(number) }, hash: String::new(), content })
}

/// What a handle names: one part, or the parts of a message.
pub fn find(desk: &Desk, handle: &Handle) -> Result<Vec<Found>> {
    let store = desk.store;
    let is_hash = matches!(handle.target, Target::Hash(_));
    // A hash means the same in every session, and a number does not.
    for (generation, row) in
        family(desk)?.iter().enumerate().skip(handle.generation).take(if is_hash { MAX_GENERATIONS } else { 1 })
    {
        let stored = |parts: Vec<StoredPart>| parts.into_iter().map(|part| found(generation, part)).collect::<Vec<_>>();
        let parts = match &handle.target {
            Target::Part(id) => stored(store.part(row.id, *id)?.into_iter().collect()),
            Target::Message(number) => stored(store.parts(row.id, *number)?),
            Target::Hash(digits) => stored(store.parts_by_hash(row.id, digits)?),
            Target::Summary(number) => {
                summary(&State::of(&store.journal(row.id)?).edits, generation, *number).into_iter().collect()
            }
        };
        match parts.len() {
            0 => {}
            2.. if is_hash => bail!("More than one part has a hash that starts with {handle}. Give more of it."),
            _ => return Ok(parts),
        }
    }
    bail!("Nothing is stored under {handle}. Give recall a query to find the right handle.")
}

/// Searches what the session cannot see: its own covered parts and summaries, and everything of its parents'.
pub fn search(desk: &Desk, query: &str, limit: usize) -> Result<Vec<Found>> {
    let (family, view, edits) = (family(desk)?, &desk.session.snapshot().view, &desk.session.state().edits);
    let mut ranked = Vec::new();
    for (generation, row) in family.iter().enumerate() {
        let is_out_of_sight = |id: PartId| generation > 0 || !view.shows_whole(id) || edits.hides(id);
        let hits = desk.store.search(row.id, query, limit, is_out_of_sight)?;
        ranked.extend(hits.into_iter().enumerate().map(|(rank, id)| (rank, generation, id)));
    }
    ranked.sort();
    let mut hits = Vec::new();
    for (_, generation, id) in ranked.into_iter().take(limit) {
        hits.extend(desk.store.part(family[generation].id, id)?.map(|part| found(generation, part)));
    }
    let words: Vec<_> = query.split_whitespace().map(str::to_lowercase).collect();
    let matching = edits.in_force().rev().filter(|drop| {
        let text =
            drop.dropped.summary.as_ref().map(|summary| format!("{} {}", summary.topic, summary.text).to_lowercase());
        text.is_some_and(|text| words.iter().all(|word| text.contains(word)))
    });
    hits.extend(matching.take(MAX_SUMMARY_HITS).filter_map(|drop| summary(edits, 0, drop.number?)));
    Ok(hits)
}
