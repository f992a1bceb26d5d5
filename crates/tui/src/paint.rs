//! Colours by meaning, and the one way that text gets into cells.

use std::borrow::Cow;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use secateur_core::text::count;

// These colours are only names. `cells` turns them into a host's theme, or into what suits any terminal.
pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const MUTED: Style = Style::new().fg(Color::Gray);
pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const KEY: Style = ACCENT.add_modifier(Modifier::BOLD);
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const WARNING: Style = Style::new().fg(Color::Yellow);
pub const BAD: Style = Style::new().fg(Color::Red);
pub const INFO: Style = Style::new().fg(Color::Blue);
pub const SPECIAL: Style = Style::new().fg(Color::Magenta);
pub const SELECTED: Style = Style::new().bg(Color::DarkGray);
pub const INVERTED: Style = Style::new().add_modifier(Modifier::REVERSED);

/// Starts the row that the cursor is on.
pub const CURSOR: &str = "▌";

pub fn span<'a>(text: impl Into<Cow<'a, str>>, style: Style) -> Span<'a> {
    Span::styled(text, style)
}

/// With a picture for each character that a terminal would obey.
fn visible(text: &str) -> Cow<'_, str> {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}');
    let picture = |c: char| match c {
        '\0'..' ' => char::from_u32(0x2400 + c as u32).unwrap_or('�'),
        _ if c.is_control() || reorders(c) => '�',
        _ => c,
    };
    if text.chars().all(|c| picture(c) == c) { text.into() } else { text.chars().map(picture).collect() }
}

/// Draws on the first row of `area`, and ends with an ellipsis if the line is longer.
pub fn put(buffer: &mut Buffer, area: Rect, line: &Line) {
    let area = area.intersection(buffer.area);
    if area.is_empty() {
        return;
    }
    let end = area.right() - u16::from(line.width() > usize::from(area.width));
    let mut x = area.x;
    for span in &line.spans {
        let (text, room, style) = (visible(&span.content), usize::from(end - x), line.style.patch(span.style));
        x = buffer.set_stringn(x, area.y, &text, room, style).0;
        if end < area.right() && span.width() > room {
            buffer.set_string(x, area.y, "…", style);
            return;
        }
    }
}

/// Draws `right` whole at the row's end and `left` in what remains, unless that leaves it under `least` columns.
pub fn spread(buffer: &mut Buffer, area: Rect, left: &Line, right: &Line, least: usize) {
    let taken = right.width() + 2;
    if right.width() == 0 || taken + least.min(left.width()) > usize::from(area.width) {
        return put(buffer, area, left);
    }
    let taken = taken as u16;
    put(buffer, Rect { width: area.width - taken, ..area }, left);
    put(buffer, Rect { x: area.right() - taken + 2, width: taken - 2, ..area }, right);
}

pub fn wrap(text: &str, width: u16, style: Style) -> Vec<Line<'static>> {
    let (mut lines, width) = (Vec::new(), usize::from(width.max(1)));
    for line in text.lines() {
        let line = visible(&line.replace('\t', "    ")).into_owned();
        if line.len() <= width {
            lines.push(Line::styled(line, style));
        } else {
            lines.extend(textwrap::wrap(&line, width).into_iter().map(|piece| Line::styled(piece.into_owned(), style)));
        }
    }
    lines
}

/// `950`, `4.7k`, `46k`, `1.2M`.
pub fn size(tokens: u32) -> String {
    let tokens = f64::from(tokens);
    match tokens {
        999_500.0.. => format!("{:.1}M", tokens / 1e6),
        9_950.0.. => format!("{:.0}k", tokens / 1e3),
        1_000.0.. => format!("{:.1}k", tokens / 1e3),
        _ => tokens.to_string(),
    }
}

/// How many of `cells` a share fills. Anything at all fills one.
pub fn filled(part: u32, whole: u32, cells: usize) -> usize {
    ((f64::from(part) / f64::from(whole.max(1)) * cells as f64).round() as usize)
        .clamp(usize::from(part > 0).min(cells), cells)
}

pub fn bar(part: u32, whole: u32, cells: usize, style: Style) -> [Span<'static>; 2] {
    let full = filled(part, whole, cells);
    [span("━".repeat(full), style), span("─".repeat(cells - full), MUTED)]
}

/// Each kind of which there are any, as `2 turns`.
pub fn counts(kinds: &[(usize, &str)]) -> Vec<String> {
    kinds.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(*n as u64, noun)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(line: Line, width: u16) -> String {
        let mut buffer = Buffer::empty(Rect::new(0, 0, width, 1));
        put(&mut buffer, Rect::new(0, 0, width, 1), &line);
        crate::cells::text(&buffer)
    }

    #[test]
    fn what_a_terminal_would_obey_is_drawn_as_a_picture() {
        assert_eq!(drawn(Line::raw("\x1b[2J\x07\u{9b}\u{202e}x"), 20), "␛[2J␇��x\n");
    }

    #[test]
    fn a_cut_falls_between_characters_and_ends_the_line() {
        assert_eq!(drawn(Line::from(vec![Span::raw("日本語です"), Span::raw("a")]), 6), "日本…\n");
        assert_eq!(drawn(Line::raw("日本語"), 6), "日本語\n");
    }

    #[test]
    fn sizes_keep_to_four_characters() {
        assert_eq!([999, 1_000, 9_960, 999_499, 999_500].map(size), ["999", "1.0k", "10k", "999k", "1.0M"]);
    }
}
