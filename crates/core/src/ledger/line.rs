//! One line of the ledger, for a folded part that is not about a file.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::text::{excerpt, head, inline, without_colours};
use crate::transcript::{Call, Content, Outcome, PartId, Source, Verb};

/// Texts are stored at this length, and cut again once the project's folder has been taken out of them.
const STORED_CHARS: usize = 400;
const SHOWN_CHARS: usize = 140;
/// A line this short is probably a value that the agent asked for.
const SHORT_LINE: usize = 80;

static TEST_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let runner = r"(?:pytest|vitest|jest|mocha|phpunit|rspec|ctest|nextest|tox)(?:\s|$)";
    let task = r"(?:cargo|go|npm|pnpm|yarn|bun|deno|dotnet|mvnw?|gradlew?|make|mix|swift|playwright|just)\s(?:[^;&|]*\s)?test\b";
    Regex::new(&format!(r"(?:^|[;&|{{(]\s*|\./|(?:npx|bunx|exec|run|-m)\s)(?:{runner}|{task})")).unwrap()
});
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i-u)error[\s:\[]|\berr[_!]|exception|panicked|fatal|\bfail(?:ed|ure)?\b|not found|denied|cannot |no such ",
    )
    .unwrap()
});
static TALLY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)\d+ (?:tests? )?(?:pass|fail)|(?:passed|failed|failures): *\d").unwrap());

static TIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)[\d.]+ ?m?s\b|\d+:\d\d:[\d.]+").unwrap());

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub id: PartId,
    label: String,
    subject: Option<String>,
    status: Option<String>,
    excerpts: Vec<String>,
    /// Of a call that went wrong, a hash of all its errors.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    errors: Option<u32>,
    pub names: Vec<String>,
}

impl Line {
    /// `None` for a part that the agent would not look for later.
    pub fn new(id: PartId, content: &Content, names: Vec<String>) -> Option<Line> {
        let (label, excerpt) = match content {
            Content::Call(call) => return Some(Line { names, ..Line::of_call(id, call)? }),
            Content::Text(Source::Assistant, note) if !note.trim().is_empty() => ("you noted", note.as_str()),
            Content::Text(Source::Output, output) => ("attached", output.as_str()),
            Content::Text(Source::Instruction, text) => ("instructions", text.as_str()),
            Content::Media(media) => ("attached", media.name.as_deref().unwrap_or(&media.mime)),
            _ => return None,
        };
        Some(Line {
            id,
            label: label.to_owned(),
            subject: None,
            status: None,
            errors: None,
            excerpts: vec![stored(excerpt)],
            names,
        })
    }

    pub fn of_call(id: PartId, call: &Call) -> Option<Line> {
        if matches!(call.verb, Verb::OpenTodos | Verb::CloseTodos | Verb::Recall | Verb::Steer) {
            return None;
        }
        let (label, subject) = (inline(&call.tool, 40), Some(inline(&call.subject, STORED_CHARS)));
        let (status, excerpts) = outcome(call);
        let errors = (call.outcome != Outcome::Done).then(|| errors_hash(&call.result));
        Some(Line {
            id,
            label,
            subject,
            status,
            errors,
            excerpts: excerpts.into_iter().map(stored).collect(),
            names: Vec::new(),
        })
    }

    pub fn ends_like(&self, other: &Line) -> bool {
        (&self.status, self.errors) == (&other.status, other.errors)
    }

    /// Of lines that agree in this, only the newest is shown.
    pub fn deed(&self) -> (&str, Option<&String>) {
        (&self.label, self.subject.as_ref().or(self.excerpts.first()))
    }

    /// `root` is left out of paths.
    pub fn text(&self, root: &str) -> String {
        let relative = |text: &str| if !root.is_empty() { text.replace(root, "") } else { text.to_owned() };
        let mut text = format!("{} {}", self.id, self.label);
        if let Some(subject) = &self.subject {
            let arrow = if self.status.is_some() || !self.excerpts.is_empty() { " ->" } else { "" };
            text += &format!(" `{}`{arrow}", inline(&relative(subject), SHOWN_CHARS).replace('`', "'"));
        }
        let excerpts = self.excerpts.iter().map(|text| excerpt(&relative(text), SHOWN_CHARS));
        text.extend(self.status.iter().cloned().chain(excerpts).map(|piece| format!(" {piece}")));
        text
    }
}

