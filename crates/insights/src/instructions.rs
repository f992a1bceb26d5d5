//! Finds the rules that a user types in one session after another, and offers them as a patch to `AGENTS.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::cue::normalise;
use crate::digest::Digest;

const MAX_REPORTED: usize = 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repeated {
    pub text: String,
    pub sessions: u32,
    pub projects: BTreeSet<String>,
}

/// Those given in more than one session, the commonest first.
pub(crate) fn repeated(digests: &[Digest]) -> Vec<Repeated> {
    let mut found: BTreeMap<String, Repeated> = BTreeMap::new();
    for digest in digests {
        let distinct: BTreeMap<_, _> = digest.instructions.iter().map(|text| (normalise(text), text)).collect();
        for (key, text) in distinct {
            let first = || Repeated { text: text.clone(), sessions: 0, projects: BTreeSet::new() };
            let entry = found.entry(key).or_insert_with(first);
            entry.sessions += 1;
            entry.projects.insert(digest.session.directory.clone());
        }
    }
    let mut repeated: Vec<_> = found.into_values().filter(|entry| entry.sessions > 1).collect();
    repeated.sort_by_key(|entry| std::cmp::Reverse(entry.sessions));
    repeated
}

pub(crate) fn commonest(digests: &[Digest]) -> Vec<Repeated> {
    repeated(digests).into_iter().take(MAX_REPORTED).collect()
}

/// The rules given in `project`, or in several projects, that its `AGENTS.md` lacks.
pub fn lacking(repeated: &[Repeated], project: &Path, agents_md: Option<&str>) -> Vec<Repeated> {
    let present = normalise(agents_md.unwrap_or(""));
    let applies = |rule: &&Repeated| {
        rule.projects.len() > 1 || rule.projects.iter().any(|directory| Path::new(directory).starts_with(project))
    };
    let is_new = |rule: &&Repeated| !present.contains(&normalise(&rule.text)) && !rule.text.contains("[redacted:");
    repeated.iter().filter(applies).filter(is_new).cloned().collect()
}

/// A diff that appends the rules. It has no context lines, so nothing of the file gets into a report.
pub(crate) fn patch(rules: &[Repeated], agents_md: Option<&str>) -> Option<String> {
    let rules: String = rules.iter().map(|rule| format!("+- {}\n", rule.text)).collect();
    let old_lines = agents_md.map_or(0, |text| text.lines().count());
    let added = format!("{}+## Standing instructions\n+\n{rules}", if old_lines > 0 { "+\n" } else { "" });
    let old = if agents_md.is_some() { "a/AGENTS.md" } else { "/dev/null" };
    let hunk = format!("@@ -{old_lines},0 +{},{} @@", old_lines + 1, added.lines().count());
    (!rules.is_empty()).then(|| format!("--- {old}\n+++ b/AGENTS.md\n{hunk}\n{added}"))
}
