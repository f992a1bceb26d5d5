//! Lists that take the outline's place. An entry can hold others, be marked for a crop, or do something.

mod context;
mod listings;

use std::collections::HashSet;

use ratatui::text::Line;
use secateur_core::transcript::PartId;

use crate::dialog::Next;
use crate::intent::{Answer, Intent, Source};
use crate::keys::Command;
use crate::list::Scroll;
use crate::screen::Screen;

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
    /// The groups that the user has opened or closed.
    toggled: HashSet<String>,
    /// What the entries were laid out for.
    pub width: u16,
}

/// The key that does it, what it is called, and where it leads.
pub type Action = (Command, &'static str, Box<dyn Fn() -> Next>);

#[derive(Default)]
pub struct Entry {
    pub line: Line<'static>,
    pub right: Line<'static>,
    /// The name of the group that it heads.
    pub group: Option<String>,
    pub part: Option<PartId>,
    pub copy: Option<String>,
    pub actions: Vec<Action>,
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
    pub fn entry(&self) -> Option<&Entry> {
        self.entries.get(self.scroll.cursor)
    }
}

impl Screen {
    pub(crate) fn open_panel(&mut self, kind: PanelKind, source: &dyn Source) -> Answer<()> {
        let (summary, entries, toggled) = Default::default();
        self.panel = Some(Panel { kind, summary, entries, scroll: Scroll::default(), toggled, width: 0 });
        self.refresh_panel(source).inspect_err(|_| self.panel = None)
    }

    pub(crate) fn toggle_panel(&mut self, kind: PanelKind, source: &dyn Source) -> Answer<()> {
        if self.panel.take().is_some_and(|panel| panel.kind == kind) { Ok(()) } else { self.open_panel(kind, source) }
    }

    pub(crate) fn refresh_panel(&mut self, source: &dyn Source) -> Answer<()> {
        let Some(panel) = &mut self.panel else { return Ok(()) };
        panel.width = self.zones.screen.width;
        let (toggled, width) = (&panel.toggled, panel.width.saturating_sub(6));
        (panel.summary, panel.entries) = match panel.kind {
            PanelKind::Consumers => listings::consumers(source.consumers()?, toggled, width),
            PanelKind::Decisions => listings::decisions(&self.tree, toggled, width),
            PanelKind::Request => listings::request(source.request()?, toggled, width),
            PanelKind::Context => context::entries(&source.overview()?, &self.tree, toggled, width),
        };
        panel.scroll.length = panel.entries.len();
        Ok(())
    }

    /// `None` if no panel is open, or the command means nothing to it.
    pub(crate) fn in_panel(&mut self, command: Command, source: &dyn Source) -> Option<Answer<Option<Intent>>> {
        let panel = self.panel.as_mut()?;
        if panel.scroll.steer(command) {
            let is_on_gap = panel.entry().is_some_and(|entry| entry.line.width() == 0);
            if is_on_gap && panel.kind == PanelKind::Context && matches!(command, Command::Up | Command::Down) {
                panel.scroll.steer(command);
            }
            return Some(Ok(None));
        }
        if matches!(command, Command::NextTurn | Command::PrevTurn) {
            let (cursor, heads) = (panel.scroll.cursor, |at: &usize| panel.entries[*at].group.is_some());
            let found = if command == Command::NextTurn {
                (cursor + 1..panel.entries.len()).find(heads)
            } else {
                (0..cursor).rfind(heads)
            };
            panel.scroll.cursor = found.unwrap_or(cursor);
            return Some(Ok(None));
        }
        let entry = panel.entry()?;
        if let Some((_, _, next)) = entry.actions.iter().find(|(key, ..)| *key == command) {
            let next = next();
            return Some(Ok(self.follow(next)));
        }
        let toggles =
            matches!(command, Command::Go | Command::Toggle | Command::FoldToggle | Command::Fold | Command::Unfold);
        Some(match (command, entry.part, entry.group.clone()) {
            (_, _, Some(group)) if toggles => {
                if !panel.toggled.remove(&group) {
                    panel.toggled.insert(group);
                }
                self.refresh_panel(source).map(|()| None)
            }
            (Command::Go, ..) if self.cropping.is_some() => self.apply_marks(),
            (Command::Mark, Some(part), _) => self.mark_result(part, source).map(|()| None),
            (Command::Copy, Some(part), _) => source
                .detail(&self.tree.branches[self.tree.here].session, part, false)
                .map(|detail| Some(Intent::Copy(detail.body))),
            (Command::Copy, ..) => {
                Ok(Some(Intent::Copy(entry.copy.clone().unwrap_or_else(|| entry.line.to_string().trim().to_owned()))))
            }
            _ => return None,
        })
    }
}

/// The marker of a group's first line.
fn disclosure(is_open: bool) -> &'static str {
    if is_open { "▾ " } else { "▸ " }
}
