//! The checkpoint: memory, summaries and the ledger as the model reads them, each within its budget.

pub mod records;
mod summaries;

use serde::{Deserialize, Serialize};

use crate::ledger::Ledger;
use crate::session::{Request, Session};
use crate::text::block_quote;
use crate::tokens::{Load, estimate};
use crate::view::View;

const OPENING_TAG: &str = "<secateur-checkpoint>";
const CLOSING_TAG: &str = "</secateur-checkpoint>";
/// For the tags, the headings and the lines that say what was left out.
const FRAME_TOKENS: u32 = 150;

/// In estimated tokens, unless named otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckpointBudget {
    pub memory: u32,
    pub summaries: u32,
    pub ledger: u32,
    pub host_summary: u32,
    pub words: u32,
    pub word_chars: usize,
}

/// A heading and its body, which may be empty.
pub type Section = (String, String);

/// Empty when there is nothing to say. Only what precedes `plan_upto` bears on it, so it is stable between folds.
pub fn render(
    session: &Session,
    request: &Request,
    ledger: &Ledger,
    view: &View,
    plan_upto: u32,
    budget: &CheckpointBudget,
) -> String {
    let edits = &session.state().edits;
    let sections = [
        constraints(session),
        memory(session, request, budget),
        records::section(session, view, budget),
        summaries::section(edits, view, session.live(), budget.summaries),
    ];
    let recorded = ledger.sections(session.live(), view, plan_upto, edits, budget, request.directory);
    let sections = sections.into_iter().chain(recorded).filter(|(_, body)| !body.is_empty());
    let body: String = sections.map(|(heading, body)| format!("\n## {heading}\n{body}")).collect();
    if body.is_empty() && ledger.folded_steps == 0 && view.checkpoint_is_needless(session.live()) {
        return body;
    }
    format!("{OPENING_TAG}\n{}\n{body}{CLOSING_TAG}", request.settings.prompts.get("checkpoint"))
}

/// They are never cut, so their size is checked when they are set.
pub fn constraints(session: &Session) -> Section {
    ("The user's constraints, which always hold".to_owned(), session.state().memory.render_constraints())
}

fn memory(session: &Session, request: &Request, budget: &CheckpointBudget) -> Section {
    let text = if request.settings.tools.memory {
        session.state().memory.render(request.project_facts)
    } else {
        String::new()
    };
    // It is over its cap only after a switch to a smaller model.
    ("Your memory".to_owned(), Purse(budget.memory).fit(&text))
}

/// The most that the next checkpoint can take. `staying` are prompts that will not be folded into it.
pub(crate) fn reserve(
    session: &Session,
    request: &Request,
    budget: &CheckpointBudget,
    staying: [Option<u32>; 2],
) -> Load {
    let everything_folded = View { upto: u32::MAX, ..View::default() };
    let summaries = summaries::section(&session.state().edits, &everything_folded, session.live(), budget.summaries);
    let texts =
        [request.settings.prompts.get("checkpoint"), &memory(session, request, budget).1, &summaries.1].map(estimate);
    let tokens = FRAME_TOKENS
        + estimate(&constraints(session).1)
        + records::tokens(session).min(records::allowance(budget))
        + texts.into_iter().sum::<u32>()
        + session.snapshot().ledger.reserve(session.live(), budget, staying);
    Load { tokens, media: 0, bytes: u64::from(tokens) * 5 }
}

/// Tokens left to spend.
pub(crate) struct Purse(pub u32);

impl Purse {
    pub fn pay(&mut self, text: &str) -> bool {
        self.0.checked_sub(estimate(text)).map(|left| self.0 = left).is_some()
    }

    /// Lets `spend` have at most `share` of what is left.
    pub fn within<T>(&mut self, share: f64, spend: impl FnOnce(&mut Purse) -> T) -> T {
        let allowed = (f64::from(self.0) * share) as u32;
        let mut part = Purse(allowed);
        let bought = spend(&mut part);
        self.0 -= allowed - part.0;
        bought
    }

    /// As much of the start of `text` as there is money for.
    pub fn fit(&mut self, text: &str) -> String {
        if self.pay(text) {
            return text.to_owned();
        }
        text.split_inclusive([' ', '\n']).take_while(|word| self.pay(word)).chain(["…\n"]).collect()
    }
}

/// A model's text, quoted so that it can neither close the checkpoint nor pass for a line of it.
pub(crate) fn quoted(text: &str) -> String {
    block_quote(&crate::text::defuse(text))
}