fn stored(text: &str) -> String {
    inline(&without_colours(head(text, 8 * STORED_CHARS)), STORED_CHARS)
}

/// Of the lines that tell of an error, or else of the whole result. How long something took is left out.
fn errors_hash(result: &str) -> u32 {
    let errors: Vec<_> = result.lines().filter(|line| ERROR.is_match(line) || TALLY.is_match(line)).collect();
    let text = without_colours(&if errors.is_empty() { result.to_owned() } else { errors.join("\n") });
    foldhash::fast::FixedState::default().hash_one(TIME.replace_all(&text, "")) as u32
}

pub fn is_test(call: &Call) -> bool {
    call.verb == Verb::Run && call.outcome != Outcome::Failed && TEST_COMMAND.is_match(&call.subject)
}

/// How the call ended, and the lines of its result that say most about that.
fn outcome(call: &Call) -> (Option<String>, Vec<&str>) {
    let lines = || call.result.lines().filter(|line| line.contains(char::is_alphanumeric));
    let tally = is_test(call).then(|| lines().rfind(|line| TALLY.is_match(line))).flatten();
    let short = |text: &&str| text.len() <= SHORT_LINE;
    let (status, excerpts) = match call.outcome {
        Outcome::Failed => (Some("failed".to_owned()), [lines().next(), None]),
        Outcome::Exit(status) => {
            let error = lines().find(|line| ERROR.is_match(line)).or(lines().next_back());
            (Some(format!("exit {status}")), [error.filter(|line| Some(*line) != tally), tally])
        }
        Outcome::Done if call.verb == Verb::Run => {
            (Some("exit 0".to_owned()), [tally.or(lines().next_back().filter(short)), None])
        }
        Outcome::Done if matches!(call.verb, Verb::Delegate | Verb::Question) => {
            (None, [Some(call.result.as_str()), None])
        }
        Outcome::Done => (None, [lines().next().and(Some(call.result.as_str())).filter(short), None]),
    };
    (status, excerpts.into_iter().flatten().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(command: &str, outcome: Outcome, result: &str) -> Call {
        Call {
            tool: "bash".into(),
            verb: Verb::Run,
            subject: command.into(),
            outcome,
            result: result.into(),
            ..Call::default()
        }
    }

    #[test]
    fn a_failed_test_run_keeps_its_status_its_first_error_and_its_tally() {
        let call = run(
            "cd web && pnpm -r test",
            Outcome::Exit(1),
            "RUN v4\nTypeError: x is undefined\n at a.ts\n2 failed | 9 passed\n",
        );
        assert_eq!(outcome(&call), (Some("exit 1".into()), vec!["TypeError: x is undefined", "2 failed | 9 passed"]));
    }

    #[test]
    fn two_failures_are_alike_only_if_all_their_errors_are() {
        let id = PartId { message: 0, ordinal: 0 };
        let line = |rest: &str| {
            Line::of_call(id, &run("npm test", Outcome::Exit(1), &format!("Failed suites: 1\n{rest}"))).unwrap()
        };
        let first = line("TypeError: x is undefined\n1 failed in 0.52s");
        assert!(first.ends_like(&line("warming up\nTypeError: x is undefined\n1 failed in 1.3s")));
        assert!(!first.ends_like(&line("TypeError: y is undefined\n1 failed in 0.52s")));
    }

    #[test]
    fn a_command_that_only_mentions_tests_is_no_test_run() {
        let is = |command| is_test(&run(command, Outcome::Done, ""));
        assert_eq!(
            ["cargo test -q", "npx vitest run", "python -m pytest", "if ($?) { npm run test:e2e }"].map(is),
            [true; 4]
        );
        assert_eq!(["pnpm view vitest version", "ls tests", "cat jest.config.js", "test -f a"].map(is), [false; 4]);
    }
}
