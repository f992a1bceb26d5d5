//! A brief as redacted text. Each text from the transcript stays on its line, in a code span, so it is never markup.

use secateur_core::memory::Facts;
use secateur_core::text::{list_item, terminal_safe};
use secateur_insights::intake::Section;
use secateur_insights::redact::{quote, redact};
use serde_json::Value;

use super::Brief;
use crate::format::local_time;

const LINE_CHARS: usize = 600;
const CONSTRAINTS: &str = "Constraints";

pub fn code_span(text: &str) -> String {
    let line = quote(text, LINE_CHARS);
    let longest_run = line.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{gap}{line}{gap}{fence}")
}

fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let said = items.into_iter().filter(|item| !item.as_ref().trim().is_empty());
    said.map(|item| list_item(&code_span(item.as_ref()))).collect()
}

fn entries(facts: &Facts) -> String {
    list(facts.iter().map(|(name, value)| format!("{name}: {value}")))
}

/// The most important first.
pub fn sections(brief: &Brief) -> Vec<Section> {
    let memory = &brief.memory;
    let next_steps = if brief.next_steps.is_empty() { list([brief.next_step()]) } else { list(&brief.next_steps) };
    let sections = [
        (CONSTRAINTS, terminal_safe(&redact(&memory.render_constraints())), false),
        ("Goal", list([&memory.goal]), true),
        ("Next steps", next_steps, true),
        ("Decisions", entries(&memory.decisions), true),
        ("Facts", entries(&memory.facts), false),
        ("Active files, newest first", list(&brief.active_files), true),
        ("Open questions", list(&memory.open), true),
        ("Recent requests, newest first", list(&brief.recent_prompts), true),
        ("The agent's last remark", list([&brief.last_remark]), true),
        ("Recent commands, newest first", list(&brief.recent_commands), true),
        ("Pins", list(&brief.pins), true),
        ("Notes", list([&memory.notes]), true),
    ];
    let section = |(name, text, task_bound): (&str, _, _)| Section {
        name: name.to_owned(),
        text,
        verbatim: name == CONSTRAINTS,
        task_bound,
    };
    sections.map(section).into()
}

pub fn markdown(sections: &[Section]) -> String {
    let filled = sections.iter().filter(|section| !section.text.is_empty());
    filled.map(|Section { name, text, .. }| format!("\n## {name}\n\n{}\n", text.trim_end())).collect()
}

/// It has no time in it, so it changes only when the session does.
pub fn situation(brief: &Brief) -> String {
    let note = "<!-- For reading only: `secateur guard --apply` takes up the other files. -->";
    format!("# Situation\n\n{note}\n{}", markdown(&sections(brief)))
}

pub fn restore_summary(brief: &Brief) -> String {
    let (session, time) = (code_span(&brief.session), local_time(brief.time));
    let body = markdown(&sections(brief));
    format!("# Restore summary\n\nSession {session}, rescued {time}. `secateur continue` carries on from here.\n{body}")
}

/// It stands by itself, for a session that has no memory to take up.
pub fn continue_prompt(brief: &Brief) -> String {
    format!(
        "An earlier session was cut short. Carry on with its next step, after checking what is already done. \
         Below is a record of where it stood; text between backticks is quoted from it.\n{}",
        markdown(&sections(brief))
    )
}

pub fn redacted(value: Value) -> Value {
    match value {
        Value::String(text) => redact(&text).into(),
        Value::Array(items) => items.into_iter().map(redacted).collect(),
        Value::Object(fields) => fields.into_iter().map(redacted_field).collect(),
        other => other,
    }
}

/// Only its name may show that a value is a secret.
fn redacted_field((name, value): (String, Value)) -> (String, Value) {
    let label = format!("{name}: ");
    let named = value.as_str().and_then(|text| Some(redact(&format!("{label}{text}")).strip_prefix(&label)?.into()));
    (redact(&name).into_owned(), named.unwrap_or_else(|| redacted(value)))
}
