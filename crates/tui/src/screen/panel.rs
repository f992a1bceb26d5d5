//! Opening a panel, and the commands that are for it.

use super::Screen;
use crate::intent::Intent;
use crate::keys::Command;
use crate::panels::{Entry, Panel, PanelKind};
use crate::questions::NO_ROW;
use crate::source::{Answer, Source};

impl Screen {
    pub(super) fn open_panel(&mut self, kind: PanelKind, source: &dyn Source) -> Answer<()> {
        self.panel = Some(Panel::new(kind));
        self.refresh_panel(source).inspect_err(|_| self.panel = None)
    }

    pub(super) fn toggle_panel(&mut self, kind: PanelKind, source: &dyn Source) -> Answer<()> {
        if self.panel.take().is_some_and(|panel| panel.kind == kind) { Ok(()) } else { self.open_panel(kind, source) }
    }

    pub(super) fn refresh_panel(&mut self, source: &dyn Source) -> Answer<()> {
        self.panel.as_mut().map_or(Ok(()), |panel| panel.lay_out(&self.tree, source, self.zones.screen.width))
    }

    /// `None` if no panel is open, or the command means nothing to it.
    pub(super) fn in_panel(&mut self, command: Command, source: &dyn Source) -> Option<Answer<Option<Intent>>> {
        let panel = self.panel.as_mut()?;
        if panel.steer(command) {
            return Some(Ok(None));
        }
        if let Some(next) = panel.entry()?.action(command).map(|action| (action.next)()) {
            return Some(Ok(self.follow(next)));
        }
        if panel.fold(command) {
            return Some(self.refresh_panel(source).map(|()| None));
        }
        let entry = self.panel.as_ref()?.entry()?;
        Some(match (command, entry.part) {
            (Command::Go, _) if self.cropping.is_some() => self.apply_marks(),
            (Command::Mark, Some(part)) => self.mark_result(part, source).map(|()| None),
            (Command::Copy, _) => self.whole_text(entry, source).map(|text| Some(Intent::Copy(text))),
            _ => return None,
        })
    }

    fn whole_text(&self, entry: &Entry, source: &dyn Source) -> Answer<String> {
        Ok(match (entry.part, &entry.copy) {
            (Some(part), _) => source.detail(&self.tree.current().ok_or(NO_ROW)?.session, part, false)?.body,
            (None, Some(text)) => text.clone(),
            (None, None) => entry.line.to_string().trim().to_owned(),
        })
    }
}
