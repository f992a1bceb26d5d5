//! `threads`. They belong to the project, so it needs no session.

use anyhow::{Context, Result, bail};
use secateur_core::threads::{Status, Thread};
use secateur_store::Store;
use serde_json::json;

use super::{Outcome, said};

const STATUSES: &str = "parked, investigating, resolved or deferred";

#[derive(clap::Args)]
pub struct Args {
    /// A thread to print, or to change
    #[arg(value_name = "ID")]
    first: Option<String>,
    /// parked, investigating, resolved or deferred
    #[arg(value_name = "STATUS")]
    second: Option<String>,
    /// List only the threads with this status
    #[arg(long)]
    status: Option<String>,
}

enum Wish {
    List(Option<Status>),
    Print(u32),
    Change(u32, Status),
}

impl Args {
    /// The number and the status may come in either order, and a status alone filters the list.
    fn wish(&self) -> Result<Wish> {
        let (mut ids, mut statuses) = (Vec::new(), Vec::new());
        for word in [&self.first, &self.second, &self.status].into_iter().flatten() {
            match (word.trim_start_matches('#').parse(), serde_json::from_value(word.to_lowercase().into())) {
                (Ok(id), _) => ids.push(id),
                (_, Ok(status)) => statuses.push(status),
                _ if word == "all" => {}
                _ => bail!("{word} is neither a thread's number nor a status: {STATUSES}"),
            }
        }
        Ok(match (ids.as_slice(), statuses.as_slice()) {
            ([], [] | [_]) => Wish::List(statuses.pop()),
            (&[id], []) => Wish::Print(id),
            (&[id], &[status]) => Wish::Change(id, status),
            _ => bail!("give one thread and one status, as in `threads 2 resolved`"),
        })
    }
}

/// There is no store before the first session or import.
pub fn run(store: Option<&Store>, project: &str, args: &Args) -> Result<Outcome> {
    let wish = args.wish()?;
    let mut threads = store.map(|store| store.threads(project)).transpose()?.unwrap_or_default();
    let numbered = |id: u32| {
        let found = store.zip(threads.iter().find(|thread| thread.id == id).cloned());
        found.with_context(|| format!("there is no thread {id}; `threads` lists them"))
    };
    match wish {
        Wish::Print(id) => {
            let (_, thread) = numbered(id)?;
            said(thread.in_full(), json!({ "threads": [thread] }))
        }
        Wish::Change(id, status) => {
            let (store, thread) = numbered(id)?;
            let (thread, writer) = (Thread { status, ..thread }, store.write_shared()?);
            writer.put_thread(project, &thread, 0)?;
            writer.commit()?;
            said(thread.line(), json!({ "threads": [thread] }))
        }
        Wish::List(status) => {
            let none = if threads.is_empty() { "There are no side threads." } else { "No thread has that status." };
            threads.retain(|thread| status.is_none_or(|status| thread.status == status));
            let lines: Vec<_> = threads.iter().map(Thread::line).collect();
            said(if lines.is_empty() { none.to_owned() } else { lines.join("\n") }, json!({ "threads": threads }))
        }
    }
}
