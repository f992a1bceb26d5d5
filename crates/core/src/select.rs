//! How the model and the user point at things: by handle, turn, tool name, path, quoted text or position.

use std::ops::Range;

use crate::edits::range_handle;
use crate::recall::{Handle, Target};
use crate::session::Session;
use crate::stand_ins;
use crate::text::excerpt;
use crate::transcript::{Content, PartId, Source, Verb};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    Part(PartId),
    Messages(Range<u32>),
    Summary(u32),
}

/// Its handle.
impl std::fmt::Display for Selection {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Selection::Part(part) => write!(f, "{part}"),
            Selection::Messages(messages) => f.write_str(&range_handle(messages)),
            Selection::Summary(number) => write!(f, "s{number}"),
        }
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("Name a target: a handle such as m12.1, a turn such as t3, a tool name, a path or quoted text.")]
    Empty,
    #[error("Nothing matches {0}. Give a handle such as m12.1, a tool name, a path or quoted text.")]
    NoMatch(String),
    #[error("Nothing matches {0} outside the folded steps. Search those with recall, and give the handle.")]
    NoMatchUnlessFolded(String),
    #[error("There is no {0}; the newest is {1}.")]
    TooNew(String, String),
    #[error("There is no summary s{0}.")]
    NoSummary(u32),
}

/// Which parts a search by name or text looks at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Among {
    Whole,
    Covered,
    All,
}

pub struct Selector<'a> {
    pub session: &'a Session,
    pub among: Among,
    /// Finds the part whose hash starts with these digits.
    pub by_hash: &'a dyn Fn(&str) -> Option<PartId>,
}

