//! Crop mode: marks, their price, and the second thought that a protected result needs.

use secateur_core::transcript::PartId;

use super::Screen;
use super::act::OUTSIDE;
use crate::intent::{Intent, Marks};
use crate::model::{Item, Seen, What};
use crate::questions;
use crate::source::{Answer, Source};

pub struct Cropping {
    pub marks: Marks,
    pub by_turn: bool,
    pub price: Answer<String>,
    /// A protected result that one more press marks.
    warned: Option<PartId>,
}

impl Cropping {
    pub fn has_marked(&self, item: &Item) -> bool {
        let is_marked = self.marks.results.contains(&item.part) || self.marks.turns.contains(&item.turn);
        is_marked && item.is_said_here()
    }
}

impl Screen {
    pub(super) fn enter_crop_mode(&mut self) -> &mut Cropping {
        let new = || Cropping { marks: Marks::default(), by_turn: false, price: Ok(String::new()), warned: None };
        if self.cropping.is_none() {
            self.rearrange(|screen| screen.cropping = Some(new()));
        }
        self.cropping.get_or_insert_with(new)
    }

    pub(super) fn leave_crop_mode(&mut self) {
        self.rearrange(|screen| screen.cropping = None);
    }

    fn change_marks(&mut self, source: &dyn Source, change: impl FnOnce(&mut Marks)) {
        let cropping = self.enter_crop_mode();
        change(&mut cropping.marks);
        cropping.warned = None;
        self.price_marks(source);
    }

    pub(super) fn price_marks(&mut self, source: &dyn Source) {
        if let Some(cropping) = &mut self.cropping {
            cropping.price = if cropping.marks.is_empty() { Ok(String::new()) } else { source.price(&cropping.marks) };
        }
    }

    pub(super) fn mark_row(&mut self, source: &dyn Source) -> Answer<()> {
        let item = self.item().ok_or("Put the cursor on a result or a turn.")?.clone();
        match (item.what, item.seen) {
            (_, Seen::Outside) => Err(OUTSIDE.into()),
            (What::Decision(number) | What::Summary(number), _) => {
                self.dialog = Some(questions::retire(number));
                Ok(())
            }
            (_, Seen::Unsent) => {
                Err("That has not been sent yet, so it can be cropped only after the next request.".into())
            }
            _ if self.cropping.as_ref().is_some_and(|cropping| cropping.by_turn) => {
                self.change_marks(source, |marks| toggle(&mut marks.turns, item.turn));
                Ok(())
            }
            _ if item.is_croppable() => self.mark_result(item.part, source),
            (_, Seen::Pinned(_)) => Err("That is pinned. Unpin it first.".into()),
            (_, seen) if seen.is_covered() => Err("That is out of the prompt already.".into()),
            _ => Err("Only a result can be cropped by itself. In crop mode, switch to turns for the rest.".into()),
        }
    }

    pub(super) fn mark_result(&mut self, part: PartId, source: &dyn Source) -> Answer<()> {
        let cropping = self.enter_crop_mode();
        if !cropping.marks.results.contains(&part)
            && cropping.warned.replace(part) != Some(part)
            && let Some(protection) = source.protection(part)?
        {
            return Err(format!("That is {protection}. Mark it again to crop it anyway."));
        }
        self.change_marks(source, |marks| toggle(&mut marks.results, part));
        Ok(())
    }

    pub(super) fn mark_automatically(&mut self, source: &dyn Source) -> Answer<()> {
        let parts = source.suggestions()?;
        if parts.is_empty() {
            return Err("No unprotected result is over 10k tokens and older than two turns.".into());
        }
        self.change_marks(source, |marks| marks.results.extend(parts));
        Ok(())
    }

    pub(super) fn apply_marks(&mut self) -> Answer<Option<Intent>> {
        let cropping =
            self.cropping.as_ref().filter(|cropping| !cropping.marks.is_empty()).ok_or("Nothing is marked.")?;
        let marks = cropping.price.clone().map(|_| cropping.marks.clone())?;
        self.leave_crop_mode();
        Ok(Some(Intent::Crop(marks)))
    }
}

fn toggle<T: Ord>(set: &mut std::collections::BTreeSet<T>, value: T) {
    if !set.remove(&value) {
        set.insert(value);
    }
}
