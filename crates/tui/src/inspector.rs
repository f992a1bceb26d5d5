//! One row in full: what it is, how the model sees it, and all of its text.

use ratatui::text::Line;
use secateur_core::journal::{Actor, Reason};
use secateur_core::outline::Kind;
use secateur_core::text::{count, thousands};
use secateur_core::transcript::Usage;

use crate::model::{Branch, Item, Seen, Tree, What};
use crate::outline::{Row, Spot};
use crate::paint::{BAD, KEY, MUTED, PLAIN, STRONG, size, wrap};
use crate::scroll::Scroll;
use crate::source::{Answer, Source};

/// With fewer columns there is no room beside the tree.
const SIDE_BY_SIDE: u16 = 110;

pub struct Inspector {
    pub is_full: bool,
    pub scroll: Scroll,
    /// The row and the width that `lines` were laid out for.
    shown: Option<(Option<Spot>, u16)>,
    pub lines: Vec<Line<'static>>,
}

impl Inspector {
    pub fn new(is_full: bool) -> Inspector {
        Inspector { is_full, scroll: Scroll::default(), shown: None, lines: Vec::new() }
    }

    pub fn fills(&self, width: u16) -> bool {
        self.is_full || width < SIDE_BY_SIDE
    }

    /// Has the lines laid out again, at the same place in the text.
    pub fn forget(&mut self) {
        self.shown = self.shown.map(|(spot, _)| (spot, 0));
    }

    pub fn show(&mut self, tree: &Tree, row: Option<&Row>, width: u16, source: &dyn Source) {
        let spot = row.map(|row| row.spot(tree));
        let last = self.shown.replace((spot, width));
        if last.is_none_or(|(last, _)| last != spot) {
            self.scroll.top = 0;
        }
        if last != self.shown {
            let lines = row.map_or(Ok(Vec::new()), |row| lines(tree, row, width, source));
            self.lines = lines.unwrap_or_else(|error| wrap(&error, width, BAD));
        }
    }
}

/// How the model sees an item, who did that, and why.
pub fn explanation(item: &Item, last_rewrite: Option<Reason>) -> String {
    let who = |actor: Actor| match actor {
        Actor::User => "You",
        Actor::Model => "The model",
        Actor::Planner | Actor::Host => "The planner",
    };
    let occasion = last_rewrite.map_or(String::new(), |reason| format!(" It last rewrote because {reason}."));
    match item.seen {
        Seen::Whole if item.is_record() => "The model gets this record word for word, through every fold.".to_owned(),
        Seen::Removed(_) if item.is_record() => "You took this record out of the prompt.".to_owned(),
        Seen::Whole => "The model sees this whole.".to_owned(),
        Seen::Unsent => "This goes whole with the next request.".to_owned(),
        Seen::Pinned(actor) => format!("{} pinned this, so no fold takes it.", who(actor)),
        Seen::Restored(actor) => format!("{} restored this, so it is not folded again unasked.", who(actor)),
        Seen::Stubbed(Actor::Planner) => {
            format!("The planner left a stub: the step stays, but this is not in use.{occasion}")
        }
        Seen::Stubbed(actor) => {
            format!("{} cropped this. The model sees a stub, and can recall {}.", who(actor), item.part)
        }
        Seen::Repeated(twin) => format!("The model gets a pointer, since it sees the same result at {twin}."),
        Seen::Summarised(actor, number) => {
            format!("{} compressed this. The model sees summary s{number} in its place.", who(actor))
        }
        Seen::Removed(actor) => format!("{} took this out. The model can recall m{}.", who(actor), item.part.message),
        Seen::Folded if item.starts_turn => {
            "The planner moved your words to the checkpoint, where the newest stay verbatim.".to_owned()
        }
        Seen::Folded => format!("The planner folded this into the checkpoint, as no longer in use.{occasion}"),
        Seen::Outside => "This is not in the current branch's context.".to_owned(),
    }
}

fn lines(tree: &Tree, row: &Row, width: u16, source: &dyn Source) -> Answer<Vec<Line<'static>>> {
    let branch = &tree.branches[row.branch];
    let Some(item) = row.item(tree) else {
        let name = wrap(&format!("⎇ {}", branch.name), width, STRONG);
        return Ok([name, wrap(&branch_facts(tree, branch), width, PLAIN)].concat());
    };
    let handle = if item.is_record() { "record".to_owned() } else { item.part.to_string() };
    let about = if item.is_exact { "" } else { "~" };
    let mut lines =
        wrap(&format!("T{} · {handle} · {about}{} tokens", item.turn, thousands(item.tokens)), width, STRONG);
    lines.extend(wrap(&explanation(item, tree.last_rewrite), width, MUTED));
    if let Some(usage) = item.usage {
        lines.extend(wrap(&step_usage(branch, item.part.message, usage), width, MUTED));
    }
    let sections = match item.what {
        What::Decision(number) | What::Summary(number) => vec![("Record", source.record(&branch.session, number)?)],
        What::Part(_) => {
            let detail = source.detail(&branch.session, item.part, item.seen != Seen::Outside)?;
            let stand_in = detail.stand_in.unwrap_or_default();
            vec![
                (if item.seen.is_covered() { "Sent in its place" } else { "Sent with it" }, stand_in),
                ("Arguments", detail.arguments),
                (if item.is_call() { "Result" } else { "Text" }, detail.body),
            ]
        }
    };
    for (heading, body) in sections.iter().filter(|(_, body)| !body.is_empty()) {
        lines.extend([Line::default(), Line::styled(*heading, KEY)]);
        lines.extend(wrap(body, width, PLAIN));
    }
    Ok(lines)
}

fn branch_facts(tree: &Tree, branch: &Branch) -> String {
    let Branch { status, session, note, .. } = branch;
    let origin = branch.parent.map_or(String::new(), |parent| {
        format!("Forked from {} after {}\n", tree.branches[parent].name, count(branch.shared, "message"))
    });
    format!("{status} · {}\n{origin}Session {session}\n{note}", count(branch.turns(), "turn"))
}

fn step_usage(branch: &Branch, message: u32, usage: Usage) -> String {
    let is_thought = |item: &&Item| item.part.message == message && item.what == What::Part(Kind::Thought);
    let thinking = match branch.items.iter().filter(is_thought).map(|item| item.tokens).sum::<u32>() {
        0 => String::new(),
        tokens => format!(" · ~{} of it thinking", size(tokens.min(usage.output))),
    };
    let (fresh, cached) = (size(usage.prompt() - usage.cache_read), size(usage.cache_read));
    format!("Prompt {fresh} fresh · {cached} cached\nReply {} out{thinking}", size(usage.output))
}
