//! ContextOS, which keeps plain files in a project's `.contextos/`.

use std::path::Path;

use secateur_core::bullets;
use secateur_core::memory::CONSTRAINTS;
use secateur_core::text::count;
use secateur_setup::Layer;
use serde::Deserialize;

use crate::Piece;
use crate::search::Search;

/// How the lines start that its scripts add to the core memory at each refresh.
const LOGGED: [&str; 4] = ["task:", "identity:", "next step:", "constraint:"];

/// Its slash commands, each of which is a file.
const COMMANDS: [&str; 11] = [
    "budget-check",
    "continue-contextos",
    "guard-refresh",
    "heartbeat-lite",
    "insights",
    "intake-gate",
    "optimize-context",
    "render-insights",
    "rescue-latest",
    "rescue-session",
    "snapshot-guard",
];

#[derive(Deserialize)]
struct Task {
    constraints: Option<Vec<String>>,
}

pub fn read(search: &mut Search) {
    for directory in search.project.clone() {
        let root = directory.join(".contextos");
        let constrain = |search: &mut Search, source: &Path, rules: Vec<String>| {
            for rule in rules.iter().filter(|rule| !rule.trim().is_empty()) {
                let (layer, key) = (Layer::Project(directory.clone()), vec![CONSTRAINTS.to_owned()]);
                search.add(source, Piece::Listed { layer, key, value: rule.trim().into() });
            }
        };
        let guard = root.join("guard").join("SESSION_GUARD.md");
        if let Some(text) = search.prose(&guard) {
            match items_under(&text, |heading| heading.contains("constraints") || heading.contains("约束")) {
                rules if rules.is_empty() => search.leave_out(&guard, "the guard", "it has no section of constraints"),
                rules => constrain(search, &guard, rules),
            }
        }
        let anchor = root.join("tasks").join("current-task.yaml");
        if let Some(text) = search.prose(&anchor)
            && let Some(Task { constraints }) = search.or_note(&anchor, serde_yaml_ng::from_str(&text))
        {
            constrain(search, &anchor, constraints.unwrap_or_default());
            search.leave_out(&anchor, "the current task", "each session has its own, which `objective` sets");
        }
        read_core_memory(search, &root.join("memory").join("core.md"), &directory);
        note_commands(search, &directory.join(".opencode").join("commands"));
    }
    search.keep_prefixes(&["contextos"]);
}

fn note_commands(search: &mut Search, folder: &Path) {
    let files = COMMANDS.iter().map(|name| (name, folder.join(format!("{name}.md"))));
    let files: Vec<_> = files.filter(|(_, file)| file.is_file()).collect();
    // Anyone may have a command named `insights`, so one file alone is no trace of ContextOS.
    if files.len() > 1 || search.is_present() {
        for (name, file) in files {
            search.leave_out(
                &file,
                format!("/{name}"),
                "delete it, or OpenCode 2's desktop and web run it in place of ours",
            );
        }
    }
}

fn read_core_memory(search: &mut Search, file: &Path, directory: &Path) {
    let Some(text) = search.prose(file) else { return };
    let is_logged = |item: &String| LOGGED.iter().any(|start| item.starts_with(start));
    let (logged, written): (Vec<_>, Vec<_>) = items_under(&text, |_| true).into_iter().partition(is_logged);
    for text in written {
        search.add(file, Piece::Fact { directory: directory.to_owned(), text });
    }
    if !logged.is_empty() {
        search.leave_out(file, count(logged.len() as u64, "line"), "its scripts logged them about earlier tasks");
    }
}

/// The items under each heading that is `wanted` in lower case, and under its subheadings.
fn items_under(text: &str, wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let (mut wanted_depth, mut lines) = (wanted("").then_some(0), Vec::new());
    for line in text.lines().map(str::trim_end) {
        let title = line.trim_start().trim_start_matches('#');
        let depth = line.trim_start().len() - title.len();
        if depth == 0 || title.starts_with(|c: char| c.is_ascii_digit()) {
            lines.extend(wanted_depth.map(|_| line));
        } else if wanted_depth.is_none_or(|wanted| depth <= wanted) {
            wanted_depth = wanted(&title.to_lowercase()).then_some(depth);
        }
    }
    bullets::items(&lines)
}
