//! A drawn buffer in the form that each of its homes needs.

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};
use serde::Serialize;
use ts_rs::TS;
use unicode_width::UnicodeWidthStr;

/// A colour of the host's theme.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Ink {
    Text,
    Muted,
    Accent,
    Success,
    Warning,
    Error,
    Info,
    Special,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Paper {
    Plain,
    Selected,
    Inverted,
}

/// Cells of one look: their column, text, colour, background and whether they are bold.
#[derive(Debug, Serialize, TS)]
pub struct Run(pub u16, pub String, pub Ink, pub Paper, pub bool);

fn look(cell: &Cell) -> (Ink, Paper, bool) {
    let ink = match cell.fg {
        Color::Gray => Ink::Muted,
        Color::Cyan => Ink::Accent,
        Color::Green => Ink::Success,
        Color::Yellow => Ink::Warning,
        Color::Red => Ink::Error,
        Color::Blue => Ink::Info,
        Color::Magenta => Ink::Special,
        _ => Ink::Text,
    };
    let paper = match cell.bg {
        _ if cell.modifier.contains(Modifier::REVERSED) => Paper::Inverted,
        Color::DarkGray => Paper::Selected,
        _ => Paper::Plain,
    };
    (ink, paper, cell.modifier.contains(Modifier::BOLD))
}

/// Each row's runs, for a host to paint.
pub fn runs(buffer: &Buffer) -> Vec<Vec<Run>> {
    let row = |cells: &[Cell]| {
        let (mut runs, mut x) = (Vec::<Run>::new(), 0);
        while let Some(cell) = cells.get(x) {
            let ((ink, paper, bold), symbol) = (look(cell), cell.symbol());
            match runs.last_mut() {
                Some(run) if (run.2, run.3, run.4) == (ink, paper, bold) => run.1.push_str(symbol),
                _ => runs.push(Run(x as u16, symbol.to_owned(), ink, paper, bold)),
            }
            x += if symbol.len() == 1 { 1 } else { symbol.width().max(1) };
        }
        runs.retain(|run| run.3 != Paper::Plain || !run.1.trim_end().is_empty());
        runs
    };
    buffer.content.chunks(usize::from(buffer.area.width.max(1))).map(row).collect()
}

/// The text alone, a line for each row.
#[cfg(test)]
pub(crate) fn text(buffer: &Buffer) -> String {
    let line = |runs: Vec<Run>| {
        let line = runs.into_iter().fold(String::new(), |line, Run(x, text, ..)| {
            let gap = usize::from(x).saturating_sub(line.width());
            line + &" ".repeat(gap) + &text
        });
        format!("{}\n", line.trim_end())
    };
    runs(buffer).into_iter().map(line).collect()
}

/// Leaves only what is legible on any background: the terminal's own colours, dimming and inversion.
pub fn for_terminal(buffer: &mut Buffer, has_colour: bool) {
    for cell in &mut buffer.content {
        let (ink, paper, _) = look(cell);
        if paper == Paper::Selected && cell.symbol() != crate::paint::CURSOR {
            cell.modifier.toggle(Modifier::REVERSED);
        } else if ink == Ink::Muted && paper == Paper::Plain {
            cell.modifier.insert(Modifier::DIM);
        }
        if !has_colour || ink == Ink::Muted || cell.bg != Color::Reset {
            cell.fg = Color::Reset;
        }
        cell.bg = Color::Reset;
    }
}
