//! Commands that take things out of the prompt. They apply with the next request, and show their price.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use clap::{Args, FromArgMatches};
use secateur_core::edits::{Edit, Keep, With};
use secateur_core::globs::globs;
use secateur_core::guard::Guard;
use secateur_core::journal::{Action, Actor};
use secateur_core::select::{Among, Selection};
use secateur_core::stand_ins;
use secateur_core::text::thousands;
use secateur_core::transcript::{Call, Content, Outcome as CallOutcome, PartId};
use serde_json::{Value, json};

use super::apply::{apply_previewed, effect};
use super::{Outcome, Target, said};
use crate::desk::{Desk, Preview};
use crate::format::{describe, table};

/// A stub would take about as much.
const SMALLEST_TOKENS: u32 = 50;
const MAX_ROWS: usize = 20;

#[derive(clap::Args)]
pub struct CropArgs {
    #[command(flatten)]
    target: Target,
    /// Only the largest unprotected result before this turn; --min-tokens and --older-than do not apply
    #[arg(long, conflicts_with_all = ["auto", "words"])]
    top: bool,
    /// Every unprotected result that is large and old [default]
    #[arg(long, conflicts_with = "words")]
    auto: bool,
    /// Do it; without this, only show what would go
    #[arg(long)]
    apply: bool,
    /// Take only results of this size or more
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    min_tokens: u32,
    /// Leave this many of the newest turns alone
    #[arg(long, value_name = "TURNS", default_value_t = 2)]
    older_than: u32,
    /// Leave alone the calls whose tool, main argument or both match
    #[arg(long, value_name = "GLOB")]
    keep: Vec<String>,
    /// Let each tool's newest result go too
    #[arg(long)]
    force: bool,
}

/// A result that a bulk command may take out.
pub struct FreeResult {
    pub id: PartId,
    pub tokens: u32,
    /// The repeats that point to it. Any that stayed would be sent whole in its place.
    pointers: Vec<PartId>,
}

/// The unprotected results that are shown whole, oldest first, of those that `may_go` together with their pointers.
pub fn free_results(desk: &Desk, may_go: impl Fn(PartId, &Call) -> bool) -> Vec<FreeResult> {
    let (view, live, guard) = (desk.edited_view(), desk.session.live(), Guard::new(&desk.session, &desk.settings));
    let protected_from = desk.session.start_of_newest_turns(desk.settings.protect.turns);
    let is_free = |id: PartId| {
        let content = desk.session.content(id).filter(|content| content.takes_stub() && id.message < protected_from);
        let unguarded = content.filter(|content| guard.in_bulk(id, content).is_none());
        unguarded.and_then(Content::call).is_some_and(|call| may_go(id, call))
    };
    let pointers: Vec<_> = stand_ins::pointers(&desk.session, &view).collect();
    let results =
        view.parts(live).filter(|(id, part)| stand_ins::is_whole(part) && is_free(*id)).map(|(id, _)| FreeResult {
            id,
            tokens: desk.tokens(live[&id.message].part_load(id.ordinal).body.tokens),
            pointers: pointers.iter().filter(|(_, twin)| *twin == id).map(|(on, _)| *on).collect(),
        });
    results.filter(|result| result.tokens >= SMALLEST_TOKENS && result.pointers.iter().all(|on| is_free(*on))).collect()
}

