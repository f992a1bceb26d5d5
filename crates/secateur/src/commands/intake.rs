//! `secateur intake`.

use anyhow::{Context, Result, ensure};
use secateur_core::journal::Actor;
use secateur_core::settings::Settings;
use secateur_core::text::{inline, list_item};
use secateur_insights::intake::{Decision, Limits, Mode, Task, classify, select};
use serde_json::{Map, json};

use super::subject::Subject;
use super::{Outcome, said, unquoted};
use crate::desk::{self, Desk, memory};
use crate::folder::Folder;
use crate::format::wrote;
use crate::place::{self, Place};
use crate::survival::{Brief, summary};

/// Below this a verdict neither drops context nor changes the task.
const CONFIDENT: f64 = 0.66;
const RECORDED_CHARS: usize = 300;

#[derive(clap::Args)]
pub struct Args {
    /// The request
    #[arg(value_name = "TEXT", required_unless_present = "prompt", conflicts_with = "prompt")]
    request: Vec<String>,
    /// Another way to give the request
    #[arg(long, value_name = "TEXT", num_args = 1.., allow_negative_numbers = true)]
    prompt: Vec<String>,
    /// Decide it yourself
    #[arg(long, default_value = "auto", value_parser = ["auto", "new_task", "continue_task", "pivot_task", "ambiguous"])]
    mode: String,
    /// The most sections to select
    #[arg(long, value_name = "N", default_value_t = Limits::default().max_sections)]
    max_sections: usize,
    /// The most characters that they take together
    #[arg(long, value_name = "N", default_value_t = Limits::default().max_chars)]
    max_chars: usize,
    /// Record a confident continuation or pivot in the session's memory
    #[arg(long, conflicts_with = "file")]
    apply: bool,
    #[command(flatten)]
    subject: Subject,
}

pub fn run(place: &Place, settings: &Settings, args: &Args, current: Option<&str>) -> Result<Outcome> {
    let prompt = unquoted(&[args.request.as_slice(), &args.prompt].concat().join(" ")).to_owned();
    let brief = args.subject.brief(place, current)?;
    let decision = decide(&prompt, brief.as_ref(), &args.mode);
    let trusted = if decision.confidence < CONFIDENT { Mode::Ambiguous } else { decision.mode };
    let limits = Limits { max_sections: args.max_sections, max_chars: args.max_chars };
    let slice = select(&prompt, trusted, brief.as_ref().map(summary::sections).unwrap_or_default(), limits);
    let changed = brief.as_ref().filter(|_| args.apply && matches!(trusted, Mode::ContinueTask | Mode::PivotTask));
    if let Some(brief) = changed {
        record(place, settings, &brief.session, trusted, &prompt)?;
    }

    let advice = match trusted {
        Mode::NewTask => "Start a new session for it.",
        Mode::ContinueTask => "Carry on in this session.",
        Mode::PivotTask => "Carry on in this session, with the goal amended.",
        Mode::Ambiguous if decision.mode != trusted => {
            "That is too unsure to act on; `--mode` decides it. No context was dropped."
        }
        Mode::Ambiguous => "Say which task it belongs to. No context was dropped for it.",
    };
    let mut report = json!(decision);
    report["session"] = json!(brief.as_ref().map(|brief| &brief.session));
    report["recommendedAction"] = advice.into();
    report["applied"] = changed.is_some().into();
    report["selected"] = slice.selected.iter().map(|section| section.name.as_str()).collect();
    report["excluded"] = json!(slice.excluded);
    let folder = Folder::in_project(&place.directory)?.subfolder("intake")?;
    let files = [
        folder.write("intake-decision.json", serde_json::to_vec_pretty(&report)?)?,
        folder.write("selected-context.json", serde_json::to_vec_pretty(&slice)?)?,
        folder.write("selected-context.md", format!("# Selected context\n{}", summary::markdown(&slice.selected)))?,
    ];
    report["files"] = json!(files);

    let evidence: String = decision.evidence.iter().map(|line| list_item(line)).collect();
    let applied = match changed {
        Some(_) => " It is recorded in the memory.",
        None if args.apply => " Nothing was applied: that takes a confident continuation or pivot of a session.",
        None => "",
    };
    let mode = report["mode"].as_str().unwrap_or_default();
    let text = format!(
        "{mode}, at a confidence of {:.2}\n{evidence}{advice}{applied}\n{}",
        decision.confidence,
        wrote(&files)
    );
    said(text, report)
}

fn decide(prompt: &str, brief: Option<&Brief>, mode: &str) -> Decision {
    let task = brief.map(|brief| Task {
        goal: brief.memory.goal.clone(),
        recent_prompts: brief.recent_prompts.clone(),
        active_files: brief.active_files.clone(),
    });
    let decision = classify(prompt, task.as_ref());
    match serde_json::from_value(mode.into()) {
        Ok(mode) => Decision { mode, confidence: 1.0, evidence: vec!["given with --mode".to_owned()], ..decision },
        Err(_) => decision,
    }
}

/// A pivot seldom restates the need, so it amends the goal and does not replace it.
fn record(place: &Place, settings: &Settings, session: &str, mode: Mode, prompt: &str) -> Result<()> {
    const PIVOT: &str = "\nChange of course: ";
    let unmanaged = "Secateur has not managed this session, so it has no memory to change";
    let store = place.store()?.context(unmanaged)?;
    let request = inline(prompt, RECORDED_CHARS);
    desk::retrying(|| {
        let row = store.session(session)?.context(unmanaged)?;
        let mut desk = Desk::open(&store, row, settings, place::now())?;
        ensure!(desk.settings.tools.memory, "memory is switched off in the settings");
        let (key, value) = match mode {
            Mode::PivotTask => {
                let goal = memory::goal(&desk);
                ("goal", json!(format!("{}{PIVOT}{request}", goal.split(PIVOT).next().unwrap_or_default())))
            }
            _ => ("facts", json!({ "current request": request })),
        };
        memory::patch(&mut desk, Actor::User, &Map::from_iter([(key.to_owned(), value)])).map(drop)
    })
}
