//! Under the body: what is going on or what the cursor is on, and the keys that apply.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use secateur_core::transcript::Millis;
use unicode_width::UnicodeWidthStr;

use crate::dialog::Form;
use crate::inspector::explanation;
use crate::keys::Command;
use crate::paint::{ACCENT, BAD, GOOD, KEY, MUTED, PLAIN, put, size, span, wrap};
use crate::panels::PanelKind;
use crate::screen::{Screen, Work};

const MAX_NOTE_ROWS: usize = 3;
const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];

fn progress(work: &Work, now: Millis) -> Line<'static> {
    let elapsed = (now - work.since).max(0);
    let section =
        work.draft.lines().rev().find_map(|line| line.strip_prefix("## ")).map(|heading| format!(" · {heading}"));
    let length = (!work.draft.is_empty()).then(|| format!(" · {} chars", size(work.draft.chars().count() as u32)));
    let details = format!("{}{} · {}s", section.unwrap_or_default(), length.unwrap_or_default(), elapsed / 1_000);
    let spinner = SPINNER[(elapsed / 100) as usize % SPINNER.len()];
    Line::from(vec![span(format!("{spinner} "), ACCENT), span(work.what.clone(), PLAIN), span(details, MUTED)])
}

impl Screen {
    pub(super) fn note(&self, width: u16, now: Millis) -> Vec<Line<'static>> {
        let price =
            self.cropping.as_ref().filter(|cropping| !cropping.marks.is_empty()).map(|cropping| &cropping.price);
        let (text, style) = match (&self.work, &self.message, price) {
            (Some(work), ..) => return vec![progress(work, now)],
            (_, Some((error, true)), _) | (_, None, Some(Err(error))) => (error, BAD),
            (_, Some((message, false)), _) => (message, GOOD),
            (_, None, Some(Ok(price))) => (price, PLAIN),
            _ => {
                let about =
                    self.item().filter(|_| self.panel.is_none()).map(|item| explanation(item, self.tree.last_rewrite));
                return vec![Line::styled(about.unwrap_or_default(), MUTED)];
            }
        };
        let mut lines = wrap(&text.trim().replace('\n', " "), width, style);
        lines.resize(lines.len().clamp(1, MAX_NOTE_ROWS), Line::default());
        lines
    }

    /// Each key with its verb and its command.
    fn hints(&self) -> Vec<(String, String, Command)> {
        use Command::*;
        let fixed = |hints: &[(&str, &str, Command)]| {
            hints.iter().map(|&(key, verb, command)| (key.into(), verb.into(), command)).collect()
        };
        let continuations = self
            .keymap
            .continuations(&self.pending)
            .map(|(rest, command)| (rest, command.entry().verb.to_owned(), command));
        let continuations: Vec<_> = continuations.collect();
        let is_inspecting = self.inspector.as_ref().is_some_and(|inspector| inspector.fills(self.zones.screen.width));
        let (go, commands): (Option<String>, &[Command]) = match (self.dialog.as_ref(), self.panel.as_ref()) {
            _ if self.work.as_ref().is_some_and(|work| work.can_cancel) => return fixed(&[("esc", "cancels", Back)]),
            _ if self.work.is_some() => return Vec::new(),
            (Some(dialog), _) if matches!(dialog.form, Form::Line { .. }) => {
                return fixed(&[("⏎", "accept", Go), ("esc", "cancel", Back)]);
            }
            (Some(_), _) => return fixed(&[("↑↓", "choose", Down), ("⏎", "accept", Go), ("esc", "cancel", Back)]),
            _ if self.search.is_some() => {
                return fixed(&[("⏎", "keep it, and search whole texts too", Go), ("esc", "clear it", Back)]);
            }
            _ if !continuations.is_empty() => return continuations,
            (_, Some(panel)) => {
                let go = panel.entry().and_then(|entry| match entry.actions.iter().find(|(key, ..)| *key == Go) {
                    Some((_, name, _)) => Some(*name),
                    None if entry.group.is_some() => Some("open or close"),
                    None => self.cropping.as_ref().map(|_| "apply"),
                });
                let commands: &[Command] = match panel.kind {
                    PanelKind::Consumers => &[Mark, Auto, Copy, Undo],
                    PanelKind::Decisions => &[Export, Copy, Undo],
                    PanelKind::Context => &[Undo, Consumers, Decisions],
                    PanelKind::Request => &[Copy, PageDown],
                };
                (go.map(str::to_owned), commands)
            }
            _ if is_inspecting => (None, &[InspectorDown, InspectorUp, NextTurn, Copy, Pin, Restore]),
            _ if self.cropping.is_some() => (Some("apply".to_owned()), &[Mark, Auto, CropToggleMode]),
            _ if self.rows.is_empty() => (None, &[]),
            _ => {
                let go = match self.item().filter(|item| item.is_record()) {
                    Some(_) => "read it".to_owned(),
                    None => self
                        .destination()
                        .map_or("carry on here".to_owned(), |(_, what)| secateur_core::text::inline(&what, 30)),
                };
                (Some(go), &[Branch, Merge, Crop, Undo, Consumers, Inspector, Search, Request, Panel])
            }
        };
        let verbs = commands.iter().chain(&[Back, Help]).map(|command| (command.entry().verb.to_owned(), *command));
        let verbs = go.map(|go| (go, Go)).into_iter().chain(verbs);
        verbs.filter_map(|(verb, command)| Some((self.keymap.label(command)?, verb, command))).collect()
    }

    /// What does not fit is dropped from the right, but the last hint stays: it leads to the others.
    pub(super) fn draw_keys(&mut self, buffer: &mut Buffer, mut area: Rect) {
        let mut hints = self.hints();
        let width = |(key, verb, _): &(String, String, Command)| key.width() + verb.width() + 3;
        while hints.len() > 1 && hints.iter().map(width).sum::<usize>() > usize::from(area.width) + 2 {
            hints.remove(hints.len() - 2);
        }
        for hint in hints {
            let zone = Rect { width: (width(&hint) as u16).min(area.width), ..area };
            put(buffer, zone, &Line::from(vec![span(hint.0, KEY), span(format!(" {}", hint.1), MUTED)]));
            self.zones.buttons.push((zone, hint.2));
            (area.x, area.width) = (zone.right(), area.width - zone.width);
        }
    }
}
