//! The one check that every new view passes before it is sent.
//!
//! It rejects only what a view introduces. A call and its result are one part, and arguments have no
//! stand-in, so pairing and exact arguments need no check.

use crate::model::ReasoningRule;
use crate::transcript::{Content, Role, Usage};
use crate::view::{Covers, Entry, Live, StandIn, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    #[error("message {0} is kept but not at hand")]
    Missing(u32),
    #[error("the request would not start with the user")]
    WrongStart,
    #[error("the request would not end with the user or a result")]
    WrongEnd,
    #[error("message {0} would be empty or hold blank text")]
    Blank(u32),
    #[error("message {0} would follow another reply with nothing in between")]
    ReplyAfterReply(u32),
    #[error("message {0} would lose some of its calls")]
    SplitStep(u32),
    #[error("the assistant's words in message {0} would be altered")]
    AlteredWords(u32),
    #[error("the reasoning in message {0} breaks the provider's rule")]
    Reasoning(u32),
}

pub fn check(view: &View, live: &Live, rule: ReasoningRule) -> Result<(), Violation> {
    if let Some(&number) = view.kept.keys().find(|number| **number >= view.upto || !live.contains_key(number)) {
        return Err(Violation::Missing(number));
    }
    let reasoning = Reasoning::new(live, rule);
    for (&number, covers) in &view.kept {
        check_message(number, &live[&number], covers, &reasoning)?;
    }
    check_order(view, live)
}

fn check_message(number: u32, entry: &Entry, covers: &Covers, reasoning: &Reasoning) -> Result<(), Violation> {
    for (ordinal, content) in entry.message.contents() {
        match (content, covers.get(&ordinal)) {
            (_, Some(StandIn::Stub(stub))) if stub.trim().is_empty() => return Err(Violation::Blank(number)),
            (Content::Call(_), Some(StandIn::Nothing)) => return Err(Violation::SplitStep(number)),
            (_, Some(StandIn::Stub(_))) if !content.takes_stub() => return Err(Violation::AlteredWords(number)),
            (Content::Reasoning(_), None) if reasoning.rule == ReasoningRule::Bound => {
                return Err(Violation::Reasoning(number));
            }
            // Reasoning that went under another model is that model's, which the present one does not miss.
            (Content::Reasoning(_), Some(_)) if number == reasoning.newest_step && !reasoning.may_drop(number) => {
                return Err(Violation::Reasoning(number));
            }
            _ => {}
        }
    }
    if entry.shown(covers).next().is_none() { Err(Violation::Blank(number)) } else { Ok(()) }
}

fn check_order(view: &View, live: &Live) -> Result<(), Violation> {
    let sent: Vec<_> = view.messages(live).filter(|(_, entry, _)| entry.message.is_spoken()).collect();
    let first = sent.iter().find(|(_, entry, _)| entry.message.header.role != Role::System);
    let starts_well = match view.checkpoint_after {
        Some(host) => {
            let is_user = |entry: &Entry| entry.message.header.role == Role::User;
            view.kept.contains_key(&host) && is_user(&live[&host]) && first.is_some_and(|(_, entry, _)| is_user(entry))
        }
        None => !view.checkpoint.is_empty() || view.checkpoint_is_needless(live),
    };
    if !starts_well {
        return Err(Violation::WrongStart);
    }
    let next_spoken = |number: u32| live.range(number + 1..).find(|(_, entry)| entry.message.is_spoken());
    for (i, (number, _, _)) in sent.iter().enumerate().filter(|(_, (_, entry, _))| entry.message.is_reply()) {
        let as_recorded = next_spoken(*number).map(|(next, _)| *next);
        match sent.get(i + 1) {
            None if as_recorded.is_some() => return Err(Violation::WrongEnd),
            Some((next, entry, _)) if entry.message.is_step() && as_recorded != Some(*next) => {
                return Err(Violation::ReplyAfterReply(*next));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Where a provider's rule on reasoning draws its lines in this transcript.
pub struct Reasoning {
    rule: ReasoningRule,
    open_turn: u32,
    newest_step: u32,
    /// A step that broke off has a usage of zero, and the host may leave it out.
    newest_finished_step: u32,
}

impl Reasoning {
    pub fn new(live: &Live, rule: ReasoningRule) -> Reasoning {
        let newest = |is: fn(&Entry) -> bool| live.iter().rfind(|(_, entry)| is(entry)).map_or(0, |(&n, _)| n);
        Reasoning {
            rule,
            open_turn: newest(|e| e.message.is_prompt()),
            newest_step: newest(|e| e.message.is_step()),
            newest_finished_step: newest(|e| e.message.is_step() && e.message.header.usage != Some(Usage::default())),
        }
    }

    pub fn may_drop(&self, message: u32) -> bool {
        match self.rule {
            ReasoningRule::Keep => false,
            ReasoningRule::KeepOpenTurn => message < self.open_turn.min(self.newest_finished_step),
            ReasoningRule::Bound => true,
        }
    }
}
