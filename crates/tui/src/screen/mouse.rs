//! Clicks and the wheel, on what was last drawn.

use ratatui::layout::{Position, Rect};
use serde::Deserialize;
use ts_rs::TS;

use super::Screen;
use crate::dialog::Form;
use crate::keys::Command;
use crate::outline::RowKind;

const WHEEL_ROWS: isize = 3;
/// A click this near to a row's start is on its fold marker.
const MARKER_COLUMNS: u16 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Mouse {
    Click,
    Up,
    Down,
}

/// Where things were last drawn, for the mouse.
#[derive(Default)]
pub struct Zones {
    pub screen: Rect,
    pub rows: Rect,
    pub inspector: Rect,
    pub help: Rect,
    pub options: Rect,
    pub buttons: Vec<(Rect, Command)>,
}

impl Screen {
    pub(super) fn wheel(&mut self, is_down: bool, at: Position) {
        let rows = if is_down { WHEEL_ROWS } else { -WHEEL_ROWS };
        match (&mut self.dialog, &mut self.help, &mut self.inspector, &mut self.panel) {
            (Some(dialog), ..) => match &mut dialog.form {
                Form::Menu { scroll, .. } if self.zones.options.contains(at) => scroll.roll(rows.signum()),
                _ => dialog.lead_scroll.slide(rows),
            },
            (_, Some(help), ..) if self.zones.help.contains(at) => help.slide(rows),
            (.., Some(panel)) => panel.scroll.roll(rows),
            (.., Some(inspector), _) if self.zones.inspector.contains(at) => inspector.scroll.slide(rows),
            _ => {
                self.scroll.roll(rows);
                self.settle(is_down);
            }
        }
    }

    /// A click selects, and one on what is selected already does what its key would.
    pub(super) fn click(&mut self, at: Position) -> Option<Command> {
        if let Some((_, command)) = self.zones.buttons.iter().find(|(zone, _)| zone.contains(at)) {
            return Some(*command);
        }
        let (scroll, zone) = match (self.dialog.as_mut().map(|dialog| &mut dialog.form), &mut self.panel) {
            (Some(Form::Menu { scroll, .. }), _) => (scroll, self.zones.options),
            (Some(Form::Line { .. }), _) => return None,
            (None, Some(panel)) => (&mut panel.scroll, self.zones.rows),
            (None, None) => (&mut self.scroll, self.zones.rows),
        };
        let row =
            zone.contains(at).then(|| scroll.top + usize::from(at.y - zone.y)).filter(|row| *row < scroll.length)?;
        let was_selected = std::mem::replace(&mut scroll.cursor, row) == row;
        if self.dialog.is_some() || self.panel.is_some() {
            return (was_selected || self.dialog.is_some()).then_some(Command::Go);
        }
        self.settle(true);
        let row = self.row()?;
        let is_on_marker = at.x < zone.x + 2 * row.depth + MARKER_COLUMNS;
        match row.kind {
            _ if self.cropping.is_some() => Some(Command::Mark),
            RowKind::Turn { .. } if was_selected || is_on_marker => Some(Command::FoldToggle),
            RowKind::Header { .. } if was_selected || is_on_marker => Some(Command::Toggle),
            RowKind::Ancestor if was_selected => Some(Command::Go),
            _ => was_selected.then_some(Command::Inspector),
        }
    }
}
