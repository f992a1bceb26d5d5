//! The four risks, with the sessions that weigh most on them.

use serde::Serialize;

use super::Coverage;
use crate::digest::Digest;
use crate::instructions::{self, Repeated};
use crate::risk::{self, Action, Level, Risk, Signal};

const MAX_SESSIONS: usize = 5;
const TOP_SOURCES: usize = 3;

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
    /// The other actions that a yellow or red signal calls for.
    pub follow_up_actions: Vec<Action>,
    pub risk_categories: [Risk; 4],
    /// The worst first.
    pub signals: Vec<Signal>,
    pub top_risk_sources: Vec<Signal>,
    pub session_load: SessionLoad,
    pub heaviest_sessions: Vec<Load>,
    /// By the tokens of their failed calls and repeated results.
    pub noisy_sessions: Vec<Load>,
    pub repeated_instructions: Vec<Repeated>,
    #[serde(flatten)]
    pub readiness: Option<Readiness>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionLoad {
    pub total_messages: u64,
    pub max_messages: u32,
    /// Those whose size the provider reported.
    pub requests: u64,
    /// The largest prompt.
    pub max_tokens: u32,
}

#[derive(Clone, Debug, Serialize)]
pub struct Load {
    pub id: String,
    pub title: String,
    pub tokens: u64,
}

/// What would outlast a crash of one session.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Readiness {
    pub current_session: String,
    pub task_anchor_summary: Check,
    pub memory_status: Check,
    pub journal_status: Check,
    pub guard_status: Check,
    pub situation_status: Check,
    pub rescue_readiness: Check,
}

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub status: Status,
    pub detail: String,
    /// The command that makes it ready.
    pub action: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ready,
    Missing,
    Stale,
    /// The user's edits have not been taken up.
    Edited,
}

impl Readiness {
    pub fn checks(&self) -> [(&'static str, &Check); 6] {
        [
            ("Task", &self.task_anchor_summary),
            ("Memory", &self.memory_status),
            ("Journal", &self.journal_status),
            ("Guard files", &self.guard_status),
            ("Snapshot", &self.situation_status),
            ("Rescue", &self.rescue_readiness),
        ]
    }
}

impl Budget {
    pub fn new(digests: &[Digest], coverage: Coverage, readiness: Option<Readiness>) -> Budget {
        let risks = risk::assess(digests);
        let (worst, signals) = (risk::worst(&risks), risk::signals(&risks));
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
        let pressing = risk::worst_by_action(&risks).into_iter().skip(1).filter(|signal| signal.level != Level::Green);
        let sessions = || digests.iter().map(|digest| &digest.session);
        Budget {
            sessions: digests.len() as u64,
            coverage,
            score: worst.score,
            risk_level: worst.risk_level,
            risk_category: worst.category,
            immediate_action: worst.recommended_action,
            follow_up_actions: pressing.map(|signal| signal.action).collect(),
            top_risk_sources: signals.iter().filter(|signal| signal.score > 0).take(TOP_SOURCES).cloned().collect(),
            signals,
            session_load: SessionLoad {
                total_messages: sessions().map(|session| u64::from(session.messages)).sum(),
                max_messages: sessions().map(|session| session.messages).max().unwrap_or(0),
                requests: digests.iter().map(|digest| digest.pressure.steps).sum(),
                max_tokens: sessions().map(|session| session.peak_tokens).max().unwrap_or(0),
            },
            heaviest_sessions: largest(|digest| digest.session.peak_tokens.into()),
            noisy_sessions: largest(|digest| digest.pressure.duplicate_tokens + digest.pressure.failed_tokens),
            repeated_instructions: instructions::commonest(digests),
            readiness,
            risk_categories: risks,
        }
    }
}
