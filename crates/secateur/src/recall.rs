//! Runs the `recall` tool against the store.

use secateur_core::journal;
use secateur_core::recall::{self, Arguments, Found, Handle, Target};
use secateur_core::transcript::Media;
use secateur_store::{SessionRow, Store, StoredPart};

/// Subagents do not nest this deep, so a longer chain is a loop.
const MAX_GENERATIONS: usize = 8;

#[derive(Default)]
pub struct Recalled {
    pub text: String,
    pub media: Vec<Media>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Give a query to search what was folded, or a handle such as m12.1 to read it.")]
    NothingAsked,
    #[error(transparent)]
    Handle(#[from] recall::BadHandle),
    #[error("Nothing is stored under {0}. Search with query to find the right handle.")]
    Unknown(Handle),
    #[error("More than one part has a hash that starts with {0}. Give more of it.")]
    Ambiguous(Handle),
    #[error(transparent)]
    Store(#[from] secateur_store::Error),
}

pub fn run(store: &Store, session: &str, arguments: &Arguments) -> Result<Recalled, Error> {
    let mut family: Vec<SessionRow> = Vec::new();
    let mut next = Some(session.to_owned());
    while let Some(row) =
        next.filter(|_| family.len() < MAX_GENERATIONS).map(|alias| store.session(&alias)).transpose()?.flatten()
    {
        next = row.parent.clone();
        family.push(row);
    }
    let given = |argument: &Option<String>| {
        argument.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
    };
    match (given(&arguments.handle), given(&arguments.query)) {
        (Some(handle), _) => read(store, &family, handle.parse()?, arguments),
        (None, Some(query)) => {
            Ok(Recalled { text: search(store, &family, &query, arguments.hits())?, media: Vec::new() })
        }
        (None, None) => Err(Error::NothingAsked),
    }
}

fn found(generation: usize, part: StoredPart) -> Found {
    Found { handle: Handle { generation, target: Target::Part(part.id) }, hash: part.hash, content: part.content }
}

fn read(store: &Store, family: &[SessionRow], handle: Handle, arguments: &Arguments) -> Result<Recalled, Error> {
    let mut parts = Vec::new();
    for (generation, row) in family.iter().enumerate().skip(handle.generation) {
        let stored = match &handle.target {
            Target::Part(id) => store.part(row.id, *id)?.into_iter().collect(),
            Target::Message(number) => store.parts(row.id, *number)?,
            Target::Hash(digits) => store.parts_by_hash(row.id, digits)?,
        };
        parts.extend(stored.into_iter().map(|part| found(generation, part)));
        // A hash means the same in every session, and a number does not.
        if !parts.is_empty() || !matches!(handle.target, Target::Hash(_)) {
            break;
        }
    }
    match parts.as_slice() {
        [] => Err(Error::Unknown(handle)),
        [_, _, ..] if matches!(handle.target, Target::Hash(_)) => Err(Error::Ambiguous(handle)),
        [part] if arguments.outline != Some(true) => {
            // A quarter of the window, at about three characters to the token.
            let room_chars =
                family[0].traffic.model.as_ref().map_or(usize::MAX, |model| model.ceiling() as usize * 3 / 4);
            Ok(Recalled { text: recall::page(part, arguments, room_chars), media: part.content.media().to_vec() })
        }
        _ => Ok(Recalled { text: recall::outline(&parts), media: Vec::new() }),
    }
}

/// Searches what the session cannot see: its own covered parts, and everything of its parents'.
fn search(store: &Store, family: &[SessionRow], query: &str, limit: usize) -> Result<String, Error> {
    let mut by_generation = Vec::new();
    for (generation, row) in family.iter().enumerate() {
        let rewrite =
            journal::current_rewrite(&store.journal(row.id)?).map(|rewrite| rewrite.seq).filter(|_| generation == 0);
        let view = rewrite.map(|seq| store.snapshot(row.id, seq)).transpose()?.unwrap_or_default().view;
        let hits = store.search(row.id, query, limit, |id| generation > 0 || !view.shows_whole(id))?;
        by_generation.extend(hits.into_iter().enumerate().map(|(rank, id)| (rank, generation, id)));
    }
    by_generation.sort();
    let mut hits = Vec::new();
    for (_, generation, id) in by_generation.into_iter().take(limit) {
        hits.extend(store.part(family[generation].id, id)?.map(|part| found(generation, part)));
    }
    Ok(recall::hit_list(query, &hits))
}
