//! A message in a line for each part. It is stored beside the message, so a long history lists without being read.

use serde::{Deserialize, Serialize};

use crate::text;
use crate::tokens::PartLoad;
use crate::transcript::{Content, Message, Outcome, Source, Verb};

/// About what the widest terminal shows of a row.
const TEXT_BYTES: usize = 240;
const SUBJECT_BYTES: usize = 120;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    #[serde(rename = "o")]
    pub ordinal: u32,
    #[serde(rename = "k")]
    pub kind: Kind,
    /// Estimated.
    #[serde(rename = "n")]
    pub tokens: u32,
    /// One line, which may still hold control characters.
    #[serde(rename = "t")]
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    User,
    Assistant,
    Thought,
    Call,
    /// A call that failed, or a command that ended with an error.
    Failure,
    Attachment,
    /// A rule file, a skill or a reminder.
    Host,
    Compaction,
}

pub fn of(message: &Message) -> Vec<Line> {
    let line = |(ordinal, content): (u32, &Content)| {
        let start = || start_of(content.body(), TEXT_BYTES);
        let (kind, text) = match content {
            Content::Text(Source::User, _) => (Kind::User, start()),
            Content::Text(Source::Assistant, _) => (Kind::Assistant, start()),
            Content::Text(Source::Output, _) => (Kind::Attachment, start()),
            Content::Text(Source::Summary, _) => (Kind::Compaction, start()),
            Content::Text(..) => (Kind::Host, start()),
            Content::Reasoning(_) => (Kind::Thought, start()),
            Content::Media(media) => {
                (Kind::Attachment, start_of(media.name.as_deref().unwrap_or(&media.mime), TEXT_BYTES))
            }
            Content::Call(call) => {
                let about = if call.subject.is_empty() { &call.input } else { &call.subject };
                let (tool, about) = (start_of(&call.tool, SUBJECT_BYTES), start_of(about, SUBJECT_BYTES));
                let result = if call.verb == Verb::Delegate { unwrapped(&call.result) } else { &call.result };
                // The start of a file says less than its name.
                let text = match call.reads() {
                    true => format!("{tool} {about}"),
                    false => format!("{tool} {about} → {}", start_of(result, TEXT_BYTES - SUBJECT_BYTES)),
                };
                (if call.outcome == Outcome::Done { Kind::Call } else { Kind::Failure }, text)
            }
        };
        Line { ordinal, kind, tokens: PartLoad::of(content).whole().tokens, text }
    };
    message.contents().map(line).collect()
}

/// A subagent's report, without the lines of tags that the host puts around it.
fn unwrapped(report: &str) -> &str {
    let is_wrapping = |line: &str| line.trim().is_empty() || line.starts_with('<') && line.trim_end().ends_with('>');
    let lines = || report.split_inclusive('\n');
    let start: usize = lines().take_while(|line| is_wrapping(line)).map(str::len).sum();
    let end: usize = lines().rev().take_while(|line| is_wrapping(line)).map(str::len).sum();
    report.get(start..report.len() - end).unwrap_or(report)
}

fn start_of(text: &str, bytes: usize) -> String {
    let text = text.trim();
    let head = text::head(text, bytes);
    let mut line = String::with_capacity(head.len() + 4);
    for word in head.split_whitespace() {
        line.extend([if line.is_empty() { "" } else { " " }, word]);
    }
    line + if head.len() < text.len() { "…" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transcript::{Call, Header, Part};

    #[test]
    fn a_subagent_is_listed_with_what_it_reported() {
        for (result, shown) in [
            (
                "<task id=\"ses_1\" state=\"completed\">\n<task_result>\nIn src/a.rs.\n</task_result>\n</task>",
                "In src/a.rs.",
            ),
            ("<subagent sessionID=\"ses_1\">\nIn src/a.rs.\n</subagent>", "In src/a.rs."),
            ("<task state=\"running\">", "<task state=\"running\">"),
        ] {
            let (tool, subject) = ("task".into(), "Find it".into());
            let call = Call { tool, subject, verb: Verb::Delegate, result: result.into(), ..Call::default() };
            let message =
                Message { header: Header::default(), parts: vec![Part::new(0, Content::Call(Box::new(call)))] };
            assert_eq!(of(&message)[0].text, format!("task Find it → {shown}"));
        }
    }
}
