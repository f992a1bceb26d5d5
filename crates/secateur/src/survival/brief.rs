//! Where a session stands, as a view of its memory, its pins and its newest steps.

use secateur_core::edits::Keep;
use secateur_core::memory::{Memory, PlanStep, StepStatus};
use secateur_core::recall::label;
use secateur_core::session::Session;
use secateur_core::transcript::{Call, Millis, Source, Verb};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const RECENT: usize = 8;
const RECENT_TURNS: u32 = 3;

/// Its texts are exact. Lists of what is recent have the newest first.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Brief {
    pub session: String,
    pub time: Millis,
    pub messages: u32,
    /// Its goal is the first request, unless another was set.
    pub memory: Memory,
    pub pins: Vec<String>,
    /// The open steps of the plan, or else of the host's todo list.
    pub next_steps: Vec<String>,
    pub recent_prompts: Vec<String>,
    pub active_files: Vec<String>,
    pub recent_commands: Vec<String>,
    /// What the agent last said in the newest turn.
    pub last_remark: String,
}

impl Brief {
    pub fn of(alias: &str, session: &Session, time: Millis) -> Brief {
        let mut memory = session.state().memory.clone();
        if memory.goal.is_empty() {
            memory.goal = session.prompt_of(1).unwrap_or_default();
        }
        let edits = &session.state().edits;
        let newest_from = |start: u32| {
            let shown = session.live().range(start..).rev().filter(|(number, _)| !edits.hides_words(**number));
            shown.map(|(_, entry)| &entry.message)
        };
        let calls = || newest_from(0).flat_map(|message| message.calls().rev()).map(|(_, call)| call);
        let todos = calls().find(|call| matches!(call.verb, Verb::OpenTodos | Verb::CloseTodos));
        let planned = open_steps(&memory.plan);
        let pins = edits.keeps.iter().filter(|(_, (keep, _))| *keep == Keep::Pinned);
        let prompts = newest_from(session.start_of_newest_turns(RECENT_TURNS));
        let mut remarks = newest_from(session.start_of_newest_turns(1));
        Brief {
            session: alias.to_owned(),
            time,
            messages: session.length(),
            pins: pins.filter_map(|(id, _)| Some(format!("{id} {}", label(session.content(*id)?)))).collect(),
            next_steps: if planned.is_empty() {
                open_steps(&todos.map(todo_list).unwrap_or_default())
            } else {
                planned
            },
            recent_prompts: first_distinct(prompts.flat_map(|message| message.texts_from(Source::User))),
            active_files: first_distinct(calls().flat_map(|call| &call.files).map(String::as_str)),
            recent_commands: first_distinct(calls().filter(|call| call.verb == Verb::Run).map(|call| &*call.subject)),
            last_remark: remarks
                .find_map(|message| message.texts_from(Source::Assistant).last())
                .unwrap_or_default()
                .to_owned(),
            memory,
        }
    }

    /// With no open step on record, it is the user's last request.
    pub fn next_step(&self) -> &str {
        self.next_steps.first().or(self.recent_prompts.first()).unwrap_or(&self.memory.goal)
    }
}

/// The active step comes first, and a blocked one last.
fn open_steps(plan: &[PlanStep]) -> Vec<String> {
    let with = |status| plan.iter().filter(move |step| step.status == status).map(|step| step.text.clone());
    [StepStatus::Active, StepStatus::Todo, StepStatus::Blocked].into_iter().flat_map(with).collect()
}

fn todo_list(call: &Call) -> Vec<PlanStep> {
    let input: Value = serde_json::from_str(&call.input).unwrap_or_default();
    let step = |todo: &Value| {
        let status = StepStatus::deserialize(&todo["status"]).ok()?;
        Some(PlanStep { text: todo["content"].as_str()?.to_owned(), status })
    };
    input["todos"].as_array().into_iter().flatten().filter_map(step).collect()
}

fn first_distinct<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    texts.filter(|text| seen.insert(*text)).take(RECENT).map(str::to_owned).collect()
}
