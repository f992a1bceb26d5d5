//! A conversation as any host holds it. Messages are numbered from zero, and a part is (message, ordinal).

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Milliseconds since the Unix epoch, on the host's clock.
pub type Millis = i64;

#[derive(Clone, Debug)]
pub struct Message {
    pub header: Header,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    /// The host's id. Forks renew it, so it never identifies anything in the journal.
    #[serde(skip)]
    pub alias: String,
    pub role: Role,
    pub time: Option<Millis>,
    /// `provider/model`, for whom the parts' native data is valid.
    pub model: Option<String>,
    pub usage: Option<Usage>,
    /// The host sends nothing older than this message, apart from a tail of its own choosing.
    pub compaction: bool,
    /// The provider refused the request as too large. This is the failed step, or asks for a compaction.
    pub overflow: bool,
    /// The user has erased our copy for good, so the host's is not taken in again.
    pub erased: bool,
}

/// A stored session, as an export or the host's database has it.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    pub id: String,
    pub title: String,
    pub directory: String,
    /// The session that ran this one as a subagent.
    pub parent: Option<String>,
    /// When it was forked. Older messages are copies, which were paid for in the original.
    pub forked: Option<Millis>,
    /// How many messages each agent wrote, copies aside.
    pub agents: BTreeMap<String, u32>,
    pub messages: Vec<Message>,
    /// What the host says that each model's steps cost.
    pub dollars: BTreeMap<String, f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    User,
    Assistant,
    System,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Prompt tokens that were neither read from the cache nor written to it.
    pub input: u32,
    pub cache_read: u32,
    pub cache_write: u32,
    /// Reasoning included.
    pub output: u32,
}

impl Recording {
    pub fn is_copy(&self, message: &Message) -> bool {
        message.header.time.zip(self.forked).is_some_and(|(time, forked)| time < forked)
    }
}

impl Usage {
    pub fn prompt(&self) -> u32 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }
}

#[derive(Clone, Debug)]
pub struct Part {
    /// Its index in the host's message, or `None` once the host has stopped sending it.
    pub slot: Option<u32>,
    /// What the adapter needs to build the part again: call ids and signatures.
    pub native: Option<Box<RawValue>>,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    Text(Source, String),
    Reasoning(String),
    Call(Box<Call>),
    Media(Media),
}

/// Who a text comes from. The role of its message does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    User,
    Assistant,
    /// A skill or a rule file.
    Instruction,
    /// The host entering or leaving plan mode. Only the newest one holds.
    Mode,
    /// Any other remark by the host.
    Reminder,
    /// An attached file, or the output of a command that the user ran.
    Output,
    /// The host's own account of what it compacted.
    Summary,
}

/// A tool call together with its result, so that no view can separate them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    pub tool: String,
    /// The arguments, as JSON.
    pub input: String,
    pub verb: Verb,
    /// The command, pattern, address or name that the call is about.
    pub subject: String,
    pub files: Vec<String>,
    pub outcome: Outcome,
    pub result: String,
    /// The byte of `result` from which on it holds rule files, which the host will not send again.
    pub rules_from: Option<usize>,
    pub media: Vec<Media>,
    /// The provider ran it, and accepts its result back only as it gave it.
    pub sealed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    Read,
    ReadPart,
    Write,
    Edit,
    Run,
    Search,
    Fetch,
    Delegate,
    Skill,
    /// Sets a todo list with open items.
    OpenTodos,
    /// Sets a todo list with nothing left to do.
    CloseTodos,
    /// Asks the user, whose answer is the result.
    Question,
    Recall,
    /// Uses the `memory` or the `context` tool.
    Steer,
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    #[default]
    Done,
    /// A command that ran and ended with this status, which is not zero.
    Exit(i32),
    Failed,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Media {
    pub mime: String,
    pub name: Option<String>,
    pub url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PartId {
    pub message: u32,
    pub ordinal: u32,
}

/// The handle that the model is shown.
impl fmt::Display for PartId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "m{}.{}", self.message, self.ordinal)
    }
}

impl Part {
    pub fn new(slot: usize, content: Content) -> Self {
        Self { slot: Some(slot as u32), native: None, content }
    }
}

impl Content {
    pub fn call(&self) -> Option<&Call> {
        match self {
            Content::Call(call) => Some(call),
            _ => None,
        }
    }

    pub fn text_from(&self, wanted: Source) -> Option<&str> {
        match self {
            Content::Text(source, text) if *source == wanted => Some(text),
            _ => None,
        }
    }

    /// The text that a stub would replace.
    pub fn body(&self) -> &str {
        match self {
            Content::Text(_, text) | Content::Reasoning(text) => text,
            Content::Call(call) => &call.result,
            Content::Media(_) => "",
        }
    }

