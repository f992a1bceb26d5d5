//! The commands that act on the cursor's row, or open and close something.

use super::Screen;
use super::draw::Lanes;
use crate::dialog::Dialog;
use crate::inspector::Inspector;
use crate::intent::Intent;
use crate::keys::Command;
use crate::model::{Item, Seen, What};
use crate::panels::PanelKind;
use crate::questions::{self, NO_ROW};
use crate::scroll::Scroll;
use crate::source::{Answer, Source};

pub const OUTSIDE: &str = "That is not in this branch's context.";

impl Screen {
    pub(super) fn act(&mut self, command: Command, source: &dyn Source) -> Answer<Option<Intent>> {
        use Command::*;
        match command {
            Back => return Ok((!self.leave_topmost()).then_some(Intent::Close)),
            Help => self.help = self.help.is_none().then(Scroll::default),
            Undo | Redo => return Ok(Some(Intent::run([command.entry().name]))),
            Export => return Ok(Some(Intent::run(["decisions", "--export"]))),
            Consumers => self.toggle_panel(PanelKind::Consumers, source)?,
            Decisions => self.toggle_panel(PanelKind::Decisions, source)?,
            Panel => self.toggle_panel(PanelKind::Context, source)?,
            Request => self.toggle_panel(PanelKind::Request, source)?,
            Auto => self.mark_automatically(source)?,
            Merge => self.dialog = Some(questions::merge(&self.tree)?),
            Crop if self.panel.is_some() => return self.apply_marks(),
            _ if self.panel.is_some() => {}

            Go if self.cropping.is_some() => return self.apply_marks(),
            Go if self.item().is_some_and(Item::is_record) => self.inspector = Some(self::Inspector::new(true)),
            Go => return self.go(),
            Branch => self.dialog = Some(self.branch_dialog()?),
            Label => self.dialog = Some(self.label_dialog()?),
            Pin => return self.pin().map(Some),
            Restore => return self.restore().map(Some),
            Copy => return self.copy(source).map(Some),
            Crop if self.cropping.is_some() => self.leave_crop_mode(),
            Crop => _ = self.enter_crop_mode(),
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
            FilterPick => self.dialog = Some(questions::filter(self.outline.filter)),
            FilterPrev => self.rearrange(|screen| screen.outline.filter = screen.outline.filter.previous()),
            Search => self.search = Some(self.search_text.as_str().into()),
            _ => {}
        }
        Ok(None)
    }

    /// Says whether there was anything to leave but the tree itself.
    fn leave_topmost(&mut self) -> bool {
        if self.help.is_some() {
            self.help = None;
        } else if self.panel.is_some() {
            self.panel = None;
        } else if self.inspector_fills() {
            self.inspector = None;
        } else if self.cropping.is_some() {
            self.leave_crop_mode();
        } else if self.outline.query.is_some() {
            self.search_for(String::new());
        } else {
            return false;
        }
        true
    }

    fn label_dialog(&self) -> Answer<Dialog> {
        let (row, item) = self.row().zip(self.item().filter(|item| !item.is_record())).ok_or(NO_ROW)?;
        Ok(questions::label(&self.tree.branches[row.branch], item))
    }

    /// The cursor's row as a target of `pin` and `restore`. A closed turn is the whole turn.
    fn target(&self) -> Answer<(String, &Item)> {
        let (row, item) = self.row().zip(self.item()).ok_or(NO_ROW)?;
        match item.seen {
            _ if item.is_record() => Err("A record outlives every fold as it is.".into()),
            Seen::Outside => Err(OUTSIDE.into()),
            Seen::Unsent => Err("That has not been sent yet, so it goes whole with the next request.".into()),
            _ if row.is_closed_turn() => Ok((format!("t{}", item.turn), item)),
            _ => Ok((item.part.to_string(), item)),
        }
    }

    fn pin(&self) -> Answer<Intent> {
        let (target, item) = self.target()?;
        Ok(Intent::run([if matches!(item.seen, Seen::Pinned(_)) { "unpin" } else { "pin" }, &target]))
    }

    fn restore(&self) -> Answer<Intent> {
        let (target, _) = self.target()?;
        let items = self.row().map_or(&[][..], |row| row.items(&self.tree));
        match items.iter().any(|item| item.seen.is_covered()) {
            true => Ok(Intent::run(["restore", &target])),
            false => Err("That is in the prompt already.".into()),
        }
    }

    fn copy(&self, source: &dyn Source) -> Answer<Intent> {
        let branch = &self.tree.branches[self.row().ok_or(NO_ROW)?.branch];
        Ok(Intent::Copy(match self.item().map(|item| (item.what, item.part)) {
            Some((What::Part(_), part)) => source.detail(&branch.session, part, false)?.body,
            Some((What::Decision(number) | What::Summary(number), _)) => source.record(&branch.session, number)?,
            None => branch.session.clone(),
        }))
    }
}
