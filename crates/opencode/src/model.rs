//! A model as the hosts list it, and the prompt size at which each of them compacts.

use secateur_core::model::{Listing, Rates};
use serde::Deserialize;
use ts_rs::TS;

use crate::Host;

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct HostModel {
    pub provider: String,
    pub id: String,
    pub variant: Option<String>,
    pub limit: Option<Limit>,
    pub cost: Vec<Cost>,
    /// OpenCode 1's `compaction.reserved`.
    pub reserved: Option<f64>,
    /// OpenCode 2's `settings.cache.ttl`.
    pub cache_ttl: Option<String>,
}

/// Zero stands for unknown.
#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Limit {
    pub context: Option<f64>,
    pub input: Option<f64>,
    pub output: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Cost {
    pub input: Option<f64>,
    pub output: Option<f64>,
    pub cache: Option<CacheCost>,
    pub tier: Option<Tier>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
#[ts(optional_fields)]
pub struct CacheCost {
    pub read: Option<f64>,
    pub write: Option<f64>,
}

#[derive(Clone, Copy, Debug, Deserialize, TS)]
pub struct Tier {
    pub size: f64,
}

impl HostModel {
    pub fn listing(&self, host: Host) -> Listing {
        let tier = |cost: &Cost| {
            let cache = cost.cache.unwrap_or_default();
            let [input, output, read, write] =
                [cost.input, cost.output, cache.read, cache.write].map(Option::unwrap_or_default);
            (cost.tier.map_or(0, |tier| tier.size as u32), Rates { input, output, read, write })
        };
        Listing {
            provider: self.provider.clone(),
            id: self.id.clone(),
            variant: self.variant.clone(),
            trigger: self.trigger(host).map(|tokens| tokens as u32),
            prices: self.cost.iter().map(tier).collect(),
            hour_cache: self.cache_ttl.as_deref() == Some("1h"),
        }
    }

    fn trigger(&self, host: Host) -> Option<f64> {
        let limit = self.limit?;
        let [context, input, output] = [limit.context, limit.input, limit.output].map(|n| n.filter(|n| *n > 0.0));
        let window = [context, input].into_iter().flatten().reduce(f64::min)?;
        let output = output.unwrap_or(f64::MAX).min(32_000.0);
        let trigger = match host {
            Host::V1 if input.is_some() => window - self.reserved.unwrap_or(output.min(20_000.0)),
            Host::V1 => window - output,
            Host::V2 => window - (window * 0.15).max(if window >= 32_000.0 { 16_000.0 } else { 0.0 }),
        };
        // Limits that leave the host no room make it compact after every step, whatever is sent.
        Some(if trigger < window / 4.0 { window * 0.75 } else { trigger })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn triggers_are_those_of_the_hosts() {
        let trigger = |host, context, input, output| {
            let limit = Limit { context: Some(context), input: Some(input), output: Some(output) };
            HostModel { limit: Some(limit), ..HostModel::default() }.listing(host).trigger
        };
        assert_eq!(trigger(Host::V1, 100_000.0, 0.0, 8_000.0), Some(92_000));
        assert_eq!(trigger(Host::V1, 200_000.0, 0.0, 64_000.0), Some(168_000));
        assert_eq!(trigger(Host::V1, 400_000.0, 272_000.0, 128_000.0), Some(252_000));
        assert_eq!(trigger(Host::V2, 200_000.0, 0.0, 8_000.0), Some(170_000));
        assert_eq!(trigger(Host::V2, 32_000.0, 0.0, 4_000.0), Some(16_000));
        assert_eq!(trigger(Host::V2, 0.0, 0.0, 0.0), None);
    }
}
