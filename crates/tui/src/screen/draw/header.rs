//! The two lines above the body.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use secateur_core::text::thousands;

use super::dialog::input_line;
use crate::model::Seen;
use crate::paint::{ACCENT, INVERTED, KEY, MUTED, PLAIN, SPECIAL, STRONG, WARNING, counts, size, span, spread};
use crate::screen::Screen;

const LEAST_TITLE_WIDTH: usize = 28;

impl Screen {
    pub(super) fn draw_title(&self, buffer: &mut Buffer, area: Rect) {
        let tree = &self.tree;
        let mut title = Line::from(span(self.panel.as_ref().map_or("Tree", |panel| panel.kind.title()), KEY));
        title.push_span(span(" · ", MUTED));
        if let Some(here) = tree.current().filter(|here| here.parent.is_some()) {
            title.extend([span(format!("⎇ {}", here.name), SPECIAL.patch(STRONG)), span(" ← ", MUTED)]);
        }
        title.push_span(span(tree.title.as_str(), STRONG));
        let room = usize::from(area.width).saturating_sub(LEAST_TITLE_WIDTH.min(title.width()) + 2);
        let gauge = tree.gauge.as_ref().map(|gauge| gauge.line(room, false));
        spread(buffer, area, &title, &gauge.unwrap_or_default(), 0);
    }

    pub(super) fn draw_status(&self, buffer: &mut Buffer, area: Rect) {
        let mut status = Line::default();
        if let Some(cropping) = &self.cropping {
            let marks = counts(&[(cropping.marks.results.len(), "result"), (cropping.marks.turns.len(), "turn")]);
            let marked = if marks.is_empty() { "nothing".to_owned() } else { marks.join(" and ") };
            let mode = if cropping.by_turn { " CROP turns " } else { " CROP results " };
            status.extend([span(mode, WARNING.patch(INVERTED)), span(format!(" {marked} marked  "), PLAIN)]);
        }
        match (&self.panel, &self.search) {
            (Some(panel), _) => status.push_span(span(panel.summary.as_str(), MUTED)),
            (None, search) => {
                if let Some(input) = search {
                    status.push_span(span("/", KEY));
                    status.extend(input_line(input, area.width / 2));
                    status.push_span("  ");
                } else if self.outline.query.is_some() {
                    status.push_span(span(format!("/{}  ", self.search_text), ACCENT));
                }
                let filter = self.outline.filter.name();
                let (at, rows) = ((self.scroll.cursor + 1).min(self.rows.len()), thousands(self.rows.len() as u64));
                status.push_span(span(format!("filter: {filter} · {}/{rows} rows", thousands(at as u64)), MUTED));
            }
        }
        status.extend(self.tree.caveat.as_ref().map(|caveat| span(format!(" · {caveat}"), WARNING)));
        spread(buffer, area, &status, &Line::styled(self.prompt_at_cursor().unwrap_or_default(), MUTED), usize::MAX);
    }

    /// The provider's own count: a step's prompt, or for a user's message that of the reply to it.
    fn prompt_at_cursor(&self) -> Option<String> {
        let (row, item) = self.row().zip(self.item()).filter(|_| self.panel.is_none())?;
        let onward = self.tree.branches[row.branch].items[row.place()?..].iter();
        let mut reach = onward.take_while(|later| {
            if item.starts_turn { later.turn == item.turn } else { later.part.message == item.part.message }
        });
        let what = if item.starts_turn { "reply" } else { "step" };
        let Some(usage) = reach.find_map(|later| later.usage.filter(|usage| usage.prompt() > 0)) else {
            return (item.seen == Seen::Unsent).then(|| format!("T{} · not sent yet", item.turn));
        };
        let cached =
            if usage.cache_read > 0 { format!(" · {} cached", size(usage.cache_read)) } else { String::new() };
        Some(format!("T{} {what} · prompt {}{cached}", item.turn, size(usage.prompt())))
    }
}
