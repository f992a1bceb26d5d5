//! One line of the ledger, for a folded part that is not about a file.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::text::{excerpt, inline};
use crate::transcript::{Call, Content, Outcome, PartId, Source, Verb};

/// A result this short is given whole, as it is probably a value that the agent asked for.
const SHORT_RESULT: usize = 80;
const SUBJECT_CHARS: usize = 140;

static TEST_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let runner = r"(?:pytest|vitest|jest|mocha|phpunit|rspec|ctest|nextest|tox)(?:\s|$)";
    let task = r"(?:cargo|go|npm|pnpm|yarn|bun|deno|dotnet|mvnw?|gradlew?|make|mix|swift|playwright|just)\s(?:[^;&|]*\s)?test\b";
    Regex::new(&format!(r"(?:^|[;&|]\s*|\./|(?:npx|bunx|exec|run|-m)\s)(?:{runner}|{task})")).unwrap()
});
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)error[\s:\[]|exception|panicked|fatal|\bfail(?:ed|ure)?\b|not found|denied|cannot |no such ")
        .unwrap()
});
static TALLY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)\d+ (?:tests? )?(?:pass|fail)|(?:passed|failed|failures): *\d").unwrap());

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub id: PartId,
    /// What was done. Of lines that agree in this, only the newest is shown.
    pub deed: String,
    pub outcome: String,
    pub names: Vec<String>,
}

impl Line {
    /// `None` for a part that the agent would not look for later.
    pub fn new(id: PartId, content: &Content, mut names: Vec<String>) -> Option<Line> {
        let (deed, outcome) = match content {
            Content::Call(call) if matches!(call.verb, Verb::OpenTodos | Verb::CloseTodos | Verb::Recall) => {
                return None;
            }
            Content::Call(call) => (deed(call), outcome(call)),
            Content::Text(Source::Assistant, note) if !note.trim().is_empty() => {
                names.clear();
                (format!("you noted {}", excerpt(note, 160)), String::new())
            }
            Content::Text(Source::Output, output) => (format!("attached {}", excerpt(output, 100)), String::new()),
            Content::Text(Source::Instruction, text) => (format!("instructions {}", excerpt(text, 100)), String::new()),
            Content::Media(media) => {
                (format!("attached {}", excerpt(media.name.as_deref().unwrap_or(&media.mime), 60)), String::new())
            }
            _ => return None,
        };
        names.retain(|name| !deed.contains(name) && !outcome.contains(name));
        Some(Line { id, deed, outcome, names })
    }

    pub fn is_about(&self, call: &Call) -> bool {
        self.deed == deed(call)
    }
}

pub fn is_test(call: &Call) -> bool {
    call.verb == Verb::Run && call.outcome != Outcome::Failed && TEST_COMMAND.is_match(&call.subject)
}

fn deed(call: &Call) -> String {
    format!("{} `{}`", inline(&call.tool, 40), inline(&call.subject, SUBJECT_CHARS).replace('`', "'"))
}

fn outcome(call: &Call) -> String {
    let lines = || call.result.lines().filter(|line| line.contains(char::is_alphanumeric));
    let tally = is_test(call).then(|| lines().rfind(|line| TALLY.is_match(line))).flatten();
    let error = || lines().find(|line| ERROR.is_match(line)).or(lines().next_back());
    let quoted = |lines: &[Option<&str>]| {
        lines.iter().flatten().map(|line| format!(" {}", excerpt(line, 120))).collect::<String>()
    };
    match call.outcome {
        Outcome::Failed => format!("failed{}", quoted(&[lines().next()])),
        Outcome::Exit(status) => {
            format!("exit {status}{}", quoted(&[error().filter(|line| Some(*line) != tally), tally]))
        }
        Outcome::Done if tally.is_some() => format!("exit 0{}", quoted(&[tally])),
        Outcome::Done if matches!(call.verb, Verb::Delegate | Verb::Question) => excerpt(&call.result, 300),
        Outcome::Done if call.result.len() <= SHORT_RESULT => excerpt(&call.result, SHORT_RESULT),
        Outcome::Done if call.verb == Verb::Run => "exit 0".to_owned(),
        Outcome::Done => String::new(),
    }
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
        assert_eq!(outcome(&call), r#"exit 1 "TypeError: x is undefined" "2 failed | 9 passed""#);
    }

    #[test]
    fn a_command_that_only_mentions_tests_is_no_test_run() {
        let is = |command| is_test(&run(command, Outcome::Done, ""));
        assert_eq!(["cargo test -q", "npx vitest run", "python -m pytest", "npm run test:e2e"].map(is), [true; 4]);
        assert_eq!(["pnpm view vitest version", "ls tests", "cat jest.config.js", "test -f a"].map(is), [false; 4]);
    }
}
