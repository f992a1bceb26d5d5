//! What may not be covered, and by whom.

use std::ops::Range;

use globset::GlobSet;

use crate::edits::{Dropped, Keep, Summary};
use crate::globs::globs;
use crate::journal::Actor;
use crate::session::Session;
use crate::settings::Settings;
use crate::text::protected_spans;
use crate::transcript::{Call, Content, PartId, Source, Verb};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Protection {
    #[error("the user's own words")]
    Words,
    #[error("an instruction")]
    Instruction,
    #[error("pinned, or restored by the user")]
    Kept,
    #[error("protected by the settings")]
    Setting,
    #[error("from a protected tool")]
    Tool,
    #[error("marked with <protect>")]
    Tagged,
    #[error("among the newest steps")]
    Tail,
    #[error("not something that can be covered by itself")]
    Sealed,
}

/// The tools and files that the user's settings protect.
pub struct Protected {
    tools: GlobSet,
    files: GlobSet,
}

impl Protected {
    pub fn new(settings: &Settings) -> Protected {
        Protected { tools: globs(&settings.protect.tools), files: globs(&settings.protect.files) }
    }

    pub fn holds(&self, call: &Call) -> bool {
        self.tools.is_match(&call.tool) || call.files.iter().any(|file| self.files.is_match(file.replace('\\', "/")))
    }
}

pub struct Guard<'a> {
    session: &'a Session,
    protected: Protected,
    /// The first message of the tail, or of the protected turns.
    pub tail_start: u32,
    newest_todos: Option<PartId>,
    newest_mode: Option<PartId>,
}

impl<'a> Guard<'a> {
    pub fn new(session: &'a Session, settings: &Settings) -> Guard<'a> {
        let live = session.live();
        let steps = live.iter().rev().filter(|(_, entry)| entry.message.is_step());
        let by_steps = steps.map(|(number, _)| *number).nth(settings.tail_steps as usize - 1).unwrap_or(0);
        let newest = |is: fn(&Content) -> bool| {
            live.iter().rev().find_map(|(&message, entry)| {
                entry
                    .message
                    .contents()
                    .rfind(|(_, content)| is(content))
                    .map(|(ordinal, _)| PartId { message, ordinal })
            })
        };
        Guard {
            session,
            protected: Protected::new(settings),
            tail_start: by_steps.min(session.start_of_newest_turns(settings.protect.turns)),
            newest_todos: newest(|content| {
                content.call().is_some_and(|call| matches!(call.verb, Verb::OpenTodos | Verb::CloseTodos))
            }),
            newest_mode: newest(|content| content.text_from(Source::Mode).is_some()),
        }
    }

    /// Why nobody covers the part as one of many, if that is so.
    pub fn in_bulk(&self, id: PartId, content: &Content) -> Option<Protection> {
        let is_kept = matches!(self.session.state().edits.keeps.get(&id), Some((Keep::Pinned, _) | (_, Actor::User)));
        match content {
            _ if is_kept => Some(Protection::Kept),
            Content::Text(Source::User, _) => Some(Protection::Words),
            Content::Text(Source::Instruction, _) => Some(Protection::Instruction),
            Content::Text(Source::Mode, _) if self.newest_mode == Some(id) => Some(Protection::Instruction),
            Content::Call(call) if call.verb == Verb::Question => Some(Protection::Words),
            Content::Call(call) if call.verb == Verb::Skill || call.rules_from.is_some() => {
                Some(Protection::Instruction)
            }
            Content::Call(call) if call.verb == Verb::OpenTodos && self.newest_todos == Some(id) => {
                Some(Protection::Instruction)
            }
            Content::Call(call) if self.protected.holds(call) => Some(Protection::Setting),
            Content::Reasoning(_) => None,
            _ => protected_spans(content.body()).next().map(|_| Protection::Tagged),
        }
    }

    /// Why the model may not cover the part by itself, if that is so.
    pub fn against_model(&self, id: PartId, content: &Content) -> Option<Protection> {
        self.in_bulk(id, content).or(match content {
            _ if id.message >= self.tail_start => Some(Protection::Tail),
            Content::Reasoning(_) => Some(Protection::Sealed),
            Content::Call(call) if call.sealed => Some(Protection::Sealed),
            Content::Call(call) if matches!(call.verb, Verb::Delegate | Verb::Write | Verb::Edit) => {
                Some(Protection::Tool)
            }
            _ => None,
        })
    }

    /// Drops `messages`, less what is protected in them. `None` if that leaves nothing to drop.
    ///
    /// Dropping the user's words too is a stronger wish, which spares only instructions and pins.
    pub fn drop(&self, messages: Range<u32>, words: bool, summary: Option<(&str, &str)>) -> Option<Dropped> {
        let (view, edits) = (&self.session.snapshot().view, &self.session.state().edits);
        let (mut spared, mut tokens) = (Vec::new(), 0);
        for (&message, entry) in self.session.live().range(messages.start..messages.end.max(messages.start)) {
            let spares = |(ordinal, content): &(u32, &Content)| match self
                .in_bulk(PartId { message, ordinal: *ordinal }, content)
            {
                Some(Protection::Instruction | Protection::Kept) => true,
                _ if words => false,
                protection => protection.is_some() || content.call().is_some_and(|call| call.verb == Verb::Delegate),
            };
            let before = spared.len();
            spared.extend(entry.message.contents().filter(spares).map(|(ordinal, _)| PartId { message, ordinal }));
            if spared.len() == before && (entry.message.is_step() || words) && !edits.drops(message) {
                tokens += view.covers(message).map_or(0, |covers| entry.load(covers).tokens);
            }
        }
        let within = edits
            .in_force()
            .filter(|drop| messages.start <= drop.dropped.messages.start && drop.dropped.messages.end <= messages.end);
        let nested: u32 = within
            .filter(|drop| edits.enclosing(drop).is_none())
            .filter_map(|drop| Some(drop.dropped.summary.as_ref()?.tokens))
            .sum();
        let tokens = tokens + nested;
        let summary = summary.map(|(topic, text)| Summary { topic: topic.to_owned(), text: text.to_owned(), tokens });
        (tokens > 0 || words && !messages.is_empty()).then_some(Dropped { messages, words, spared, summary })
    }
}
