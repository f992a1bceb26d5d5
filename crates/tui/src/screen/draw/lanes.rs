//! The timeline: a pill for each prompt, step and call, in a window that follows the cursor.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use secateur_core::outline::Kind;
use secateur_core::transcript::Millis;

use super::{rule, take_top};
use crate::model::{Item, Seen, What};
use crate::outline::Filter;
use crate::paint::{ACCENT, BAD, INFO, INVERTED, MUTED, SPECIAL, put};
use crate::screen::Screen;

const LANES: [(&str, Style); 3] = [("Input", ACCENT), ("Model", SPECIAL), ("Tools", INFO)];
/// Beside the window: the lanes' names, and how many events are hidden on each side.
const LEFT: u16 = 13;
const RIGHT: u16 = 7;
/// The row under the lanes, which shows where the window is.
const OVERVIEW: usize = LANES.len();
const LEAST_HEIGHT: u16 = 8;
const LEAST_TURNS: usize = 3;
/// One prompt can run for hundreds of steps, which are worth a timeline too.
const LEAST_CALLS: usize = 12;
const MS_PER_CELL: Millis = 5_000;
/// A pause over lunch would otherwise push everything else out of the window.
const MAX_CELLS: Millis = 12;

pub struct Lanes {
    by_duration: bool,
    /// The first cell in the window. It starts at the newest events.
    start: usize,
}

impl Lanes {
    pub fn new(by_duration: bool) -> Lanes {
        Lanes { by_duration, start: usize::MAX }
    }

    /// The cells to show. They recentre on the selected event when it nears an edge.
    fn window(&mut self, events: &[Event], total: usize, width: usize) -> Range<usize> {
        let last_start = total.saturating_sub(width);
        self.start = self.start.min(last_start);
        if let Some(focus) = events.iter().find(|event| event.is_selected).map(|event| event.cells.start) {
            let edge = width / 10;
            if focus < self.start + edge || focus + edge >= self.start + width {
                self.start = focus.saturating_sub(width / 2).min(last_start);
            }
        }
        self.start..self.start + width
    }
}

struct Event {
    lane: usize,
    cells: Range<usize>,
    starts_turn: bool,
    has_failed: bool,
    is_selected: bool,
}

fn lane(item: &Item) -> usize {
    match item.what {
        _ if item.is_call() => 2,
        What::Part(Kind::Assistant | Kind::Thought) => 1,
        _ => 0,
    }
}

impl Screen {
    /// The history that the cursor is in. Folding does not thin it, but the filter does.
    fn events(&self, by_duration: bool) -> Vec<Event> {
        let (tree, cursor) = (&self.tree, self.row().map(|row| (row.branch, row.span())));
        let is_on_path = self.item().is_none_or(|item| item.seen != Seen::Outside);
        let branch = cursor.as_ref().filter(|_| !is_on_path).map_or(tree.here, |(branch, _)| *branch);
        let (items, filter): (Vec<_>, _) = (tree.history(branch).collect(), self.outline.filter);
        let (mut events, mut end, mut turn) = (Vec::new(), 0, None);
        let messages: Vec<_> = items.chunk_by(|a, b| a.2.part.message == b.2.part.message).collect();
        for (at, message) in messages.iter().enumerate() {
            let next = messages.get(at + 1).filter(|next| !next.iter().any(|(_, _, item)| item.starts_turn));
            let duration = message[0]
                .2
                .time
                .zip(next.and_then(|next| next[0].2.time))
                .map_or(0, |(from, to)| to.saturating_sub(from));
            for (place_in_message, (branch, place, item)) in message.iter().enumerate() {
                // A step that says nothing still shows in the model's lane.
                let is_silent_step = place_in_message == 0
                    && item.what == What::Part(Kind::Thought)
                    && message.iter().all(|other| other.2.what != What::Part(Kind::Assistant));
                if !(filter.shows(item) || is_silent_step && filter == Filter::Default) {
                    continue;
                }
                let starts_turn = turn.replace(item.turn).is_some_and(|last| last != item.turn);
                let is_timed = by_duration && lane(item) > 0 && place_in_message + 1 == message.len();
                let width = if is_timed { (duration / MS_PER_CELL).clamp(1, MAX_CELLS) as usize } else { 1 };
                let start = end + usize::from(starts_turn);
                end = start + width;
                let is_selected = cursor.as_ref().is_some_and(|(at, span)| at == branch && span.contains(place));
                events.push(Event {
                    lane: lane(item),
                    cells: start..end,
                    starts_turn,
                    has_failed: item.has_failed(),
                    is_selected,
                });
            }
        }
        events
    }

