//! A decision record on its way past the user, in their editor or in a dialog.

use anyhow::{Context, Result};
use secateur_tui::Screen;

use super::{Awaited, Driver, sentence};
use crate::commands::Given;
use crate::commands::slash::{self, Caller};
use crate::screen::editor::{self, Editing};
use crate::screen::lookups::Lookups;
use crate::tree::{Family, record};

impl Driver {
    pub(super) fn write_record(&mut self, caller: &Caller) -> Result<()> {
        if editor::command(&caller.place.paths).is_none() {
            self.screen.iter_mut().for_each(Screen::ask_for_record);
            return Ok(());
        }
        let desk = Lookups(caller).desk()?;
        let family = Family::of(caller.store, &Lookups(caller).host(), &desk.row)?;
        self.review = Some((record::blank(&desk, &family), "merge".to_owned()));
        self.revise(caller)
    }

    /// In the user's editor, or else in a dialog.
    pub(super) fn revise(&mut self, caller: &Caller) -> Result<()> {
        let Some((command, (text, _))) = editor::command(&caller.place.paths).zip(self.review.as_ref()) else {
            return self.present_review(caller, None);
        };
        let (editing, effect) = Editing::start(command, text)?;
        self.screen.iter_mut().for_each(|screen| screen.wait("waiting for the editor".to_owned(), false, caller.now));
        self.awaited = Some(Awaited::Editor(editing));
        self.effects.push(effect);
        Ok(())
    }

    /// Saving confirms. Without a save, the user is asked.
    pub(super) fn edited(&mut self, caller: &Caller, editing: Editing) -> Result<()> {
        let Some((saved, (text, _))) = editing.finish()?.zip(self.review.as_mut()) else {
            return self.present_review(caller, None);
        };
        if saved.trim().is_empty() {
            return record::check(&saved);
        }
        *text = saved;
        self.approve(caller)
    }

    fn present_review(&mut self, caller: &Caller, problem: Option<String>) -> Result<()> {
        let (screen, (text, line)) =
            self.screen.as_mut().zip(self.review.as_ref()).context("No record is under review.")?;
        let is_tournament = slash::words(line).contains(&"--tournament");
        screen.review(text, problem.as_deref(), editor::command(&caller.place.paths).is_some(), is_tournament);
        Ok(())
    }

    /// A record that cannot land stays under review, so that the user's writing is not lost.
    pub(super) fn approve(&mut self, caller: &Caller) -> Result<()> {
        let (text, line) = self.review.clone().context("No record is under review.")?;
        match slash::run(caller, &line, Given { draft: Some(&text), confirmed: true }) {
            Ok(outcome) => self.follow(caller, outcome),
            Err(error) => self.present_review(caller, Some(sentence(&error))),
        }
    }
}
