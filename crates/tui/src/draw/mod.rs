//! Divides the screen, and draws its parts.

mod dialog;
mod footer;
mod header;
mod lanes;
mod row;

pub use lanes::Lanes;
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;
use secateur_core::transcript::Millis;

use crate::intent::Source;
use crate::paint::{ACCENT, CURSOR, KEY, MUTED, SELECTED, WARNING, put, span, spread};
use crate::screen::{Screen, Zones};

const LEAST: (u16, u16) = (30, 8);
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
        if screen.width < LEAST.0 || screen.height < LEAST.1 {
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
        let mut caption = self.draw_help(buffer, &mut body);
        let position = self.draw_body(buffer, body, source);
        rule(buffer, lower_rule, caption.take().or(position));
        self.draw_title(buffer, title);
        self.draw_status(buffer, status);
        note_area.rows().zip(&note).for_each(|(row, line)| put(buffer, row, line));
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
        let fills = self.inspector.as_ref().map(|inspector| inspector.fills(self.zones.screen.width));
        if fills == Some(true) {
            self.zones.inspector = body;
        } else {
            self.draw_lanes(buffer, &mut body);
            if fills.is_some() {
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
        area.rows().zip(&inspector.lines[shown]).for_each(|(row, line)| put(buffer, row, line));
        inspector.scroll.position()
    }

    fn draw_panel(&mut self, buffer: &mut Buffer, area: Rect) -> Option<String> {
        let panel = self.panel.as_mut()?;
        self.zones.rows = area;
        for (row, at) in area.rows().zip(panel.scroll.window(area.height, panel.entries.len())) {
            let (entry, is_cursor) = (&panel.entries[at], at == panel.scroll.cursor);
            let is_marked = self
                .cropping
                .as_ref()
                .zip(entry.part)
                .is_some_and(|(cropping, part)| cropping.marks.results.contains(&part));
            let mut right = Line::default();
            for (command, name, _) in entry.actions.iter().filter(|_| is_cursor) {
                right.extend(
                    self.keymap
                        .label(*command)
                        .into_iter()
                        .flat_map(|key| [span(key, KEY), span(format!(" {name}  "), MUTED)]),
                );
            }
            right.extend(
                entry
                    .right
                    .spans
                    .iter()
                    .map(|piece| span(piece.content.as_ref(), entry.right.style.patch(piece.style))),
            );
            spread(buffer, Rect { x: row.x + 2, width: row.width - 2, ..row }, &entry.line, &right, 16);
            if is_marked {
                put(buffer, Rect { x: row.x + 4, width: 1, ..row }, &Line::styled("✂", WARNING));
            }
            if is_cursor {
                select(buffer, row);
            }
        }
        panel.scroll.position()
    }

    /// The help goes under the rows that it explains. Returns the place in it.
    fn draw_help(&mut self, buffer: &mut Buffer, body: &mut Rect) -> Option<String> {
        let scroll = self.help.as_mut()?;
        let lines = crate::help::lines(&self.keymap, body.width.into());
        let mut area = take_bottom(body, (body.height * 2 / 3).min(lines.len() as u16 + 1));
        rule(buffer, take_top(&mut area, 1), Some(format!("Secateur {}", env!("CARGO_PKG_VERSION"))));
        let shown = &lines[scroll.page(area.height, lines.len())];
        area.rows().zip(shown).for_each(|(row, (_, line))| put(buffer, row, line));
        self.zones.help = area;
        Some(format!("{} · {}", scroll.position()?, shown.first()?.0))
    }
}
