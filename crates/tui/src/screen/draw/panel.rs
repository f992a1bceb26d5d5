//! A panel's entries.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{beside_cursor, key_hint, select};
use crate::paint::{WARNING, put, span, spread};
use crate::screen::Screen;

const LEAST_TEXT_WIDTH: usize = 16;

impl Screen {
    /// Returns the place in the panel.
    pub(super) fn draw_panel(&mut self, buffer: &mut Buffer, area: Rect) -> Option<String> {
        let panel = self.panel.as_mut()?;
        self.zones.rows = area;
        let marked = self.cropping.as_ref().map(|cropping| &cropping.marks.results);
        for (row, at) in area.rows().zip(panel.scroll.window(area.height, panel.entries.len())) {
            let (entry, is_cursor) = (&panel.entries[at], at == panel.scroll.cursor);
            let actions = entry.actions.iter().filter(|_| is_cursor);
            let hints = actions.filter_map(|action| Some(key_hint(self.keymap.label(action.command)?, action.verb)));
            let own = entry.right.iter().map(|piece| span(&*piece.content, entry.right.style.patch(piece.style)));
            let mut right = Line::from_iter(hints.flatten());
            right.extend(own);
            spread(buffer, beside_cursor(row), &entry.line, &right, LEAST_TEXT_WIDTH);
            if marked.zip(entry.part).is_some_and(|(marked, part)| marked.contains(&part)) {
                put(buffer, Rect { x: row.x + 4, width: 1, ..row }, &Line::styled("✂", WARNING));
            }
            if is_cursor {
                select(buffer, row);
            }
        }
        panel.scroll.position()
    }
}
