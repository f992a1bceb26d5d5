//! A dialog, in a box over the middle of the screen.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Widget};
use unicode_width::UnicodeWidthStr;

use super::{put_lines, rule, select, take_top};
use crate::dialog::{Dialog, Form};
use crate::paint::{ACCENT, INVERTED, KEY, MUTED, PLAIN, STRONG, put, span, wrap};

const MAX_WIDTH: u16 = 84;
const MAX_OPTIONS: usize = 12;

/// The part of a line being typed that is around its cursor.
pub fn input_line(input: &tui_input::Input, width: u16) -> [Span<'_>; 3] {
    let (value, at) = (input.value(), secateur_core::text::char_offset(input.value(), input.cursor()));
    let (before, after) = value.split_at(at);
    let fits = |start: &usize| before[*start..].width() + 2 <= width.into();
    let fitting = before.char_indices().rev().map(|(start, _)| start).take_while(fits).last().unwrap_or(at);
    let (under, after) = after.split_at(after.ceil_char_boundary(1));
    [span(&before[fitting..], PLAIN), span(if under.is_empty() { " " } else { under }, INVERTED), span(after, PLAIN)]
}

/// Returns where the options are.
pub fn draw(dialog: &mut Dialog, buffer: &mut Buffer, screen: Rect) -> Rect {
    let width = MAX_WIDTH.min(screen.width - 2);
    let lead = wrap(&dialog.lead, width - 4, PLAIN);
    let form_rows = match &dialog.form {
        Form::Menu { options, .. } => options.len().min(MAX_OPTIONS).min(usize::from(screen.height) - 4) as u16,
        Form::Line { .. } => 1,
    };
    let gap = u16::from(!lead.is_empty());
    let lead_rows = lead.len().min(usize::from(screen.height.saturating_sub(form_rows + 5).max(1))) as u16;
    let height = lead_rows + gap + form_rows + 2;
    let area = Rect::new(screen.x + (screen.width - width) / 2, screen.y + (screen.height - height) / 2, width, height);
    // A margin, so that no wide character is cut in half by the border.
    let margin = Rect { x: area.x - 1, width: width + 2, ..area };
    for row in margin.rows().filter(|row| row.x > 0) {
        let edge = &mut buffer[(row.x - 1, row.y)];
        if edge.symbol().width() > 1 {
            edge.set_symbol(" ");
        }
    }
    Clear.render(margin, buffer);
    Block::bordered().border_type(BorderType::Rounded).border_style(ACCENT).render(area, buffer);
    put(buffer, area.inner(Margin::new(2, 0)), &Line::styled(format!(" {} ", dialog.title), KEY));

    let mut inside = area.inner(Margin::new(2, 1));
    let shown = dialog.lead_scroll.page(lead_rows, lead.len());
    put_lines(buffer, take_top(&mut inside, lead_rows), &lead[shown]);
    let gap = take_top(&mut inside, gap);
    if let Some(position) = dialog.lead_scroll.position() {
        rule(buffer, gap, Some(format!("{position} · PgUp PgDn")));
    }
    match &mut dialog.form {
        Form::Line { input, .. } => {
            put(buffer, inside, &[span("› ", KEY)].into_iter().chain(input_line(input, inside.width - 2)).collect());
        }
        Form::Menu { options, scroll } => {
            let names = options.iter().map(|option| option.name.width()).max().unwrap_or(0) + 2;
            for (row, at) in inside.rows().zip(scroll.window(inside.height, options.len())) {
                let (option, is_cursor) = (&options[at], at == scroll.cursor);
                let padding = " ".repeat(if option.about.is_empty() { 0 } else { names - option.name.width() });
                let name = span(format!("  {}{padding}", option.name), if is_cursor { STRONG } else { PLAIN });
                put(buffer, row, &Line::from(vec![name, span(option.about.as_str(), MUTED)]));
                if is_cursor {
                    select(buffer, row);
                }
            }
        }
    }
    inside
}
