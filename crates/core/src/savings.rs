//! What a session's requests cost, and an estimate of what they would have cost without Secateur.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::Unit;
use crate::session::{Miss, Sent};
use crate::transcript::Usage;

/// What the hosts keep of a history that they compact: a summary and a tail.
pub const HOST_SUMMARY_TOKENS: u32 = 1_500;
pub const HOST_TAIL_TOKENS: u32 = 15_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Bills {
    pub with: f64,
    pub without: f64,
}

impl std::ops::AddAssign for Bills {
    fn add_assign(&mut self, other: Bills) {
        (self.with, self.without) = (self.with + other.with, self.without + other.without);
    }
}

impl Bills {
    /// Negative when Secateur has cost more than it saved.
    pub fn saved(&self) -> f64 {
        self.without - self.with
    }

    pub fn ratio(&self) -> f64 {
        if self.without > 0.0 { self.with / self.without } else { 1.0 }
    }
}

/// The usage of a request whose first `cached` tokens are read from the cache.
pub fn usage_of(prompt: u32, cached: u32, output: u32) -> Usage {
    let cache_read = cached.min(prompt);
    Usage { input: 0, cache_read, cache_write: prompt - cache_read, output }
}

/// The usage of a host's request for a summary. It misses the cache, and its cut results take a third off.
pub fn compaction_usage(history_tokens: u32, summary_tokens: u32) -> Usage {
    Usage { input: history_tokens / 3 * 2, output: summary_tokens, ..Usage::default() }
}

/// Both bills come from one model of the cache, so a provider that reports no cache counts skews neither.
pub fn bills(requests: &[Sent]) -> BTreeMap<Unit, Bills> {
    let mut bills: BTreeMap<Unit, Bills> = BTreeMap::new();
    let (mut cached_with, mut cached_without) = (0, 0);
    // Tokens that the host would not have been sending: it had compacted them, or the agent never fetched them.
    let mut spared = 0;
    let mut last_unmanaged = 0;
    for sent in requests {
        let bill = bills.entry(sent.unit).or_default();
        let output = sent.usage.map_or(0, |usage| usage.output);
        match sent.miss {
            None | Some(Miss::History) => {}
            Some(_) => (cached_with, cached_without) = (0, 0),
        }
        if sent.rewritten {
            cached_with = cached_with.min(sent.fixed);
        }
        bill.with += sent.rates.cost(usage_of(sent.predicted, cached_with, output));
        cached_with = sent.predicted;

        let grown = sent.unmanaged.saturating_sub(std::mem::replace(&mut last_unmanaged, sent.unmanaged));
        if sent.refetch {
            // The step before this request was the needless one, and this one does the work.
            spared += grown;
            bill.without += sent.rates.cost(Usage { output, ..Usage::default() });
            continue;
        }
        let mut prompt = sent.unmanaged.saturating_sub(spared).max(sent.fixed).saturating_sub(sent.overhead);
        if prompt > sent.window {
            bill.without +=
                sent.rates.cost(compaction_usage(sent.window.saturating_sub(sent.fixed), HOST_SUMMARY_TOKENS));
            let compacted = prompt.min(sent.fixed + HOST_SUMMARY_TOKENS + HOST_TAIL_TOKENS.min(sent.window / 4));
            spared += prompt - compacted;
            (prompt, cached_without) = (compacted, cached_without.min(sent.fixed));
        }
        bill.without += sent.rates.cost(usage_of(prompt, cached_without, output));
        cached_without = prompt;
    }
    bills
}

/// The share of reported prompt tokens that were read from the cache.
pub fn cache_hit_rate(requests: &[Sent]) -> Option<f64> {
    let usages = || requests.iter().filter_map(|sent| sent.usage);
    let prompt: f64 = usages().map(|usage| f64::from(usage.prompt())).sum();
    (prompt > 0.0).then(|| usages().map(|usage| f64::from(usage.cache_read)).sum::<f64>() / prompt)
}
