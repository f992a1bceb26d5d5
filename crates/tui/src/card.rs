//! The card in the host's sidebar.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use serde::Serialize;
use ts_rs::TS;

use crate::keys::{Command, Keymap};
use crate::model::{Allowance, Overview};
use crate::paint::{ACCENT, BAD, GOOD, INFO, MUTED, PLAIN, SPECIAL, STRONG, bar, counts, size, span, spread};

const MAX_DECISIONS: usize = 3;
const NAME_WIDTH: usize = 8;
const FIGURES_WIDTH: usize = 11;
const BUTTONS: [(&str, &str); 4] =
    [("status", "status"), ("profile", "tree profile"), ("resume", "tree resume"), ("purge", "tree purge")];

/// Cells that run a command when they are clicked.
#[derive(Debug, Serialize, TS)]
pub struct Button {
    pub x: u16,
    pub y: u16,
    pub width: u16,
    pub line: String,
}

/// `name ━━━──── 1.2k/4.0k`, in `width` columns.
pub(crate) fn meter(name: &str, Allowance { used, cap }: Allowance, style: Style, width: usize) -> Line<'static> {
    let figures = format!("{:>FIGURES_WIDTH$}", format!("{}/{}", size(used), size(cap)));
    let name = format!("{name:NAME_WIDTH$}");
    let [full, empty] =
        bar(used, cap, width.saturating_sub(name.len() + FIGURES_WIDTH), if used > cap { BAD } else { style });
    Line::from(vec![span(name, MUTED), full, empty, span(figures, PLAIN)])
}

pub(crate) fn saving(overview: &Overview) -> Option<Line<'static>> {
    let (amount, share) = overview.saving.as_ref()?;
    let style = if *share < 0.0 { MUTED } else { GOOD };
    let percent = (share * 100.0).round_ties_even() as i64;
    Some(Line::from(vec![span("est. net saving ", MUTED), span(format!("{amount} ({percent}%)"), style)]))
}

pub(crate) fn covered(overview: &Overview) -> Line<'static> {
    let kinds = counts(&[(overview.folded_steps as usize, "step"), (overview.crops as usize, "crop")]);
    match kinds.iter().map(|kind| format!(" · {kind}")).collect::<String>() {
        kinds if kinds.is_empty() && overview.covered_tokens == 0 => Line::styled("nothing covered", MUTED),
        kinds => {
            Line::from(vec![span(format!("✂ ~{} covered", size(overview.covered_tokens)), PLAIN), span(kinds, MUTED)])
        }
    }
}

pub fn draw(overview: &Overview, keymap: &Keymap, width: u16) -> (Buffer, Vec<Button>) {
    let (gauge, columns) = (&overview.gauge, usize::from(width));
    let muted = |text: String| Line::styled(text, MUTED);
    let mut lines = vec![Line::styled("Secateur", STRONG)];
    lines.extend(gauge.branch.as_ref().map(|name| Line::styled(format!("⎇ {name}"), SPECIAL)));
    lines.extend([
        muted(overview.standing.clone()),
        muted(format!("{} · profile {}", overview.mode, overview.profile)),
        meter("memory", overview.memory, INFO, columns),
        meter("working", overview.working_set, gauge.band().look().1, columns),
        covered(overview),
    ]);
    let cached = gauge.cached.zip(gauge.cached_percent());
    lines.extend(
        cached.map(|((read, whole), percent)| muted(format!("{} cached of {} ({percent}%)", size(read), size(whole)))),
    );
    lines.extend(saving(overview));
    let mut buttons = Vec::new();
    let mut button = |lines: &[Line], x: usize, width: usize, line: &str| {
        buttons.push(Button { x: x as u16, y: lines.len() as u16, width: width as u16, line: line.to_owned() })
    };
    for decision in overview.decisions.iter().rev().take(MAX_DECISIONS).rev() {
        button(&lines, 0, columns, "decisions");
        lines.push(Line::from(vec![span("◆ ", INFO), span(decision.clone(), MUTED)]));
    }
    let mut row = Line::default();
    for (name, line) in BUTTONS {
        if row.width() + name.len() + 2 > columns {
            lines.push(std::mem::take(&mut row));
        }
        button(&lines, row.width(), name.len() + 2, line);
        row.extend([span(format!("[{name}]"), ACCENT), span(" ", PLAIN)]);
    }
    row.spans.pop();
    lines.push(row);
    button(&lines, 0, columns, "tree");
    lines.push(muted(keymap.label(Command::Open).map_or("/tree".to_owned(), |key| format!("/tree · {key}"))));

    let mut buffer = Buffer::empty(Rect::new(0, 0, width, lines.len() as u16));
    for (row, line) in buffer.area.rows().zip(&lines) {
        let version = if row.y == 0 { muted(overview.version.clone()) } else { Line::default() };
        spread(&mut buffer, row, line, &version, usize::MAX);
    }
    (buffer, buttons)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loss_that_rounds_to_nothing_has_no_sign() {
        let line = |share| saving(&Overview { saving: Some(("-$0.01".into(), share)), ..Overview::default() }).unwrap();
        assert_eq!(line(-0.004).to_string(), "est. net saving -$0.01 (0%)");
        assert_eq!(line(-0.02).to_string(), "est. net saving -$0.01 (-2%)");
    }
}
