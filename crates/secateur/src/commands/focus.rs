//! `classify` and `focus`: a model sorts the turns, and the side ones are set aside.

use anyhow::Result;
use secateur_core::edits::{Edit, MarkKind, With};
use secateur_core::guard::Guard;
use secateur_core::journal::{Action, Actor};
use secateur_core::text::{self, count, inline, name_of};
use secateur_core::threads::Thread;
use secateur_core::transcript::{Content, Source};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::answer::json_in;
use super::apply::effect;
use super::cut::{free_results, parts_of};
use super::side_call::{helper_model, unusable};
use super::{Given, Outcome, said};
use crate::desk::{Desk, memory};
use crate::format::table;

const MAX_TURNS: u32 = 40;
const MESSAGES_PER_TURN: u32 = 30;
const STALE_RESULT_TOKENS: u32 = 500;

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
        vec![format!("t{}", verdict.turn), name_of(verdict.class), inline(about, 90)]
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
    let parked = new_threads(desk, &verdicts)?;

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

/// One for each side topic and each mark's reason that the project has no thread for.
fn new_threads(desk: &Desk, verdicts: &[Verdict]) -> Result<Vec<Thread>> {
    let aside = verdicts.iter().filter(|verdict| verdict.class != Class::Main);
    let aside = aside.map(|verdict| (&verdict.topic, &verdict.gist, format!("t{}", verdict.turn)));
    let marked = desk.session.state().edits.marks.iter().filter(|(_, mark)| mark.kind == MarkKind::SideThread);
    let marked = marked.map(|(part, mark)| (&mark.reason, &mark.reason, part.to_string()));
    let (known, mut new) = (desk.store.threads(&desk.project)?, Vec::<Thread>::new());
    for (title, description, source) in aside.chain(marked) {
        let (title, description) = (inline(title, 120), inline(description, 1_000));
        let has_title = |thread: &Thread| thread.title.eq_ignore_ascii_case(&title);
        if let Some(thread) = new.iter_mut().find(|thread| has_title(thread)) {
            thread.sources.push(source);
        } else if !title.is_empty() && !known.iter().any(has_title) {
            let (session, sources) = (desk.row.alias.clone(), vec![source]);
            new.push(Thread { title, description, session, sources, ..Thread::default() });
        }
    }
    Ok(new)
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
    let is_marked = |id| session.state().edits.marks.get(&id).is_some_and(|mark| mark.kind == MarkKind::SideThread);
    let results = free_results(desk, |id, _| is_marked(id) || id.message < finished_before.min(guard.tail_start));
    let mut parts =
        parts_of(results.iter().filter(|result| is_marked(result.id) || result.tokens >= STALE_RESULT_TOKENS));
    parts.retain(|id| drops.iter().all(|dropped| !dropped.messages.contains(&id.message)));
    drops
        .into_iter()
        .map(Edit::Drop)
        .chain((!parts.is_empty()).then_some(Edit::Cover { parts, with: With::Stub }))
        .collect()
}
