//! The model's moves in the graph of edits.

use anyhow::{Context, Result, bail};
use secateur_core::journal::{self, Action, Actor};
use secateur_core::settings::Permission;
use secateur_core::state;
use secateur_core::text::inline;

use super::submit::may_edit;
use crate::desk::Desk;

/// Moves the head. With a name, starts a fork of that name there.
pub fn checkout(desk: &mut Desk, target: &str, new_fork: Option<&str>) -> Result<String> {
    may_edit(desk, 1)?;
    if desk.settings.edits.permission == Permission::Ask {
        bail!("The user approves each edit here, so make the edits that you want one by one.");
    }
    let state = desk.session.state();
    let standing = journal::standing_in_order(&desk.journal);
    let is_node = |seq: &u32| {
        standing.iter().any(|operation| operation.seq == *seq && matches!(operation.action, Action::Edit { .. }))
    };
    let target = target.trim().trim_start_matches('#');
    let (to, followed) = match (target, state.forks.get(target)) {
        (_, Some(tip)) => (*tip, Some(target)),
        ("", _) if new_fork.is_some() => (state.head, None),
        ("0", _) => (None, None),
        _ => (
            Some(
                target
                    .parse()
                    .ok()
                    .filter(is_node)
                    .context("Give target the number of an edit, a fork's name or 0; tree shows them.")?,
            ),
            None,
        ),
    };
    let name = new_fork.map(|name| inline(name, 40));
    if name
        .as_ref()
        .is_some_and(|name| name.is_empty() || name.parse::<u32>().is_ok() || state.forks.contains_key(name))
    {
        bail!("Give text a name for the fork that is not a number and not in use.");
    }
    let (here, there) = (state::path(&standing, state.head), state::path(&standing, to));
    let is_users = |seq: &u32| {
        !state.undone.contains(seq)
            && standing.iter().any(|operation| operation.seq == *seq && operation.actor == Actor::User)
    };
    if let Some(seq) = here.symmetric_difference(&there).find(|seq| is_users(seq)) {
        bail!("Edit {seq} is the user's, and only they can take it back. Check out an edit after it.");
    }
    let action = Action::Checkout { to, fork: name.or(followed.map(str::to_owned)) };
    desk.checked_preview(Actor::Model, &action)?;
    desk.commit(Actor::Model, action)?;
    Ok(format!("The head is at {}. You will see no change until the next rewrite or turn.", to.unwrap_or(0)))
}
