//! `secateur guard`.

use anyhow::{Result, ensure};
use secateur_config::printable;
use secateur_core::journal::{Action, Actor};
use secateur_core::memory::{CONSTRAINTS, Memory};
use secateur_core::text::thousands;
use serde_json::{Map, Value, json};

use super::{Outcome, said};
use crate::desk::{Desk, memory};
use crate::format::wrote;
use crate::place::Place;
use crate::survival::guard_files::{self, GuardFiles};
use crate::survival::{Brief, snapshots};

#[derive(clap::Args)]
pub struct Args {
    /// Take up what you edited in the files
    #[arg(long)]
    apply: bool,
    /// Also save a snapshot
    #[arg(long)]
    snapshot: bool,
}

pub fn run(place: &Place, desk: &mut Desk, args: &Args) -> Result<Outcome> {
    let brief_of = |desk: &Desk| Brief::of(&desk.row.alias, &desk.session, desk.now);
    if !desk.store.is_on_disk() {
        ensure!(!args.apply && !args.snapshot, "an export can only be shown; leave out --apply and --snapshot");
        let texts: Vec<_> = guard_files::render(&brief_of(desk)).into_iter().map(|(_, text)| text).collect();
        return said(texts.join("\n"), json!({}));
    }
    let files = GuardFiles::create(&place.paths, &desk.row)?;
    let edits = if args.apply { files.edits(&brief_of(desk))? } else { Vec::new() };
    let patch: Map<_, _> = edits.iter().flat_map(|edited| edited.patch.clone()).collect();
    let keys: Vec<_> = patch.keys().cloned().collect();
    take_up(desk, patch)?;

    let brief = brief_of(desk);
    let mut refreshed = files.refresh(&brief, &edits)?;
    if args.snapshot {
        refreshed.files.push(snapshots::save(&place.paths, &brief)?);
    }
    let mut text = match keys.as_slice() {
        [] if args.apply => "There is no edit to take up.\n".to_owned(),
        [] => String::new(),
        keys => format!("Took up your changes to: {}. The next request has them.\n", keys.join(", ")),
    };
    text += &wrote(&refreshed.files);
    let advice =
        if args.apply { "It cannot be taken up; delete it to get a new one" } else { "--apply takes up your edits" };
    text.extend(
        refreshed
            .edited
            .iter()
            .map(|path| format!("Kept {} as it is. {advice}.\n", printable(&path.to_string_lossy()))),
    );
    let details =
        json!({ "files": refreshed.files, "edited": refreshed.edited, "applied": keys, "memory": brief.memory });
    said(text, details)
}

/// Constraints go in a patch of their own, which the host's undo leaves alone.
fn take_up(desk: &mut Desk, mut patch: Map<String, Value>) -> Result<()> {
    let constraints = patch.remove(CONSTRAINTS).map(|value| Map::from_iter([(CONSTRAINTS.to_owned(), value)]));
    if let Some(constraints) = &constraints {
        let mut proposed = Memory::default();
        proposed.patch(Actor::User, constraints);
        let [tokens, present] = [&proposed, &desk.session.state().memory].map(Memory::constraint_tokens);
        let cap = desk.budget().pins;
        ensure!(
            tokens <= cap.max(present),
            "nothing was changed: the constraints would take {} tokens of their {}; shorten them",
            thousands(tokens),
            thousands(cap)
        );
    }
    if !patch.is_empty() {
        ensure!(
            desk.settings.tools.memory,
            "memory is switched off in the settings, so only constraints.md can be edited"
        );
        memory::patch(desk, Actor::User, &patch)?;
    }
    constraints.map_or(Ok(()), |patch| desk.commit(Actor::User, Action::Memory { patch }))
}
