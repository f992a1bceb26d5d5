//! Takes each key, paste and click to whatever is on top.

use ratatui::layout::Position;
use secateur_core::transcript::Millis;
use serde::Deserialize;
use ts_rs::TS;

use crate::dialog::{self, Form, Next};
use crate::draw::Lanes;
use crate::inspector::Inspector;
use crate::intent::{Answer, Intent, Source};
use crate::keys::{Command, Stroke};
use crate::list::Scroll;
use crate::outline::{self, FILTERS, RowKind};
use crate::panels::PanelKind;
use crate::screen::Screen;

const WHEEL_ROWS: isize = 3;
/// A click this near to a row's start is on its fold marker.
const MARKER_COLUMNS: u16 = 8;

pub enum Input {
    Key(Stroke),
    Paste(String),
    Mouse(Mouse, Position),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Mouse {
    Click,
    Up,
    Down,
}

impl Screen {
    pub fn handle(&mut self, input: Input, source: &dyn Source, now: Millis) -> Option<Intent> {
        self.message = None;
        let intent = match input {
            _ if self.work.is_some() => return self.while_waiting(input, now),
            Input::Key(stroke) => self.key(stroke, source, now),
            Input::Paste(text) => Ok(self.typed(|input| dialog::type_text(input, &text))),
            Input::Mouse(mouse, at) => self.mouse(mouse, at, source),
        };
        let intent = intent.unwrap_or_else(|error| {
            self.fail(error);
            None
        });
        intent.or(self.has_run_its_errand().then_some(Intent::Close))
    }

    fn while_waiting(&mut self, input: Input, now: Millis) -> Option<Intent> {
        let Input::Key(stroke) = input else { return None };
        let backs_out = matches!(stroke.to_string().as_str(), "escape" | "ctrl+c")
            || self.keymap.press(&mut self.pending, stroke, now) == Some(Command::Back);
        (backs_out && self.work.as_ref()?.can_cancel).then_some(Intent::Cancel)
    }

    fn key(&mut self, stroke: Stroke, source: &dyn Source, now: Millis) -> Answer<Option<Intent>> {
        let is_typing =
            matches!(&self.dialog, Some(dialog) if matches!(dialog.form, Form::Line { .. })) || self.search.is_some();
        let is_modal = is_typing || self.dialog.is_some();
        // These work whatever is rebound, so that there is always a way out.
        let command = match stroke.to_string().as_str() {
            "ctrl+c" if !is_modal => return Ok(Some(Intent::Close)),
            "ctrl+c" | "escape" if is_modal => Some(Command::Back),
            "enter" if is_modal => Some(Command::Go),
            "up" if is_modal => Some(Command::Up),
            "down" if is_modal => Some(Command::Down),
            _ if is_typing => return Ok(self.typed(|input| dialog::edit(input, &stroke))),
            _ if self.keymap.sequences(Command::Open).any(|keys| keys == [stroke.clone()]) => {
                return Ok(Some(Intent::Close));
            }
            _ => self.keymap.press(&mut self.pending, stroke, now),
        };
        command.map_or(Ok(None), |command| self.command(command, source))
    }

    fn typed(&mut self, change: impl FnOnce(&mut tui_input::Input)) -> Option<Intent> {
        if let Some(Form::Line { input, .. }) = self.dialog.as_mut().map(|dialog| &mut dialog.form) {
            change(input);
        } else if let Some(input) = &mut self.search {
            change(input);
            let text = input.value().to_owned();
            self.search_for(text);
        }
        None
    }

    fn search_for(&mut self, text: String) {
        self.outline.found.clear();
        self.rearrange(|screen| (screen.outline.query, screen.search_text) = (outline::query(&text), text));
    }

    /// Too slow for each keystroke, so it waits for Enter.
    fn search_whole_texts(&mut self, source: &dyn Source) -> Answer<Option<Intent>> {
        for branch in &self.tree.branches {
            let parts = source.find(&branch.session, &self.search_text)?;
            self.outline.found.extend(parts.into_iter().map(|part| (branch.key, part)));
        }
        Ok(self.rearrange(|_| {}))
    }

