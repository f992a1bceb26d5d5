//! Reads many sessions for a report, from the host's database or from exports, a few at a time.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use indicatif::{ProgressBar, ProgressFinish};
use rayon::prelude::*;
use secateur_core::savings;
use secateur_core::settings::Settings;
use secateur_core::text::count;
use secateur_core::transcript::{Millis, Recording};
use secateur_insights::digest::Digest;
use secateur_insights::redact::quote;
use secateur_insights::replay::{Terms, replay};
use secateur_insights::report::{Coverage, Listed, worth_replaying};
use secateur_opencode::database::{Database, SessionRow};

use crate::folder::{self, Folder};
use crate::place::{self, Place, host_database};

const DAY: Millis = 86_400_000;
/// Each thread holds a whole session.
const MAX_THREADS: usize = 4;

#[derive(clap::Args)]
pub struct Options {
    /// Only sessions that were active in the last N days [default: 30 for insights, 14 for budget, any for exports]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    days: Option<u32>,
    /// Only the newest N sessions
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_count: Option<u32>,
    /// Read these exports, plain or gzipped [default: your OpenCode history]
    #[arg(long, value_name = "EXPORT", num_args = 1..)]
    file: Vec<PathBuf>,
    /// Where to write the report [default: .secateur]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Options {
    pub fn names_exports(&self) -> bool {
        !self.file.is_empty()
    }

    /// A file of the report as a word of a shell command in the working directory.
    pub fn shown_path(&self, name: &str) -> String {
        let path = self.out.clone().unwrap_or_else(|| folder::NAME.into()).join(name).display().to_string();
        shlex::try_quote(&path).map_or_else(|_| name.to_owned(), Into::into)
    }

    pub fn folder(&self, place: &Place) -> Result<Folder> {
        match &self.out {
            Some(out) => Folder::chosen(&place.directory.join(out)),
            None => Folder::in_project(&place.directory),
        }
    }
}

pub struct History {
    /// Newest first.
    pub digests: Vec<Digest>,
    pub coverage: Coverage,
    /// False if a file that the user named could not be read.
    pub complete: bool,
    /// One for each digest.
    sources: Vec<Source>,
    reader: Reader,
}

enum Source {
    Row(SessionRow),
    Export(PathBuf),
}

impl Source {
    fn listed(&self, reason: &str) -> Option<Listed> {
        let Source::Row(SessionRow { id, title, directory, updated, .. }) = self else { return None };
        let [id, title, directory] = [(id, 80), (title, 100), (directory, 400)].map(|(text, most)| quote(text, most));
        Some(Listed { id, title, directory, updated: *updated, reason: reason.to_owned() })
    }
}

struct Reader {
    database: PathBuf,
    directory: PathBuf,
    settings: Settings,
}

