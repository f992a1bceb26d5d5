//! The `context` tool: the model's edits, within their guards.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use secateur_core::edits::guard::{Guard, Protection};
use secateur_core::edits::select::{Among, Selection};
use secateur_core::edits::{Edit, Mark, MarkKind, With, range_handle};
use secateur_core::journal::{self, Action, Actor};
use secateur_core::planner;
use secateur_core::recall::label;
use secateur_core::settings::{Mode, Notices, Permission};
use secateur_core::state;
use secateur_core::text::{count, excerpt, inline, thousands};
use secateur_core::tokens::estimate;
use secateur_core::transcript::{Content, PartId, Source};
use serde::Deserialize;

use super::Reply;
use crate::desk::{Desk, Preview};
use crate::edit_log;

const LISTED: usize = 15;
const MAX_NOTE_CHARS: usize = 2_000;

#[derive(Deserialize)]
pub struct Arguments {
    action: Option<String>,
    target: Option<String>,
    text: Option<String>,
    topic: Option<String>,
    items: Option<Vec<Item>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    target: String,
    text: String,
    topic: String,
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

fn may_edit(desk: &Desk, edits: usize) -> Result<()> {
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

fn submit(desk: &mut Desk, edits: Vec<Edit>) -> Result<Reply> {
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

fn note(item: &Item) -> Result<String> {
    if item.text.trim().is_empty() || item.text.chars().count() > MAX_NOTE_CHARS {
        bail!("Give text, of at most {} characters.", thousands(MAX_NOTE_CHARS as u64));
    }
    Ok(item.text.trim().to_owned())
}

/// The parts of the target that the model may cover. One that it named by itself has to be among them.
fn coverable(desk: &Desk, guard: &Guard, item: &Item, allowed: &[Protection]) -> Result<Vec<PartId>> {
    let parts = desk.parts(&desk.select(&item.target, Among::Whole)?)?;
    let protection = |(id, content): &(PartId, Content)| {
        guard.against_model(*id, content).filter(|protection| !allowed.contains(protection))
    };
    let is_shown =
        |id: PartId| desk.session.snapshot().view.covers(id.message).is_some() && !desk.session.state().edits.hides(id);
    let free: Vec<_> =
        parts.iter().filter(|part| is_shown(part.0) && protection(part).is_none()).map(|(id, _)| *id).collect();
    match parts.iter().find_map(|part| Some((part.0, protection(part)?))) {
        _ if !free.is_empty() => Ok(free),
        Some((id, Protection::Tail)) => {
            bail!("{id} is among the newest steps. To have it go later, mark it discardable.")
        }
        Some((id, protection)) => bail!("{id} is {protection}, so it stays. list shows what you can cover."),
        None => bail!("That is out of your context already."),
    }
}

fn cover(desk: &Desk, guard: &Guard, item: &Item, with: With) -> Result<Edit> {
    let is_note = matches!(with, With::Note(_));
    let mut parts = coverable(desk, guard, item, if is_note { &[Protection::Tail, Protection::Tool] } else { &[] })?;
    let is_result = |part: &PartId| {
        desk.session
            .content(*part)
            .is_some_and(|content| content.takes_stub() && (!is_note || content.media().is_empty()))
    };
    // Of a whole step, the results are meant.
    if is_note || parts.iter().any(is_result) {
        parts.retain(is_result);
    }
    if parts.is_empty() || with != With::Stub && parts.len() > 1 {
        bail!("Name one result, such as m12.1. For several steps, use compress.");
    }
    Ok(Edit::Cover { parts, with })
}

fn compress(desk: &Desk, guard: &Guard, messages: Range<u32>, item: &Item) -> Result<Edit> {
    let most = desk.budget().checkpoint.summaries / 2;
    if item.text.trim().is_empty() || estimate(&item.text) > most {
        bail!("Give the summary in text, in at most {} words.", thousands(most / 2));
    }
    let topic = inline(if item.topic.trim().is_empty() { &item.text } else { &item.topic }, 60);
    // A range that runs into the newest steps ends before them.
    let dropped =
        guard.drop(messages.start..messages.end.min(guard.tail_start), false, Some((&topic, item.text.trim())));
    dropped
        .map(Edit::Drop)
        .with_context(|| format!("Nothing in {} can be compressed. {}", range_handle(&messages), suggestion(desk)))
}

fn archive(desk: &Desk, guard: &Guard, item: &Item) -> Result<Edit> {
    let turn = desk.session.turn_of(desk.select_messages(&item.target)?.start);
    compress(desk, guard, desk.session.turn(turn).context("That is in no turn.")?, item)
}

fn unhide(desk: &Desk, _: &Guard, item: &Item) -> Result<Edit> {
    let edits = &desk.session.state().edits;
    let selection = desk.select(&item.target, Among::Covered)?;
    if let Selection::Summary(number) = selection {
        if edits.summary(number).is_some_and(|drop| drop.actor == Actor::User) {
            bail!("The user made s{number}. Read what it stands for with recall.");
        }
        return Ok(edits.decompress(number)?);
    }
    not_the_users(desk, &selection).map(Edit::Restore)
}

/// `text` is a kind, then perhaps a number of turns, then perhaps a reason.
fn mark(desk: &Desk, guard: &Guard, item: &Item) -> Result<Edit> {
    let mut words = item.text.split_whitespace().map(|word| word.trim_end_matches([':', ','])).peekable();
    let (kind, usual_turns) = match words.next().map(str::to_lowercase).as_deref() {
        Some("pinned") => return pin(desk, item),
        Some("discardable") => (MarkKind::Discardable, 3),
        Some("ephemeral") => (MarkKind::Ephemeral, 5),
        Some("side-thread") => (MarkKind::SideThread, 0),
        _ => bail!("Start text with discardable, ephemeral, side-thread or pinned."),
    };
    let turns =
        words.next_if(|word| word.parse::<u16>().is_ok()).and_then(|word| word.parse().ok()).unwrap_or(usual_turns);
    let mark = Mark {
        kind,
        due: desk.session.turns() + turns.max(1),
        reason: inline(&words.collect::<Vec<_>>().join(" "), 500),
    };
    Ok(Edit::Mark { parts: coverable(desk, guard, item, &[Protection::Tail])?, mark })
}

fn pin(desk: &Desk, item: &Item) -> Result<Edit> {
    not_the_users(desk, &desk.select(&item.target, Among::All)?).map(Edit::Pin)
}

fn not_the_users(desk: &Desk, selection: &Selection) -> Result<Vec<PartId>> {
    let parts: Vec<_> = desk.parts(selection)?.into_iter().map(|(id, _)| id).collect();
    if parts.iter().any(|part| desk.session.state().edits.covered_by_user(*part)) {
        bail!("The user took that out. Read it with recall if you need it.");
    }
    Ok(parts)
}

/// Moves the head. With a name, starts a fork of that name there.
fn checkout(desk: &mut Desk, target: &str, new_fork: Option<&str>) -> Result<String> {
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

fn suggestion(desk: &Desk) -> String {
    match planner::compressible(&desk.session, &desk.settings) {
        Some((range, tokens)) => {
            format!("You can compress {} ({} tokens).", range_handle(&range), thousands(desk.tokens(tokens)))
        }
        None => "There is nothing to compress yet.".to_owned(),
    }
}

fn list(desk: &Desk) -> String {
    let (view, live, guard) = (desk.edited_view(), desk.session.live(), Guard::new(&desk.session, &desk.settings));
    let size = desk.session.scale(&desk.request()).predict(view.load(live).tokens);
    let mut parts: Vec<_> = view
        .parts(live)
        .filter(|(_, part)| part.stub.is_none() && !matches!(part.content, Content::Reasoning(_)))
        .collect();
    parts.sort_by_key(|(_, part)| std::cmp::Reverse(part.load.tokens));
    let rows = parts.iter().take(LISTED).map(|(id, part)| {
        let protection =
            guard.against_model(*id, part.content).map_or(String::new(), |protection| format!(" ({protection})"));
        let turn = desk.session.turn_of(id.message);
        format!(
            "{id} t{turn} {} tokens: {}{protection}\n",
            thousands(desk.tokens(part.load.tokens)),
            inline(&label(part.content), 120)
        )
    });
    format!(
        "The prompt takes {} of {} tokens. The largest parts:\n{}{}",
        thousands(size),
        thousands(desk.model.window),
        rows.collect::<String>(),
        suggestion(desk)
    )
}
