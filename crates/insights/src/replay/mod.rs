//! Runs a recording through the engine to estimate its bill with and without Secateur.
//!
//! The recorded agent cannot react to what it is shown. When its next action quotes something that the view
//! hides, it is charged a request to fetch that again.

mod evidence;
mod pricing;

use secateur_core::meter::Meter;
use secateur_core::model::{Model, Unit};
use secateur_core::planner;
use secateur_core::savings::{self, Bills};
use secateur_core::session::{Request, Session};
use secateur_core::settings::Settings;
use secateur_core::transcript::{Header, Message, Millis, Recording, Role, Usage};
use secateur_core::view::Entry;
use serde::Serialize;

use evidence::Evidence;
use pricing::Cache;
pub(crate) use pricing::Models;
pub use pricing::PriceList;

/// For a recording whose provider reported no usage.
const USUAL_PREFIX_TOKENS: u32 = 9_000;
const REREAD_OUTPUT_TOKENS: u32 = 120;
/// A recorded compaction would still have happened if the prompt was this close to what caused it.
const COMPACTS_AT: f64 = 0.75;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Estimate {
    pub id: String,
    pub title: String,
    pub steps: u32,
    pub unit: Unit,
    pub bill: Bills,
    pub rewrites: u32,
    pub rereads: u32,
    /// Re-reads if a name in the checkpoint or in a stub counted for nothing.
    pub rereads_without_ledger: u32,
    pub peak_tokens_with: u32,
    pub peak_tokens_without: u32,
    /// The median error of the predicted prompt size against the recorded usage, as a share of it.
    pub prediction_error: Option<f64>,
}

/// `prices` replaces the recorded models.
pub fn replay(recording: &Recording, settings: &Settings, prices: Option<PriceList>) -> Estimate {
    let models = Models::new(recording, settings, prices);
    let entries: Vec<_> = recording.messages.iter().cloned().map(Entry::new).collect();
    let mut run = Run {
        settings,
        prefix_tokens: prefix_tokens(&entries),
        overhead_tokens: secateur_core::tools::overhead_tokens(settings),
        now: 0,
        session: Session::default(),
        evidence: Evidence::default(),
        managed: Cache::default(),
        unmanaged: Cache::default(),
        unmanaged_tokens: 0,
        rewrites: 0,
    };
    let (mut steps, mut rereads, mut rereads_without_ledger) = (0, 0, 0);
    for (i, entry) in entries.iter().enumerate() {
        let Message { header, .. } = &entry.message;
        run.now = header.time.unwrap_or(0).max(run.now + 1);
        let model = models.of(header);
        if header.compaction {
            run.compact(&entries[..=i], model);
            continue;
        }
        let mut usage = None;
        if entry.message.is_step() {
            steps += 1;
            usage = Some(run.request(model));
            let missing = run.evidence.missing_for(&entry.message);
            rereads_without_ledger += u32::from(missing.without_ledger);
            if let Some(mut reread) = missing.reread {
                rereads += 1;
                reread.header.usage = usage;
                run.managed.output(model, REREAD_OUTPUT_TOKENS);
                run.push(reread);
                usage = Some(run.request(model));
            }
            run.unmanaged.request(model, run.now, run.prefix_tokens + run.unmanaged_tokens);
            let output = output_tokens(entry);
            run.managed.output(model, output);
            run.unmanaged.output(model, output);
        }
        run.managed.follow(model, entry);
        run.unmanaged.follow(model, entry);
        run.unmanaged_tokens += entry.whole_load().tokens;
        run.evidence.record(&entry.message);
        run.push(Message { header: Header { usage, ..header.clone() }, parts: entry.message.parts.clone() });
    }
    Estimate {
        id: recording.id.clone(),
        title: recording.title.clone(),
        steps,
        unit: models.unit(),
        bill: Bills { with: run.managed.cost, without: run.unmanaged.cost },
        rewrites: run.rewrites,
        rereads,
        rereads_without_ledger,
        peak_tokens_with: run.managed.peak,
        peak_tokens_without: run.unmanaged.peak,
        prediction_error: prediction_error(&entries),
    }
}

/// The model of a recording's last step, and the size of its host's system prompt and tools.
pub fn last_terms(recording: &Recording, settings: &Settings) -> (Model, u32) {
    let last = recording.messages.iter().rfind(|message| message.is_step()).map(|message| message.header.clone());
    let opening: Vec<_> = recording.messages.iter().take(8).cloned().map(Entry::new).collect();
    (Models::new(recording, settings, None).of(&last.unwrap_or_default()).clone(), prefix_tokens(&opening))
}

