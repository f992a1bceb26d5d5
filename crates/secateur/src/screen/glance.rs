//! What is always in sight: the gauge, the sidebar card, and the two warnings.

use std::collections::HashMap;

use anyhow::Result;
use secateur_core::settings::Mode;
use secateur_tui::cells::runs;
use secateur_tui::gauge::Band;
use secateur_tui::keys::Keymap;
use secateur_tui::{card, size};

use super::lookups::Lookups;
use super::overview;
use super::wire::{Glance, Glanced};
use crate::commands::slash::Caller;
use crate::notice::Notice;

/// For each session, whether it was in the red and near compaction when it was last looked at.
#[derive(Default)]
pub struct Alarms(HashMap<String, [bool; 2]>);

pub fn glance(caller: &Caller, glance: &Glance, alarms: &mut Alarms) -> Result<Glanced> {
    let Some((present, host, family)) = Lookups(caller).survey()? else { return Ok(Glanced::default()) };
    let (settings, mut glanced) = (caller.settings, Glanced::default());
    let gauge = if settings.sidebar && glance.card_width > 0 {
        let overview = overview::overview(&present, &host, &family)?;
        let (card, buttons) = card::draw(&overview, &Keymap::new(&settings.keys).0, glance.card_width);
        (glanced.card, glanced.buttons) = (runs(&card), buttons);
        overview.gauge
    } else {
        overview::gauge(&present, &family)?
    };
    if settings.gauge {
        let line = gauge.draw(glance.gauge_width);
        (glanced.gauge, glanced.gauge_width) = (runs(&line), line.area.width);
    }

    let desk = &present.desk;
    let raised = [gauge.band() == Band::Red, gauge.tokens >= desk.model.ceiling()];
    let were_raised = alarms.0.insert(glance.session.clone(), raised).unwrap_or_default();
    let sizes = format!("~{} of {} tokens", size(gauge.tokens), size(gauge.window));
    let sequel = match desk.settings.mode == Mode::Manual || desk.session.state().off {
        true => "OpenCode will compact it soon, which loses detail. Crop or merge first, in /tree.",
        false => "Secateur will fold it before OpenCode compacts.",
    };
    let text = match [0, 1].map(|alarm| raised[alarm] && !were_raised[alarm]) {
        [_, true] => Some(format!("The context is nearly full, at {sizes}. {sequel}")),
        [true, _] => Some(format!("The context is in the red, at {sizes}. /context consumers shows what fills it.")),
        _ => None,
    };
    glanced.notices.extend(text.map(Notice::warning));
    Ok(glanced)
}
