//! `secateur import`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use secateur_config::printable;
use secateur_core::text::{count, excerpt};
use secateur_import::{Carried, Found, Item, LeftOut, Piece};
use secateur_insights::redact::quote;
use secateur_setup::Layer;
use serde::Serialize;

use crate::commands::Report;
use crate::imported::{Bringer, Fate};
use crate::place::Place;

/// The text lists this many of a tool's pieces that were left out for one reason, and the JSON all of them.
const LISTED_PER_REASON: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Only list what there is to bring over
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    dry_run: bool,
    tools: Vec<Tool>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tool {
    name: &'static str,
    listed_in: Vec<PathBuf>,
    brought: Vec<String>,
    /// How many pieces of each kind wait for their sessions' next requests.
    waiting: BTreeMap<&'static str, u32>,
    already_here: u32,
    left_out: Vec<LeftOut>,
}

pub fn run(place: &Place, args: &Args) -> Result<Imported> {
    let found = secateur_import::find(&place.paths, &place.directory);
    let mut bringer = Bringer::new(place, args.dry_run || found.is_empty());
    let tools = found.into_iter().map(|found| bring_all(&mut bringer, found)).collect();
    bringer.finish()?;
    Ok(Imported { dry_run: args.dry_run, tools })
}

fn bring_all(bringer: &mut Bringer, Found { tool: name, listed_in, items, left_out }: Found) -> Tool {
    let mut tool = Tool { name, listed_in, brought: Vec::new(), waiting: BTreeMap::new(), already_here: 0, left_out };
    for Item { source, piece } in items {
        match (bringer.bring(&piece), &piece) {
            (Ok(Fate::Brought), Piece::ForSession { carried, .. }) => {
                *tool.waiting.entry(kind(carried)).or_default() += 1
            }
            (Ok(Fate::Brought), _) => tool.brought.push(describe(&piece)),
            (Ok(Fate::Present), _) => tool.already_here += 1,
            (Err(why), _) => tool.left_out.push(LeftOut { source, what: describe(&piece), why: why.to_string() }),
        }
    }
    tool
}

fn kind(carried: &Carried) -> &'static str {
    match carried {
        Carried::Summary { .. } => "summary block",
        Carried::Memory(_) => "memory document",
        Carried::Profile(_) => "pinned profile",
        Carried::Decision { .. } => "decision",
        Carried::Label { .. } => "label",
        Carried::CroppedTurn { .. } | Carried::CroppedResults { .. } => "crop",
    }
}

fn describe(piece: &Piece) -> String {
    let reach = |layer: &Layer| if matches!(layer, Layer::Project(_)) { "the project's" } else { "the global" };
    match piece {
        Piece::Setting { layer, key, value } => format!("{} setting {}: {value}", reach(layer), key.join(".")),
        Piece::Listed { layer, key, value } => format!("{} list {}: {value}", reach(layer), key.join(".")),
        Piece::Prompt { layer, name, .. } => format!("{} prompt {name}", reach(layer)),
        Piece::Fact { text, .. } => format!("the project's fact {}", excerpt(text, 200)),
        Piece::Thread { thread, .. } => format!("the thread {}", excerpt(&thread.title, 120)),
        Piece::Branch(branch) => {
            format!("the branch {}", branch.opening.as_ref().map_or(&branch.session, |opening| &opening.name))
        }
        Piece::ForSession { session, carried } => format!("a {} of {session}", kind(carried)),
    }
}

impl Tool {
    fn text(&self, verb: &str) -> String {
        let mut lines: Vec<_> = self.brought.iter().map(|what| format!("{verb} {what}")).collect();
        lines.extend(
            self.waiting
                .iter()
                .map(|(kind, n)| format!("{verb} {}, which sessions take up with their next request", count(*n, kind))),
        );
        if self.already_here > 0 {
            lines.push(format!("Had {} already", count(self.already_here, "item")));
        }
        let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.left_out.iter().for_each(|left| by_reason.entry(&left.why).or_default().push(left));
        for (why, all) in by_reason {
            let listed = all.iter().take(LISTED_PER_REASON);
            lines.extend(listed.map(|left| format!("Left out {}: {why} ({})", left.what, left.source.display())));
            if all.len() > LISTED_PER_REASON {
                lines.push(format!(
                    "Left out {} more for that reason; --json lists them",
                    all.len() - LISTED_PER_REASON
                ));
            }
        }
        lines.extend(self.listed_in.iter().map(|file| format!("It still loads, so remove it: {}", file.display())));
        if lines.is_empty() {
            lines.push("It holds nothing but defaults".to_owned());
        }
        let lines: String = lines.iter().map(|line| format!("  {}\n", printable(&quote(line, 600)))).collect();
        format!("{}\n{lines}\n", self.name)
    }
}

impl Report for Imported {
    fn text(&self) -> String {
        let (verb, closing) = match (self.tools.is_empty(), self.dry_run) {
            (true, _) => ("", "Found no other context manager, globally or in this project."),
            (_, true) => ("Would bring", "Nothing was changed."),
            (_, false) => {
                ("Brought", "Their files are as they were. Run this in your other projects too, then restart OpenCode.")
            }
        };
        self.tools.iter().map(|tool| tool.text(verb)).collect::<String>() + closing
    }
}
