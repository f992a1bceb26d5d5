//! A view, as edits to the host's own list of messages.

use secateur_core::transcript::{Content, Header, Message, Part, Source};
use secateur_core::view::{Covers, Entry, Live, StandIn, View};
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use crate::native::Native;
use crate::{Host, v1, v2};

/// `entries` replace the host's messages up to and including `through`. Later ones go as they are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct Patch {
    pub through: Option<String>,
    pub entries: Vec<PatchEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(untagged)]
pub enum PatchEntry {
    Keep(Keep),
    /// Messages that the host no longer lists, in its own shape.
    Insert {
        #[ts(type = "unknown[]")]
        insert: Vec<Value>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Keep {
    pub id: String,
    /// Parts by their index, each with its stub, or with null if it goes.
    pub covers: Vec<(u32, Option<String>)>,
    /// A text to add as the last part.
    pub append: Option<String>,
}

/// The messages that the host is listing.
pub struct Listed<'a> {
    /// Their numbers, in order.
    pub numbers: &'a [u32],
    /// The host's id of every message, by number.
    pub aliases: &'a [String],
}

impl Patch {
    pub fn new(host: Host, view: &View, live: &Live, listed: &Listed, model: &str) -> Patch {
        let insert = |entry: &Entry, covers: &Covers, appended: Option<&str>| {
            let mut shown: Vec<_> = entry.shown(covers).collect();
            shown.sort_by_key(|part| entry.message.parts[part.ordinal as usize].slot);
            let insert = match host {
                Host::V1 => vec![v1::write(&entry.message, &shown, appended)],
                Host::V2 => v2::request::write(&entry.message, &shown, appended, model),
            };
            PatchEntry::Insert { insert }
        };
        let mut entries = Vec::new();
        if view.checkpoint_after.is_none() && !view.checkpoint.is_empty() {
            let header = Header { alias: "msg_secateur_checkpoint".to_owned(), ..Header::default() };
            let parts = vec![Part::new(0, Content::Text(Source::Reminder, view.checkpoint.clone()))];
            entries.push(insert(&Entry::new(Message { header, parts }), &Covers::new(), None));
        }
        // Some protocols join a message's texts with nothing between them.
        let spaced = format!("\n\n{}", view.checkpoint);
        for (number, covers) in &view.kept {
            let Some(entry) = live.get(number) else { continue };
            let appended = Some(spaced.as_str()).filter(|_| view.checkpoint_after == Some(*number));
            let covers = &without_loose_reasoning(&entry.message, covers);
            entries.push(match listed.numbers.binary_search(number) {
                Ok(_) => PatchEntry::Keep(keep(&entry.message, covers, appended)),
                Err(_) => insert(entry, covers, appended),
            });
        }
        let governed = &listed.numbers[..listed.numbers.partition_point(|number| *number < view.upto)];
        Patch { through: governed.last().map(|&number| listed.aliases[number as usize].clone()), entries }
    }
}

/// OpenAI knows by their ids which item followed its reasoning, so the reasoning goes with any other part.
fn without_loose_reasoning(message: &Message, covers: &Covers) -> Covers {
    let mut covers = covers.clone();
    if covers.values().any(|stand_in| *stand_in == StandIn::Nothing) {
        let is_tied = |part: &Part| matches!(part.content, Content::Reasoning(_)) && Native::of(part).has_item_id();
        let tied = (0..).zip(&message.parts).filter(|(_, part)| is_tied(part));
        covers.extend(tied.map(|(ordinal, _)| (ordinal, StandIn::Nothing)));
    }
    covers
}

fn keep(message: &Message, covers: &Covers, appended: Option<&str>) -> Keep {
    let covers = covers.iter().filter_map(|(&ordinal, stand_in)| {
        let stub = match stand_in {
            StandIn::Stub(stub) => Some(stub.clone()),
            StandIn::Nothing => None,
        };
        Some((message.parts.get(ordinal as usize)?.slot?, stub))
    });
    Keep { id: message.header.alias.clone(), covers: covers.collect(), append: appended.map(str::to_owned) }
}
