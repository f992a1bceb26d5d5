//! Finds the requests that paid again for what the provider had cached, from the usage that it reported.

use std::collections::BTreeSet;

use secateur_core::model::Unit;
use secateur_core::transcript::{Message, Source, Usage};

use crate::prices::Models;

/// Providers cache in blocks and lag by a step, so a smaller shortfall is not a miss.
const MIN_MISSED_TOKENS: u32 = 2_048;
const MIN_MISSED_SHARE: f64 = 0.25;

/// What the transcript shows between a miss and the request before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Compaction,
    ModelSwitch,
    Pause,
    ModeSwitch,
    HistoryCut,
    NewPrompt,
    Unknown,
}

impl Cause {
    pub fn describe(self) -> &'static str {
        match self {
            Cause::Compaction => "compaction by OpenCode",
            Cause::ModelSwitch => "a change of model",
            Cause::Pause => "a pause that outlasted the cache",
            Cause::ModeSwitch => "entering or leaving plan mode",
            Cause::HistoryCut => "a pruned or rewritten history",
            Cause::NewPrompt => "the start of a turn",
            Cause::Unknown => "none visible, so perhaps an eviction",
        }
    }
}

pub fn find(messages: &[Message], models: &Models, unit: Unit) -> Vec<(Cause, f64)> {
    let requests = messages.iter().enumerate().filter_map(|(i, message)| Some((i, message.header.usage?)));
    let requests: Vec<_> = requests.filter(|(_, usage)| usage.prompt() > 0).collect();
    // A provider that never reports a cache read may have no cache to miss.
    let hits = requests.iter().filter(|(_, usage)| usage.cache_read > 0);
    let caching: BTreeSet<_> = hits.map(|(i, _)| &messages[*i].header.model).collect();
    let miss = |(from, before): (usize, Usage), (to, now): (usize, Usage)| {
        let (earlier, header) = (&messages[from].header, &messages[to].header);
        let model = models.of(header);
        let reusable = before.prompt().min(now.prompt());
        let missed = reusable.saturating_sub(now.cache_read);
        let is_miss = missed >= MIN_MISSED_TOKENS && f64::from(missed) >= MIN_MISSED_SHARE * f64::from(reusable);
        if !is_miss || model.unit != unit || !caching.contains(&header.model) {
            return None;
        }
        let between = |test: fn(&Message) -> bool| messages[from..=to].iter().any(test);
        let pause = header.time.zip(earlier.time).map_or(0, |(now, before)| now.saturating_sub(before));
        let cause = match () {
            _ if between(|message| message.header.compaction) => Cause::Compaction,
            _ if header.model != earlier.model => Cause::ModelSwitch,
            _ if pause > model.cache_lifetime => Cause::Pause,
            _ if between(|message| message.has_text_from(Source::Mode)) => Cause::ModeSwitch,
            _ if now.prompt() < before.prompt() => Cause::HistoryCut,
            _ if between(Message::is_prompt) => Cause::NewPrompt,
            _ => Cause::Unknown,
        };
        let rates = model.rates(now.prompt());
        let paid = if now.cache_write > now.input { rates.write } else { rates.input };
        Some((cause, f64::from(missed) * (paid - rates.read) / 1e6))
    };
    requests.windows(2).filter_map(|pair| miss(pair[0], pair[1])).collect()
}
