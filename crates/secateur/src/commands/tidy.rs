//! Commands that need a model. Each runs twice: to word the prompt, and then to take the answer.

use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail};
use secateur_core::edits::guard::Guard;
use secateur_core::edits::{Edit, MarkKind, With, range_handle};
use secateur_core::journal::{Action, Actor};
use secateur_core::planner;
use secateur_core::text::{self, block_quote, count, inline};
use secateur_core::threads::Thread;
use secateur_core::tokens::estimate;
use secateur_core::transcript::{Content, Source};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::answer::json_in;
use super::cut::{apply_previewed, effect, free_results};
use super::format::table;
use super::{Given, Outcome, Words, said};
use crate::desk::Desk;
use crate::quote;
use crate::tools::memory;

const MAX_TURNS: u32 = 40;
const MESSAGES_PER_TURN: u32 = 30;
const STALE_RESULT_TOKENS: u32 = 500;

fn helper_model(desk: &Desk) -> String {
    desk.settings.helper_model.as_ref().unwrap_or(&desk.model.name).clone()
}

fn unusable() -> anyhow::Error {
    anyhow!("The model's answer was not usable, so nothing was changed.")
}

/// What the model now sees of `messages`, quoted, and cut from the start to half of the window.
fn transcript(desk: &Desk, messages: Range<u32>, with_checkpoint: bool) -> String {
    let view = desk.edited_view();
    let shown = view.parts(desk.session.live()).filter(|(id, _)| messages.contains(&id.message));
    let entries = shown.map(|(_, part)| quote::entry(part.content, part.body(), quote::EXCERPT_BYTES));
    let checkpoint = with_checkpoint.then(|| block_quote(&view.checkpoint)).filter(|_| !view.checkpoint.is_empty());
    checkpoint.unwrap_or_default() + &quote::newest_that_fit(entries.collect(), desk.budget().hard.tokens / 2)
}

#[derive(clap::Args)]
pub struct CompressArgs {
    #[command(flatten)]
    focus: Words,
    /// The steps to summarise [default: all before the newest]
    #[arg(long, value_name = "mA..mB")]
    range: Option<String>,
}

pub fn compress(desk: &mut Desk, args: &CompressArgs, given: Given) -> Result<Outcome> {
    let guard = Guard::new(&desk.session, &desk.settings);
    let range = match &args.range {
        Some(range) => Some(desk.select_messages(range)?).map(|range| range.start..range.end.min(guard.tail_start)),
        None => planner::compressible(&desk.session, &desk.settings).map(|(range, _)| range),
    };
    let Some(range) = range.filter(|range| guard.drop(range.clone(), false, None).is_some()) else {
        let why = match args.range {
            Some(_) => {
                "Nothing in that range can be compressed. Your words, what is pinned or restored, and the newest steps stay."
            }
            None => "There is nothing to compress yet.",
        };
        return said(why, json!({ "applied": false }));
    };
    let most = desk.budget().checkpoint.summaries / 2;
    let Some(draft) = given.draft else {
        let focus = Some(args.focus.text()).filter(|focus| !focus.is_empty());
        let values = [
            ("words", (most / 4).min(600).to_string()),
            ("focus", focus.as_ref().map_or(String::new(), |focus| format!("The user asks you to focus on: {focus}"))),
            ("transcript", transcript(desk, range.clone(), false)),
        ];
        let prompt =
            desk.settings.prompts.fill("compress", &values.each_ref().map(|(name, value)| (*name, value.as_str())));
        return Ok(Outcome::Draft {
            prompt,
            model: helper_model(desk),
            line: format!("compress --range {} -- {}", range_handle(&range), focus.unwrap_or_default()),
        });
    };
    #[derive(Deserialize)]
    struct Drafted {
        topic: String,
        summary: String,
    }
    let Drafted { topic, summary } = json_in(draft, '{').ok_or_else(unusable)?;
    let dropped = guard.drop(range.clone(), false, Some((&inline(&topic, 60), summary.trim())));
    let edit = dropped
        .filter(|_| !summary.trim().is_empty() && estimate(&summary) <= most)
        .map(Edit::Drop)
        .ok_or_else(unusable)?;
    let action = Action::Edit { edits: vec![edit] };
    let preview = desk.preview(Actor::User, &action)?;
    if preview.saved <= 0 {
        bail!("The summary is no smaller than what it stands for, so nothing was changed.");
    }
    apply_previewed(desk, action, &preview, &format!("Compressed {}:\n{}", range_handle(&range), block_quote(&summary)))
}