/// What has to be covered for these results to leave the prompt, oldest first.
pub fn parts_of<'a>(results: impl IntoIterator<Item = &'a FreeResult>) -> Vec<PartId> {
    let parts = results.into_iter().flat_map(|result| result.pointers.iter().chain([&result.id]).copied());
    parts.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Whether no later call uses the same tool.
pub fn is_newest(desk: &Desk, id: PartId, call: &Call) -> bool {
    let later = desk.session.live().range(id.message..).flat_map(|(&message, entry)| {
        entry.message.calls().map(move |(ordinal, call)| (PartId { message, ordinal }, call))
    });
    !later.into_iter().any(|(other, later)| other > id && later.tool == call.tool)
}

/// What a bare `crop` would take.
pub fn usual_choice(desk: &Desk) -> Result<Vec<PartId>> {
    let defaults = CropArgs::augment_args(clap::Command::new("crop")).try_get_matches_from(["crop"])?;
    chosen_results(desk, &CropArgs::from_arg_matches(&defaults)?)
}

/// The one operation that crops these results and turns.
pub fn of_marks(desk: &Desk, results: &BTreeSet<PartId>, turns: &BTreeSet<u32>) -> Result<Action> {
    let targets = results.iter().map(PartId::to_string).chain(turns.iter().map(|turn| format!("t{turn}")));
    Ok(Action::Edit { edits: targets.map(|target| named_edit(desk, &target)).collect::<Result<_>>()? })
}

fn chosen_results(desk: &Desk, args: &CropArgs) -> Result<Vec<PartId>> {
    let patterns: Vec<_> = args.keep.iter().map(|glob| glob.trim_matches(['"', '\'']).to_owned()).collect();
    if let Some(error) = patterns.iter().find_map(|glob| secateur_core::globs::glob_error(glob)) {
        bail!("{error}");
    }
    let kept = globs(&patterns);
    let is_kept = |call: &Call| {
        [&call.tool, &call.subject, &format!("{} {}", call.tool, call.subject)].iter().any(|text| kept.is_match(text))
    };
    let before = desk.session.start_of_newest_turns(if args.top { 1 } else { args.older_than.max(1) });
    let results = free_results(desk, |id, call| {
        id.message < before
            && call.outcome != CallOutcome::Failed
            && !is_kept(call)
            && (args.force || !is_newest(desk, id, call))
    });
    Ok(match args.top {
        true => parts_of(results.iter().max_by_key(|result| result.tokens)),
        false => parts_of(results.iter().filter(|result| result.tokens >= args.min_tokens)),
    })
}

/// A whole turn or range goes, the user's words included. The turn in progress has to stay.
pub fn drop_with_words(desk: &Desk, messages: std::ops::Range<u32>) -> Result<Edit> {
    if messages.end > desk.session.start_of_newest_turns(1) {
        bail!("that reaches into the current turn, which the model needs in order to go on");
    }
    Guard::new(&desk.session, &desk.settings)
        .drop(messages, true, None)
        .map(Edit::Drop)
        .context("there is nothing there")
}

fn named_edit(desk: &Desk, target: &str) -> Result<Edit> {
    let selection = desk.select(target, Among::Whole)?;
    let parts = desk.parts(&selection)?;
    let is_words = |content: &Content| content.text_from(secateur_core::transcript::Source::User).is_some();
    if !matches!(selection, Selection::Part(_)) || is_words(&parts[0].1) {
        return drop_with_words(desk, desk.select_messages(target)?);
    }
    let (id, content) = &parts[0];
    if matches!(desk.session.state().edits.keeps.get(id), Some((Keep::Pinned, _))) {
        bail!("{id} is pinned; unpin it first");
    }
    if matches!(content, Content::Reasoning(_)) || content.call().is_some_and(|call| call.sealed) {
        bail!("the provider needs {id} as it is; crop its whole step, m{}", id.message);
    }
    Ok(Edit::Cover { parts: vec![*id], with: With::Stub })
}

fn listing(desk: &Desk, edit: &Edit, pointers: &BTreeMap<PartId, PartId>) -> (String, Value) {
    let Edit::Cover { parts, .. } = edit else { return (format!("  {}\n", edit.describe()), json!([])) };
    let described = parts.iter().filter_map(|id| {
        if let Some(twin) = pointers.get(id) {
            return Some(vec![id.to_string(), String::new(), format!("a pointer to {twin}")]);
        }
        let tokens = desk.tokens(desk.session.live().get(&id.message)?.part_load(id.ordinal).body.tokens);
        Some(vec![id.to_string(), thousands(tokens), describe(&desk.row.directory, desk.session.content(*id)?)])
    });
    let more = if parts.len() > MAX_ROWS { format!("  and {} more\n", parts.len() - MAX_ROWS) } else { String::new() };
    (
        table("lrl", &described.take(MAX_ROWS).collect::<Vec<_>>()) + &more,
        json!(parts.iter().map(PartId::to_string).collect::<Vec<_>>()),
    )
}

/// A line for each repeat that loses what it points to, since the crop then saves less than it seems to.
fn repeats_made_whole(pointers: &BTreeMap<PartId, PartId>, preview: &Preview) -> String {
    let whole = pointers.iter().filter(|(on, _)| preview.view.shows_whole(**on));
    whole.map(|(on, twin)| format!("\n{on} repeats {twin}, and is sent whole without it. Crop that too.")).collect()
}

fn cut(desk: &mut Desk, edit: Edit, applies: bool) -> Result<Outcome> {
    let pointers: BTreeMap<_, _> = stand_ins::pointers(&desk.session, &desk.edited_view()).collect();
    let (rows, parts) = listing(desk, &edit, &pointers);
    let action = Action::Edit { edits: vec![edit] };
    let preview = desk.preview(Actor::User, &action)?;
    let repeats = repeats_made_whole(&pointers, &preview);
    if preview.saved <= 0 {
        bail!(
            "that would not make the prompt smaller{}",
            if repeats.is_empty() { "" } else { "." }.to_owned() + &repeats
        );
    }
    let (heading, ending) = if applies { ("Cropped", "") } else { ("Would crop", "\nAdd --apply to do it.") };
    if applies {
        desk.commit(Actor::User, action)?;
    }
    said(
        format!("{heading}:\n{rows}{}{repeats}{ending}", effect(&preview)),
        json!({ "applied": applies, "parts": parts, "rewrite": preview.receipt }),
    )
}

pub fn crop(desk: &mut Desk, args: &CropArgs) -> Result<Outcome> {
    if !args.target.words.is_empty() {
        return cut(desk, named_edit(desk, &args.target.text())?, args.apply);
    }
    let parts = chosen_results(desk, args)?;
    if parts.is_empty() {
        let hint = if args.top {
            "The current turn and each tool's newest result are protected; `sweep` takes those too."
        } else {
            "Try --top, or a lower --min-tokens or --older-than."
        };
        return said(format!("No result qualifies. {hint}"), json!({ "applied": false, "parts": [] }));
    }
    cut(desk, Edit::Cover { parts, with: With::Stub }, args.apply)
}

pub fn sweep(desk: &mut Desk, last: Option<usize>) -> Result<Outcome> {
    let since = if last.is_some() { 0 } else { desk.session.start_of_newest_turns(1) };
    let results = free_results(desk, |id, _| id.message >= since);
    let parts = parts_of(results.iter().rev().take(last.unwrap_or(usize::MAX)));
    if parts.is_empty() {
        return said("There is no unprotected result to sweep.", json!({ "applied": false, "parts": [] }));
    }
    cut(desk, Edit::Cover { parts, with: With::Stub }, true)
}

pub fn now(desk: &mut Desk) -> Result<Outcome> {
    let preview = desk.preview(Actor::User, &Action::Fold)?;
    if preview.saved <= 0 {
        return said("There is nothing to fold: all that is left is in use.", json!({ "applied": false }));
    }
    apply_previewed(desk, Action::Fold, &preview, "The next request is folded.")
}
