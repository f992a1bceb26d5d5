//! Under the body: what is going on or what the cursor is on, and the keys that apply.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use secateur_core::text::inline;
use secateur_core::transcript::Millis;
use unicode_width::UnicodeWidthStr;

use crate::inspector::explanation;
use crate::keys::Command;
use crate::model::Item;
use crate::paint::{ACCENT, BAD, GOOD, KEY, MUTED, PLAIN, put, size, span, wrap};
use crate::panels::PanelKind;
use crate::screen::{Screen, Work};

const MAX_NOTE_ROWS: usize = 3;
const MAX_VERB_CHARS: usize = 30;
/// Between two hints.
const GAP: usize = 2;
const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];

struct Hint {
    key: String,
    verb: String,
    command: Command,
}

impl Hint {
    fn width(&self) -> usize {
        self.key.width() + 1 + self.verb.width() + GAP
    }
}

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
        if let Some(work) = &self.work {
            return vec![progress(work, now)];
        }
        let (text, style) = match (&self.message, price) {
            (Some(Err(error)), _) | (None, Some(Err(error))) => (error, BAD),
            (Some(Ok(message)), _) => (message, GOOD),
            (None, Some(Ok(price))) => (price, PLAIN),
            (None, None) => {
                let about =
                    self.item().filter(|_| self.panel.is_none()).map(|item| explanation(item, self.tree.last_rewrite));
                return vec![Line::styled(about.unwrap_or_default(), MUTED)];
            }
        };
        let mut lines = wrap(&text.trim().replace('\n', " "), width, style);
        lines.resize(lines.len().clamp(1, MAX_NOTE_ROWS), Line::default());
        lines
    }

    /// While the host works, or a dialog or a search is open. These keys cannot be rebound.
    fn fixed_hints(&self) -> Option<Vec<Hint>> {
        use Command::{Back, Down, Go};
        let hints: &[_] = match (&self.work, &self.dialog) {
            (Some(work), _) if work.can_cancel => &[("esc", "cancels", Back)],
            (Some(_), _) => &[],
            (_, Some(dialog)) if dialog.is_line() => &[("⏎", "accept", Go), ("esc", "cancel", Back)],
            (_, Some(_)) => &[("↑↓", "choose", Down), ("⏎", "accept", Go), ("esc", "cancel", Back)],
            _ if self.search.is_some() => {
                &[("⏎", "keep it, and search whole texts too", Go), ("esc", "clear it", Back)]
            }
            _ => return None,
        };
        Some(hints.iter().map(|&(key, verb, command)| Hint { key: key.into(), verb: verb.into(), command }).collect())
    }

    /// What `Go` would do now, and the other commands that are worth naming.
    fn offers(&self) -> (Option<String>, &'static [Command]) {
        use Command::*;
        match &self.panel {
            Some(panel) => {
                let go = panel.entry().and_then(|entry| match entry.action(Go) {
                    Some(action) => Some(action.verb),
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
            None if self.inspector_fills() => (None, &[InspectorDown, InspectorUp, NextTurn, Copy, Pin, Restore]),
            None if self.cropping.is_some() => (Some("apply".to_owned()), &[Mark, Auto, CropToggleMode]),
            None if self.rows.is_empty() => (None, &[]),
            None => {
                let go = match self.destination() {
                    _ if self.item().is_some_and(Item::is_record) => "read it".to_owned(),
                    Some((_, what)) => inline(&what, MAX_VERB_CHARS),
                    None => "carry on here".to_owned(),
                };
                (Some(go), &[Branch, Merge, Crop, Undo, Consumers, Inspector, Search, Request, Panel])
            }
        }
    }

    fn hints(&self) -> Vec<Hint> {
        if let Some(hints) = self.fixed_hints() {
            return hints;
        }
        let usual = |key: String, command: Command| Hint { key, verb: command.entry().verb.to_owned(), command };
        let continuations: Vec<_> =
            self.keymap.continuations(&self.pending).map(|(rest, command)| usual(rest, command)).collect();
        if !continuations.is_empty() {
            return continuations;
        }
        let (go, commands) = self.offers();
        let go = self.keymap.label(Command::Go).zip(go).map(|(key, verb)| Hint { key, verb, command: Command::Go });
        let commands = commands.iter().chain(&[Command::Back, Command::Help]);
        go.into_iter()
            .chain(commands.filter_map(|&command| Some(usual(self.keymap.label(command)?, command))))
            .collect()
    }

    /// What does not fit is dropped from the right, but the last hint stays: it leads to the others.
    pub(super) fn draw_keys(&mut self, buffer: &mut Buffer, mut area: Rect) {
        let mut hints = self.hints();
        while hints.len() > 1 && hints.iter().map(Hint::width).sum::<usize>() > usize::from(area.width) + GAP {
            hints.remove(hints.len() - 2);
        }
        for hint in hints {
            let zone = Rect { width: (hint.width() as u16).min(area.width), ..area };
            put(buffer, zone, &Line::from(vec![span(hint.key, KEY), span(format!(" {}", hint.verb), MUTED)]));
            self.zones.buttons.push((zone, hint.command));
            (area.x, area.width) = (zone.right(), area.width - zone.width);
        }
    }
}
