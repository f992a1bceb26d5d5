//! `secateur budget`.

use std::path::PathBuf;

use anyhow::Result;
use secateur_core::settings::Settings;
use secateur_core::text::count;
use secateur_insights::page;
use secateur_insights::report::{Budget, Readiness};
use secateur_insights::risk::{Action, Risk};
use serde::Serialize;

use super::Report;
use super::history::{History, Options, closing_text};
use super::subject::newest_session;
use crate::format::table;
use crate::place::{self, Place};
use crate::survival::{Brief, readiness};

const DEFAULT_DAYS: u32 = 14;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize)]
pub struct Scored {
    #[serde(flatten)]
    report: Budget,
    files: Vec<PathBuf>,
    #[serde(skip)]
    complete: bool,
}

pub fn run(place: &Place, settings: &Settings, args: &Args) -> Result<Scored> {
    let History { digests, coverage, complete, .. } = History::read(place, settings, &args.options, DEFAULT_DAYS)?;
    let report = Budget::new(&digests, coverage, current_readiness(place).filter(|_| !args.options.names_exports()));
    let folder = args.options.folder(place)?;
    let files = vec![
        folder.write("context-budget-report.html", page::budget(&report))?,
        folder.write("context-budget.json", serde_json::to_vec_pretty(&report)?)?,
    ];
    Ok(Scored { report, files, complete })
}

/// A store that cannot be read is among the report's diagnostics already.
fn current_readiness(place: &Place) -> Option<Readiness> {
    let store = place.store().ok()??;
    let row = newest_session(&store, &place.directory).ok()?;
    let journal = store.journal(row.id).ok()?;
    let brief = Brief::of(&row.alias, &store.resume(&row, &journal).ok()?, place::now());
    Some(readiness::of(&place.paths, &row, &brief, journal.len()))
}

fn risk_text(Risk { title, risk_level, score, evidence, recommended_action, .. }: &Risk) -> String {
    let Action { command, effect } = recommended_action;
    let rows: Vec<_> =
        evidence.iter().map(|signal| vec![format!("{:>3}", signal.score), signal.text.clone()]).collect();
    format!("{title}: {}, {score} of 100\n{}  `{command}` {effect}.\n\n", risk_level.name(), table("rl", &rows))
}

impl Report for Scored {
    fn succeeded(&self) -> bool {
        self.complete
    }

    fn text(&self) -> String {
        let Budget { sessions, coverage, risk_categories, .. } = &self.report;
        let mut out = String::new();
        if *sessions > 0 {
            out += &format!("Context risks in {}\n\n", count(*sessions, "session"));
            out.extend(risk_categories.iter().map(risk_text));
        }
        out + &closing_text(*sessions, coverage, &self.files)
    }
}
