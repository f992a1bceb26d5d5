//! Divides the screen, and draws its parts.

mod dialog;
mod footer;
mod header;
mod help;
mod lanes;
mod panel;
mod row;

pub use lanes::Lanes;
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};
use secateur_core::transcript::Millis;

use super::{Screen, Zones};
use crate::paint::{ACCENT, CURSOR, KEY, MUTED, SELECTED, put, span};
use crate::source::Source;

const LEAST_WIDTH: u16 = 30;
const LEAST_HEIGHT: u16 = 8;
const MAX_INSPECTOR_WIDTH: u16 = 90;

/// Takes rows off the top of `area`.
fn take_top(area: &mut Rect, rows: u16) -> Rect {
    let taken = Rect { height: rows.min(area.height), ..*area };
    (area.y, area.height) = (taken.bottom(), area.height - taken.height);
    taken
}

fn take_bottom(area: &mut Rect, rows: u16) -> Rect {
    let rest = take_top(area, area.height.saturating_sub(rows));
    std::mem::replace(area, rest)
}

fn put_lines<'a>(buffer: &mut Buffer, area: Rect, lines: impl IntoIterator<Item = &'a Line<'a>>) {
    area.rows().zip(lines).for_each(|(row, line)| put(buffer, row, line));
}

/// A key and what it does, with a gap before whatever follows.
fn key_hint(key: String, verb: &str) -> [Span<'static>; 2] {
    [span(key, KEY), span(format!(" {verb}  "), MUTED)]
}

/// What is left of a row beside the cursor's column.
fn beside_cursor(row: Rect) -> Rect {
    Rect { x: row.x + 2, width: row.width - 2, ..row }
}

/// A line across, with a caption near its end.
fn rule(buffer: &mut Buffer, area: Rect, caption: Option<String>) {
    let caption = caption.map_or(String::new(), |caption| format!(" {caption} ─"));
    put(buffer, area, &Line::styled(format!("{caption:─>0$}", usize::from(area.width)), MUTED));
}

/// Marks the row that the cursor is on, in a way that needs no colour.
fn select(buffer: &mut Buffer, row: Rect) {
    buffer.set_style(row, SELECTED);
    put(buffer, Rect { width: 1, ..row }, &Line::styled(CURSOR, ACCENT));
}

impl Screen {
    pub fn draw(&mut self, buffer: &mut Buffer, source: &dyn Source, now: Millis) {
        let screen = buffer.area;
        self.zones = Zones { screen, ..Zones::default() };
        if screen.width < LEAST_WIDTH || screen.height < LEAST_HEIGHT {
            return put(buffer, screen, &Line::styled("The window is too small.", MUTED));
        }
        if self.panel.as_ref().is_some_and(|panel| panel.width != screen.width)
            && let Err(error) = self.refresh_panel(source)
        {
            self.fail(error);
        }
        let mut body = screen.inner(Margin::new(1, 0));
        let [title, status, upper_rule] = [1; 3].map(|rows| take_top(&mut body, rows));
        let note = self.note(body.width, now);
        let [keys, note_area, lower_rule] = [1, note.len() as u16, 1].map(|rows| take_bottom(&mut body, rows));
        rule(buffer, upper_rule, None);
        let caption = self.draw_help(buffer, &mut body);
        let position = self.draw_body(buffer, body, source);
        rule(buffer, lower_rule, caption.or(position));
        self.draw_title(buffer, title);
        self.draw_status(buffer, status);
        put_lines(buffer, note_area, &note);
        self.draw_keys(buffer, keys);
        if let Some(dialog) = &mut self.dialog {
            self.zones.options = dialog::draw(dialog, buffer, Rect { height: screen.height - 1, ..screen });
        }
    }

    /// Returns the place in whatever scrolls there.
    fn draw_body(&mut self, buffer: &mut Buffer, mut body: Rect, source: &dyn Source) -> Option<String> {
        if self.panel.is_some() {
            return self.draw_panel(buffer, body);
        }
        if self.inspector_fills() {
            self.zones.inspector = body;
        } else {
            self.draw_lanes(buffer, &mut body);
            if self.inspector.is_some() {
                let width = (body.width * 2 / 5).min(MAX_INSPECTOR_WIDTH);
                self.zones.inspector = Rect { x: body.right() - width, width, ..body };
                body.width -= width + 3;
                let edge = Rect { x: body.right() + 1, width: 1, ..body };
                edge.rows().for_each(|row| put(buffer, row, &Line::styled("│", MUTED)));
            }
            self.draw_rows(buffer, body);
        }
        let (inspector, area) = (self.inspector.as_mut()?, self.zones.inspector);
        inspector.show(&self.tree, self.rows.get(self.scroll.cursor), area.width, source);
        let shown = inspector.scroll.page(area.height, inspector.lines.len());
        put_lines(buffer, area, &inspector.lines[shown]);
        inspector.scroll.position()
    }
}
