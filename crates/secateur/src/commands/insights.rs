//! `secateur insights`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use jiff::tz::TimeZone;
use secateur_core::settings::Settings;
use secateur_core::text::count;
use secateur_insights::figures::brief_amount;
use secateur_insights::redact::quote;
use secateur_insights::report::Insights;
use secateur_insights::{instructions, page};
use serde::Serialize;

use super::Report;
use super::history::{History, Options, closing_text};
use crate::place::Place;

const DEFAULT_DAYS: u32 = 30;
const PATCH_NAME: &str = "AGENTS.patch";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    /// Only render the page again, from this file
    #[arg(long, value_name = "JSON", num_args = 0..=1, default_missing_value = ".secateur/insights.json")]
    #[arg(conflicts_with_all = ["days", "max_count", "file"])]
    render: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Written {
    #[serde(flatten)]
    report: Insights,
    files: Vec<PathBuf>,
    #[serde(skip)]
    complete: bool,
}

pub fn run(place: &Place, settings: &Settings, args: &Args) -> Result<Written> {
    let (report, complete) = match &args.render {
        Some(path) => (read_report(&place.directory.join(path))?, true),
        None => analyse(place, settings, &args.options)?,
    };
    let folder = args.options.folder(place)?;
    let mut files = vec![folder.write("insights-report.html", page::insights(&report))?];
    if args.render.is_none() {
        files.push(folder.write("insights.json", serde_json::to_vec_pretty(&report)?)?);
        match &report.examples.agents_patch {
            Some(patch) => files.push(folder.write(PATCH_NAME, patch)?),
            None => folder.remove(PATCH_NAME)?,
        }
    }
    Ok(Written { report, files, complete })
}

fn analyse(place: &Place, settings: &Settings, options: &Options) -> Result<(Insights, bool)> {
    let mut history = History::read(place, settings, options, DEFAULT_DAYS)?;
    history.replay_costliest()?;
    let mut report = Insights::new(&history.digests, history.coverage, &TimeZone::system());
    let rules = Some(place.directory.join("AGENTS.md")).filter(|path| path.is_file());
    // The patch quotes the file, so a cloned project must not pass off one of the user's as its rules.
    let rules = rules.filter(|path| !secateur_setup::leaves_project(path, &place.directory));
    let rules = rules.and_then(|path| read_text(&path).ok());
    let lacking = instructions::lacking(&report.repeated_instructions, &place.directory, rules.as_deref());
    report.examples.offer_patch(lacking, rules.as_deref(), &options.shown_path(PATCH_NAME));
    Ok((report, history.complete))
}

fn read_text(path: &Path) -> std::io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&fs::read(path)?).0.into_owned())
}

fn read_report(path: &Path) -> Result<Insights> {
    let problem = |cause: String| anyhow!("{}: {cause}; `secateur insights` writes a new one", path.display());
    let text = read_text(path).map_err(|error| problem(error.to_string()))?;
    serde_json::from_str(&text).map_err(|error| problem(format!("it is not an insights report ({error})")))
}

impl Report for Written {
    fn succeeded(&self) -> bool {
        self.complete
    }

    fn text(&self) -> String {
        let Insights { meta, spend, examples, .. } = &self.report;
        let mut out = String::new();
        if meta.sessions > 0 {
            let totals = [(meta.sessions, "session"), (meta.messages, "message"), (meta.tool_calls, "tool call")];
            out += &format!("{}\n\n", totals.map(|(n, noun)| count(n, noun)).join(", "));
        }
        for (unit, spend) in spend {
            out += &format!("{} in {}\n", brief_amount(spend.total, *unit), count(spend.sessions, "session"));
            out.extend(page::findings(*unit, spend).iter().map(|finding| format!("  {}\n", quote(finding, 400))));
            out.push('\n');
        }
        for win in &examples.quick_wins {
            let [evidence, command, effect] = [&win.evidence, &win.command, &win.effect].map(|text| quote(text, 400));
            out += &format!("Quick win: {evidence}.\n  `{command}` {effect}.\n\n");
        }
        out + &closing_text(meta.sessions, &meta.coverage, &self.files)
    }
}
