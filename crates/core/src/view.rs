//! What the model is sent in place of the transcript.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::tokens::{Load, PartLoad};
use crate::transcript::{Content, Message, PartId, Role};

/// Frozen at each rewrite. Messages from `upto` on are sent as they are, so the request only grows at its end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub upto: u32,
    /// Empty when nothing is folded.
    pub checkpoint: String,
    /// The user message whose last part the checkpoint becomes. Without one, it opens the request.
    pub checkpoint_after: Option<u32>,
    /// The messages before `upto` that stay. All others are folded.
    pub kept: BTreeMap<u32, Covers>,
}

/// A kept message's covered parts, by ordinal.
pub type Covers = BTreeMap<u32, StandIn>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StandIn {
    Nothing,
    /// Replaces a text, a medium or a call's result. A call's arguments are never replaced.
    Stub(String),
}

static UNCOVERED: Covers = Covers::new();

impl View {
    /// How a message is sent, or `None` if it is folded.
    pub fn covers(&self, message: u32) -> Option<&Covers> {
        if message >= self.upto { Some(&UNCOVERED) } else { self.kept.get(&message) }
    }

    pub fn shows_whole(&self, part: PartId) -> bool {
        self.covers(part.message).is_some_and(|covers| !covers.contains_key(&part.ordinal))
    }
}

/// A message with its parts' sizes.
#[derive(Clone, Debug)]
pub struct Entry {
    pub message: Message,
    loads: Vec<PartLoad>,
}

/// A part as the model sees it.
#[derive(Clone, Copy, Debug)]
pub struct Shown<'a> {
    pub ordinal: u32,
    pub content: &'a Content,
    pub stub: Option<&'a str>,
    pub load: Load,
}

impl Entry {
    pub fn new(message: Message) -> Entry {
        Entry { loads: message.parts.iter().map(|part| PartLoad::of(&part.content)).collect(), message }
    }

    pub fn part_load(&self, ordinal: u32) -> PartLoad {
        self.loads[ordinal as usize]
    }

    pub fn shown<'a>(&'a self, covers: &'a Covers) -> impl Iterator<Item = Shown<'a>> {
        self.message.contents().filter_map(move |(ordinal, content)| {
            let load = self.part_load(ordinal);
            let (stub, load) = match covers.get(&ordinal) {
                None => (None, load.whole()),
                Some(StandIn::Stub(stub)) => (Some(stub.as_str()), load.arguments + Load::of_text(stub)),
                Some(StandIn::Nothing) => return None,
            };
            Some(Shown { ordinal, content, stub, load })
        })
    }

    pub fn load(&self, covers: &Covers) -> Load {
        self.shown(covers).map(|shown| shown.load).sum()
    }

    pub fn whole_load(&self) -> Load {
        self.load(&UNCOVERED)
    }
}

impl<'a> Shown<'a> {
    /// The text of the part or of its result, as it is sent.
    pub fn body(&self) -> &'a str {
        self.stub.unwrap_or(self.content.body())
    }
}

/// The messages that a view may show, by number. Folded ones are only in the store.
pub type Live = BTreeMap<u32, Entry>;

impl View {
    pub fn messages<'a>(&'a self, live: &'a Live) -> impl DoubleEndedIterator<Item = (u32, &'a Entry, &'a Covers)> {
        live.iter().filter_map(|(&number, entry)| Some((number, entry, self.covers(number)?)))
    }

    /// Every part that is sent, in order.
    pub fn parts<'a>(&'a self, live: &'a Live) -> impl Iterator<Item = (PartId, Shown<'a>)> {
        self.messages(live).flat_map(|(message, entry, covers)| {
            entry.shown(covers).map(move |part| (PartId { message, ordinal: part.ordinal }, part))
        })
    }

    pub fn sends_the_same_as(&self, other: &View, live: &Live) -> bool {
        self.starts_like(other, live, u32::MAX)
    }

    /// Whether the two send the same of the first `length` messages.
    pub fn starts_like(&self, other: &View, live: &Live, length: u32) -> bool {
        fn sent<'a>(view: &'a View, live: &'a Live) -> impl Iterator<Item = (u32, &'a Covers)> {
            // The host still lists what has been erased, so leaving that out is a change.
            let listed =
                view.messages(live).filter(|(_, entry, _)| entry.message.is_spoken() || entry.message.header.erased);
            listed.map(|(number, _, covers)| (number, covers))
        }
        let [ours, theirs] = [self, other].map(|view| sent(view, live).take_while(move |(number, _)| *number < length));
        self.checkpoint == other.checkpoint && ours.eq(theirs)
    }

    /// Whether the request starts with the user even without a checkpoint.
    pub fn checkpoint_is_needless(&self, live: &Live) -> bool {
        self.messages(live)
            .find(|(_, entry, _)| entry.message.header.role != Role::System)
            .is_some_and(|(_, entry, _)| !entry.message.is_step())
    }

    pub fn checkpoint_load(&self) -> Load {
        if self.checkpoint.is_empty() { Load::default() } else { Load::of_text(&self.checkpoint) }
    }

    pub fn load(&self, live: &Live) -> Load {
        self.checkpoint_load() + self.messages(live).map(|(_, entry, covers)| entry.load(covers)).sum()
    }
}
