//! Runs a recording through the engine to estimate its bill with and without Secateur.
//!
//! The recorded agent cannot react to what it is shown. When its next action quotes something that the view
//! hides, it is charged a request to fetch that again.

mod cache;
mod evidence;
mod reported;

use secateur_core::model::{Model, Unit};
use secateur_core::planner;
use secateur_core::savings::{self, Bills};
use secateur_core::session::{Request, Session};
use secateur_core::settings::Settings;
use secateur_core::transcript::{Header, Message, Millis, Recording, Usage};
use secateur_core::view::Entry;
use serde::Serialize;

use crate::prices::Models;
use cache::Cache;
use evidence::Evidence;
use reported::{prediction_error, prefix_tokens};

pub use crate::prices::PriceList;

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

/// What replaces the recorded circumstances.
#[derive(Clone, Copy, Default)]
pub struct Terms {
    pub prices: Option<PriceList>,
    pub compaction: Option<Compaction>,
}

/// A host that compacts by these sizes, in tokens, and not where the recording did.
#[derive(Clone, Copy, Serialize)]
pub struct Compaction {
    pub window: u32,
    pub kept: u32,
    pub summary: u32,
}

pub fn replay(recording: &Recording, settings: &Settings, Terms { prices, compaction }: Terms) -> Estimate {
    let mut models = Models::new(recording, settings, prices);
    if let Some(Compaction { window, .. }) = compaction {
        models.set_window(window);
    }
    let entries: Vec<_> = recording.messages.iter().cloned().map(Entry::new).collect();
    let mut run = Run {
        settings,
        compaction,
        prefix_tokens: prefix_tokens(&entries),
        overhead_tokens: secateur_core::tools::overhead_tokens(settings),
        now: 0,
        session: Session::default(),
        evidence: Evidence::default(),
        managed: Cache::default(),
        unmanaged: Cache::default(),
        unmanaged_tokens: 0,
        steps: 0,
        rewrites: 0,
        rereads: 0,
        rereads_without_ledger: 0,
    };
    for (i, entry) in entries.iter().enumerate() {
        let header = &entry.message.header;
        run.now = header.time.unwrap_or(0).max(run.now.saturating_add(1));
        if header.compaction {
            run.compact(&entries[..=i], models.of(header));
        } else {
            run.follow(entry, models.of(header));
        }
    }
    Estimate {
        id: recording.id.clone(),
        title: recording.title.clone(),
        steps: run.steps,
        unit: models.unit(),
        bill: Bills { with: run.managed.cost, without: run.unmanaged.cost },
        rewrites: run.rewrites,
        rereads: run.rereads,
        rereads_without_ledger: run.rereads_without_ledger,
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
    compaction: Option<Compaction>,
    /// The host's system prompt and tools.
    prefix_tokens: u32,
    overhead_tokens: u32,
    now: Millis,
    session: Session,
    evidence: Evidence<'a>,
    managed: Cache,
    unmanaged: Cache,
    unmanaged_tokens: u32,
    steps: u32,
    rewrites: u32,
    rereads: u32,
    rereads_without_ledger: u32,
}

impl<'a> Run<'a> {
    /// Takes the next message into both histories.
    fn follow(&mut self, entry: &'a Entry, model: &Model) {
        let usage = entry.message.is_step().then(|| self.step(entry, model));
        self.managed.follow(model, entry);
        self.unmanaged.follow(model, entry);
        self.unmanaged_tokens += entry.whole_load().tokens;
        self.evidence.record(&entry.message);
        let mut message = entry.message.clone();
        message.header.usage = usage;
        self.push(message);
    }

    /// Bills the requests that lead to a step. Returns the usage of the last one that Secateur sends.
    fn step(&mut self, step: &Entry, model: &Model) -> Usage {
        self.steps += 1;
        let mut usage = self.request(model);
        let missing = self.evidence.missing_for(&step.message);
        self.rereads_without_ledger += u32::from(missing.without_ledger);
        if let Some(mut reread) = missing.reread {
            self.rereads += 1;
            reread.header.usage = Some(usage);
            self.managed.output(model, REREAD_OUTPUT_TOKENS);
            self.push(reread);
            usage = self.request(model);
        }
        if let Some(Compaction { window, kept, summary }) = self.compaction
            && self.prefix_tokens + self.unmanaged_tokens > window
            && self.unmanaged_tokens > kept + summary
        {
            self.unmanaged.compact(model, self.unmanaged_tokens, summary, self.prefix_tokens);
            self.unmanaged_tokens = kept + summary;
        }
        self.unmanaged.request(model, self.now, self.prefix_tokens + self.unmanaged_tokens);
        let output = output_tokens(step);
        self.managed.output(model, output);
        self.unmanaged.output(model, output);
        usage
    }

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
        if let Some(snapshot) = planner::ride(&self.session, &request) {
            self.session.adopt(snapshot);
        }
        let prompt = prefix_tokens + self.session.send(&request, rewritten).estimate;
        self.managed.request(model, self.now, prompt)
    }

    /// `history` ends with the host's summary.
    fn compact(&mut self, history: &'a [Entry], model: &Model) {
        let Some((summary, earlier)) = history.split_last() else { return };
        let (tail, tail_tokens) = host_tail(earlier);
        self.evidence.forget_all_but(tail.iter().map(|entry| &entry.message));
        if self.compaction.is_some() {
            return;
        }
        let summary_tokens = summary.whole_load().tokens;
        let managed_tokens = self.session.snapshot().view.load(self.session.live()).tokens;
        let prompt = |history_tokens: u32| f64::from(self.prefix_tokens + history_tokens);
        if prompt(managed_tokens) >= COMPACTS_AT * prompt(self.unmanaged_tokens) {
            self.managed.compact(model, managed_tokens, summary_tokens, self.prefix_tokens);
            self.push(summary.message.clone());
        }
        self.unmanaged.compact(model, self.unmanaged_tokens, summary_tokens, self.prefix_tokens);

        self.unmanaged_tokens = summary_tokens + tail_tokens;
    }
}

/// The end of a history that the host keeps beside its summary, and its tokens.
fn host_tail(history: &[Entry]) -> (&[Entry], u32) {
    let (mut start, mut tokens) = (history.len(), 0);
    for entry in history.iter().rev().take_while(|entry| !entry.message.header.compaction) {
        let with_entry = tokens + entry.whole_load().tokens;
        if with_entry > savings::HOST_TAIL_TOKENS {
            break;
        }
        (start, tokens) = (start - 1, with_entry);
    }
    (&history[start..], tokens)
}

/// What the model wrote in a step.
fn output_tokens(step: &Entry) -> u32 {
    let written = step.message.contents().map(|(ordinal, content)| match content.call() {
        Some(_) => step.part_load(ordinal).arguments,
        None => step.part_load(ordinal).body,
    });
    written.map(|load| load.tokens).sum()
}