    /// Whether a stub may stand in for its body.
    pub fn takes_stub(&self) -> bool {
        match self {
            Content::Reasoning(_) | Content::Text(Source::Assistant, _) => false,
            Content::Call(call) => !call.sealed,
            _ => true,
        }
    }

    pub fn media(&self) -> &[Media] {
        match self {
            Content::Call(call) => &call.media,
            Content::Media(media) => std::slice::from_ref(media),
            _ => &[],
        }
    }

    fn is_version_of(&self, other: &Content) -> bool {
        match (self, other) {
            (Content::Call(a), Content::Call(b)) => a.tool == b.tool && a.input == b.input,
            _ => self == other,
        }
    }
}

impl Call {
    /// The string values among the arguments, one after another, without JSON's escapes.
    pub fn argument_text(&self) -> String {
        fn collect(value: &serde_json::Value, into: &mut String) {
            match value {
                serde_json::Value::String(text) => into.extend([text, "\n"]),
                serde_json::Value::Array(items) => items.iter().for_each(|item| collect(item, into)),
                serde_json::Value::Object(fields) => fields.values().for_each(|field| collect(field, into)),
                _ => {}
            }
        }
        let Ok(value) = serde_json::from_str(&self.input) else { return self.input.clone() };
        let mut text = String::with_capacity(self.input.len());
        collect(&value, &mut text);
        text
    }

    pub fn reads(&self) -> bool {
        matches!(self.verb, Verb::Read | Verb::ReadPart) && self.outcome == Outcome::Done
    }

    pub fn changes_files(&self) -> bool {
        matches!(self.verb, Verb::Write | Verb::Edit) && self.outcome == Outcome::Done
    }
}

impl Message {
    /// The parts that the host sends, with their ordinals.
    pub fn contents(&self) -> impl DoubleEndedIterator<Item = (u32, &Content)> {
        let sent = self.parts.iter().enumerate().filter(|(_, part)| part.slot.is_some());
        sent.map(|(ordinal, part)| (ordinal as u32, &part.content))
    }

    pub fn calls(&self) -> impl DoubleEndedIterator<Item = (u32, &Call)> {
        self.contents().filter_map(|(ordinal, content)| Some((ordinal, content.call()?)))
    }

    pub fn texts_from(&self, source: Source) -> impl Iterator<Item = &str> {
        self.contents().filter_map(move |(_, content)| content.text_from(source))
    }

    pub fn has_text_from(&self, source: Source) -> bool {
        self.texts_from(source).next().is_some()
    }

    /// Whether a view may show it. A summary in the assistant's role goes into the checkpoint instead.
    pub fn is_spoken(&self) -> bool {
        !(self.header.compaction && self.header.role == Role::Assistant) && self.contents().next().is_some()
    }

    pub fn is_step(&self) -> bool {
        self.header.role == Role::Assistant && self.is_spoken()
    }

    /// Whether it is a step without calls, which only the user can follow.
    pub fn is_reply(&self) -> bool {
        self.is_step() && self.calls().next().is_none()
    }

    /// Whether the user sent it, as opposed to the host speaking in the user's role.
    pub fn is_prompt(&self) -> bool {
        let is_media = |(_, content): (u32, &Content)| matches!(content, Content::Media(_));
        self.header.role == Role::User && (self.has_text_from(Source::User) || self.contents().any(is_media))
    }

    /// Takes in the host's newer copy of this message, and says whether a request would differ.
    ///
    /// Ordinals never move, because handles and covers name them: a part that has gone stays, without a slot.
    pub fn refresh(&mut self, newer: Message) -> bool {
        if self.header.erased {
            return false;
        }
        let mut changed = false;
        let mut matched = vec![false; self.parts.len()];
        for part in newer.parts {
            match (0..matched.len()).find(|&i| !matched[i] && self.parts[i].content.is_version_of(&part.content)) {
                Some(i) => {
                    changed |= self.parts[i].slot != part.slot || self.parts[i].content != part.content;
                    matched[i] = true;
                    self.parts[i] = part;
                }
                None => {
                    changed = true;
                    self.parts.push(part);
                }
            }
        }
        for (part, _) in self.parts.iter_mut().zip(matched).filter(|(_, matched)| !matched) {
            changed |= part.slot.take().is_some();
        }
        self.header = Header { usage: newer.header.usage.or(self.header.usage), ..newer.header };
        changed
    }

    /// The texts that a fork's copy of this message shares with the original, whatever the mode and the model.
    pub fn lineage(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match &part.content {
            Content::Text(Source::Mode, _) | Content::Reasoning(_) | Content::Media(_) => None,
            Content::Text(_, text) => Some(text.as_str()),
            Content::Call(call) => Some(call.input.as_str()),
        })
    }
}
