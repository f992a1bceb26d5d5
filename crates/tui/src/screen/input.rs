//! Takes each key, paste and click to whatever is on top.

use ratatui::layout::Position;
use secateur_core::transcript::Millis;

use super::{Mouse, Screen};
use crate::dialog::{self, Dialog, Form, Next};
use crate::intent::Intent;
use crate::keys::{Command, Stroke};
use crate::outline;
use crate::source::{Answer, Source};

pub enum Input {
    Key(Stroke),
    Paste(String),
    Mouse(Mouse, Position),
}

impl Screen {
    pub fn handle(&mut self, input: Input, source: &dyn Source, now: Millis) -> Option<Intent> {
        self.message = None;
        let intent = match input {
            _ if self.work.is_some() => return self.while_waiting(input, now),
            Input::Key(stroke) => self.key(stroke, source, now),
            Input::Paste(text) => {
                self.typed(|input| dialog::type_text(input, &text));
                Ok(None)
            }
            Input::Mouse(Mouse::Click, at) => self.click(at).map_or(Ok(None), |command| self.command(command, source)),
            Input::Mouse(wheel, at) => {
                self.wheel(wheel == Mouse::Down, at);
                Ok(None)
            }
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
        let is_typing = self.dialog.as_ref().is_some_and(Dialog::is_line) || self.search.is_some();
        let is_modal = is_typing || self.dialog.is_some();
        // These work whatever is rebound, so that there is always a way out.
        let command = match stroke.to_string().as_str() {
            "ctrl+c" if !is_modal => return Ok(Some(Intent::Close)),
            "ctrl+c" | "escape" if is_modal => Some(Command::Back),
            "enter" if is_modal => Some(Command::Go),
            "up" if is_modal => Some(Command::Up),
            "down" if is_modal => Some(Command::Down),
            _ if is_typing => {
                self.typed(|input| dialog::edit(input, &stroke));
                None
            }
            _ if self.keymap.sequences(Command::Open).any(|keys| keys == [stroke.clone()]) => {
                return Ok(Some(Intent::Close));
            }
            _ => self.keymap.press(&mut self.pending, stroke, now),
        };
        command.map_or(Ok(None), |command| self.command(command, source))
    }

    fn typed(&mut self, change: impl FnOnce(&mut tui_input::Input)) {
        if let Some(Form::Line { input, .. }) = self.dialog.as_mut().map(|dialog| &mut dialog.form) {
            change(input);
        } else if let Some(input) = &mut self.search {
            change(input);
            let text = input.value().to_owned();
            self.search_for(text);
        }
    }

    pub(super) fn search_for(&mut self, text: String) {
        self.outline.found.clear();
        self.rearrange(|screen| (screen.outline.query, screen.search_text) = (outline::query(&text), text));
    }

    /// Too slow for each keystroke, so it waits for Enter.
    fn search_whole_texts(&mut self, source: &dyn Source) -> Answer<()> {
        for branch in &self.tree.branches {
            let parts = source.find(&branch.session, &self.search_text)?;
            self.outline.found.extend(parts.into_iter().map(|part| (branch.key, part)));
        }
        self.lay_out(self.spot());
        Ok(())
    }

    fn command(&mut self, command: Command, source: &dyn Source) -> Answer<Option<Intent>> {
        if self.dialog.is_some() {
            return Ok(self.in_dialog(command));
        }
        if self.search.is_some() && matches!(command, Command::Go | Command::Back) {
            self.search = None;
            if command == Command::Go {
                self.search_whole_texts(source)?;
            } else {
                self.search_for(String::new());
            }
            return Ok(None);
        }
        if self.scroll_text(command) {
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

    /// Says whether the command was for the help or the inspector.
    fn scroll_text(&mut self, command: Command) -> bool {
        let is_paging = matches!(command, Command::InspectorUp | Command::InspectorDown);
        let is_for_inspector = self.panel.is_none() && (is_paging || self.inspector_fills());
        match (&mut self.help, &mut self.inspector) {
            (Some(help), _) if is_paging => help.turn(command),
            (_, Some(inspector)) if is_for_inspector => inspector.scroll.turn(command),
            _ => false,
        }
    }

    fn in_dialog(&mut self, command: Command) -> Option<Intent> {
        match command {
            Command::Back => self.dialog = None,
            Command::Go => return self.dialog.take().and_then(|dialog| self.follow(dialog.answer())),
            _ => self.dialog.as_mut()?.steer(command),
        }
        None
    }

    pub(super) fn follow(&mut self, next: Next) -> Option<Intent> {
        match next {
            Next::Nothing => {}
            Next::Ask(dialog) => self.dialog = Some(*dialog),
            Next::Filter(filter) => self.rearrange(|screen| screen.outline.filter = filter),
            Next::Do(intent) => return Some(intent),
        }
        None
    }
}
