//! What the prompt sizes that a provider reported tell about the host, and about our estimates.

use secateur_core::meter::Meter;
use secateur_core::transcript::{Header, Role};
use secateur_core::view::Entry;

/// For a recording whose provider reported no usage.
const USUAL_PREFIX_TOKENS: u32 = 9_000;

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

/// The size of the host's system prompt and tools.
pub fn prefix_tokens(entries: &[Entry]) -> u32 {
    let first = reports(entries).next();
    first.map_or(USUAL_PREFIX_TOKENS, |(estimate, reported, _)| reported.saturating_sub(estimate).clamp(2_000, 40_000))
}

pub fn prediction_error(entries: &[Entry]) -> Option<f64> {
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