impl Selector<'_> {
    pub fn select(&self, target: &str) -> Result<Selection, Error> {
        let target = target.trim();
        let dashed = || numbered_ends(target, "-").or_else(|| numbered_ends(target, "–"));
        let ends = target.split_once("..").filter(|(a, b)| !a.ends_with('/') && !b.starts_with('/')).or_else(dashed);
        let range =
            ends.map(|(a, b)| Ok((self.messages(&self.single(a.trim())?)?, self.messages(&self.single(b.trim())?)?)));
        match range {
            // The ends may come in either order.
            Some(Ok((a, b))) => Ok(Selection::Messages(a.start.min(b.start)..a.end.max(b.end))),
            Some(Err(error)) => self.single(target).map_err(|_| error),
            None => self.single(target),
        }
    }

    pub fn messages(&self, selection: &Selection) -> Result<Range<u32>, Error> {
        match selection {
            Selection::Part(part) => Ok(part.message..part.message + 1),
            Selection::Messages(messages) => Ok(messages.clone()),
            Selection::Summary(number) => {
                let summary = self.session.state().edits.summary(*number).ok_or(Error::NoSummary(*number))?;
                Ok(summary.dropped.messages.clone())
            }
        }
    }

    fn single(&self, target: &str) -> Result<Selection, Error> {
        if target.is_empty() {
            return Err(Error::Empty);
        }
        let session = self.session;
        if let Some(turn) = target.strip_prefix(['t', 'T']).and_then(|number| number.parse().ok()) {
            let newest = || Error::TooNew(format!("turn t{turn}"), format!("t{}", session.turns()));
            return session.turn(turn).map(Selection::Messages).ok_or_else(newest);
        }
        let exists = |message: u32| match message < session.length() {
            true => Ok(()),
            false => {
                Err(Error::TooNew(format!("message m{message}"), format!("m{}", session.length().saturating_sub(1))))
            }
        };
        let is_handle = target.starts_with(char::is_alphanumeric) && !target.contains(char::is_whitespace);
        match target.parse().ok().filter(|_| is_handle) {
            Some(Handle { generation: 0, target: Target::Part(part) }) => {
                exists(part.message).map(|()| Selection::Part(part))
            }
            Some(Handle { generation: 0, target: Target::Message(n) }) => {
                exists(n).map(|()| Selection::Messages(n..n + 1))
            }
            Some(Handle { generation: 0, target: Target::Summary(number) }) => Ok(Selection::Summary(number)),
            Some(Handle { generation: 0, target: Target::Hash(digits) }) => {
                (self.by_hash)(&digits).map_or_else(|| self.search(target), |part| Ok(Selection::Part(part)))
            }
            _ => self.search(target),
        }
    }

    /// `[tool] [text] [-n]`
    fn search(&self, target: &str) -> Result<Selection, Error> {
        let (rest, last) = target.rsplit_once(' ').unwrap_or(("", target));
        let position = last.strip_prefix('-').and_then(|n| n.parse::<usize>().ok()).filter(|n| *n > 0);
        let wanted = if position.is_some() { rest.trim() } else { target };

        let view = &self.session.snapshot().view;
        let parts = self.session.live().iter().rev().flat_map(|(&message, entry)| {
            entry.message.contents().rev().map(move |(ordinal, content)| (PartId { message, ordinal }, content))
        });
        let parts: Vec<_> = parts
            .filter(|(id, content)| {
                let is_whole =
                    stand_ins::shows_whole(self.session, view, *id) && !self.session.state().edits.hides(*id);
                // The call that names a target would otherwise be its newest match.
                let is_ours = content.call().is_some_and(|call| call.verb == Verb::Steer);
                !is_ours
                    && !matches!(content, Content::Reasoning(_))
                    && (self.among == Among::All || is_whole == (self.among == Among::Whole))
            })
            .collect();
        let (first, after) = wanted.split_once(' ').unwrap_or((wanted, ""));
        let is_of =
            |content: &Content, tool: &str| content.call().is_some_and(|call| call.tool.eq_ignore_ascii_case(tool));
        let tool = Some(first).filter(|tool| parts.iter().any(|(_, content)| is_of(content, tool)));
        let text = if tool.is_some() { after.trim() } else { wanted };
        let is_quoted = text.starts_with(['"', '\'', '`']);
        let text = text.trim_matches(['"', '\'', '`']).to_lowercase();

        let candidates = || parts.iter().filter(|(_, content)| tool.is_none_or(|tool| is_of(content, tool)));
        let nth = position.unwrap_or(1) - 1;
        let is_about =
            |content: &Content| content.call().is_some_and(|call| call.subject.to_lowercase().contains(&text));
        let by_subject = candidates().filter(|(_, content)| !is_quoted && is_about(content)).nth(nth);
        // The user's request to hide something quotes it too.
        let holds = |content: &Content| content.body().to_lowercase().contains(&text) || is_about(content);
        let by_body = |words: bool| {
            candidates()
                .filter(|(_, content)| content.text_from(Source::User).is_some() == words && holds(content))
                .nth(nth)
        };
        let found = by_subject.or_else(|| by_body(false)).or_else(|| by_body(true));
        let may_be_folded = self.among != Among::Whole && self.session.snapshot().ledger.folded_steps > 0;
        let error = if may_be_folded { Error::NoMatchUnlessFolded } else { Error::NoMatch };
        found.map(|(id, _)| Selection::Part(*id)).ok_or_else(|| error(excerpt(target, 80)))
    }
}

/// Whether `target` is a turn, or a range between numbered ends.
pub fn is_span(target: &str) -> bool {
    target.starts_with('t') && is_numbered(target)
        || ["..", "-", "–"].iter().any(|between| numbered_ends(target, between).is_some())
}

fn numbered_ends<'a>(target: &'a str, between: &str) -> Option<(&'a str, &'a str)> {
    target.split_once(between).filter(|(a, b)| [a, b].iter().all(|end| is_numbered(end.trim())))
}

fn is_numbered(text: &str) -> bool {
    text.strip_prefix(['m', 't', 's'])
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.parse::<f64>().is_ok())
}