#[derive(Serialize)]
struct Verdict {
    turn: u32,
    class: Class,
    topic: String,
    gist: String,
}

impl Verdict {
    /// Models also write a turn as `"t3"`, a class with a capital, and no topic as null.
    fn of(answer: &Value) -> Option<Verdict> {
        let text = |key: &str| answer[key].as_str().unwrap_or_default().to_owned();
        Some(Verdict {
            turn: answer["turn"].to_string().trim_matches(['"', 't']).parse().ok()?,
            class: serde_json::from_value(text("class").to_lowercase().into()).ok()?,
            topic: text("topic"),
            gist: text("gist"),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Class {
    Main,
    Side,
    Mixed,
}

fn ask_for_verdicts(desk: &Desk, line: &str) -> Result<Outcome> {
    let (session, mut turns) = (&desk.session, String::new());
    for turn in session.turns().saturating_sub(MAX_TURNS) + 1..=session.turns() {
        let Some(messages) = session.turn(turn).filter(|messages| !session.state().edits.hides_words(messages.start))
        else {
            continue;
        };
        let ends = [
            messages.start..messages.start + 1,
            (messages.start + 1).max(messages.end.saturating_sub(MESSAGES_PER_TURN))..messages.end,
        ];
        turns += &format!("Turn {turn}:\n");
        for (_, message) in ends
            .into_iter()
            .map(|range| desk.store.messages(desk.row.id, range))
            .collect::<Result<Vec<_>, _>>()?
            .concat()
        {
            turns.extend(message.contents().filter_map(|(_, content)| match content {
                Content::Text(Source::User, words) => Some(format!("> user: {}\n", inline(words, 400))),
                Content::Text(Source::Assistant, words) if message.is_reply() => {
                    Some(format!("> agent: {}\n", inline(words, 400)))
                }
                Content::Call(call) => Some(format!("> {} {}\n", inline(&call.tool, 30), inline(&call.subject, 80))),
                _ => None,
            }));
        }
    }
    let prompt = desk
        .settings
        .prompts
        .fill("classify", &[("goal", &text::excerpt(&memory::goal(desk), 500)), ("transcript", &turns)]);
    Ok(Outcome::Draft { prompt, model: helper_model(desk), line: line.to_owned() })
}

fn verdicts(desk: &Desk, draft: &str) -> Result<Vec<Verdict>> {
    let answers: Vec<serde_json::Map<_, _>> = json_in(draft, '[').ok_or_else(unusable)?;
    let verdicts = answers.into_iter().map(|answer| Verdict::of(&answer.into()));
    let mut verdicts = verdicts.collect::<Option<Vec<_>>>().ok_or_else(unusable)?;
    verdicts.sort_by_key(|verdict| verdict.turn);
    verdicts.dedup_by_key(|verdict| verdict.turn);
    let all_exist = verdicts.iter().all(|verdict| desk.session.turn(verdict.turn).is_some());
    if verdicts.is_empty() || !all_exist { Err(unusable()) } else { Ok(verdicts) }
}

pub fn classify(desk: &Desk, given: Given) -> Result<Outcome> {
    let Some(draft) = given.draft else { return ask_for_verdicts(desk, "classify") };
    let verdicts = verdicts(desk, draft)?;
    let row = |verdict: &Verdict| {
        let about = if verdict.topic.is_empty() { &verdict.gist } else { &verdict.topic };
        vec![format!("t{}", verdict.turn), json!(verdict.class).as_str().unwrap_or("").to_owned(), inline(about, 90)]
    };
    said(table("lll", &verdicts.iter().map(row).collect::<Vec<_>>()), json!({ "turns": verdicts }))
}

#[derive(clap::Args)]
pub struct FocusArgs {
    /// Replace every finished turn with its gist, and take the side turns out altogether
    #[arg(long)]
    rewrite: bool,
}

pub fn focus(desk: &mut Desk, args: &FocusArgs, given: Given) -> Result<Outcome> {
    if args.rewrite && !given.confirmed {
        return Ok(Outcome::Confirm(
            "Replace every finished turn with a model's gist of it? `undo` takes that back.".to_owned(),
        ));
    }
    let Some(draft) = given.draft else {
        return ask_for_verdicts(desk, if args.rewrite { "focus --rewrite --yes" } else { "focus" });
    };
    let verdicts = verdicts(desk, draft)?;
    let edits = focus_edits(desk, &verdicts, args.rewrite);
    let marked = desk
        .session
        .state()
        .edits
        .marks
        .values()
        .filter(|mark| mark.kind == MarkKind::SideThread)
        .map(|mark| (&mark.reason, &mark.reason));
    let topics = verdicts
        .iter()
        .filter(|verdict| verdict.class != Class::Main)
        .map(|verdict| (&verdict.topic, &verdict.gist))
        .chain(marked);
    let mut threads = desk.store.threads(&desk.project)?;
    let known = threads.len();
    for (title, description) in topics.map(|(title, description)| (inline(title, 120), inline(description, 1_000))) {
        if !title.is_empty() && threads.iter().all(|thread| !thread.title.eq_ignore_ascii_case(&title)) {
            threads.push(Thread { title, description, session: desk.row.alias.clone(), ..Thread::default() });
        }
    }
    let parked = threads.split_off(known);

    let action = Action::Edit { edits };
    let preview = Some(desk.preview(Actor::User, &action)?).filter(|preview| preview.saved > 0);
    let actions = preview.iter().map(|_| (Actor::User, action.clone())).collect();
    desk.commit_with(actions, |writer, desk| {
        parked
            .iter()
            .try_for_each(|thread| writer.put_thread(&desk.project, thread, desk.project_anchor(Actor::User)).map(drop))
    })?;
    let titles: String = parked.iter().map(|thread| format!("\n  {}", thread.title)).collect();
    let message = format!(
        "Parked {}.{titles}\n{}",
        count(parked.len() as u64, "side thread"),
        preview.as_ref().map_or("There was nothing to take out.".to_owned(), effect)
    );
    said(message, json!({ "applied": preview.is_some(), "parked": parked.len(), "turns": verdicts }))
}

fn focus_edits(desk: &Desk, verdicts: &[Verdict], rewrites: bool) -> Vec<Edit> {
    let (session, guard) = (&desk.session, Guard::new(&desk.session, &desk.settings));
    let finished_before = session.start_of_newest_turns(desk.settings.protect.turns.max(1));
    let summarised =
        verdicts.iter().filter(|verdict| (rewrites || verdict.class == Class::Side) && !verdict.gist.trim().is_empty());
    let drops = summarised.filter_map(|verdict| {
        let messages = session.turn(verdict.turn).filter(|messages| messages.end <= finished_before)?;
        let topic =
            if verdict.topic.is_empty() { format!("Turn {}", verdict.turn) } else { inline(&verdict.topic, 60) };
        guard.drop(messages, rewrites && verdict.class == Class::Side, Some((&topic, &inline(&verdict.gist, 1_000))))
    });
    let drops: Vec<_> = drops.collect();
    let is_marked = |id| session.state().edits.marks.get(id).is_some_and(|mark| mark.kind == MarkKind::SideThread);
    let results = free_results(desk);
    let stale = results.iter().filter(|(id, _, tokens)| {
        is_marked(id) || id.message < finished_before.min(guard.tail_start) && *tokens >= STALE_RESULT_TOKENS
    });
    let parts: Vec<_> = stale
        .map(|(id, _, _)| *id)
        .filter(|id| drops.iter().all(|dropped| !dropped.messages.contains(&id.message)))
        .collect();
    drops
        .into_iter()
        .map(Edit::Drop)
        .chain((!parts.is_empty()).then_some(Edit::Cover { parts, with: With::Stub }))
        .collect()
}

pub fn btw(desk: &Desk, question: &str, given: Given) -> Result<Outcome> {
    let question = Some(question.trim())
        .filter(|question| !question.is_empty())
        .context("ask a question, as in /btw which port did we pick?")?;
    match given.draft {
        Some(answer) if answer.trim().is_empty() => bail!("The model gave no answer."),
        Some(answer) => said(answer.trim(), json!({})),
        None => {
            let prompt = desk
                .settings
                .prompts
                .fill("btw", &[("transcript", &transcript(desk, 0..u32::MAX, true)), ("question", question)]);
            // A side question deserves the model that the user chose.
            Ok(Outcome::Draft { prompt, model: desk.model.name.clone(), line: format!("btw -- {question}") })
        }
    }
}
