//! What the commands that need a model share. Each runs twice: to word the prompt, and then to take the answer.

use std::ops::Range;

use anyhow::anyhow;
use secateur_core::text::block_quote;

use crate::desk::Desk;
use crate::quote;

pub fn helper_model(desk: &Desk) -> String {
    desk.settings.helper_model.as_ref().unwrap_or(&desk.model.name).clone()
}

pub fn unusable() -> anyhow::Error {
    anyhow!("The model's answer was not usable, so nothing was changed.")
}

/// What the model now sees of `messages`, quoted, and cut from the start to half of the window.
pub fn transcript(desk: &Desk, messages: Range<u32>, with_checkpoint: bool) -> String {
    let view = desk.edited_view();
    let shown = view.parts(desk.session.live()).filter(|(id, _)| messages.contains(&id.message));
    let entries = shown.map(|(_, part)| quote::entry(part.content, part.body(), quote::EXCERPT_BYTES));
    let checkpoint = with_checkpoint.then(|| block_quote(&view.checkpoint)).filter(|_| !view.checkpoint.is_empty());
    checkpoint.unwrap_or_default() + &quote::newest_that_fit(entries.collect(), desk.budget().hard.tokens / 2)
}
