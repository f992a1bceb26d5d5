//! The help, laid out from the keymap for the width at hand.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{put_lines, rule, take_bottom, take_top};
use crate::keys::{Group, Keymap, TABLE};
use crate::paint::{ACCENT, BAD, GOOD, INFO, KEY, MUTED, PLAIN, SPECIAL, STRONG, WARNING, span};
use crate::screen::Screen;

const KEY_WIDTH: usize = 8;
const VERB_WIDTH: usize = 16;
const COLUMN_WIDTH: usize = 72;
const VERSION: &str = concat!("Secateur ", env!("CARGO_PKG_VERSION"));

impl Screen {
    /// The help goes under the rows that it explains. Returns the place in it.
    pub(super) fn draw_help(&mut self, buffer: &mut Buffer, body: &mut Rect) -> Option<String> {
        let scroll = self.help.as_mut()?;
        let lines = lines(&self.keymap, body.width.into());
        let mut area = take_bottom(body, (body.height * 2 / 3).min(lines.len() as u16 + 1));
        rule(buffer, take_top(&mut area, 1), Some(VERSION.to_owned()));
        let shown = &lines[scroll.page(area.height, lines.len())];
        put_lines(buffer, area, shown.iter().map(|(_, line)| line));
        self.zones.help = area;
        Some(format!("{} · {}", scroll.position()?, shown.first()?.0))
    }
}

/// Each line with the name of its section.
fn lines(keymap: &Keymap, width: usize) -> Vec<(&'static str, Line<'static>)> {
    let bound = |group: Group| {
        let entries = TABLE.iter().filter(move |entry| entry.group == group);
        entries.map(|entry| (keymap.labels(entry.command), entry)).filter(|(keys, _)| !keys.is_empty())
    };
    let mut lines = Vec::new();
    for (name, group) in [("Act", Group::Act), ("Views", Group::Views)] {
        lines.push((name, Line::styled(name, STRONG)));
        let entries: Vec<_> = bound(group).collect();
        let height = entries.len().div_ceil((width / COLUMN_WIDTH).max(1));
        for row in 0..height {
            let mut line = Line::default();
            for (column, (keys, entry)) in entries.iter().skip(row).step_by(height).enumerate() {
                line.push_span(" ".repeat((column * COLUMN_WIDTH).saturating_sub(line.width())));
                let (keys, verb) =
                    (format!("{:KEY_WIDTH$}", format!("{keys} ")), format!("{:VERB_WIDTH$}", entry.verb));
                line.extend([span(keys, KEY), span(verb, PLAIN), span(entry.about, MUTED)]);
            }
            lines.push((name, line));
        }
    }
    let keys = |group| bound(group).map(|(keys, entry)| (span(keys, KEY), entry.verb)).collect();
    let legend = [
        ("●", ACCENT, "your prompt"),
        ("○", PLAIN, "an answer"),
        ("⚙", MUTED, "a call"),
        ("▸6", ACCENT, "six rows are closed under it"),
        ("⎇", GOOD, "a branch"),
        ("◆", INFO, "a decision"),
        ("≣", SPECIAL, "a summary"),
        ("✗", BAD, "failed"),
        ("⚠", WARNING, "10k tokens or more"),
        ("✂", WARNING, "cropped or stubbed"),
        ("=", MUTED, "repeats an earlier result"),
        ("▹", MUTED, "folded by the planner"),
        ("⚑", GOOD, "pinned or restored"),
        ("~", PLAIN, "estimated"),
    ];
    let legend = legend.into_iter().map(|(glyph, style, meaning)| (span(glyph, style), meaning)).collect();
    for (name, pairs) in [("Move", keys(Group::Move)), ("Fold", keys(Group::Fold)), ("Legend", legend)] {
        lines.extend(packed(name, pairs, width).into_iter().map(|line| (name, line)));
    }
    lines.push(("Legend", Line::styled(VERSION, MUTED)));
    lines
}

fn packed(name: &'static str, pairs: Vec<(Span<'static>, &'static str)>, width: usize) -> Vec<Line<'static>> {
    let (mut lines, mut line) = (Vec::new(), Line::from(span(format!("{name:KEY_WIDTH$}"), STRONG)));
    for (key, meaning) in pairs {
        let needed = key.width() + 1 + meaning.len();
        if line.width() + needed > width {
            lines.push(std::mem::replace(&mut line, Line::raw(" ".repeat(KEY_WIDTH))));
        }
        let gap = " ".repeat(width.saturating_sub(line.width() + needed).min(2));
        line.extend([key, span(format!(" {meaning}{gap}"), MUTED)]);
    }
    lines.push(line);
    lines
}
