//! What a server turns out to take, where that is less than the host lists.

use serde::{Deserialize, Serialize};

use crate::model::Model;
use crate::session::Sent;
use crate::tokens::MAX_BYTES_PER_TOKEN;
use crate::transcript::Usage;

/// The window after a refusal, as a share of the refused prompt.
const AFTER_REFUSAL: f64 = 0.8;
/// A limit lapses after this many requests, as the server may have changed. Each later one lasts four times longer.
const FIRST_TERM: u32 = 50;
/// After so many requests in a row that did not fit, shrinking is no use.
const MAX_STRIKES: u32 = 3;
/// The hosts count the reply too. A longer one than this is progress, whatever it sets off.
const SHORT_REPLY: u32 = 1_000;
/// A request that grew by this much, with no rise in the reported size, is a stall.
const STALL_TOKENS: u32 = 200;
const STALLS_TO_TRUNCATE: u32 = 3;

/// It holds for one model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The smallest and the largest prompt that the server has reported.
    reported: Option<(u32, u32)>,
    /// A cap, and the request with which it lapses.
    learned: Option<(Cap, u32)>,
    lessons: u32,
    /// For the request after a refusal. OpenCode 2 retries only once, so this one takes no chances.
    retry: Option<Cap>,
    strikes: u32,
    last_struck: u32,
    /// The largest report since the last rewrite, and the stalls since that report.
    plateau: (u32, u32),
    untold: Option<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Cap {
    tokens: Option<u32>,
    bytes: Option<u64>,
}

/// What the user should know about the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Finding {
    TooLong {
        tokens: u32,
    },
    TooHeavy {
        bytes: u64,
    },
    Truncates {
        tokens: u32,
    },
    /// The host compacts and retries, and nothing that Secateur can take out makes the request fit.
    Hopeless,
}

impl Limits {
    /// `model` as the request numbered `seq` has to treat it.
    pub fn apply(&self, mut model: Model, seq: u32) -> Model {
        let learned = self.learned.filter(|(_, lapses)| seq < *lapses).map(|(cap, _)| cap);
        for cap in learned.into_iter().chain(self.retry) {
            model.window = model.window.min(cap.tokens.unwrap_or(u32::MAX));
            model.max_bytes = model.max_bytes.into_iter().chain(cap.bytes).min();
        }
        model
    }

    pub fn take_finding(&mut self) -> Option<Finding> {
        self.untold.take()
    }

    pub fn note_sent(&mut self, sent: &Sent) {
        self.retry = None;
        if sent.rewritten {
            self.plateau = (0, 0);
        }
    }

    /// The server refused `sent`, whose history took `bytes`, as too large.
    pub fn note_refusal(&mut self, sent: &Sent, bytes: u64) {
        let is_repeat = self.strikes > 0;
        if !self.strike(sent) {
            return;
        }
        let below = (f64::from(sent.predicted) * AFTER_REFUSAL) as u32;
        let accepted = self.reported.map_or(0, |(_, most)| most);
        let quarter = sent.fixed + (sent.predicted - sent.fixed) / 4;
        // A size that passed before is no guide once a smaller one has failed.
        let safe = if is_repeat || accepted >= sent.predicted { quarter } else { accepted.max(quarter) };
        let is_mostly_media = bytes > 2 * MAX_BYTES_PER_TOKEN as u64 * u64::from(sent.estimate);
        let half = is_mostly_media.then_some(bytes / 2);
        self.retry = Some(Cap { tokens: Some(safe.min(below)), bytes: half });
        self.learn(Cap { tokens: (!is_mostly_media).then_some(below), bytes: half }, sent.seq, !is_repeat);
        self.untold = Some(if is_mostly_media {
            Finding::TooHeavy { bytes }
        } else {
            Finding::TooLong { tokens: sent.predicted }
        });
    }

    /// The host has compacted since `sent`.
    pub fn note_compaction(&mut self, sent: &Sent) {
        if sent.usage.is_some_and(|usage| overfills(sent, usage)) {
            self.strike(sent);
        }
        if self.strikes >= MAX_STRIKES {
            *self = Limits { last_struck: self.last_struck, untold: Some(Finding::Hopeless), ..Limits::default() };
        }
    }

    /// Takes in the usage of `sent`, and says whether it is a true count.
    ///
    /// `extended` is the request before it, if this one only adds a step. Then the count has to rise.
    pub fn note_usage(&mut self, sent: &Sent, usage: Usage, extended: Option<&Sent>) -> bool {
        let size = usage.prompt();
        let (least, most) = self.reported.unwrap_or((size, size));
        self.reported = Some((least.min(size), most.max(size)));
        if !overfills(sent, usage) {
            self.strikes = 0;
        }
        let (peak, stalls) = self.plateau;
        let has_stalled = extended.is_some_and(|earlier| {
            sent.estimate >= earlier.estimate + STALL_TOKENS && earlier.usage.is_some_and(|was| size <= was.prompt())
        });
        // Far less than the peak comes from a server that counts only what it had not cached.
        let stalls = if size > peak { 0 } else { stalls + u32::from(has_stalled && size >= peak / 3 * 2) };
        self.plateau = (peak.max(size), stalls % STALLS_TO_TRUNCATE);
        if stalls == STALLS_TO_TRUNCATE {
            self.untold = Some(Finding::Truncates { tokens: peak });
            // If it never counted less, the host's own prompt is over its limit, and no fold would help.
            if least < peak / 10 * 9 {
                self.learn(Cap { tokens: Some(peak), bytes: None }, sent.seq, true);
            }
        }
        !has_stalled
    }

    /// Says whether this request had not been counted yet.
    fn strike(&mut self, sent: &Sent) -> bool {
        let is_new = std::mem::replace(&mut self.last_struck, sent.seq) != sent.seq;
        self.strikes += u32::from(is_new);
        is_new
    }

    fn learn(&mut self, cap: Cap, seq: u32, is_new_lesson: bool) {
        let earlier = self.learned.filter(|(_, lapses)| seq < *lapses).map_or(cap, |(earlier, _)| earlier);
        let cap = Cap { tokens: cap.tokens.or(earlier.tokens), bytes: cap.bytes.or(earlier.bytes) };
        self.lessons += u32::from(is_new_lesson);
        let term = FIRST_TERM.saturating_mul(4u32.saturating_pow(self.lessons.saturating_sub(1)));
        self.learned = Some((cap, seq.saturating_add(term)));
    }
}

fn overfills(sent: &Sent, usage: Usage) -> bool {
    usage.prompt().saturating_add(usage.output.min(SHORT_REPLY)) >= sent.window
}

impl Finding {
    pub fn text(self, model: &str) -> String {
        use crate::text::thousands;
        let advice = "Correct the model's limit in opencode.json, or raise the server's.";
        match self {
            Finding::TooLong { tokens } => format!(
                "{model} refused about {} tokens as too long, so prompts are kept smaller for now. {advice}",
                thousands(tokens)
            ),
            Finding::TooHeavy { bytes } => format!(
                "{model} refused a request with {} KB of attachments, so fewer are sent for now. \
                 To make that last, set maxRequestBytes in secateur.jsonc.",
                thousands(bytes / 1_000)
            ),
            Finding::Truncates { tokens } => format!(
                "The server of {model} seems to truncate prompts: its count has stopped at {} tokens. {advice}",
                thousands(tokens)
            ),
            Finding::Hopeless => format!(
                "No request fits {model}, however much is folded: OpenCode's own prompt and tools leave no room. \
                 Turn off some tools, raise the server's context length, or pick a larger model."
            ),
        }
    }
}
