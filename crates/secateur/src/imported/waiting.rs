//! What waits for a session's next request, as a file of JSON lines, and the operations that it then becomes.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use secateur_core::edits::{Edit, With};
use secateur_core::guard::Guard;
use secateur_core::journal::{Action, Actor};
use secateur_core::session::Session;
use secateur_core::settings::Settings;
use secateur_core::text::inline;
use secateur_core::transcript::PartId;
use secateur_import::Carried;
use secateur_setup::Paths;
use serde_json::{Map, Value, json};

use super::{FOLDER, own_folder};

const MAX_TITLE_CHARS: usize = 80;

fn name_of(session: &str) -> String {
    format!("{}.jsonl", &blake3::hash(session.as_bytes()).to_hex()[..32])
}

pub(super) fn add(paths: &Paths, session: &str, carried: &Carried) -> Result<()> {
    let (folder, name) = (own_folder(paths)?, name_of(session));
    let earlier = fs::read_to_string(folder.path().join(&name)).unwrap_or_default();
    folder.write(&name, format!("{earlier}{}\n", json!(carried))).map(drop)
}

pub struct Waiting {
    file: PathBuf,
    pub pieces: Vec<Carried>,
}

impl Waiting {
    pub fn of(paths: &Paths, session: &str) -> Option<Waiting> {
        let file = paths.data_dir().join(FOLDER).join(name_of(session));
        let pieces = fs::read_to_string(&file).ok()?.lines().flat_map(serde_json::from_str).collect();
        Some(Waiting { file, pieces })
    }

    /// The operations, and how many pieces give none. After a crash before [`Waiting::clear`], none is given twice.
    pub fn actions(&self, session: &Session, aliases: &[String], settings: &Settings) -> (Vec<(Actor, Action)>, usize) {
        let numbers = aliases.iter().map(String::as_str).zip(0..).collect();
        let taker = Taker { session, guard: Guard::new(session, settings), numbers };
        let (mut edits, mut actions, mut left_out) = (Vec::new(), Vec::new(), 0);
        for piece in &self.pieces {
            let (edit, action) = (taker.edit(piece), taker.action(piece));
            left_out += usize::from(edit.is_none() && action.is_none());
            edits.extend(edit);
            actions.extend(action);
        }
        actions.extend((!edits.is_empty()).then_some((Actor::User, Action::Edit { edits })));
        (actions, left_out)
    }

    pub fn clear(self) -> std::io::Result<()> {
        fs::remove_file(self.file)
    }
}

struct Taker<'a> {
    session: &'a Session,
    guard: Guard<'a>,
    numbers: HashMap<&'a str, u32>,
}

impl Taker<'_> {
    fn number(&self, id: &str) -> Option<u32> {
        self.numbers.get(id).copied()
    }

    fn edit(&self, piece: &Carried) -> Option<Edit> {
        let edits = &self.session.state().edits;
        let with_words = |messages: Range<u32>| {
            let is_finished = messages.end <= self.session.start_of_newest_turns(1);
            self.guard.drop(messages, true, None).filter(|new| is_finished && !edits.drops(new.messages.start))
        };
        let dropped = match piece {
            Carried::Summary { messages, topic, text } => {
                let numbers = || messages.iter().filter_map(|id| self.number(id));
                let (range, topic) = (numbers().min()?..numbers().max()? + 1, inline(topic, MAX_TITLE_CHARS));
                let is_new =
                    !edits.drops.iter().any(|drop| drop.dropped.summary.as_ref().is_some_and(|own| own.text == *text));
                self.guard.drop(range, false, Some((&topic, text))).filter(|_| is_new)
            }
            // The record takes the place of the message.
            Carried::Decision { message, .. } => self.number(message).and_then(|number| with_words(number..number + 1)),
            Carried::CroppedTurn { message } => {
                with_words(self.session.turn(self.session.turn_of(self.number(message)?))?)
            }
            Carried::CroppedResults { message, tools } => return self.cover(self.number(message)?, tools),
            Carried::Memory(_) | Carried::Profile(_) | Carried::Label { .. } => None,
        };
        dropped.map(Edit::Drop)
    }

    /// We keep no ids of calls, so a crop is taken only where it names all of a message's calls of a tool.
    fn cover(&self, message: u32, tools: &[String]) -> Option<Edit> {
        let calls = || self.session.live().get(&message).into_iter().flat_map(|entry| entry.message.calls());
        let names_all = |tool: &String| {
            tools.iter().filter(|named| *named == tool).count()
                >= calls().filter(|(_, call)| call.tool == *tool).count()
        };
        let named = calls().filter(|(_, call)| names_all(&call.tool));
        let parts: Vec<_> = named
            .map(|(ordinal, _)| PartId { message, ordinal })
            .filter(|part| !self.session.state().edits.hides(*part))
            .collect();
        (!parts.is_empty()).then_some(Edit::Cover { parts, with: With::Stub })
    }

    fn action(&self, piece: &Carried) -> Option<(Actor, Action)> {
        let state = self.session.state();
        let action = match piece {
            Carried::Memory(theirs) => {
                Action::Memory { patch: Some(gaps(&json!(state.memory), theirs)).filter(|patch| !patch.is_empty())? }
            }
            Carried::Profile(name) if state.profile.is_none() => {
                return Some((Actor::Host, Action::Profile { name: Some(name.clone()) }));
            }
            Carried::Decision { record: Some(record), .. }
                if state.branching.records.iter().all(|landed| landed.record != *record) =>
            {
                Action::Land { record: Some(record.clone()), closes: Vec::new() }
            }
            Carried::Label { message, text } => {
                let message = self.number(message).filter(|number| !state.branching.labels.contains_key(number))?;
                Action::Label { message, text: inline(text, MAX_TITLE_CHARS) }
            }
            _ => return None,
        };
        Some((Actor::User, action))
    }
}

/// The part of `theirs` that overwrites nothing of `own`.
fn gaps(own: &Value, theirs: &Map<String, Value>) -> Map<String, Value> {
    let gap = |(key, value): (&String, &Value)| {
        let value = match (&own[key], value) {
            (Value::Object(_), Value::Object(entries)) => Value::Object(gaps(&own[key], entries)),
            (own, _) if [json!(null), json!(""), json!([])].contains(own) => value.clone(),
            _ => return None,
        };
        (value != json!({})).then(|| (key.clone(), value))
    };
    theirs.iter().filter_map(gap).collect()
}
