//! The `context` tool: the model's edits, within their guards.

mod checkout;
mod edits;
mod list;
mod save;
mod submit;

pub use save::erase_saved;

use anyhow::{Result, bail};
use secateur_core::edits::{Edit, With};
use secateur_core::guard::Guard;
use secateur_core::text::excerpt;
use serde::Deserialize;

use super::Reply;
use crate::desk::{Desk, edit_log};
use checkout::checkout;
use edits::{Item, archive, compress, cover, mark, note, unhide};
use list::list;
use submit::{may_edit, submit};

#[derive(Deserialize)]
pub struct Arguments {
    action: Option<String>,
    target: Option<String>,
    text: Option<String>,
    topic: Option<String>,
    items: Option<Vec<Item>>,
}

pub fn run(desk: &mut Desk, arguments: Arguments) -> Result<Reply> {
    let Arguments { action, target, text, topic, items } = arguments;
    let [action, target, text, topic] = [action, target, text, topic].map(Option::unwrap_or_default);
    let action = action.trim().to_lowercase();
    let help = || desk.settings.prompts.get("context-help").to_owned();
    let edit_of: fn(&Desk, &Guard, &Item) -> Result<Edit> = match action.as_str() {
        "help" => return Ok(help().into()),
        "list" => return Ok(list(desk).into()),
        "log" | "tree" => return Ok(edit_log::text(&edit_log::nodes(desk, action == "tree")).into()),
        "save" => return save::save(desk, &target).map(Reply::from),
        "checkout" => return checkout(desk, &target, None).map(Reply::from),
        "fork" => return checkout(desk, &target, Some(&text)).map(Reply::from),
        "compress" => |desk, guard, item| compress(desk, guard, desk.select_messages(&item.target)?, item),
        "archive" => archive,
        "hide" => |desk, guard, item| cover(desk, guard, item, With::Stub),
        "replace" | "externalize" => |desk, guard, item| cover(desk, guard, item, With::Text(note(item)?)),
        "annotate" => |desk, guard, item| cover(desk, guard, item, With::Note(note(item)?)),
        "unhide" => unhide,
        "mark" => mark,
        other => bail!("{} is not an action.\n{}", excerpt(other, 40), help()),
    };
    let items = items.filter(|items| !items.is_empty()).unwrap_or_else(|| vec![Item { target, text, topic }]);
    may_edit(desk, items.len())?;
    let guard = Guard::new(&desk.session, &desk.settings);
    let edits = items.iter().map(|item| edit_of(desk, &guard, item)).collect::<Result<Vec<_>>>()?;
    submit(desk, edits)
}
