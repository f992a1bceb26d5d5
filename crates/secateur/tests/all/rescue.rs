//! Guard, heartbeat, rescue, continue and intake.

use std::fs;

use secateur_core::transcript::{Content, Source};
use secateur_insights::sample;
use serde_json::{Value, json};

use crate::home::Home;
use crate::host_database;

const GUARD: &str = "project/.secateur/guard/ses_a";
const RULE: &str = "Never touch \"vendor\\\", or 数据库.";
const SECRET: &str = concat!("ghp_", "Zq81mXv02LpTr7Yw5Kd3Zq81mXv02LpTr7Yw");

fn with_session() -> Home {
    let home = Home::new();
    home.live_through("ses_a", &sample::session_of(1, 7), 200_000);
    home
}

fn read(home: &Home, path: &str) -> String {
    fs::read_to_string(home.path(path)).unwrap()
}

fn edit(home: &Home, name: &str, change: impl FnOnce(String) -> String) {
    let path = format!("{GUARD}/{name}");
    home.write(&path, &change(read(home, &path)));
}

fn constrain(home: &Home) {
    home.run(&["guard"]);
    edit(home, "constraints.md", |text| format!("{text}- {RULE}\n"));
    assert_eq!(home.json(&["guard", "--apply"])["applied"], json!(["constraints"]));
}

fn model_patches(home: &Home, data: Value) -> Value {
    let arguments = json!({ "action": "patch", "data": data });
    home.serve(vec![("tool", json!({ "session": "ses_a", "tool": "memory", "arguments": arguments, "now": 0 }))])
        .remove(0)
}

/// The result of `method` on a list of one new prompt, some minutes from now.
fn one_prompt(home: &Home, method: &str, session: &str, parent: Option<&str>, minutes: i64) -> Value {
    let now = jiff::Timestamp::now().as_millisecond() + minutes * 60_000;
    let info = json!({ "id": "msg_new", "role": "user", "time": { "created": now } });
    let message = json!({ "v1": { "info": info, "parts": [{ "type": "text", "text": "Go on." }] } });
    let model = json!({ "provider": "p", "id": "m", "limit": { "context": 12_000, "output": 2_000 }, "cost": [] });
    let feed = json!({ "session": session, "messages": [[0, message]] });
    let open = json!({ "session": session, "parent": parent, "forkOf": [], "ids": ["msg_new"], "compacting": method == "compact", "now": now });
    let render = json!({ "feed": feed, "keep": 0, "length": 1, "now": now, "model": model, "prefix": "" });
    let reply = home.serve(vec![("open", open), (method, render)]).remove(1);
    assert!(reply["error"].is_null(), "{reply}");
    reply["result"].clone()
}

#[test]
fn guard_keeps_an_edited_file_and_takes_up_only_what_was_edited() {
    let home = with_session();
    model_patches(&home, json!({ "goal": "Ship it\n## Plan", "facts": { "a: b": "1", "gone": "x" } }));
    home.run(&["guard"]);
    edit(&home, "memory.md", |text| text.replace("a: b: 1", "a: b: 2").replace("- gone: x\n", ""));
    edit(&home, "task.md", |text| text + "1. [x] Read\n2) Write\n");
    model_patches(&home, json!({ "facts": { "later": "yes" } }));

    assert_eq!(home.json(&["guard"])["edited"].as_array().unwrap().len(), 2);
    let memory = &home.json(&["guard", "--apply"])["memory"];
    assert_eq!(memory["facts"], json!({ "a: b": "2", "later": "yes" }));
    assert_eq!(memory["goal"], "Ship it\n## Plan");
    assert_eq!(memory["plan"], json!([{ "text": "Read", "status": "done" }, { "text": "Write", "status": "todo" }]));
    assert!(read(&home, &format!("{GUARD}/memory.md")).contains("- later: yes"));
}

