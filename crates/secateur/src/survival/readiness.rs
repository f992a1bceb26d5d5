//! How much of a session would outlast a crash, and the command that mends each gap.

use secateur_core::text::count;
use secateur_core::transcript::Millis;
use secateur_insights::redact::quote;
use secateur_insights::report::{Check, Readiness, Status};
use secateur_setup::Paths;
use secateur_store::SessionRow;

use super::guard_files::GuardFiles;
use super::{Brief, handover, snapshots};
use crate::format::local_time;

const STALE_HOURS: Millis = 12;

pub fn of(paths: &Paths, row: &SessionRow, brief: &Brief, operations: usize) -> Readiness {
    let memory = &brief.memory;
    let entries = memory.facts.len() + memory.files.len() + memory.decisions.len();
    let held = [(memory.constraints.len(), "constraint"), (entries, "fact"), (memory.open.len(), "open question")];
    let open_steps = count(brief.next_steps.len() as u64, "open step");
    Readiness {
        current_session: quote(&row.alias, 80),
        task_anchor_summary: match memory.goal.trim() {
            "" => gap(row, Status::Missing, "The session has no goal.", "guard"),
            goal => ready(format!("{} ({open_steps})", quote(goal, 140))),
        },
        memory_status: Check {
            status: if held.iter().all(|(n, _)| *n == 0) { Status::Missing } else { Status::Ready },
            detail: held.map(|(n, noun)| count(n as u64, noun)).join(", "),
            action: None,
        },
        journal_status: ready(format!(
            "{}, last active {}",
            count(operations as u64, "operation"),
            local_time(row.updated)
        )),
        guard_status: guard_files(paths, row, brief),
        situation_status: snapshot(paths, row, brief),
        rescue_readiness: match handover::kept(paths, row) {
            None => gap(row, Status::Missing, "It has not been rescued; that works after a crash too.", "rescue"),
            Some(kept) if (kept.messages, &kept.memory) != (brief.messages, memory) => {
                gap(row, Status::Stale, "The session has moved on since it was rescued.", "rescue")
            }
            Some(kept) => ready(format!("Rescued {}", local_time(kept.time))),
        },
    }
}

fn ready(detail: String) -> Check {
    Check { status: Status::Ready, detail, action: None }
}

fn gap(row: &SessionRow, status: Status, detail: &str, command: &str) -> Check {
    Check { status, detail: detail.to_owned(), action: Some(command_on(row, command)) }
}

pub fn command_on(row: &SessionRow, command: &str) -> String {
    format!("secateur {command} --session {}", quote(&row.alias, 80))
}

pub fn guard_files(paths: &Paths, row: &SessionRow, brief: &Brief) -> Check {
    let Some(files) = GuardFiles::existing(paths, row) else {
        return gap(row, Status::Missing, "No guard files have been written.", "guard");
    };
    let edited = |detail: &str| gap(row, Status::Edited, detail, "guard --apply");
    match files.edits(brief) {
        Err(error) => edited(&format!("A guard file needs mending first: {}.", quote(&error.to_string(), 400))),
        Ok(edits) if !edits.is_empty() => {
            let names: Vec<_> = edits.iter().map(|edit| edit.name).collect();
            edited(&format!("The session lacks your edits to {}.", names.join(", ")))
        }
        Ok(_) if files.show(brief) => ready("They show the session as it stands.".to_owned()),
        Ok(_) => gap(row, Status::Stale, "The session has moved on since they were written.", "guard"),
    }
}

pub fn snapshot(paths: &Paths, row: &SessionRow, brief: &Brief) -> Check {
    let (status, detail) = match snapshots::latest(paths, &brief.session) {
        None => (Status::Missing, "This session has no snapshot.".to_owned()),
        Some(saved) if saved.memory != brief.memory => {
            (Status::Stale, format!("The memory has changed since the snapshot of {}.", local_time(saved.time)))
        }
        Some(saved) if saved.messages != brief.messages && brief.time - saved.time > STALE_HOURS * 3_600_000 => {
            (Status::Stale, format!("The session has moved on since the snapshot of {}.", local_time(saved.time)))
        }
        Some(saved) => return ready(format!("Saved {}", local_time(saved.time))),
    };
    gap(row, status, &detail, "guard --snapshot")
}
