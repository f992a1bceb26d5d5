//! `secateur replay` and `secateur demo`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressIterator};
use secateur_core::model::Unit;
use secateur_core::savings::{Bills, HOST_SUMMARY_TOKENS, HOST_TAIL_TOKENS};
use secateur_core::settings::{Mode, Settings};
use secateur_core::text::{count, inline, thousands};
use secateur_core::transcript::Recording;
use secateur_insights::replay::{Compaction, Estimate, PriceList, Terms, replay};
use secateur_opencode::database::Database;
use secateur_opencode::export;
use serde::Serialize;

use crate::commands::Report;
use crate::format::{amount, percent, table};
use crate::place::{Place, host_database};

/// The costliest sessions are listed, and the rest only counted.
const MAX_ROWS: usize = 25;

#[derive(clap::Args)]
pub struct Args {
    /// Exports from OpenCode 1 or 2, plain or gzipped [default: your OpenCode history]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Replay at one model's list prices [default: each session's own]
    #[arg(long, value_enum)]
    prices: Option<Prices>,
    /// Replay as if OpenCode compacted at this prompt size [default: where each session did]
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u32).range(20_000..=100_000_000))]
    window: Option<u32>,
    /// What it then keeps of the newest steps, up to a quarter of the window
    #[arg(long, value_name = "TOKENS", requires = "window", default_value_t = HOST_TAIL_TOKENS)]
    kept: u32,
    /// The size of its summary, up to a quarter of the window
    #[arg(long, value_name = "TOKENS", requires = "window", default_value_t = HOST_SUMMARY_TOKENS)]
    summary: u32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Prices {
    Claude,
    Gpt,
    Deepseek,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Replayed {
    made_up: bool,
    /// The model whose prices were used, if not each session's own.
    prices: Option<&'static str>,
    /// What was simulated, if not each session's own.
    compaction: Option<Compaction>,
    totals: BTreeMap<Unit, Total>,
    sessions: Vec<Estimate>,
    skipped: Vec<String>,
    /// A file that the user named could not be read.
    #[serde(skip)]
    incomplete: bool,
}

#[derive(Default, Serialize)]
struct Total {
    #[serde(flatten)]
    bill: Bills,
    ratio: f64,
}

pub fn run(place: &Place, args: &Args) -> Result<Replayed> {
    let settings = super::settings(&place.paths, &place.directory);
    let prices = args.prices.map(|prices| match prices {
        Prices::Claude => PriceList::Claude,
        Prices::Gpt => PriceList::Gpt,
        Prices::Deepseek => PriceList::DeepSeek,
    });
    let compaction = args.window.map(|window| Compaction {
        window,
        kept: args.kept.min(window / 4),
        summary: args.summary.min(window / 4),
    });
    if compaction.is_some() && settings.mode == Mode::Manual {
        bail!("in manual mode Secateur leaves the window to OpenCode, so --window has nothing to compare");
    }
    let terms = Terms { prices, compaction };
    let replayed = if args.files.is_empty() {
        let database = Database::open(&host_database(&place.paths))?;
        let sessions = database.sessions()?;
        let recordings =
            sessions.iter().map(|row| database.recording(row).map_err(|error| format!("{}: {error}", row.id)));
        replay_all(recordings, &settings, terms)
    } else {
        let recordings = args.files.iter().map(|path| {
            let named = |recording: Recording| match recording.title.trim() {
                "" => Recording { title: path.file_name().unwrap_or_default().display().to_string(), ..recording },
                _ => recording,
            };
            export::read(path).map(named).map_err(|error| format!("{}: {error}", path.display()))
        });
        let replayed = replay_all(recordings, &settings, terms);
        Replayed { incomplete: !replayed.skipped.is_empty(), ..replayed }
    };
    if let ([], [only]) = (replayed.sessions.as_slice(), replayed.skipped.as_slice()) {
        bail!("{only}");
    }
    Ok(replayed)
}

pub fn demo() -> Replayed {
    let sample = [Ok(secateur_insights::sample::session())];
    Replayed {
        made_up: true,
        ..replay_all(
            sample.into_iter(),
            &Settings::default(),
            Terms { prices: Some(PriceList::Claude), compaction: None },
        )
    }
}

fn replay_all(
    recordings: impl ExactSizeIterator<Item = Result<Recording, String>>,
    settings: &Settings,
    terms: Terms,
) -> Replayed {
    let (mut sessions, mut skipped) = (Vec::new(), Vec::new());
    let progress = ProgressBar::new(recordings.len() as u64).with_finish(indicatif::ProgressFinish::AndClear);
    for recording in recordings.progress_with(progress) {
        match recording {
            Ok(recording) => sessions.push(replay(&recording, settings, terms)),
            Err(problem) => skipped.push(problem),
        }
    }
    sessions.retain(|session| session.steps > 0);
    sessions.sort_by(|a, b| a.unit.cmp(&b.unit).then(b.bill.without.total_cmp(&a.bill.without)));
    let mut totals: BTreeMap<Unit, Total> = BTreeMap::new();
    for session in &sessions {
        let total = totals.entry(session.unit).or_default();
        total.bill += session.bill;
        total.ratio = total.bill.ratio();
    }
    Replayed {
        made_up: false,
        prices: terms.prices.map(PriceList::model),
        compaction: terms.compaction,
        totals,
        sessions,
        skipped,
        incomplete: false,
    }
}

impl Report for Replayed {
    fn succeeded(&self) -> bool {
        !self.incomplete
    }

    fn text(&self) -> String {
        let skipped: String =
            self.skipped.iter().map(|problem| format!("Skipped {}\n", secateur_config::printable(problem))).collect();
        if self.sessions.is_empty() {
            return skipped + "There is no step to replay. Try `secateur demo`.";
        }
        let mut out = String::new();
        if self.made_up {
            out += "This session is made up: no model ran it. `secateur replay` does the same on your own history.\n\n";
        }
        let heading = ["Session", "Steps", "Without", "With", "Ratio", "Peak prompt", "Rewrites", "Re-reads"];
        let rows = self.sessions.iter().take(MAX_ROWS).map(|session| {
            vec![
                inline(if session.title.is_empty() { &session.id } else { &session.title }, 32),
                thousands(session.steps),
                amount(session.bill.without, session.unit),
                amount(session.bill.with, session.unit),
                format!("{:.2}", session.bill.ratio()),
                format!("{}k → {}k", session.peak_tokens_without / 1000, session.peak_tokens_with / 1000),
                thousands(session.rewrites),
                thousands(session.rereads),
            ]
        });
        out += &table("lrrrrrrr", &std::iter::once(heading.map(String::from).to_vec()).chain(rows).collect::<Vec<_>>());
        if self.sessions.len() > MAX_ROWS {
            out += &format!(
                "  and {}, which --json lists\n",
                count((self.sessions.len() - MAX_ROWS) as u64, "more session")
            );
        }
        out.push('\n');
        for (unit, Total { bill, ratio }) in &self.totals {
            let change = if *ratio <= 1.0 {
                format!("{} less", percent(1.0 - ratio))
            } else {
                format!("{} more", percent(ratio - 1.0))
            };
            out += &format!(
                "Estimated bill: {} with Secateur, {} without ({change}).\n",
                amount(bill.with, *unit),
                amount(bill.without, *unit)
            );
        }
        if self.totals.contains_key(&Unit::Tokens) {
            out += "Where a model has no prices, tokens are weighted as its family bills them.\n";
        }
        if let Some(Compaction { window, kept, summary }) = self.compaction {
            let [window, kept, summary] = [window, kept, summary].map(thousands);
            out += &format!(
                "OpenCode is taken to compact at {window} tokens, to a summary of {summary} and the newest {kept}.\n"
            );
        }
        let prices =
            self.prices.map_or("each session's recorded prices".to_owned(), |model| format!("the prices of {model}"));
        out + &format!("Uses {prices}; includes output, cache writes, pauses and re-reads.\n{skipped}")
    }
}
