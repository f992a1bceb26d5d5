//! Passes a rescued session's memory to the next new session in its project.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use secateur_core::memory::{Memory, PlanStep, StepStatus};
use secateur_core::text::inline;
use secateur_core::transcript::Millis;
use secateur_setup::Paths;
use secateur_store::SessionRow;
use serde_json::{Map, Value, json};

use super::Brief;
use crate::config;
use crate::folder::Folder;
use crate::place::Place;

pub const EXPIRY_MINUTES: Millis = 10;
const RESCUED: &str = "rescued.json";
const PENDING: &str = "pending.json";
/// A goal or a step may be a whole request, with all that was pasted into it.
const MAX_CHARS: usize = 1_500;

fn folder_of(paths: &Paths, directory: &Path) -> PathBuf {
    let project = blake3::hash(config::project(&directory.to_string_lossy()).as_bytes());
    paths.data_dir().join("rescue").join(&project.to_hex()[..16])
}

fn read(path: &Path) -> Option<Brief> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn write(place: &Place, name: &str, brief: &Brief) -> Result<()> {
    Folder::chosen(&folder_of(&place.paths, &place.directory))?.write(name, serde_json::to_vec(brief)?).map(drop)
}

/// Keeps the exact brief, of which the bundle has a redacted copy.
pub fn keep(place: &Place, brief: &Brief) -> Result<()> {
    write(place, RESCUED, brief)
}

/// The project's last rescue, if it is of this session.
pub(super) fn kept(paths: &Paths, row: &SessionRow) -> Option<Brief> {
    read(&folder_of(paths, Path::new(&row.directory)).join(RESCUED)).filter(|brief| brief.session == row.alias)
}

/// Lets the next new session take up the project's last rescue, and returns that.
pub fn offer(place: &Place, now: Millis) -> Result<Brief> {
    let brief = read(&folder_of(&place.paths, &place.directory).join(RESCUED))
        .context("nothing has been rescued in this project; run `secateur rescue` first")?;
    write(place, PENDING, &Brief { time: now, ..brief.clone() })?;
    Ok(brief)
}

pub fn take(place: &Place, now: Millis) -> Option<Brief> {
    let path = folder_of(&place.paths, &place.directory).join(PENDING);
    let brief = read(&path)?;
    // Of several engines, only one can remove it.
    fs::remove_file(path).ok()?;
    (now - brief.time <= EXPIRY_MINUTES * 60_000).then_some(brief)
}

/// The new session's memory, whose plan holds the next step wherever that came from.
pub fn patch(brief: &Brief) -> Map<String, Value> {
    let mut memory = Memory { goal: inline(&brief.memory.goal, MAX_CHARS), ..brief.memory.clone() };
    if memory.plan.iter().all(|step| step.status == StepStatus::Done) {
        let steps = [brief.next_step()].into_iter().chain(brief.next_steps.iter().skip(1).map(String::as_str));
        memory.plan = steps.map(|step| PlanStep { text: inline(step, MAX_CHARS), status: StepStatus::Todo }).collect();
    }
    json!(memory).as_object().cloned().unwrap_or_default()
}

pub(super) fn erase(paths: &Paths, row: &SessionRow) -> Result<()> {
    let files = [RESCUED, PENDING].map(|name| folder_of(paths, Path::new(&row.directory)).join(name));
    let mut own = files.iter().filter(|path| read(path).is_some_and(|brief| brief.session == row.alias));
    Ok(own.try_for_each(fs::remove_file)?)
}
