//! Scores four ways in which a context goes bad, for one session or many.

use std::collections::{BTreeMap, BTreeSet};

use secateur_core::text::{count, thousands};
use serde::Serialize;

use crate::digest::{Digest, FAR_TOKENS, LARGE_PROMPT_TOKENS, LARGE_RESULT_TOKENS, Pressure};
use crate::figures::percent;
use crate::instructions;

const YELLOW_SCORE: f64 = 40.0;
const RED_SCORE: f64 = 70.0;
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

/// `limits` are the values at which it turns yellow and red. The score is linear up to, between and past them.
fn signal(value: f64, limits: [f64; 2], text: String, action: Action) -> Signal {
    let [yellow, red] = limits;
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
    let sum = |field: fn(&Pressure) -> u64| digests.iter().map(|digest| field(&digest.pressure)).sum::<u64>();
    // The other commands act on a session that Secateur manages.
    let is_managed = digests.iter().any(Digest::is_managed);
    let or_install = |action| if is_managed { action } else { INSTALL };
    let events = |part: u64, whole: u64, noun: &str, what: &str, limits, action| {
        let text = format!("{} of {} {what}", thousands(part), count(whole, noun));
        signal(part as f64 / whole.max(MIN_EVENTS) as f64, limits, text, action)
    };
    let call_tokens = sum(|p| p.call_tokens);
    let tokens = |part: u64, what: &str, limits, action| {
        let of_all = percent(part as f64 / call_tokens.max(1) as f64);
        let text = format!("{} ({of_all} of tool traffic) {what}", count(part, "token"));
        signal(part as f64 / call_tokens.max(MIN_TOKENS) as f64, limits, text, action)
    };
    let steps = sum(|p| p.steps);

    let far = format!("came over {} tokens after your last words", thousands(FAR_TOKENS));
    let compactions = sum(|p| p.compactions);
    let compacted = format!("{} in {}", count(compactions, "compaction"), count(digests.len() as u64, "session"));
    let fade = vec![
        events(sum(|p| p.far_steps), steps, "request", &far, [0.25, 0.6], or_install(GUARD)),
        signal(compactions as f64 / digests.len().max(1) as f64, [0.5, 2.0], compacted, or_install(GUARD)),
        events(
            sum(|p| p.restated_prompts),
            sum(|p| p.prompts),
            "prompt",
            "said something again",
            [0.05, 0.15],
            or_install(GUARD),
        ),
    ];

    let large = format!("were output of over {} tokens a call", thousands(LARGE_RESULT_TOKENS));
    let pollution = vec![
        tokens(sum(|p| p.duplicate_tokens), "repeated an earlier result", [0.08, 0.2], or_install(CROP)),
        tokens(sum(|p| p.failed_tokens), "were failed calls", [0.05, 0.15], or_install(CROP)),
        tokens(sum(|p| p.large_result_tokens), &large, [0.25, 0.5], or_install(CONSUMERS)),
    ];

    let rules = instructions::repeated(digests).len() as u64;
    let relearned = format!("re-read files that {RELEARNED_SESSIONS} or more sessions consult");
    let bottleneck = vec![
        signal(
            rules as f64,
            [3.0, 8.0],
            format!("{} came up in more than one session", count(rules, "instruction")),
            INSIGHTS,
        ),
        tokens(relearned_tokens(digests), &relearned, [0.1, 0.3], INSIGHTS),
        events(
            sum(|p| p.rereads),
            sum(|p| p.reads),
            "read",
            "fetched the same text again",
            [0.15, 0.35],
            or_install(GUARD),
        ),
    ];

    let over = format!("carried over {} tokens", thousands(LARGE_PROMPT_TOKENS));
    let mut peaks: Vec<_> = digests.iter().map(|digest| digest.session.peak_tokens).filter(|peak| *peak > 0).collect();
    peaks.sort_unstable();
    let peak = peaks.get(peaks.len() / 2).copied().unwrap_or(0);
    let overload = vec![
        events(sum(|p| p.large_steps), steps, "request", &over, [0.15, 0.4], or_install(NOW)),
        signal(
            peak.into(),
            [100e3, 160e3],
            format!("the median session's prompt peaked at {}", count(peak, "token")),
            or_install(NOW),
        ),
    ];

    [
        risk("context_fade", "Fade", "What you asked for slips out of the model's attention.", fade),
        risk("context_pollution", "Pollution", "Repeats, failures and bulk output crowd out what matters.", pollution),
        risk("knowledge_bottleneck", "Knowledge bottleneck", "The same things are learnt again and again.", bottleneck),
        risk("context_overload", "Overload", "Prompts are large, and so slow and costly.", overload),
    ]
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
