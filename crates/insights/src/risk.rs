//! Scores four ways in which a context goes bad, for one session or many.

use std::collections::{BTreeMap, BTreeSet};

use secateur_core::text::{count, thousands};
use serde::Serialize;

use crate::digest::{Digest, FAR_TOKENS, LARGE_PROMPT_TOKENS, LARGE_RESULT_TOKENS, Pressure};
use crate::figures::{percent, share};
use crate::instructions;

pub(crate) const YELLOW_SCORE: f64 = 40.0;
pub(crate) const RED_SCORE: f64 = 70.0;
/// The least that a share is taken of, so that one event in a short session raises no alarm.
const MIN_EVENTS: u64 = 20;
const MIN_TOKENS: u64 = 20_000;
/// A file that this many sessions read and leave unchanged holds something that they all have to learn.
const RELEARNED_SESSIONS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Green,
    Yellow,
    Red,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Level::Green => "green",
            Level::Yellow => "yellow",
            Level::Red => "red",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Risk {
    pub category: &'static str,
    pub title: &'static str,
    pub meaning: &'static str,
    pub risk_level: Level,
    /// From 0 to 100: that of its worst signal.
    pub score: u32,
    /// The worst first.
    pub evidence: Vec<Signal>,
    pub recommended_action: Action,
}

#[derive(Clone, Debug, Serialize)]
pub struct Signal {
    pub score: u32,
    pub level: Level,
    pub text: String,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Action {
    pub command: &'static str,
    pub effect: &'static str,
}

const GUARD: Action =
    Action { command: "secateur guard", effect: "writes down the task and the constraints that must survive" };
const CROP: Action =
    Action { command: "secateur crop --auto --apply", effect: "covers stale results; they can be recalled" };
const CONSUMERS: Action = Action { command: "secateur consumers", effect: "lists what takes the most room" };
pub(crate) const INSIGHTS: Action =
    Action { command: "secateur insights", effect: "lists the costliest files, and drafts rules for AGENTS.md" };
const NOW: Action = Action { command: "secateur now", effect: "folds old steps at once" };
const INSTALL: Action = Action { command: "secateur install", effect: "keeps long sessions small from now on" };

/// A value, and the same in words.
type Measure = (f64, String);

/// The score is linear up to, between and past the values at which it turns yellow and red.
fn signal((value, text): Measure, [yellow, red]: [f64; 2], action: Action) -> Signal {
    let score = if value < yellow {
        YELLOW_SCORE * value / yellow
    } else {
        YELLOW_SCORE + (RED_SCORE - YELLOW_SCORE) * (value - yellow) / (red - yellow)
    };
    let level = match score {
        RED_SCORE.. => Level::Red,
        YELLOW_SCORE.. => Level::Yellow,
        _ => Level::Green,
    };
    Signal { score: score.min(100.0) as u32, level, text, action }
}

fn risk(category: &'static str, title: &'static str, meaning: &'static str, mut evidence: Vec<Signal>) -> Risk {
    evidence.sort_by_key(|signal| std::cmp::Reverse(signal.score));
    let Signal { score, level, action, .. } = evidence[0];
    Risk { category, title, meaning, risk_level: level, score, evidence, recommended_action: action }
}

/// Of equals, the first.
pub fn worst(risks: &[Risk; 4]) -> &Risk {
    risks.iter().fold(&risks[0], |worst, risk| if risk.score > worst.score { risk } else { worst })
}

/// The worst first.
pub(crate) fn signals(risks: &[Risk]) -> Vec<Signal> {
    let mut signals: Vec<_> = risks.iter().flat_map(|risk| risk.evidence.clone()).collect();
    signals.sort_by_key(|signal| std::cmp::Reverse(signal.score));
    signals
}

/// [`signals`], with one for each action.
pub(crate) fn worst_by_action(risks: &[Risk]) -> Vec<Signal> {
    let mut seen = BTreeSet::new();
    signals(risks).into_iter().filter(|signal| seen.insert(signal.action.command)).collect()
}

/// Fade, pollution, knowledge bottleneck and overload, in that order.
pub fn assess(digests: &[Digest]) -> [Risk; 4] {
    let sessions = Sessions(digests);
    [sessions.fade(), sessions.pollution(), sessions.bottleneck(), sessions.overload()]
}

struct Sessions<'a>(&'a [Digest]);

type Field = fn(&Pressure) -> u64;