impl History {
    pub fn read(place: &Place, settings: &Settings, options: &Options, default_days: u32) -> Result<History> {
        let database = host_database(&place.paths);
        let reader = Reader { database, directory: place.directory.clone(), settings: settings.clone() };

        let from_exports = options.names_exports();
        let days = options.days.or((!from_exports).then_some(default_days));
        let since = days.map(|days| place::now() - Millis::from(days) * DAY);
        let max_count = options.max_count.map_or(usize::MAX, |count| count as usize);
        let mut coverage = Coverage { days, ..Coverage::default() };
        let sources: Vec<_> = if from_exports {
            options.file.iter().cloned().map(Source::Export).collect()
        } else {
            let rows = reader.rows()?;
            let all = rows.len();
            let rows: Vec<_> = rows.into_iter().filter(|row| Some(row.updated) >= since).take(max_count).collect();
            coverage.left_out = (all - rows.len()) as u64;
            rows.into_iter().map(Source::Row).collect()
        };

        let digests = reader.map(sources.iter().collect(), |recording| Digest::of(recording, &reader.settings))?;
        let mut read = Vec::new();
        for (source, digest) in sources.into_iter().zip(digests) {
            match digest {
                Ok(digest) if digest.session.messages == 0 => {
                    coverage.metadata_only.extend(source.listed("no messages of its own"));
                }
                Ok(digest) => read.push((source, digest)),
                Err(error) => {
                    coverage.unreadable += 1;
                    coverage.metadata_only.extend(source.listed("damaged"));
                    coverage.diagnostics.push(quote(&error.to_string(), 400));
                }
            }
        }
        if from_exports {
            if let ([], [only]) = (read.as_slice(), coverage.diagnostics.as_slice()) {
                bail!("{only}");
            }
            // An export tells its age only once it is read, and may be an older copy of another.
            let all = read.len();
            read.sort_by_key(|(_, digest)| Reverse(digest.session.updated));
            let mut seen = HashSet::new();
            read.retain(|(_, digest)| {
                digest.session.updated >= since && digest.key().is_none_or(|key| seen.insert(key))
            });
            read.truncate(max_count);
            coverage.left_out = (all - read.len()) as u64;
        }
        let (sources, mut digests): (_, Vec<_>) = read.into_iter().unzip();
        let complete = !from_exports || coverage.diagnostics.is_empty();
        if let Err(error) = add_recorded_bills(place, &mut digests) {
            coverage.diagnostics.push(quote(&format!("Secateur's own records: {error}"), 400));
        }
        Ok(History { digests, coverage, complete, sources, reader })
    }

    /// Estimates what Secateur would have saved in the costliest sessions that ran without it.
    pub fn replay_costliest(&mut self) -> Result<()> {
        let chosen = worth_replaying(&self.digests);
        let sources = chosen.iter().map(|&i| &self.sources[i]).collect();
        let estimates =
            self.reader.map(sources, |recording| replay(recording, &self.reader.settings, Terms::default()))?;
        for (i, estimate) in chosen.into_iter().zip(estimates) {
            self.digests[i].replayed_bills = estimate.ok().map(|estimate| (estimate.unit, estimate.bill));
        }
        Ok(())
    }
}

impl Reader {
    fn rows(&self) -> Result<Vec<SessionRow>> {
        Ok(Database::open_existing(&self.database)?.map_or(Ok(Vec::new()), |database| database.sessions())?)
    }

    fn map<T: Send>(&self, sources: Vec<&Source>, work: impl Fn(&Recording) -> T + Sync) -> Result<Vec<Result<T>>> {
        let progress = ProgressBar::new(sources.len() as u64).with_finish(ProgressFinish::AndClear);
        let read = |database: &mut Option<Database>, source: &Source| match source {
            Source::Export(path) => super::subject::read_export(&self.directory, path),
            Source::Row(row) => {
                let open = database.take().map_or_else(|| Database::open(&self.database), Ok);
                open.and_then(|open| database.insert(open).recording(row))
                    .map_err(|error| anyhow!("{}: {error}", row.id))
            }
        };
        let results = sources.into_par_iter().map_init(|| None, |database, source| Ok(work(&read(database, source)?)));
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        Ok(pool.install(|| results.inspect(|_| progress.inc(1)).collect()))
    }
}

fn add_recorded_bills(place: &Place, digests: &mut [Digest]) -> Result<()> {
    let Some(store) = place.store()? else { return Ok(()) };
    for digest in digests {
        if let Some(row) = store.session(&digest.session.id)? {
            digest.recorded_bills = savings::bills(&store.requests(row.id)?);
        }
    }
    Ok(())
}

/// The lines that end a report in a terminal.
pub fn closing_text(sessions: u64, coverage: &Coverage, files: &[PathBuf]) -> String {
    let mut out = String::new();
    if sessions == 0 {
        out += "There is no session to report on. Look further back with --days, or read exports with --file.\n";
    }
    if coverage.left_out > 0 {
        out += &format!("Left out {}.\n", count(coverage.left_out, "older session"));
    }
    out.extend(coverage.diagnostics.iter().map(|problem| format!("Skipped {}\n", quote(problem, 400))));
    out + &crate::format::wrote(files)
}
