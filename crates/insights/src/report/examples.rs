//! What went wrong, what goes well and what to do next, each with what it rests on.

use std::collections::BTreeMap;

use secateur_core::text::count;
use serde::{Deserialize, Serialize};

use crate::digest::{Digest, Summary};
use crate::instructions::Repeated;
use crate::risk::{self, Level};

const EXAMPLES_PER_FRICTION: usize = 2;
const MAX_STRENGTHS: usize = 3;
const MAX_QUICK_WINS: usize = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Examples {
    pub frictions: Vec<Example>,
    pub what_is_working: Vec<Strength>,
    pub quick_wins: Vec<QuickWin>,
    /// The repeated instructions that the working directory's `AGENTS.md` lacks.
    pub patch_candidates: Vec<Repeated>,
    /// Those as a diff.
    pub agents_patch: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Example {
    pub label: String,
    pub evidence: String,
    pub session: String,
}

/// A kind of task that mostly ends achieved and without friction.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Strength {
    pub task: String,
    pub evidence: String,
    /// The newest such session.
    pub session: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct QuickWin {
    pub command: String,
    pub effect: String,
    pub evidence: String,
}

impl Examples {
    /// `sessions` are newest first.
    pub(super) fn new(digests: &[Digest], sessions: &[Summary]) -> Examples {
        Examples {
            frictions: frictions(sessions),
            what_is_working: strengths(sessions),
            quick_wins: quick_wins(digests),
            patch_candidates: Vec::new(),
            agents_patch: None,
        }
    }

    pub fn offer_patch(&mut self, rules: Vec<Repeated>, agents_md: Option<&str>, patch_file: &str) {
        self.agents_patch = crate::instructions::patch(&rules, agents_md);
        if !rules.is_empty() {
            self.quick_wins.push(QuickWin {
                command: format!("patch -p1 < {patch_file}"),
                effect: "adds them to AGENTS.md".to_owned(),
                evidence: format!("you typed {} in several sessions", count(rules.len() as u64, "rule")),
            });
        }
        self.patch_candidates = rules;
    }
}

fn frictions(sessions: &[Summary]) -> Vec<Example> {
    let mut by_label: BTreeMap<&str, Vec<Example>> = BTreeMap::new();
    for session in sessions {
        for friction in &session.frictions {
            let examples = by_label.entry(&friction.label).or_default();
            if examples.len() < EXAMPLES_PER_FRICTION {
                let (label, evidence) = (friction.label.clone(), friction.evidence.clone());
                examples.push(Example { label, evidence, session: session.title.clone() });
            }
        }
    }
    by_label.into_values().flatten().collect()
}

fn strengths(sessions: &[Summary]) -> Vec<Strength> {
    let mut by_task: BTreeMap<&str, (Vec<&Summary>, usize)> = BTreeMap::new();
    for session in sessions.iter().filter(|session| !session.subagent && session.task.label != "other") {
        let (smooth, all) = by_task.entry(&session.task.label).or_default();
        smooth.extend(Some(session).filter(|session| session.is_achieved() && session.frictions.is_empty()));
        *all += 1;
    }
    let mut good: Vec<_> = by_task.into_iter().filter(|(_, (smooth, all))| 2 * smooth.len() > *all).collect();
    good.sort_by_key(|(_, (smooth, _))| std::cmp::Reverse(smooth.len()));
    let strength = |(task, (smooth, all)): (&str, (Vec<&Summary>, usize))| Strength {
        task: task.to_owned(),
        evidence: format!("{} of {} ended achieved, with no friction", smooth.len(), count(all as u64, "session")),
        session: smooth[0].title.clone(),
    };
    good.into_iter().take(MAX_STRENGTHS).map(strength).collect()
}

fn quick_wins(digests: &[Digest]) -> Vec<QuickWin> {
    let risks = risk::assess(digests);
    let pressing = risk::worst_by_action(&risks).into_iter().filter(|signal| signal.level != Level::Green);
    // This report is what that action writes.
    let others = pressing.filter(|signal| signal.action != risk::INSIGHTS);
    let win = |signal: risk::Signal| QuickWin {
        command: signal.action.command.to_owned(),
        effect: signal.action.effect.to_owned(),
        evidence: signal.text,
    };
    others.take(MAX_QUICK_WINS).map(win).collect()
}
