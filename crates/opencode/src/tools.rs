//! What the hosts' tools and stock texts mean.

use secateur_core::transcript::{Call, Source, Verb};
use secateur_core::{text, tools};
use serde_json::Value;
use serde_json::value::RawValue;

/// The result of a call that has none.
pub const INTERRUPTED: &str = "[interrupted]";
const MAX_SUBJECT_BYTES: usize = 1_000;

/// A call with its verb, subject and files worked out, and no result yet.
pub fn call(tool: &str, input: Option<&RawValue>) -> Call {
    let input = input.map_or("{}", RawValue::get);
    let arguments: Value = serde_json::from_str(input).unwrap_or_default();
    let first_of = |names: &[&str]| names.iter().find_map(|name| arguments[name].as_str());
    let path = first_of(&["filePath", "path", "file_path"]);
    let is_ranged =
        arguments["offset"].as_u64() > Some(1) || arguments["limit"].as_u64().is_some_and(|lines| lines < 2_000);
    let verb = match tool {
        "read" if is_ranged => Verb::ReadPart,
        "read" => Verb::Read,
        "write" => Verb::Write,
        "edit" | "multiedit" | "patch" | "apply_patch" => Verb::Edit,
        "bash" | "shell" => Verb::Run,
        "grep" | "glob" | "list" | "websearch" | "codesearch" => Verb::Search,
        "webfetch" => Verb::Fetch,
        "task" | "subagent" => Verb::Delegate,
        "skill" => Verb::Skill,
        "todowrite" if has_open_todos(&arguments) => Verb::OpenTodos,
        "todowrite" => Verb::CloseTodos,
        "question" => Verb::Question,
        tools::RECALL => Verb::Recall,
        tools::MEMORY | tools::CONTEXT => Verb::Steer,
        _ => Verb::Other,
    };
    let files = match (verb, first_of(&["patchText"]).or(arguments.as_str())) {
        (Verb::Edit, Some(patch)) => patched_files(patch),
        (Verb::Read | Verb::ReadPart | Verb::Write | Verb::Edit, _) => path.map(str::to_owned).into_iter().collect(),
        _ => Vec::new(),
    };
    let subject = match first_of(&["command", "pattern", "url", "query", "description", "name", "id", "handle"]) {
        _ if !files.is_empty() => files.join(" "),
        Some(subject) => subject.to_owned(),
        None => path.map_or_else(|| arguments.to_string(), str::to_owned),
    };
    let subject = text::head(&subject, MAX_SUBJECT_BYTES).to_owned();
    // An export's spaces and escapes are those of whatever saved it, and no provider is sent them.
    let input =
        serde_json::to_string(&arguments).ok().filter(|_| !arguments.is_null()).unwrap_or_else(|| input.to_owned());
    Call { tool: tool.to_owned(), input, verb, subject, files, ..Call::default() }
}

fn has_open_todos(arguments: &Value) -> bool {
    let is_open = |todo: &Value| !matches!(todo["status"].as_str(), Some("completed" | "cancelled"));
    arguments["todos"].as_array().is_none_or(|todos| todos.iter().any(is_open))
}

fn patched_files(patch: &str) -> Vec<String> {
    let headings = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
    let paths = patch.lines().filter_map(|line| headings.iter().find_map(|heading| line.strip_prefix(heading)));
    paths.map(|path| path.trim().to_owned()).collect()
}

/// What a text is that the host put in the user's role.
pub fn host_text(text: &str) -> Source {
    let start = text.trim_start();
    if start.starts_with("<system-reminder>") {
        let opening = text::head(start, 300).to_ascii_lowercase();
        let is_about_mode = opening.contains("plan mode") || opening.contains("operational mode has changed");
        if is_about_mode { Source::Mode } else { Source::Reminder }
    } else if start.starts_with("Instructions from: ") || is_skill(start) {
        Source::Instruction
    } else {
        Source::Output
    }
}

