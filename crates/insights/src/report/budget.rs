//! The four risks, with the sessions that weigh most on them.

use serde::Serialize;

use super::Coverage;
use crate::digest::Digest;
use crate::risk::{self, Action, Level, Risk};

const MAX_SESSIONS: usize = 5;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Budget {
    pub sessions: u64,
    #[serde(flatten)]
    pub coverage: Coverage,
    /// This and the next three are those of the worst risk.
    pub score: u32,
    pub risk_level: Level,
    pub risk_category: &'static str,
    pub immediate_action: Action,
    pub risk_categories: [Risk; 4],
    pub heaviest_sessions: Vec<Load>,
    /// By the tokens of their failed calls and repeated results.
    pub noisy_sessions: Vec<Load>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Load {
    pub id: String,
    pub title: String,
    pub tokens: u64,
}

impl Budget {
    pub fn new(digests: &[Digest], coverage: Coverage) -> Budget {
        let risks = risk::assess(digests);
        let worst = risks.iter().fold(&risks[0], |worst, risk| if risk.score > worst.score { risk } else { worst });
        let largest = |tokens: fn(&Digest) -> u64| {
            let mut digests: Vec<_> = digests.iter().filter(|digest| tokens(digest) > 0).collect();
            digests.sort_by_key(|digest| std::cmp::Reverse(tokens(digest)));
            let load = |digest: &Digest| Load {
                id: digest.session.id.clone(),
                title: digest.session.title.clone(),
                tokens: tokens(digest),
            };
            digests.into_iter().take(MAX_SESSIONS).map(load).collect()
        };
        Budget {
            sessions: digests.len() as u64,
            coverage,
            score: worst.score,
            risk_level: worst.risk_level,
            risk_category: worst.category,
            immediate_action: worst.recommended_action,
            heaviest_sessions: largest(|digest| digest.session.peak_tokens.into()),
            noisy_sessions: largest(|digest| digest.pressure.duplicate_tokens + digest.pressure.failed_tokens),
            risk_categories: risks,
        }
    }
}