pub fn listed_model(prices: PriceList, settings: &Settings) -> Model {
    Models::new(&Recording::default(), settings, Some(prices)).of(&Header::default()).clone()
}

struct Run<'a> {
    settings: &'a Settings,
    /// The host's system prompt and tools.
    prefix_tokens: u32,
    overhead_tokens: u32,
    now: Millis,
    session: Session,
    evidence: Evidence<'a>,
    managed: Cache,
    unmanaged: Cache,
    unmanaged_tokens: u32,
    rewrites: u32,
}

impl<'a> Run<'a> {
    fn push(&mut self, message: Message) {
        self.evidence.show(&message);
        self.session.push(message);
    }

    fn request(&mut self, model: &Model) -> Usage {
        let prefix_tokens = self.prefix_tokens + self.overhead_tokens;
        let request = Request {
            now: self.now,
            model,
            settings: self.settings,
            directory: "",
            project_facts: &Default::default(),
            prefix: "",
            prefix_tokens,
            overhead_tokens: self.overhead_tokens,
        };
        let rewrite = planner::plan(&self.session, &request).ok().flatten();
        let rewritten = rewrite.is_some();
        if let Some(rewrite) = rewrite {
            self.rewrites += 1;
            self.session.adopt(rewrite.snapshot);
            self.evidence.show_only(&self.session);
            self.managed.keep_only(prefix_tokens);
        }
        let prompt = prefix_tokens + self.session.send(&request, rewritten).estimate;
        self.managed.request(model, self.now, prompt)
    }

    /// `history` ends with the host's summary.
    fn compact(&mut self, history: &'a [Entry], model: &Model) {
        let Some((summary, earlier)) = history.split_last() else { return };
        let summary_tokens = summary.whole_load().tokens;
        let managed_tokens = self.session.snapshot().view.load(self.session.live()).tokens;
        let sizes = [managed_tokens, self.unmanaged_tokens].map(|tokens| f64::from(self.prefix_tokens + tokens));
        if sizes[0] >= COMPACTS_AT * sizes[1] {
            self.managed.compact(model, managed_tokens, summary_tokens, self.prefix_tokens);
            self.push(summary.message.clone());
        }
        self.unmanaged.compact(model, self.unmanaged_tokens, summary_tokens, self.prefix_tokens);

        let mut tail_tokens = 0;
        let tail = earlier.iter().rev().take_while(|entry| {
            let fits = tail_tokens + entry.whole_load().tokens <= savings::HOST_TAIL_TOKENS
                && !entry.message.header.compaction;
            tail_tokens += if fits { entry.whole_load().tokens } else { 0 };
            fits
        });
        let tail = &earlier[earlier.len() - tail.count()..];
        self.unmanaged_tokens = summary_tokens + tail_tokens;
        self.evidence.forget_all_but(tail.iter().map(|entry| &entry.message));
    }
}

/// What the model wrote in a step.
fn output_tokens(step: &Entry) -> u32 {
    let written = step.message.contents().map(|(ordinal, content)| match content.call() {
        Some(_) => step.part_load(ordinal).arguments,
        None => step.part_load(ordinal).body,
    });
    written.map(|load| load.tokens).sum()
}

/// For each step that reported its usage: our estimate of the history before it, and the reported prompt.
fn reports(entries: &[Entry]) -> impl Iterator<Item = (u32, u32, &Header)> {
    let mut estimate = 0;
    entries.iter().filter_map(move |entry| {
        let before = estimate;
        estimate += entry.whole_load().tokens;
        let header = &entry.message.header;
        let usage = header.usage.filter(|usage| header.role == Role::Assistant && usage.prompt() > 0)?;
        Some((before, usage.prompt(), header))
    })
}

fn prefix_tokens(entries: &[Entry]) -> u32 {
    let first = reports(entries).next();
    first.map_or(USUAL_PREFIX_TOKENS, |(estimate, reported, _)| reported.saturating_sub(estimate).clamp(2_000, 40_000))
}

fn prediction_error(entries: &[Entry]) -> Option<f64> {
    let mut errors = Vec::new();
    for stretch in entries.split_inclusive(|entry| entry.message.header.compaction) {
        let mut meter = Meter::default();
        for (estimate, reported, _) in reports(stretch).filter(|(_, _, header)| !header.compaction) {
            let predicted = meter.scale(USUAL_PREFIX_TOKENS).predict(estimate);
            errors.push(f64::from(predicted.abs_diff(reported)) / f64::from(reported));
            meter.observe(estimate, reported);
        }
    }
    errors.sort_by(f64::total_cmp);
    errors.get(errors.len() / 2).copied()
}