    fn command(&mut self, command: Command, source: &dyn Source) -> Answer<Option<Intent>> {
        if self.dialog.is_some() {
            return Ok(self.in_dialog(command));
        }
        if self.search.is_some() && matches!(command, Command::Go | Command::Back) {
            self.search = None;
            if command == Command::Go {
                return self.search_whole_texts(source);
            }
            self.search_for(String::new());
            return Ok(None);
        }
        let is_paging = matches!(command, Command::InspectorUp | Command::InspectorDown);
        let is_full = self.inspector.as_ref().is_some_and(|inspector| inspector.fills(self.zones.screen.width));
        let inspector = self.inspector.as_mut().filter(|_| self.panel.is_none() && (is_paging || is_full));
        let text = self.help.as_mut().filter(|_| is_paging).or(inspector.map(|inspector| &mut inspector.scroll));
        if text.is_some_and(|text| text.turn(command)) {
            return Ok(None);
        }
        if let Some(outcome) = self.in_panel(command, source) {
            return outcome;
        }
        if self.panel.is_none() && self.navigate(command) {
            return Ok(None);
        }
        self.act(command, source)
    }

    fn in_dialog(&mut self, command: Command) -> Option<Intent> {
        let dialog = self.dialog.as_mut()?;
        match (command, &mut dialog.form) {
            (Command::Back, _) => self.dialog = None,
            (Command::Go, _) => return self.dialog.take().and_then(|dialog| self.follow(dialog.answer())),
            (Command::Up | Command::Down, Form::Menu { scroll, .. }) => drop(scroll.steer(command)),
            (_, Form::Menu { scroll, .. }) if dialog.lead_scroll.position().is_none() => drop(scroll.steer(command)),
            _ => drop(dialog.lead_scroll.turn(command)),
        }
        None
    }

    pub(crate) fn follow(&mut self, next: Next) -> Option<Intent> {
        match next {
            Next::Nothing => {}
            Next::Ask(dialog) => self.dialog = Some(*dialog),
            Next::Filter(filter) => return self.rearrange(|screen| screen.outline.filter = filter),
            Next::Do(intent) => return Some(intent),
        }
        None
    }

    fn act(&mut self, command: Command, source: &dyn Source) -> Answer<Option<Intent>> {
        use Command::*;
        match command {
            Back => return Ok(self.back()),
            Help => self.help = self.help.is_none().then(Scroll::default),
            Undo | Redo => return Ok(Some(Intent::run([command.entry().name]))),
            Export => return Ok(Some(Intent::run(["decisions", "--export"]))),
            Consumers => self.toggle_panel(PanelKind::Consumers, source)?,
            Decisions => self.toggle_panel(PanelKind::Decisions, source)?,
            Panel => self.toggle_panel(PanelKind::Context, source)?,
            Request => self.toggle_panel(PanelKind::Request, source)?,
            Auto => self.mark_automatically(source)?,
            Merge => self.dialog = Some(self.merge_dialog()?),
            Crop if self.panel.is_some() => return self.apply_marks(),
            _ if self.panel.is_some() => {}

            Go if self.cropping.is_some() => return self.apply_marks(),
            Go if self.item().is_some_and(|item| item.is_record()) => self.inspector = Some(self::Inspector::new(true)),
            Go => return self.go(),
            Branch => self.dialog = Some(self.branch_dialog()?),
            Label => self.dialog = Some(self.label_dialog()?),
            Pin => return self.pin().map(Some),
            Restore => return self.restore().map(Some),
            Copy => return self.copy(source).map(Some),
            Crop if self.cropping.is_some() => return Ok(self.leave_crop_mode()),
            Crop => drop(self.enter_crop_mode()),
            CropToggleMode => self.enter_crop_mode().by_turn ^= true,
            Mark => self.mark_row(source)?,
            Inspector | InspectorFull => {
                let is_full = command == InspectorFull;
                let is_shown = self.inspector.as_ref().is_some_and(|shown| shown.is_full || !is_full);
                self.inspector = (!is_shown).then(|| self::Inspector::new(is_full));
            }
            ModeDuration | ModeTurns | LanesOff => {
                self.lanes = (command != LanesOff).then(|| Lanes::new(command == ModeDuration))
            }
            FilterPick => self.dialog = Some(self.filter_dialog()),
            FilterPrev => {
                let (previous, ..) = FILTERS[(self.outline.filter as usize + FILTERS.len() - 1) % FILTERS.len()];
                return Ok(self.follow(Next::Filter(previous)));
            }
            Search => self.search = Some(self.search_text.as_str().into()),
            _ => {}
        }
        Ok(None)
    }