    fn is_worth_a_timeline(&self) -> bool {
        let has = |least: usize, counts: fn(&Item) -> bool| {
            self.tree.current_history().filter(|item| counts(item)).nth(least - 1).is_some()
        };
        has(LEAST_TURNS, |item| item.starts_turn) || has(LEAST_CALLS, Item::is_call)
    }

    pub(super) fn draw_lanes(&mut self, buffer: &mut Buffer, body: &mut Rect) {
        let Some(Lanes { by_duration, .. }) = self.lanes else { return };
        if body.height < LEAST_HEIGHT {
            return;
        }
        if !self.is_worth_a_timeline() {
            return put(buffer, take_top(body, 1), &Line::styled("  There is too little for a timeline yet.", MUTED));
        }
        let events = self.events(by_duration);
        let (total, width) = (events.last().map_or(0, |last| last.cells.end), usize::from(body.width - LEFT - RIGHT));
        let Some(window) = self.lanes.as_mut().map(|lanes| lanes.window(&events, total, width)) else { return };
        let before = events.partition_point(|event| event.cells.end <= window.start);
        let end = events.partition_point(|event| event.cells.start < window.end);

        let area = take_top(body, LANES.len() as u16 + u16::from(total > width));
        let mut canvas = Canvas { buffer, area, window };
        events[before..end].iter().for_each(|event| canvas.event(event));
        if total > width {
            canvas.overview(&events, total);
        }
        canvas.margins(before, events.len() - end);
        let scale = if by_duration { format!("{} s", MS_PER_CELL / 1_000) } else { "an event".to_owned() };
        rule(buffer, take_top(body, 1), Some(format!("a cell is {scale}")));
    }
}

struct Canvas<'a> {
    buffer: &'a mut Buffer,
    area: Rect,
    window: Range<usize>,
}

impl Canvas<'_> {
    fn cell(&mut self, column: usize, lane: usize, glyph: &str, style: Style) {
        self.buffer.set_string(self.area.x + LEFT + column as u16, self.area.y + lane as u16, glyph, style);
    }

    fn event(&mut self, event: &Event) {
        let Range { start, end } = self.window;
        if event.starts_turn && event.cells.start > start {
            (0..LANES.len()).for_each(|lane| self.cell(event.cells.start - 1 - start, lane, "│", MUTED));
        }
        let style = if event.has_failed { BAD } else { LANES[event.lane].1 };
        let style = if event.is_selected { style.patch(INVERTED) } else { style };
        for column in event.cells.start.max(start)..event.cells.end.min(end) {
            self.cell(column - start, event.lane, "▬", style);
        }
    }

    /// All `total` cells on one row, with the window's place and the failures outside it.
    fn overview(&mut self, events: &[Event], total: usize) {
        let width = self.window.len();
        let scaled = |column: usize| column * width / total;
        let seen = scaled(self.window.start)..=scaled(self.window.end - 1);
        for column in 0..width {
            let (glyph, style) = if seen.contains(&column) { ("━", ACCENT) } else { ("─", MUTED) };
            self.cell(column, OVERVIEW, glyph, style);
        }
        let failures = events.iter().filter(|event| event.has_failed).map(|event| scaled(event.cells.start));
        failures.filter(|column| !seen.contains(column)).for_each(|column| self.cell(column, OVERVIEW, "·", BAD));
    }

    /// `before` and `after` count the events outside the window.
    fn margins(&mut self, before: usize, after: usize) {
        let area = self.area;
        for (row, name) in area.rows().zip(LANES.map(|(name, _)| name).into_iter().chain(["all"])) {
            put(self.buffer, row, &Line::styled(name, MUTED));
        }
        let mut note =
            |x: u16, text: String| put(self.buffer, Rect { x, width: 6, ..area }, &Line::styled(text, MUTED));
        if before > 0 {
            note(area.x + 6, format!("{:>6}", format!("…{before}")));
        }
        if after > 0 {
            note(area.right() - RIGHT + 1, format!("{after}…"));
        }
    }
}
