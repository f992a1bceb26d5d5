//! The checkpoint: memory, summaries and the ledger as the model reads them, each within its budget.

pub mod records;
mod summaries;

use crate::ledger::Ledger;
use crate::purse::{CheckpointBudget, Purse, Section};
use crate::session::{Request, Session};
use crate::tokens::{Load, estimate};
use crate::view::View;

const OPENING_TAG: &str = "<secateur-checkpoint>";
const CLOSING_TAG: &str = "</secateur-checkpoint>";
/// For the tags, the headings and the lines that say what was left out.
const FRAME_TOKENS: u32 = 150;

/// Empty when there is nothing to say. Only what precedes the end of `plan` bears on it, so it is stable between folds.
pub fn render(
    session: &Session,
    request: &Request,
    ledger: &Ledger,
    view: &View,
    plan: &View,
    budget: &CheckpointBudget,
) -> String {
    let edits = &session.state().edits;
    let sections = [
        constraints(session),
        memory(session, request, budget),
        records::section(session, view, budget),
        summaries::section(session, request.directory, plan, view, budget.summaries),
    ];
    let recorded = ledger.sections(session.live(), view, plan.upto, edits, budget, request.directory);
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
    let summaries =
        summaries::section(session, request.directory, &everything_folded, &everything_folded, budget.summaries);
    let texts =
        [request.settings.prompts.get("checkpoint"), &memory(session, request, budget).1, &summaries.1].map(estimate);
    let tokens = FRAME_TOKENS
        + estimate(&constraints(session).1)
        + records::tokens(session).min(records::allowance(budget))
        + texts.into_iter().sum::<u32>()
        + session.snapshot().ledger.reserve(session.live(), budget, staying);
    Load { tokens, media: 0, bytes: u64::from(tokens) * 5 }
}