/// What a text is that stands where the user's words do. A skill's slash command expands there, and other plugins
/// post their notices there.
pub fn prompt_text(text: &str) -> Source {
    match text {
        _ if is_skill(text) => Source::Instruction,
        _ if is_injected(text) => Source::Reminder,
        _ => Source::User,
    }
}

/// Only a whole text counts. A plugin also puts directives before a user's words, and marks a subagent's task as its own.
fn is_injected(text: &str) -> bool {
    let text = text.trim().trim_end_matches("<!-- OMO_INTERNAL_INITIATOR -->").trim_end();
    let reminder = text.strip_prefix("<system-reminder>").and_then(|rest| rest.split_once("</system-reminder>"));
    let directive = text.strip_prefix("[SYSTEM DIRECTIVE: ").and_then(|rest| rest.split_once(']'));
    reminder.is_some_and(|(_, after)| after.is_empty())
        || directive.is_some_and(|(name, _)| name.ends_with(" CONTINUATION"))
}

fn is_skill(text: &str) -> bool {
    text.starts_with("<skill_content ") || text.contains("\n\nBase directory for this skill: ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(tool: &str, input: &str) -> (Verb, String, Vec<String>) {
        let call = call(tool, Some(serde_json::from_str(input).unwrap()));
        (call.verb, call.subject, call.files)
    }

    #[test]
    fn only_a_text_that_is_all_a_plugin_s_notice_is_not_the_user_s() {
        let (notice, mark) =
            ("<system-reminder>\nA task has ended.\n</system-reminder>", "\n<!-- OMO_INTERNAL_INITIATOR -->");
        for text in
            [notice, &format!("{notice}{mark}"), "[SYSTEM DIRECTIVE: OH-MY-OPENCODE - TODO CONTINUATION]\nGo on."]
        {
            assert_eq!(prompt_text(text), Source::Reminder, "{text}");
        }
        for text in [
            &format!("{notice}\nNever push."),
            &format!("{notice}\nNever push.\n{notice}"),
            &format!("Find the parser.{mark}"),
            "[SYSTEM DIRECTIVE: OH-MY-OPENCODE - SINGLE TASK ONLY]\nFind the parser.",
        ] {
            assert_eq!(prompt_text(text), Source::User, "{text}");
        }
    }

    #[test]
    fn both_hosts_name_files_their_own_way() {
        assert_eq!(read("read", r#"{"filePath":"/p/a.rs"}"#), read("read", r#"{"path":"/p/a.rs","offset":1}"#));
        assert_eq!(read("read", r#"{"path":"a.rs","offset":40}"#).0, Verb::ReadPart);
        assert_eq!(read("grep", r#"{"pattern":"fn main","path":"src"}"#), (Verb::Search, "fn main".into(), vec![]));
    }

    #[test]
    fn an_export_s_spacing_and_escapes_are_dropped() {
        let escaped = serde_json::from_str(r#"{"path": "\u65e5.rs", "limit": 2}"#).unwrap();
        assert_eq!(call("read", Some(escaped)).input, r#"{"path":"日.rs","limit":2}"#);
        for end in ["\n", "\r\n", "\r"] {
            let indented = format!("{{{end}  \"path\": \"a.rs\"{end}}}");
            assert_eq!(call("read", Some(serde_json::from_str(&indented).unwrap())).input, r#"{"path":"a.rs"}"#);
        }
    }

    #[test]
    fn a_patch_names_every_file_that_it_touches() {
        let patch = r#"{"patchText":"*** Begin Patch\r\n*** Add File: a.ts\r\n+x\r\n*** Update File: b c.ts\r\n*** End Patch"}"#;
        assert_eq!(read("apply_patch", patch).2, ["a.ts", "b c.ts"]);
    }

    #[test]
    fn a_todo_list_is_open_until_every_item_is_settled() {
        let verb =
            |status| read("todowrite", &format!(r#"{{"todos":[{{"status":"completed"}},{{"status":"{status}"}}]}}"#)).0;
        assert_eq!(
            ["pending", "in_progress", "cancelled"].map(verb),
            [Verb::OpenTodos, Verb::OpenTodos, Verb::CloseTodos]
        );
    }
}