    /// Leaves one thing at a time, the topmost first.
    fn back(&mut self) -> Option<Intent> {
        let width = self.zones.screen.width;
        if self.help.take().is_some()
            || self.panel.take().is_some()
            || self.inspector.take_if(|shown| shown.fills(width)).is_some()
        {
            None
        } else if self.cropping.is_some() {
            self.leave_crop_mode()
        } else if self.outline.query.is_some() {
            self.search_for(String::new());
            None
        } else {
            Some(Intent::Close)
        }
    }

    fn mouse(&mut self, mouse: Mouse, at: Position, source: &dyn Source) -> Answer<Option<Intent>> {
        if mouse == Mouse::Click {
            return self.click(at).map_or(Ok(None), |command| self.command(command, source));
        }
        let rows = if mouse == Mouse::Up { -WHEEL_ROWS } else { WHEEL_ROWS };
        match (&mut self.dialog, &mut self.help, &mut self.inspector, &mut self.panel) {
            (Some(dialog), ..) => match &mut dialog.form {
                Form::Menu { scroll, .. } if self.zones.options.contains(at) => scroll.roll(rows.signum()),
                _ => dialog.lead_scroll.slide(rows),
            },
            (_, Some(help), ..) if self.zones.help.contains(at) => help.slide(rows),
            (.., Some(panel)) => panel.scroll.roll(rows),
            (.., Some(inspector), _) if self.zones.inspector.contains(at) => inspector.scroll.slide(rows),
            _ => {
                self.scroll.roll(rows);
                self.settle(rows > 0);
            }
        }
        Ok(None)
    }

    /// A click selects, and one on what is selected already does what its key would.
    fn click(&mut self, at: Position) -> Option<Command> {
        if let Some((_, command)) = self.zones.buttons.iter().find(|(zone, _)| zone.contains(at)) {
            return Some(*command);
        }
        let (scroll, zone) = match (self.dialog.as_mut().map(|dialog| &mut dialog.form), &mut self.panel) {
            (Some(Form::Menu { scroll, .. }), _) => (scroll, self.zones.options),
            (Some(Form::Line { .. }), _) => return None,
            (None, Some(panel)) => (&mut panel.scroll, self.zones.rows),
            (None, None) => (&mut self.scroll, self.zones.rows),
        };
        let row =
            zone.contains(at).then(|| scroll.top + usize::from(at.y - zone.y)).filter(|row| *row < scroll.length)?;
        let was_selected = std::mem::replace(&mut scroll.cursor, row) == row;
        if self.dialog.is_some() || self.panel.is_some() {
            return (was_selected || self.dialog.is_some()).then_some(Command::Go);
        }
        self.settle(true);
        let row = self.row()?;
        let is_on_marker = at.x < zone.x + 2 * row.depth + MARKER_COLUMNS;
        match row.kind {
            _ if self.cropping.is_some() => Some(Command::Mark),
            RowKind::Turn { .. } if was_selected || is_on_marker => Some(Command::FoldToggle),
            RowKind::Header { .. } if was_selected || is_on_marker => Some(Command::Toggle),
            RowKind::Ancestor if was_selected => Some(Command::Go),
            _ => was_selected.then_some(Command::Inspector),
        }
    }
}
