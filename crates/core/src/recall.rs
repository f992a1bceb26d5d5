//! The `recall` tool's side of the archive: its handles, and its pages.

use std::fmt::{self, Write};
use std::str::FromStr;

use serde::Deserialize;

use crate::names;
use crate::text::{self, count, excerpt, inline, thousands};
use crate::transcript::{Content, Outcome, PartId, Source};

const DEFAULT_HITS: usize = 8;
const MAX_HITS: usize = 30;
/// Both hosts cut a result at 50 KB or 2,000 lines, which would make a page inexact.
const MAX_PAGE_BYTES: usize = 40_000;
const MAX_PAGE_LINES: usize = 1_800;
const DEFAULT_PAGE_CHARS: usize = 12_000;
const MAX_OUTLINE_ROWS: usize = 120;
const MAX_HEADING_ARGUMENTS: usize = 300;
const MIN_HASH_DIGITS: usize = 8;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Arguments {
    pub query: Option<String>,
    pub handle: Option<String>,
    pub offset: Option<i64>,
    pub limit: Option<u64>,
    pub outline: Option<bool>,
}

impl Arguments {
    pub fn hits(&self) -> usize {
        self.limit.filter(|limit| *limit > 0).map_or(DEFAULT_HITS, |limit| MAX_HITS.min(limit as usize))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handle {
    /// How many steps up the chain of parent sessions.
    pub generation: usize,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Part(PartId),
    Message(u32),
    Summary(u32),
    /// The start of a blob's hash, in lower case.
    Hash(String),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not a handle. Give one that you were shown, such as m12.1, or give recall a query.")]
pub struct BadHandle(String);

impl FromStr for Handle {
    type Err = BadHandle;

    fn from_str(given: &str) -> Result<Handle, BadHandle> {
        let lower = given.trim_matches(|c: char| !c.is_alphanumeric()).to_ascii_lowercase();
        let rest = lower.trim_start_matches("parent:");
        let numbers = rest.strip_prefix('m').unwrap_or(rest);
        let target = if rest.len() >= MIN_HASH_DIGITS && rest.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            Some(Target::Hash(rest.to_owned()))
        } else if let Some(number) = rest.strip_prefix('s') {
            number.parse().ok().map(Target::Summary)
        } else if let Some((message, ordinal)) = numbers.split_once('.') {
            message
                .parse()
                .ok()
                .zip(ordinal.parse().ok())
                .map(|(message, ordinal)| Target::Part(PartId { message, ordinal }))
        } else {
            numbers.parse().ok().map(Target::Message)
        };
        let generation = (lower.len() - rest.len()) / "parent:".len();
        target.map(|target| Handle { generation, target }).ok_or_else(|| BadHandle(excerpt(given, 60)))
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&"parent:".repeat(self.generation))?;
        match &self.target {
            Target::Part(part) => write!(f, "{part}"),
            Target::Message(number) => write!(f, "m{number}"),
            Target::Summary(number) => write!(f, "s{number}"),
            Target::Hash(hash) => f.write_str(hash),
        }
    }
}

/// A part fetched from the archive.
#[derive(Clone, Debug)]
pub struct Found {
    pub handle: Handle,
    pub hash: String,
    pub content: Content,
}

/// All of a part as one text. A call's result comes first, so that offsets into it match those in a stub.
/// Its arguments follow unless the heading shows them.
pub fn document(content: &Content) -> String {
    let Content::Call(call) = content else { return content.body().to_owned() };
    let mut text = call.result.clone();
    if short_arguments(content).is_some() {
        return text;
    }
    match serde_json::from_str::<serde_json::Map<_, _>>(&call.input) {
        Ok(arguments) => {
            for (name, value) in arguments {
                let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                let _ = write!(text, "\n[argument {name}]\n{value}");
            }
        }
        Err(_) => text.extend(["\n[arguments]\n", &call.input]),
    }
    text
}

fn short_arguments(content: &Content) -> Option<&str> {
    content.call().map(|call| call.input.as_str()).filter(|input| input.len() <= MAX_HEADING_ARGUMENTS)
}

/// What a part is, in a few words.
pub fn label(content: &Content) -> String {
    match content {
        Content::Call(call) => {
            let outcome = match call.outcome {
                Outcome::Done => String::new(),
                Outcome::Exit(status) => format!(" (exit {status})"),
                Outcome::Failed => " (failed)".to_owned(),
            };
            let about = short_arguments(content).map_or_else(|| inline(&call.subject, 140), str::to_owned);
            format!("{} {about}{outcome}", inline(&call.tool, 40))
        }
        Content::Text(Source::User, _) => "the user's message".to_owned(),
        Content::Text(Source::Assistant, _) => "your message".to_owned(),
        Content::Text(Source::Instruction, _) => "instructions".to_owned(),
        Content::Text(Source::Mode | Source::Reminder, _) => "a reminder from the host".to_owned(),
        Content::Text(Source::Output, _) => "an attachment".to_owned(),
        Content::Text(Source::Summary, _) => "a summary".to_owned(),
        Content::Reasoning(_) => "your reasoning".to_owned(),
        Content::Media(media) => inline(media.name.as_deref().unwrap_or(&media.mime), 80),
    }
}

fn heading(found: &Found, chars: usize) -> String {
    let hash = if found.hash.is_empty() { String::new() } else { format!(", hash {}", text::head(&found.hash, 12)) };
    format!("{} {}, {}{hash}", found.handle, label(&found.content), count(chars as u64, "character"))
}

/// A header line, then exactly the characters that it names. `room_chars` keeps a page within a small window.
pub fn page(found: &Found, arguments: &Arguments, room_chars: usize) -> String {
    let document = document(&found.content);
    let total = document.chars().count();
    let offset = arguments.offset.unwrap_or(0);
    let start =
        if offset < 0 { total.saturating_sub(offset.unsigned_abs() as usize) } else { total.min(offset as usize) };
    let wanted = arguments.limit.filter(|limit| *limit > 0).map_or(DEFAULT_PAGE_CHARS, |limit| limit as usize);
    let rest = text::head(&document[text::char_offset(&document, start)..], MAX_PAGE_BYTES);
    let by_lines = rest.match_indices('\n').nth(MAX_PAGE_LINES).map_or(rest.len(), |(at, _)| at + 1);
    let body = &rest[..text::char_offset(rest, wanted.min(room_chars)).min(by_lines)];
    let end = start + body.chars().count();
    let range = match (start, end) {
        (0, end) if end == total => String::new(),
        (_, end) if end == total => format!("; from offset {start} to the end"),
        _ => format!("; from offset {start}, next offset {end}"),
    };
    format!("[{}{range}]\n{body}", heading(found, total))
}

/// The parts of a message with their sizes or, for one part, its landmarks with their offsets.
pub fn outline(parts: &[Found]) -> String {
    let mut out = String::new();
    for found in parts {
        let document = document(&found.content);
        let _ = writeln!(out, "{}", heading(found, document.chars().count()));
        if parts.len() > 1 {
            let _ = writeln!(out, "  {}", excerpt(&document, 120));
            continue;
        }
        let mut offset = 0;
        let mut lines = Vec::new();
        for line in document.split_inclusive('\n') {
            lines.push((offset, line));
            offset += line.chars().count();
        }
        let is_landmark = |line: &str| {
            let code = names::without_line_number(line);
            code.starts_with("[argument")
                || code.trim_start_matches('#').starts_with(' ') && code.starts_with('#')
                || names::declared(line).next().is_some()
        };
        let landmarks: Vec<_> = lines.iter().filter(|(_, line)| is_landmark(line)).collect();
        // A text without structure, such as a log, is sampled instead.
        let (rows, wanted) =
            if landmarks.len() > 3 { (landmarks, MAX_OUTLINE_ROWS) } else { (lines.iter().collect(), 20) };
        for (offset, line) in rows.iter().step_by(rows.len().div_ceil(wanted).max(1)) {
            let _ = writeln!(out, "  offset {offset}: {}", inline(line, 100));
        }
    }
    out
}

/// Each hit on a line that starts with its handle, then the line of it that matches best.
pub fn hit_list(query: &str, hits: &[Found], label: impl Fn(&Content) -> String) -> String {
    if hits.is_empty() {
        return format!("Nothing folded matches {}. Try fewer or other words.", excerpt(query, 100));
    }
    let words: Vec<_> =
        query.split_whitespace().map(|word| word.trim_matches(['"', '\'', '`']).to_ascii_lowercase()).collect();
    let mut out = String::new();
    for found in hits {
        let document = document(&found.content);
        let at = best_match(&document, &words);
        let from = document[..at]
            .rfind('\n')
            .map_or(0, |newline| newline + 1)
            .max(document.floor_char_boundary(at.saturating_sub(80)));
        let (offset, size) = (document[..from].chars().count(), thousands(document.chars().count() as u64));
        let (handle, label) = (&found.handle, label(&found.content));
        let snippet = excerpt(text::head(&document[from..], 1_000), 220);
        let _ = writeln!(out, "{handle} {label}, {size} characters\n  offset {offset}: {snippet}");
    }
    out
}

/// The byte of the first match on the line that holds the most of `words`.
fn best_match(document: &str, words: &[String]) -> usize {
    let lower = document.to_ascii_lowercase();
    let mut best = (0, 0);
    let mut start = 0;
    for line in lower.split_inclusive('\n') {
        let matches: Vec<_> = words.iter().filter_map(|word| Some((line.find(word.as_str())?, word.len()))).collect();
        let score: usize = matches.iter().map(|(_, length)| length).sum();
        if score > best.0 {
            best = (score, start + matches.iter().map(|(at, _)| *at).min().unwrap_or(0));
        }
        start += line.len();
    }
    best.1
}
