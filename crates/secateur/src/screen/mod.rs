//! Runs the screens of `secateur_tui` on stored sessions, inside OpenCode and in a terminal.

mod copy;
mod driver;
mod editor;
mod glance;
mod load;
mod lookups;
mod overview;
pub mod terminal;
pub mod wire;

use anyhow::Result;
use secateur_core::settings::Settings;
use secateur_tui::keys::{Command, Keymap};

use crate::commands::slash::Caller;
use driver::{Driver, Home};
use wire::{Event, Frame, Glance, Glanced};

pub use copy::Copied;

/// The screens of one host terminal.
#[derive(Default)]
pub struct Screens {
    driver: Option<Driver>,
    alarms: glance::Alarms,
}

impl Screens {
    pub fn handle(&mut self, caller: &Caller, event: Event) -> Frame {
        if let Event::Open { .. } = event {
            self.driver = Some(Driver::new(Home::Host, caller.session, None));
        }
        let Some(driver) = &mut self.driver else {
            return Frame { effects: vec![wire::Effect::Close], ..Frame::default() };
        };
        let effects = driver.handle(caller, event);
        let rows = driver.draw(caller).map(|buffer| secateur_tui::cells::runs(&buffer));
        Frame { rows, effects, is_busy: driver.is_busy() }
    }

    pub fn glance(&mut self, caller: &Caller, glance: &Glance) -> Result<Glanced> {
        glance::glance(caller, glance, &mut self.alarms)
    }
}

/// The keys that open the tree, as both hosts spell them.
pub fn open_keys(settings: &Settings) -> Vec<String> {
    let (keymap, _) = Keymap::new(&settings.keys);
    keymap.sequences(Command::Open).flatten().map(ToString::to_string).collect()
}
