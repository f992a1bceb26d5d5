//! Lists that take the outline's place. An entry can hold others, be marked for a crop, or do something.

mod context;
mod listings;

use std::collections::HashMap;

use ratatui::text::{Line, Span};
use secateur_core::transcript::PartId;

use crate::dialog::Next;
use crate::keys::Command;
use crate::model::Tree;
use crate::paint::{ACCENT, MUTED, STRONG, span};
use crate::scroll::Scroll;
use crate::source::{Answer, Source};

/// The screen's margins, the cursor's column and an entry's indent.
const SPARE_COLUMNS: u16 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PanelKind {
    Consumers,
    Decisions,
    Context,
    Request,
}

pub struct Panel {
    pub kind: PanelKind,
    pub summary: String,
    pub entries: Vec<Entry>,
    pub scroll: Scroll,
    folds: Folds,
    /// The width of the screen that the entries were laid out for.
    pub width: u16,
}

/// A panel's summary and its entries.
type Listing = (String, Vec<Entry>);

#[derive(Default)]
pub struct Entry {
    pub line: Line<'static>,
    pub right: Line<'static>,
    /// The group that it heads.
    pub group: Option<Group>,
    pub part: Option<PartId>,
    pub copy: Option<String>,
    pub actions: Vec<Action>,
}

pub struct Action {
    pub command: Command,
    pub verb: &'static str,
    pub next: Box<dyn Fn() -> Next>,
}

fn action<N: Into<Next>>(command: Command, verb: &'static str, next: impl Fn() -> N + 'static) -> Action {
    Action { command, verb, next: Box::new(move || next().into()) }
}

pub struct Group {
    name: String,
    is_open: bool,
}

/// Whether the user last opened or closed each group.
#[derive(Default)]
struct Folds(HashMap<String, bool>);

impl Folds {
    fn group(&self, name: &str, starts_open: bool) -> Group {
        Group { name: name.to_owned(), is_open: self.0.get(name).copied().unwrap_or(starts_open) }
    }
}

impl Group {
    fn marker(&self) -> Span<'static> {
        span(if self.is_open { "▾ " } else { "▸ " }, ACCENT)
    }

    /// Its name and how many it holds, then those if it is open. With none, it shows `if_empty` and does not open.
    fn with(self, members: Vec<Entry>, if_empty: &'static str, right: Line<'static>) -> Vec<Entry> {
        let name = span(self.name.clone(), STRONG);
        if members.is_empty() {
            let line = Line::from(vec![span("  ", ACCENT), name, span(if_empty, MUTED)]);
            return vec![Entry { right, ..line.into() }];
        }
        let line = Line::from(vec![self.marker(), name, span(format!("  {}", members.len()), MUTED)]);
        let shown = if self.is_open { members } else { Vec::new() };
        [Entry { right, group: Some(self), ..line.into() }].into_iter().chain(shown).collect()
    }
}

impl Entry {
    pub fn action(&self, command: Command) -> Option<&Action> {
        self.actions.iter().find(|action| action.command == command)
    }
}

impl From<Line<'static>> for Entry {
    fn from(line: Line<'static>) -> Entry {
        Entry { line, ..Entry::default() }
    }
}

impl PanelKind {
    pub fn title(self) -> &'static str {
        match self {
            PanelKind::Consumers => "Consumers",
            PanelKind::Decisions => "Decisions",
            PanelKind::Context => "Context",
            PanelKind::Request => "Next request",
        }
    }
}

impl Panel {
    /// It is empty until it is laid out.
    pub fn new(kind: PanelKind) -> Panel {
        let (summary, entries, scroll, folds) = Default::default();
        Panel { kind, summary, entries, scroll, folds, width: 0 }
    }

    pub fn lay_out(&mut self, tree: &Tree, source: &dyn Source, screen_width: u16) -> Answer<()> {
        self.width = screen_width;
        let (folds, width) = (&self.folds, screen_width.saturating_sub(SPARE_COLUMNS));
        (self.summary, self.entries) = match self.kind {
            PanelKind::Consumers => listings::consumers(source.consumers()?, folds, width),
            PanelKind::Decisions => listings::decisions(tree, folds, width),
            PanelKind::Request => listings::request(source.request()?, folds, width),
            PanelKind::Context => context::entries(&source.overview()?, tree, folds, width),
        };
        self.scroll.length = self.entries.len();
        Ok(())
    }

    pub fn entry(&self) -> Option<&Entry> {
        self.entries.get(self.scroll.cursor)
    }

    /// Moves the cursor, and says whether the command is one that does.
    pub fn steer(&mut self, command: Command) -> bool {
        match command {
            Command::NextTurn | Command::PrevTurn => {
                self.scroll.seek(&self.entries, command == Command::NextTurn, |entry| entry.group.is_some())
            }
            Command::Up | Command::Down if self.kind == PanelKind::Context => {
                self.scroll.seek(&self.entries, command == Command::Down, |entry| entry.line.width() > 0)
            }
            _ => return self.scroll.steer(command),
        }
        true
    }

    /// Opens or closes the cursor's group for the next layout, and says whether the command is one that does.
    pub fn fold(&mut self, command: Command) -> bool {
        let Some(group) = self.entry().and_then(|entry| entry.group.as_ref()) else { return false };
        let is_open = match command {
            Command::Go | Command::Toggle | Command::FoldToggle => !group.is_open,
            Command::Unfold | Command::FoldOpen => true,
            Command::Fold | Command::FoldClose => false,
            _ => return false,
        };
        self.folds.0.insert(group.name.clone(), is_open);
        true
    }
}
