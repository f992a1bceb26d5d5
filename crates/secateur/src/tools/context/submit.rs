//! The limits on the model's edits as a whole, and their way into the journal.

use std::ops::Range;

use anyhow::{Result, bail};
use secateur_core::edits::{Edit, With};
use secateur_core::journal::{self, Action, Actor};
use secateur_core::settings::{Mode, Notices, Permission};
use secateur_core::text::{count, inline, thousands};
use secateur_core::transcript::{PartId, Source};

use crate::desk::{Desk, Preview};
use crate::tools::Reply;

pub fn may_edit(desk: &Desk, edits: usize) -> Result<()> {
    if desk.settings.mode == Mode::Manual {
        bail!("The user has taken over the context (manual mode). Carry on without editing it.");
    }
    let in_this_step = journal::standing(&desk.journal)
        .filter(|operation| operation.anchor == desk.session.length() && operation.actor == Actor::Model);
    let made = in_this_step.map(|operation| match &operation.action {
        Action::Edit { edits } | Action::Propose { edits } => edits.len(),
        action => usize::from(matches!(action, Action::Checkout { .. })),
    });
    let most = desk.settings.edits.per_step;
    if made.sum::<usize>() + edits > most as usize {
        bail!(
            "Nothing was changed: a step may make {}. Compress a range instead, or go on in the next step.",
            count(most, "edit")
        );
    }
    Ok(())
}

pub fn submit(desk: &mut Desk, edits: Vec<Edit>) -> Result<Reply> {
    let ranges: Vec<_> = edits.iter().filter_map(|edit| Some(&edit.dropped()?.messages)).collect();
    let overlap = |a: &Range<u32>, b: &Range<u32>| a.start < b.end && b.start < a.end;
    if (0..ranges.len()).any(|i| ranges[..i].iter().any(|other| overlap(other, ranges[i]))) {
        bail!("Nothing was changed: two of the ranges overlap. Join them into one.");
    }
    let clashes = |asked: &&Edit| {
        edits.contains(asked)
            || asked.dropped().is_some_and(|dropped| ranges.iter().any(|new| overlap(new, &dropped.messages)))
    };
    if let Some(asked) = desk.session.state().proposals.iter().find(clashes) {
        bail!(
            "Nothing was changed: the user has yet to answer your request to {}. Carry on meanwhile.",
            asked.describe()
        );
    }
    let action = Action::Edit { edits: edits.clone() };
    let preview = desk.checked_preview(Actor::Model, &action)?;
    let covers =
        edits.iter().any(|edit| matches!(edit, Edit::Drop(_) | Edit::Cover { with: With::Stub | With::Text(_), .. }));
    if covers && preview.saved <= 0 && !edits.iter().all(|edit| corrects_own_words(desk, edit)) {
        bail!(
            "Nothing was changed: that would not make the context smaller. Cover more, or write less; list shows what is large."
        );
    }
    if edits.iter().any(|edit| matches!(edit, Edit::Cover { with: With::Stub, .. }))
        && hidden_share(&preview) > desk.settings.edits.max_hidden_share
    {
        bail!("Nothing was changed: too much of the history would be hidden without a summary. Use compress.");
    }

    let deeds = edits.iter().map(Edit::describe).collect::<Vec<_>>().join("; ");
    let saving =
        if preview.saved > 0 { format!(" It takes off {} tokens.", thousands(preview.saved)) } else { String::new() };
    let summaries = edits
        .iter()
        .filter_map(|edit| edit.dropped()?.summary.as_ref())
        .filter(|_| desk.settings.notices == Notices::Detailed);
    let details: String = summaries.map(|summary| format!("\n{}", inline(&summary.text, 600))).collect();
    if desk.settings.edits.permission == Permission::Ask {
        desk.commit(Actor::Model, Action::Propose { edits })?;
        let notice = Some(format!(
            "The model asks to {deeds}.{saving} Answer with /context approve or /context reject.{details}"
        ));
        return Ok(Reply {
            text: format!("The user has been asked to approve: {deeds}. Carry on meanwhile."),
            notice,
            media: Vec::new(),
        });
    }
    desk.commit(Actor::Model, action)?;
    let when = if edits.iter().any(Edit::restores) {
        "the next rewrite or turn; recall reads it now"
    } else {
        "the next rewrite, when that pays"
    };
    let notice = (desk.settings.notices != Notices::Off).then(|| format!("The model will {deeds}.{saving}{details}"));
    Ok(Reply {
        text: format!("Queued: {deeds}.{saving} You will see no change until {when}."),
        notice,
        media: Vec::new(),
    })
}

fn corrects_own_words(desk: &Desk, edit: &Edit) -> bool {
    let is_own = |part: &PartId| {
        desk.session.content(*part).is_some_and(|content| content.text_from(Source::Assistant).is_some())
    };
    matches!(edit, Edit::Cover { parts, .. } if parts.iter().all(is_own))
}

fn hidden_share(Preview { session, .. }: &Preview) -> f64 {
    let (plan, live) = (&session.snapshot().plan, session.live());
    let hidden = session
        .state()
        .edits
        .covers
        .iter()
        .filter(|(part, cover)| **cover == (With::Stub, Actor::Model) && plan.shows_whole(**part));
    let hidden: u32 =
        hidden.filter_map(|(part, _)| Some(live.get(&part.message)?.part_load(part.ordinal).body.tokens)).sum();
    f64::from(hidden) / f64::from(plan.load(live).tokens.max(1))
}