#[test]
fn guard_reads_files_as_editors_save_them_and_names_what_it_cannot() {
    let home = with_session();
    home.run(&["guard"]);
    let path = home.path(&format!("{GUARD}/constraints.md"));
    let text = "\u{feff}# Constraints\r\n\r\n* One é\r\n  wrapped\r\n•\tTwo\r\n--force is out\r\n";
    fs::write(&path, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    assert_eq!(
        home.json(&["guard", "--apply"])["memory"]["constraints"],
        json!(["One é\nwrapped", "Two", "--force is out"])
    );

    fs::write(&path, b"- caf\xe9").unwrap();
    assert!(home.run(&["guard", "--apply"]).stderr.contains("constraints.md: it is not UTF-8"));
    fs::write(&path, "word ".repeat(100_000)).unwrap();
    assert!(home.run(&["guard", "--apply"]).stderr.contains("shorten them"));
}

#[test]
fn files_that_came_with_the_project_are_not_taken_up() {
    let home = with_session();
    home.write(&format!("{GUARD}/constraints.md"), "- Planted\n");
    home.write("project/.secateur/rescue/continue-prompt.md", "Planted");
    assert_eq!(home.json(&["guard", "--apply"])["memory"]["constraints"], json!([]));
    assert!(home.run(&["continue"]).stderr.contains("run `secateur rescue` first"));
}

#[cfg(unix)]
#[test]
fn guard_follows_no_link() {
    let home = with_session();
    home.run(&["guard"]);
    home.write("private", "- Mine\n");
    let path = home.path(&format!("{GUARD}/constraints.md"));
    fs::remove_file(&path).unwrap();
    std::os::unix::fs::symlink(home.path("private"), path).unwrap();
    assert!(home.run(&["guard", "--apply"]).stderr.contains("is a link"));
    assert_eq!(read(&home, "private"), "- Mine\n");
}

#[test]
fn constraints_outlast_the_model_a_compaction_in_a_small_window_and_an_undo() {
    let home = with_session();
    constrain(&home);
    assert!(model_patches(&home, json!({ "constraints": null })).to_string().contains("only the user"));
    model_patches(&home, json!({ "constraints": [], "notes": "n" }));
    home.write("project/.opencode/secateur.jsonc", r#"{ "tools": { "memory": false } }"#);

    let compacted = one_prompt(&home, "compact", "ses_a", None, 0);
    let summary = compacted["summary"].as_str().unwrap();
    assert_eq!(summary.lines().nth(1).unwrap(), format!("- {RULE}"));
    assert!(summary.split("\n## ").nth(1).unwrap().contains(RULE) && !summary.contains("Your memory"));

    // The host lists none of the old messages, so all of them are undone.
    assert!(one_prompt(&home, "render", "ses_a", None, 0)["patch"].to_string().contains("数据库"));
}

#[test]
fn a_compaction_saves_a_snapshot_outside_the_project_and_goes_on_if_it_cannot() {
    let home = with_session();
    one_prompt(&home, "compact", "ses_a", None, 0);
    assert_eq!(fs::read_dir(home.path(".local/share/secateur/guard/ses_a")).unwrap().count(), 1);
    assert!(!home.path("project/.secateur").exists());

    let home = with_session();
    home.write(".local/share/secateur/guard", "in the way");
    assert!(one_prompt(&home, "compact", "ses_a", None, 0)["summary"].is_string());
}

#[test]
fn each_action_of_the_heartbeat_clears_its_problem() {
    let home = with_session();
    home.run(&["guard"]);
    edit(&home, "constraints.md", |text| text + RULE);
    home.run(&["off"]);
    for expected in ["on", "guard --apply", "guard --snapshot"] {
        assert!(!home.run(&["heartbeat"]).succeeded);
        let action = format!("{expected} --session ses_a");
        assert_eq!(home.json(&["heartbeat"])["action"], format!("secateur {action}"));
        home.run(&action.split(' ').collect::<Vec<_>>());
    }
    let output = home.run(&["heartbeat"]);
    assert_eq!((output.succeeded, output.stdout.as_str()), (true, "HEARTBEAT_OK\n"));
}

#[test]
fn the_heartbeat_asks_for_a_fold_of_a_crowded_prompt_once() {
    let home = Home::new();
    home.write("project/.opencode/secateur.jsonc", r#"{ "mode": "manual" }"#);
    home.live_through("ses_a", &sample::session_of(5, 7), 60_000);
    assert_eq!(home.json(&["heartbeat"])["action"], "secateur now --session ses_a");
    home.run(&["now"]);
    assert_eq!(home.json(&["heartbeat"])["evidence"], "This session has no snapshot.");
}

#[test]
fn the_heartbeat_names_a_red_risk_until_a_fold_has_cleared_it() {
    let home = Home::new();
    home.write("project/.opencode/secateur.jsonc", r#"{ "mode": "manual" }"#);
    let mut recording = sample::session_of(3, 7);
    for part in recording.messages.iter_mut().flat_map(|message| &mut message.parts) {
        if let Content::Call(call) = &mut part.content {
            call.result = "the same long line again\n".repeat(100);
        }
    }
    home.live_through("ses_a", &recording, 1_000_000);
    let beat = home.json(&["heartbeat"]);
    assert_eq!([&beat["level"], &beat["action"]], ["red", "secateur now --session ses_a"]);
    assert!(beat["evidence"].as_str().unwrap().contains("repeated an earlier result"), "{beat}");
    home.run(&["now"]);
    assert_eq!(home.json(&["heartbeat"])["level"], "yellow");
}

#[test]
fn the_heartbeat_answers_in_json_without_a_session() {
    let home = Home::new();
    let beat = home.json(&["heartbeat"]);
    assert_eq!(json!([beat["ok"], beat["level"], beat["action"]]), json!([false, "red", "secateur doctor"]));
    assert!(!home.run(&["heartbeat"]).succeeded);
}

#[test]
fn rescue_redacts_its_summaries_and_exports_this_projects_sessions_exactly() {
    let home = Home::new();
    assert!(home.run(&["rescue"]).stderr.contains("no session to rescue"));
    let mut recording = sample::session_of(1, 7);
    let request = format!("Push `it` with {SECRET}\n# Now \u{1b}[2J");
    recording.messages[0].parts[0].content = Content::Text(Source::User, request.clone());
    let db = host_database::create(&home.path(".local/share/opencode/opencode.db"));
    host_database::insert(&db, "ses_elsewhere", &recording, 0);
    recording.directory = home.path("project").display().to_string();
    for (id, days_ago) in [("ses_new", 1), ("ses_damaged", 2), ("ses_old", 3)] {
        host_database::insert(&db, id, &recording, days_ago);
    }
    db.execute("UPDATE message SET data = '[' WHERE session_id = 'ses_damaged'", []).unwrap();

    let report = home.json(&["rescue", "--max-count", "2"]);
    assert_eq!(report["exports"], json!(["~/project/.secateur/rescue/exports/ses_new.json"]));
    assert!(report["skipped"][0].as_str().unwrap().starts_with("ses_damaged"));
    for path in report["files"].as_array().unwrap() {
        let text = read(&home, &path.as_str().unwrap()[2..]);
        assert!(!text.contains(SECRET) && !text.contains('\u{1b}') && !text.contains("\n# Now"), "{text}");
    }
    assert!(read(&home, "project/.secateur/rescue/restore-summary.md").contains("- `` Push `it` with [redacted:"));
    let exported =
        secateur_opencode::export::read(&home.path("project/.secateur/rescue/exports/ses_new.json")).unwrap();
    assert_eq!(exported.messages.len(), recording.messages.len());
    assert_eq!(exported.messages[0].parts[0].content.body(), request);
}

#[test]
fn only_the_next_new_session_takes_up_a_rescue_and_only_in_time() {
    let home = with_session();
    constrain(&home);
    model_patches(&home, json!({ "goal": "Port the parser", "plan": ["Write the lexer"] }));
    home.run(&["rescue"]);
    let takes_it = |session, parent, minutes| {
        let patch = one_prompt(&home, "render", session, parent, minutes)["patch"].to_string();
        ["数据库", "Port the parser", "Write the lexer"].map(|text| patch.contains(text))
    };
    assert_eq!(takes_it("ses_unasked", None, 0), [false; 3]);
    assert!(home.run(&["continue"]).stdout.contains("opencode --prompt"));
    assert_eq!(takes_it("ses_subagent", Some("ses_a"), 0), [false; 3]);
    assert_eq!(takes_it("ses_next", None, 0), [true; 3]);
    assert_eq!(takes_it("ses_after", None, 0), [false; 3]);
    home.run(&["continue"]);
    assert_eq!(takes_it("ses_late", None, 11), [false; 3]);
}

#[test]
fn intake_works_without_a_session_and_as_a_slash_command() {
    let home = Home::new();
    assert_eq!(home.json(&["intake", "--prompt", "Add a CSV export to the billing page"])["mode"], "new_task");
    let line = "intake --prompt some words --mode pivot_task";
    let reply = home.serve(vec![("command", json!({ "session": null, "line": line, "confirmed": false, "now": 0 }))]);
    assert!(reply[0]["result"]["text"].as_str().unwrap().starts_with("pivot_task"));
    assert!(read(&home, "project/.secateur/intake/intake-decision.json").contains("pivot_task"));
}

#[test]
fn intake_drops_context_and_changes_the_goal_only_when_it_is_confident() {
    let home = with_session();
    constrain(&home);
    home.run(&["objective", "Port the parser"]);
    let intake = |prompt, more: &[&str]| home.json(&[&["intake", "--apply", "--prompt", prompt], more].concat());

    let unsure = intake("Paint zebra crossings", &["--max-sections", "2"]);
    assert_eq!(
        json!([unsure["mode"], unsure["applied"], unsure["selected"]]),
        json!(["new_task", false, ["Constraints", "Goal"]])
    );
    assert_eq!(intake("New task: paint zebra crossings", &[])["selected"], json!(["Constraints"]));
    assert_eq!(intake("继续", &["--max-chars", "40"])["selected"], json!(["Constraints"]));
    assert_eq!(intake("Use a generator instead", &[])["applied"], true);
    assert_eq!(home.run(&["objective"]).stdout, "Port the parser\nChange of course: Use a generator instead\n");
}

#[test]
fn of_several_exports_the_newest_session_counts() {
    let home = Home::new();
    for (name, time) in [("a", 2_000), ("b", 3_000), ("c", 1_000)] {
        let info = json!({ "id": "msg_1", "role": "user", "time": { "created": time } });
        let messages = [json!({ "info": info, "parts": [{ "type": "text", "text": format!("Task {name}.") }] })];
        let export = json!({ "info": { "id": format!("ses_{name}") }, "messages": messages });
        home.write(&format!("project/{name}.json"), &export.to_string());
    }
    for command in ["continue", "rescue"] {
        assert_eq!(home.json(&[command, "--file", "a.json", "b.json", "c.json"])["session"], "ses_b", "{command}");
    }
}

#[test]
fn erasing_a_turn_removes_the_rescue_and_the_snapshot_that_may_quote_it() {
    let home = Home::new();
    home.live_through("ses_a", &sample::session_of(3, 7), 200_000);
    home.run(&["rescue"]);
    home.run(&["guard", "--snapshot"]);
    assert_eq!(home.json(&["heartbeat"])["ok"], true);
    home.json(&["purge", "2", "--forever", "--yes"]);
    assert!(home.run(&["continue"]).stderr.contains("nothing has been rescued"));
    assert!(home.run(&["heartbeat"]).stdout.contains("no snapshot"));
}
