//! The size of the next prompt, in one line. The prompt line and the tree's header show the same one.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::paint::{BAD, GOOD, INFO, MUTED, PLAIN, SPECIAL, WARNING, filled, put, size, span};

const CELLS: usize = 5;
const NAME_CHARS: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Gauge {
    /// `None` on a trunk.
    pub branch: Option<String>,
    pub tokens: u32,
    pub window: u32,
    /// Of the last prompt that the provider reported, what it read from its cache, and the whole.
    pub cached: Option<(u32, u32)>,
    /// The last large change, in percent, and its cause.
    pub jump: Option<(i32, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Band {
    Low,
    Healthy,
    Filling,
    Red,
}

impl Band {
    pub(crate) fn look(self) -> (&'static str, Style) {
        match self {
            Band::Low => ("low", INFO),
            Band::Healthy => ("healthy", GOOD),
            Band::Filling => ("filling", WARNING),
            Band::Red => ("red", BAD),
        }
    }
}

impl Gauge {
    pub fn band(&self) -> Band {
        match u64::from(self.tokens) * 100 / u64::from(self.window.max(1)) {
            ..25 => Band::Low,
            25..60 => Band::Healthy,
            60..85 => Band::Filling,
            _ => Band::Red,
        }
    }

    pub(crate) fn cached_percent(&self) -> Option<u32> {
        self.cached.map(|(read, whole)| (f64::from(read) * 100.0 / f64::from(whole.max(1))).round() as u32)
    }

    /// What does not fit in `width` is left off, the least needed first.
    pub(crate) fn line(&self, width: usize, with_branch: bool) -> Line<'static> {
        let (band, style) = self.band().look();
        let full = filled(self.tokens, self.window, CELLS);
        let warm = full * self.cached_percent().unwrap_or(0) as usize / 100;
        let branch = self.branch.as_ref().filter(|_| with_branch).map(|name| {
            vec![span(format!("⎇ {}", secateur_core::text::inline(name, NAME_CHARS)), SPECIAL), span(" · ", MUTED)]
        });
        let meter = vec![
            span("ctx ", MUTED),
            span("▒".repeat(warm), style),
            span("▓".repeat(full - warm), style),
            span("░".repeat(CELLS - full) + " ", MUTED),
        ];
        let sizes =
            vec![span(format!("~{}", size(self.tokens)), PLAIN), span(format!("/{}", size(self.window)), MUTED)];
        let cached = self.cached_percent().map(|percent| vec![span(format!(" · {percent}% cached"), MUTED)]);
        let jump = self.jump.as_ref().map(|(percent, cause)| {
            let (arrow, style) = if *percent > 0 { ("▲", WARNING) } else { ("▼", GOOD) };
            vec![span(format!(" {arrow}{percent:+}%"), style), span(format!(" ({cause})"), MUTED)]
        });
        let band = vec![span(" · ", MUTED), span(band, style)];
        let mut parts = [branch, Some(meter), Some(sizes), Some(band), cached, jump];
        let [branch, meter, _sizes, band, cached, jump] = std::array::from_fn(|place| place);
        for spare in [jump, cached, band, meter, branch] {
            if parts.iter().flatten().flatten().map(Span::width).sum::<usize>() > width {
                parts[spare] = None;
            }
        }
        parts.into_iter().flatten().flatten().collect()
    }

    /// One row, as wide as it needs to be and at most `width`.
    pub fn draw(&self, width: u16) -> Buffer {
        let line = self.line(width.into(), true);
        let area = Rect::new(0, 0, width.min(line.width() as u16), 1);
        let mut buffer = Buffer::empty(area);
        put(&mut buffer, area, &line);
        buffer
    }
}
