//! The timeline: a pill for each prompt, step and call, in a window that follows the cursor.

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
const LEFT: u16 = 13;
const RIGHT: u16 = 7;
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
}

struct Event {
    lane: usize,
    cells: std::ops::Range<usize>,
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
            let duration =
                message[0].2.time.zip(next.and_then(|next| next[0].2.time)).map_or(0, |(from, to)| to - from);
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

    pub(super) fn draw_lanes(&mut self, buffer: &mut Buffer, body: &mut Rect) {
        let Some(by_duration) = self.lanes.as_ref().map(|lanes| lanes.by_duration).filter(|_| body.height > 7) else {
            return;
        };
        let has = |least: usize, counts: fn(&Item) -> bool| {
            self.tree.history(self.tree.here).filter(|(_, _, item)| counts(item)).nth(least - 1).is_some()
        };
        if !has(LEAST_TURNS, |item| item.starts_turn) && !has(LEAST_CALLS, Item::is_call) {
            return put(buffer, take_top(body, 1), &Line::styled("  There is too little for a timeline yet.", MUTED));
        }
        let events = self.events(by_duration);
        let (total, width) = (events.last().map_or(0, |last| last.cells.end), usize::from(body.width - LEFT - RIGHT));
        let Some(Lanes { start, .. }) = &mut self.lanes else { return };
        *start = (*start).min(total.saturating_sub(width));
        if let Some(focus) = events.iter().find(|event| event.is_selected).map(|event| event.cells.start) {
            let edge = width / 10;
            if focus < *start + edge || focus + edge >= *start + width {
                *start = focus.saturating_sub(width / 2).min(total.saturating_sub(width));
            }
        }
        let window = *start..*start + width;

        let area = take_top(body, if total > width { 4 } else { 3 });
        let mut cell = |column: usize, lane: usize, glyph: &str, style: Style| {
            buffer.set_string(area.x + LEFT + column as u16, area.y + lane as u16, glyph, style)
        };
        let shown = events.partition_point(|event| event.cells.end <= window.start)
            ..events.partition_point(|event| event.cells.start < window.end);
        for event in &events[shown.clone()] {
            if event.starts_turn && event.cells.start > window.start {
                (0..LANES.len()).for_each(|lane| cell(event.cells.start - 1 - window.start, lane, "│", MUTED));
            }
            let style = if event.has_failed { BAD } else { LANES[event.lane].1 };
            for column in event.cells.clone().filter(|column| window.contains(column)) {
                cell(
                    column - window.start,
                    event.lane,
                    "▬",
                    if event.is_selected { style.patch(INVERTED) } else { style },
                );
            }
        }
        if total > width {
            let scaled = |column: usize| column * width / total;
            let seen = scaled(window.start)..=scaled(window.end - 1);
            (0..width).for_each(|column| {
                if seen.contains(&column) { cell(column, 3, "━", ACCENT) } else { cell(column, 3, "─", MUTED) }
            });
            let failures = events.iter().filter(|event| event.has_failed).map(|event| scaled(event.cells.start));
            failures.filter(|column| !seen.contains(column)).for_each(|column| cell(column, 3, "·", BAD));
        }
        for (row, name) in area.rows().zip(LANES.map(|(name, _)| name).into_iter().chain(["all"])) {
            put(buffer, row, &Line::styled(name, MUTED));
        }
        let (before, after) = (shown.start, events.len() - shown.end);
        let hidden =
            [(before, 6, format!("{:>6}", format!("…{before}"))), (after, area.width - RIGHT + 1, format!("{after}…"))];
        for (_, x, text) in hidden.into_iter().filter(|(n, ..)| *n > 0) {
            put(buffer, Rect { x: area.x + x, width: 6, ..area }, &Line::styled(text, MUTED));
        }
        rule(
            buffer,
            take_top(body, 1),
            Some(if by_duration { "a cell is 5 s" } else { "a cell is an event" }.to_owned()),
        );
    }
}
