//! Frankencode, a fork of OpenCode 1 that adds tables to its database and keys to its config.

use secateur_core::text::count;
use secateur_core::threads::Thread;
use serde_json::{Value, json};

use crate::Piece;
use crate::search::Search;
use crate::settings::Becomes::{Converted, Key, Nothing};
use crate::settings::{self, Rule};

/// Outside a repository, OpenCode files every session under a project at the top of the disk.
const THREADS: &str = "SELECT coalesce(nullif(project.worktree, '/'), session.directory, ''), json_object(
        'title', thread.title, 'description', thread.description, 'status', thread.status,
        'priority', thread.priority, 'category', thread.category, 'session', coalesce(thread.source_session_id, ''),
        'files', json(iif(json_valid(thread.related_files), nullif(thread.related_files, 'null'), NULL)))
    FROM side_thread AS thread
    LEFT JOIN project ON project.id = thread.project_id
    LEFT JOIN session ON session.id = thread.source_session_id
    ORDER BY thread.time_created, thread.id";

const TOOLS: [&str; 7] = [
    "context_edit",
    "context_deref",
    "context_history",
    "thread_park",
    "thread_list",
    "classifier_threads",
    "distill_threads",
];

const RULES: &[Rule] = &[
    ("tools.context_edit", "true", Converted("edits.permission", |_| Some(json!("deny")))),
    ("tools.*", "true", Nothing("its work is part of a wider tool here, which the setting `tools` switches off whole")),
    ("permission.context_edit", "\"allow\"", Key("edits.permission")),
    ("agent.classifier.model", "", Key("helperModel")),
];

pub fn read(search: &mut Search) {
    let pair = |row: &rusqlite::Row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?));
    for (database, (directory, fields)) in search.rows("side_thread", THREADS, pair) {
        let mut fields: Value = serde_json::from_str(&fields).unwrap_or_default();
        fields["files"] = fields["files"].as_array().cloned().unwrap_or_default().into();
        let what = format!("the thread {}", fields["title"]);
        match serde_json::from_value::<Thread>(fields) {
            Ok(_) if directory.is_empty() => search.leave_out(&database, what, "its project is not known"),
            Ok(thread) => search.add(&database, Piece::Thread { directory, thread }),
            Err(error) => search.leave_out(&database, what, error),
        }
    }
    let edits = "SELECT count(*) FROM edit_graph_node";
    for (database, edits) in search.rows("edit_graph_node", edits, |row| row.get::<_, u32>(0)) {
        search.mark_present();
        if edits > 0 {
            let why = "they are in the transcript itself; its `/reset-context` puts a session's originals back";
            search.leave_out(&database, count(edits, "context edit"), why);
        }
    }

    // Any user of OpenCode may have an agent of that name, so only a trace of Frankencode makes it count.
    let names_its_tool = |config: &Value| {
        ["tools", "permission"].iter().any(|key| TOOLS.iter().any(|tool| config[key].get(tool).is_some()))
    };
    let configs = &search.configured.files;
    if !search.is_present() && !configs.iter().any(|(_, config)| names_its_tool(config)) {
        return;
    }
    search.mark_present();
    for (file, config) in configs {
        let permission = &config["permission"]["context_edit"];
        let tools: Value = TOOLS.iter().map(|tool| (*tool, config["tools"][tool].clone())).collect();
        let theirs = json!({
            "tools": tools,
            "permission": { "context_edit": if permission.is_object() { &permission["*"] } else { permission } },
            "agent": { "classifier": { "model": config["agent"]["classifier"]["model"] } },
        });
        let layer = search.layer_of(file);
        settings::map(search, file, &layer, &theirs, RULES);
    }
    search.keep_prefixes(&["frankencode"]);
}