impl Sessions<'_> {
    fn fade(&self) -> Risk {
        let guard = self.or_install(GUARD);
        let far = format!("came over {} tokens after your last words", thousands(FAR_TOKENS));
        let (compactions, sessions) = (self.sum(|p| p.compactions), self.0.len() as u64);
        let compacted = format!("{} in {}", count(compactions, "compaction"), count(sessions, "session"));
        let evidence = vec![
            signal(self.events(|p| p.far_steps, |p| p.steps, "request", &far), [0.25, 0.6], guard),
            signal((share(compactions as f64, sessions as f64), compacted), [0.5, 2.0], guard),
            signal(
                self.events(|p| p.restated_prompts, |p| p.prompts, "prompt", "said something again"),
                [0.05, 0.15],
                guard,
            ),
        ];
        risk("context_fade", "Fade", "What you asked for slips out of the model's attention.", evidence)
    }

    fn pollution(&self) -> Risk {
        let (crop, consumers) = (self.or_install(CROP), self.or_install(CONSUMERS));
        let large = format!("were output of over {} tokens a call", thousands(LARGE_RESULT_TOKENS));
        let evidence = vec![
            signal(self.traffic(self.sum(|p| p.duplicate_tokens), "repeated an earlier result"), [0.08, 0.2], crop),
            signal(self.traffic(self.sum(|p| p.failed_tokens), "were failed calls"), [0.05, 0.15], crop),
            signal(self.traffic(self.sum(|p| p.large_result_tokens), &large), [0.25, 0.5], consumers),
        ];
        risk("context_pollution", "Pollution", "Repeats, failures and bulk output crowd out what matters.", evidence)
    }

    fn bottleneck(&self) -> Risk {
        let rules = instructions::repeated(self.0).len() as u64;
        let repeated = format!("{} came up in more than one session", count(rules, "instruction"));
        let relearned = format!("re-read files that {RELEARNED_SESSIONS} or more sessions consult");
        let rereads = self.events(|p| p.rereads, |p| p.reads, "read", "fetched the same text again");
        let evidence = vec![
            signal((rules as f64, repeated), [3.0, 8.0], INSIGHTS),
            signal(self.traffic(relearned_tokens(self.0), &relearned), [0.1, 0.3], INSIGHTS),
            signal(rereads, [0.15, 0.35], self.or_install(GUARD)),
        ];
        risk("knowledge_bottleneck", "Knowledge bottleneck", "The same things are learnt again and again.", evidence)
    }

    fn overload(&self) -> Risk {
        let now = self.or_install(NOW);
        let over = format!("carried over {} tokens", thousands(LARGE_PROMPT_TOKENS));
        let mut peaks: Vec<_> =
            self.0.iter().map(|digest| digest.session.peak_tokens).filter(|peak| *peak > 0).collect();
        peaks.sort_unstable();
        let median = peaks.get(peaks.len() / 2).copied().unwrap_or(0);
        let peaked = format!("the median session's prompt peaked at {}", count(median, "token"));
        let evidence = vec![
            signal(self.events(|p| p.large_steps, |p| p.steps, "request", &over), [0.15, 0.4], now),
            signal((median.into(), peaked), [100e3, 160e3], now),
        ];
        risk("context_overload", "Overload", "Prompts are large, and so slow and costly.", evidence)
    }

    fn sum(&self, field: Field) -> u64 {
        self.0.iter().map(|digest| field(&digest.pressure)).sum()
    }

    /// For an action that needs a session which Secateur manages.
    fn or_install(&self, action: Action) -> Action {
        if self.0.iter().any(Digest::is_managed) { action } else { INSTALL }
    }

    fn events(&self, part: Field, whole: Field, noun: &str, what: &str) -> Measure {
        let (part, whole) = (self.sum(part), self.sum(whole));
        (part as f64 / whole.max(MIN_EVENTS) as f64, format!("{} of {} {what}", thousands(part), count(whole, noun)))
    }

    fn traffic(&self, tokens: u64, what: &str) -> Measure {
        let whole = self.sum(|p| p.call_tokens);
        let of_all = percent(share(tokens as f64, whole as f64));
        (
            tokens as f64 / whole.max(MIN_TOKENS) as f64,
            format!("{} ({of_all} of tool traffic) {what}", count(tokens, "token")),
        )
    }
}

/// The tokens of all but one session's read of each such file.
fn relearned_tokens(digests: &[Digest]) -> u64 {
    let mut reads: BTreeMap<_, Vec<u64>> = BTreeMap::new();
    for digest in digests {
        for (file, tokens) in &digest.consulted {
            reads.entry((&digest.session.directory, file)).or_default().push((*tokens).into());
        }
    }
    reads.values().filter(|reads| reads.len() >= RELEARNED_SESSIONS).flat_map(|reads| &reads[1..]).sum()
}
