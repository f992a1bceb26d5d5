//! What the user and the model have asked of the view. The planner lays this over its own plan.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::actor::Actor;
use crate::transcript::PartId;
use crate::view::Live;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    /// Each part gets the same stand-in.
    Cover {
        parts: Vec<PartId>,
        with: With,
    },
    /// The steps in a range of messages go.
    Drop(Dropped),
    /// Undoes any cover of these parts, and keeps the planner from folding them.
    Restore(Vec<PartId>),
    Pin(Vec<PartId>),
    Unpin(Vec<PartId>),
    Mark {
        parts: Vec<PartId>,
        mark: Mark,
    },
    /// Brings back what the summary of this number stands for, and keeps the planner from folding it.
    Decompress(u32),
    Recompress(u32),
    /// Ends every cover and mark.
    Reset,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum With {
    Stub,
    /// The model's text, in place of the part.
    Text(String),
    /// The model's text, after the part.
    Note(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dropped {
    pub messages: Range<u32>,
    /// The user's words go too.
    pub words: bool,
    /// Protected parts, which stay where they are.
    pub spared: Vec<PartId>,
    pub summary: Option<Summary>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub topic: String,
    pub text: String,
    /// The estimated size of what it stands for.
    pub tokens: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub kind: MarkKind,
    /// The sweeper acts once the session has this many turns.
    pub due: u32,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MarkKind {
    Discardable,
    Ephemeral,
    SideThread,
}

/// The edits in force.
#[derive(Clone, Debug, Default)]
pub struct Edits {
    pub covers: BTreeMap<PartId, (With, Actor)>,
    /// Oldest first.
    pub drops: Vec<Drop>,
    pub keeps: BTreeMap<PartId, (Keep, Actor)>,
    pub marks: BTreeMap<PartId, Mark>,
    /// The drops in force, merged into ranges that do not touch: (start, end).
    spans: BTreeMap<u32, u32>,
}

#[derive(Clone, Debug)]
pub struct Drop {
    pub dropped: Dropped,
    /// A summary's number, as in the handle `s2`.
    pub number: Option<u32>,
    pub actor: Actor,
    pub decompressed: bool,
    /// Who keeps its steps from being folded, once it is decompressed.
    holder: Option<Actor>,
}

/// Why a message has to be sent. When the window is tight, the first of these outlast the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    UserPin,
    UserRestore,
    ModelPin,
    /// It has no budget of its own, so it only gets the room that is to spare.
    ModelRestore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    Pinned,
    Restored,
}

impl Edits {
    /// `number` is that of the summary which the edit adds, if it adds one.
    pub(crate) fn apply(&mut self, edit: &Edit, actor: Actor, number: Option<u32>) {
        match edit {
            Edit::Cover { parts, with } => {
                for part in parts
                    .iter()
                    .filter(|part| !matches!(self.keeps.get(part), Some((Keep::Pinned, _))))
                    .collect::<Vec<_>>()
                {
                    self.keeps.remove(part);
                    self.marks.remove(part);
                    self.covers.insert(*part, (with.clone(), actor));
                }
            }
            Edit::Drop(dropped) => {
                self.keeps.retain(|part, (keep, _)| {
                    *keep == Keep::Pinned || !dropped.messages.contains(&part.message) || dropped.spared.contains(part)
                });
                self.drops.push(Drop { dropped: dropped.clone(), number, actor, decompressed: false, holder: None });
            }
            Edit::Restore(parts) | Edit::Pin(parts) => {
                for part in parts {
                    self.covers.remove(part);
                    self.marks.remove(part);
                    let keep = if matches!(edit, Edit::Pin(_)) { Keep::Pinned } else { Keep::Restored };
                    let held = self.keeps.entry(*part).or_insert((keep, actor));
                    if keep == Keep::Pinned && *held != (Keep::Pinned, Actor::User) {
                        *held = (keep, actor);
                    }
                }
            }
            Edit::Unpin(parts) => self.keeps.retain(|part, _| !parts.contains(part)),
            Edit::Mark { parts, mark } => self.marks.extend(parts.iter().map(|part| (*part, mark.clone()))),
            Edit::Decompress(wanted) | Edit::Recompress(wanted) => {
                if let Some(drop) = self.drops.iter_mut().rfind(|drop| drop.number == Some(*wanted)) {
                    drop.decompressed = matches!(edit, Edit::Decompress(_));
                    drop.holder = drop.decompressed.then_some(actor);
                }
            }
            Edit::Reset => *self = Edits { keeps: std::mem::take(&mut self.keeps), ..Edits::default() },
        }
    }

    /// Lets the planner fold again what the model has just restored with `edit`. It stays uncovered.
    pub(crate) fn release(&mut self, edit: &Edit) {
        match edit {
            Edit::Restore(parts) => {
                for part in parts {
                    if self.keeps.get(part) == Some(&(Keep::Restored, Actor::Model)) {
                        self.keeps.remove(part);
                    }
                }
            }
            Edit::Decompress(number) => {
                self.drops.iter_mut().filter(|drop| drop.number == Some(*number)).for_each(|drop| drop.holder = None)
            }
            _ => {}
        }
    }

    /// Call once the last edit has been applied.
    pub(crate) fn index(&mut self) {
        let mut ranges: Vec<_> = self.in_force().map(|drop| drop.dropped.messages.clone()).collect();
        ranges.sort_by_key(|range| range.start);
        self.spans.clear();
        for range in ranges {
            match self.spans.last_entry().filter(|last| *last.get() >= range.start) {
                Some(mut last) => *last.get_mut() = range.end.max(*last.get()),
                None => drop(self.spans.insert(range.start, range.end)),
            }
        }
    }

    pub fn in_force(&self) -> impl DoubleEndedIterator<Item = &Drop> {
        self.drops.iter().filter(|drop| !drop.decompressed)
    }

    pub fn drops(&self, message: u32) -> bool {
        self.spans.range(..=message).next_back().is_some_and(|(_, end)| message < *end)
    }

    /// The drops that a message is under, newest first.
    pub fn drops_of(&self, message: u32) -> impl Iterator<Item = &Drop> {
        let candidates = if self.drops(message) { self.drops.as_slice() } else { &[] };
        candidates.iter().rev().filter(move |drop| !drop.decompressed && drop.dropped.messages.contains(&message))
    }

    /// The ranges that were decompressed, less what has been dropped again.
    fn decompressed(&self) -> impl Iterator<Item = (u32, Actor)> {
        let drops = self.drops.iter().filter_map(|drop| Some((drop.dropped.messages.clone(), drop.holder?)));
        let ranges = drops.flat_map(|(messages, holder)| messages.map(move |message| (message, holder)));
        ranges.filter(|(message, _)| !self.drops(*message))
    }

    /// The messages that have to be sent, and whether whole or only for their kept parts.
    pub fn held_messages(&self) -> BTreeMap<u32, bool> {
        self.keeps
            .keys()
            .map(|part| (part.message, false))
            .chain(self.decompressed().map(|(message, _)| (message, true)))
            .collect()
    }

    /// The same, each with its strongest claim: the strongest first, and then the newest.
    pub fn claims(&self) -> Vec<(Claim, u32, bool)> {
        let kept = self.keeps.iter().map(|(part, (keep, actor))| (part.message, *keep, *actor));
        let mut strongest = BTreeMap::new();
        for (message, keep, actor) in kept.chain(self.decompressed().map(|(n, actor)| (n, Keep::Restored, actor))) {
            let claim = match (keep, actor) {
                (Keep::Pinned, Actor::User) => Claim::UserPin,
                (Keep::Restored, Actor::User) => Claim::UserRestore,
                (Keep::Pinned, _) => Claim::ModelPin,
                (Keep::Restored, _) => Claim::ModelRestore,
            };
            strongest.entry(message).and_modify(|known| *known = claim.min(*known)).or_insert(claim);
        }
        let mut claims: Vec<_> = self.held_messages().into_iter().map(|(n, whole)| (strongest[&n], n, whole)).collect();
        claims.sort_by_key(|(claim, message, _)| (*claim, std::cmp::Reverse(*message)));
        claims
    }

    /// Whether the checkpoint must not bring the part up.
    pub fn hides(&self, part: PartId) -> bool {
        self.drops(part.message) || self.covers.get(&part).is_some_and(|(with, _)| !matches!(with, With::Note(_)))
    }

    pub fn hides_words(&self, message: u32) -> bool {
        self.drops_of(message).any(|drop| drop.dropped.words)
    }

    pub fn summary(&self, number: u32) -> Option<&Drop> {
        self.drops.iter().rfind(|drop| drop.number == Some(number))
    }

    pub fn covered_by_user(&self, part: PartId) -> bool {
        matches!(self.covers.get(&part), Some((_, Actor::User)))
            || self.drops_of(part.message).any(|drop| drop.actor == Actor::User)
    }

    pub fn pinned_tokens(&self, live: &Live) -> u32 {
        let pinned = self.keeps.iter().filter(|(_, (keep, _))| *keep == Keep::Pinned);
        pinned.filter_map(|(part, _)| Some(live.get(&part.message)?.part_load(part.ordinal).whole().tokens)).sum()
    }

    /// The edit that decompresses a summary, if it can be.
    pub fn decompress(&self, number: u32) -> Result<Edit, CannotDecompress> {
        let drop =
            self.summary(number).filter(|drop| !drop.decompressed).ok_or(CannotDecompress::NotInForce(number))?;
        match self.enclosing(drop) {
            Some(outer) => Err(CannotDecompress::Nested(
                number,
                outer.number.map_or("a removed turn".to_owned(), |outer| format!("s{outer}")),
            )),
            None => Ok(Edit::Decompress(number)),
        }
    }

    /// The later drop that encloses `inner`, if there is one.
    pub fn enclosing<'a>(&'a self, inner: &'a Drop) -> Option<&'a Drop> {
        self.in_force().rev().take_while(|outer| !std::ptr::eq(*outer, inner)).find(|outer| outer.encloses(inner))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CannotDecompress {
    #[error("No summary s{0} is in force.")]
    NotInForce(u32),
    #[error("s{0} lies inside {1}. Bring that back first.")]
    Nested(u32, String),
}

impl Drop {
    pub fn encloses(&self, inner: &Drop) -> bool {
        let (outer, inner) = (&self.dropped.messages, &inner.dropped.messages);
        outer.start <= inner.start && inner.end <= outer.end
    }
}

/// `m10..m40`, both included.
pub fn range_handle(messages: &Range<u32>) -> String {
    match messages.len() {
        0 | 1 => format!("m{}", messages.start),
        _ => format!("m{}..m{}", messages.start, messages.end - 1),
    }
}

impl Edit {
    pub fn dropped(&self) -> Option<&Dropped> {
        match self {
            Edit::Drop(dropped) => Some(dropped),
            _ => None,
        }
    }

    pub fn adds_summary(&self) -> bool {
        matches!(self, Edit::Drop(Dropped { summary: Some(_), .. }))
    }

    pub fn restores(&self) -> bool {
        matches!(self, Edit::Restore(_) | Edit::Pin(_) | Edit::Decompress(_) | Edit::Reset)
    }

    /// For the history of edits.
    pub fn describe(&self) -> String {
        let list = |parts: &[PartId]| match parts {
            [first, .., last] if parts.len() > 4 => format!("{} parts from {first} to {last}", parts.len()),
            _ => parts.iter().map(PartId::to_string).collect::<Vec<_>>().join(" "),
        };
        match self {
            Edit::Cover { parts, with: With::Stub } => format!("hide {}", list(parts)),
            Edit::Cover { parts, with: With::Text(_) } => format!("replace {}", list(parts)),
            Edit::Cover { parts, with: With::Note(_) } => format!("annotate {}", list(parts)),
            Edit::Drop(Dropped { messages, summary: None, .. }) => format!("drop {}", range_handle(messages)),
            Edit::Drop(Dropped { messages, summary: Some(summary), .. }) => {
                format!("compress {} {}", range_handle(messages), crate::text::excerpt(&summary.topic, 60))
            }
            Edit::Restore(parts) => format!("restore {}", list(parts)),
            Edit::Pin(parts) => format!("pin {}", list(parts)),
            Edit::Unpin(parts) => format!("unpin {}", list(parts)),
            Edit::Mark { parts, mark } => {
                format!("mark {} as {}", list(parts), crate::text::name_of(mark.kind))
            }
            Edit::Decompress(number) => format!("decompress s{number}"),
            Edit::Recompress(number) => format!("recompress s{number}"),
            Edit::Reset => "reset".to_owned(),
        }
    }
}
