//! `secateur import`, on files in the other tools' formats, and their slash commands.

use std::fs;

use rusqlite::Connection;
use secateur_core::transcript::{Content, Recording, Source};
use secateur_insights::sample;
use serde_json::{Value, json};

use crate::home::Home;
use crate::host_database;

const SETTINGS: &str = ".config/opencode/secateur.jsonc";
const PROJECT_SETTINGS: &str = "project/.opencode/secateur.jsonc";
const DATABASE: &str = ".local/share/opencode/opencode.db";

fn read(home: &Home, path: &str) -> String {
    fs::read_to_string(home.path(path)).unwrap()
}

fn settings(home: &Home, path: &str) -> Value {
    secateur_config::jsonc::parse(&read(home, path)).unwrap().value.unwrap().into()
}

/// Imports, and returns what the first tool left out, as `what: why` lines.
fn import(home: &Home) -> String {
    let report = home.json(&["import"]);
    let left = report["tools"][0]["leftOut"].as_array().unwrap().iter();
    left.map(|left| format!("{}: {}\n", left["what"].as_str().unwrap(), left["why"].as_str().unwrap())).collect()
}

/// A session whose message N has the id `ID_00000N`, as in the made-up database.
fn session(home: &Home, id: &str, turns: u32) -> Recording {
    let mut recording = sample::session_of(turns as _, 7);
    (0..).zip(&mut recording.messages).for_each(|(n, message)| message.header.alias = format!("{id}_{n:06}"));
    Recording { directory: home.path("project").display().to_string(), ..recording }
}

fn slash(home: &Home, session: &str, line: &str) -> Value {
    let call = json!({ "session": session, "line": line, "confirmed": false, "now": 0 });
    let reply = home.serve(vec![("command", call)]).remove(0);
    assert!(reply["error"].is_null(), "{line}: {reply}");
    reply["result"].clone()
}

#[test]
fn with_nothing_to_find_and_in_a_dry_run_nothing_is_written() {
    let home = Home::new();
    assert!(home.run(&["import"]).stdout.starts_with("Found no other"));
    home.write("project/.opencode/acp.json", r#"{ "debug": true }"#);
    assert!(home.run(&["import", "--dry-run"]).stdout.contains("Would bring the project's setting debug: true"));
    assert_eq!(fs::read_dir(home.path("")).unwrap().count(), 1);
    assert!(!home.path(PROJECT_SETTINGS).exists());
}

#[test]
fn changed_settings_join_the_users_own_once_and_the_rest_is_named() {
    let home = Home::new();
    let theirs = r#"{
        "enabled": false, "pruneNotification": "detailed", "gc": { "algorithm": "x" }, // a comment
        "turnProtection": { "enabled": true, "turns": 8 },
        "compress": { "maxContextLimit": 90000, "minContextLimit": "20%", "nudgeForce": "loud",
            "modelMaxLimits": { "openai/gpt-5.3": "80%" }, "protectedTools": ["lsp"] },
        "commands": { "protectedTools": ["mcp_*"] },
    }"#;
    home.write(".config/opencode/acp.jsonc", theirs);
    home.write(".config/opencode/dcp.jsonc", r#"{ "debug": true }"#);
    home.write("project/.opencode/dcp.json", r#"{ "manualMode": { "enabled": true } }"#);
    home.write(SETTINGS, "// Mine\r\n{\r\n  \"nudges\": { \"min\": 500 } // low\r\n}\r\n");

    let left = import(&home);
    for start in ["enabled: ", "gc.algorithm: ", "the global setting nudges.force", "the global setting nudges.min"] {
        assert!(left.lines().any(|line| line.starts_with(start)), "{start} in {left}");
    }
    let expected = json!({
        "nudges": { "min": 500, "max": 90000 }, "models": { "openai/gpt-5.3": { "nudgeMax": "80%" } },
        "protect": { "tools": ["lsp", "mcp_*"] }, "tailSteps": 8, "aliases": ["acp", "dcp"],
    });
    assert_eq!(settings(&home, SETTINGS), expected);
    assert_eq!(settings(&home, PROJECT_SETTINGS), json!({ "mode": "manual" }));
    let text = read(&home, SETTINGS);
    assert!(text.starts_with("// Mine") && text.contains("// low") && !text.replace("\r\n", "").contains('\n'));
    assert!(home.run(&["doctor"]).stdout.contains("The settings are valid."));
    assert_eq!(read(&home, ".config/opencode/acp.jsonc"), theirs);

    home.write(SETTINGS, "{ \"nudges\": { \"min\": 500 } }");
    import(&home);
    assert_eq!(settings(&home, SETTINGS), json!({ "nudges": { "min": 500 } }));
}

#[test]
fn strategies_that_were_off_in_manual_mode_stay_off() {
    let home = Home::new();
    home.write(".config/opencode/acp.jsonc", r#"{ "manualMode": { "automaticStrategies": false } }"#);
    assert!(import(&home).contains("hold in every mode"));
    home.write(".config/opencode/acp.jsonc", r#"{ "manualMode": { "enabled": true, "automaticStrategies": false } }"#);
    assert_eq!(import(&home), "");
    let ours = settings(&home, SETTINGS);
    assert_eq!([&ours["duplicates"]["enabled"], &ours["failures"]["enabled"]], [false, false]);
}

#[test]
fn a_prompt_override_goes_before_our_prompt_if_it_was_in_use() {
    let home = Home::new();
    home.write(".config/opencode/acp-prompts/overrides/context-limit-nudge.md", "\u{feff}Be brief.\r\n");
    assert!(import(&home).contains("it was not in use"));
    home.write(".config/opencode/acp.jsonc", r#"{ "experimental": { "customPrompts": true } }"#);
    assert_eq!(import(&home), "");
    assert!(home.run(&["prompts", "nudge-strong"]).stdout.starts_with("Be brief.\n\nThe context is {percent} full."));
}

#[test]
fn summaries_wait_for_their_session_and_nest_and_the_old_commands_work_on_them() {
    let home = Home::new();
    let recording = session(&home, "ses_a", 2);
    let block = |messages: std::ops::Range<u32>, text: &str| {
        let ids: Vec<_> = messages.map(|n| format!("ses_a_{n:06}")).collect();
        let summary = format!("[Compressed conversation section]\n{text}\n\n<dcp-message-id>b1</dcp-message-id>");
        json!({ "topic": text, "summary": summary, "effectiveMessageIds": ids })
    };
    let mut blocks = json!({ "2": block(1..4, "Inner"), "10": block(0..7, "Outer"), "11": block(900..901, "Gone") });
    blocks["12"] = block(8..9, "Unwanted");
    blocks["12"]["deactivatedByUser"] = true.into();
    let state = json!({ "prune": { "messages": { "blocksById": blocks } } });
    home.write(".local/share/opencode/storage/plugin/acp/ses_a.json", &state.to_string());
    home.write(".local/share/opencode/storage/plugin/acp/ses_cut.json", "{\"prune\":");
    let left = import(&home);
    assert!(left.contains("summary b12: you decompressed it") && left.contains("the file: EOF"), "{left}");

    home.resume("ses_a", &recording);
    import(&home);
    let patch = home.resume("ses_a", &recording).to_string();
    assert!(
        patch.contains("s2 \\\"Outer\\\" for m0..m6, which encloses s1") && !patch.contains("message-id"),
        "{patch}"
    );
    assert!(!patch.contains("s3") && !patch.contains("Inner"));

    slash(&home, "ses_a", "acp decompress b2");
    assert!(home.resume("ses_a", &recording).to_string().contains("Inner"));
    slash(&home, "ses_a", "dcp recompress 2");
    assert_eq!(slash(&home, "ses_a", "acp context"), slash(&home, "ses_a", "status"));
    for expected in ["Manual mode is on", "Manual mode is off"] {
        assert!(slash(&home, "ses_a", "acp manual")["text"].as_str().unwrap().starts_with(expected));
    }
    assert!(
        slash(&home, "ses_a", "acp compress the --force flag")["prompt"].as_str().unwrap().contains("the --force flag")
    );
    for line in
        ["acp", "acp stats", "acp sweep 2", "ctree status", "ctree crop --top --apply", "ctree undo", "ctree decisions"]
    {
        assert_eq!(slash(&home, "ses_a", line)["kind"], "done");
    }
}

#[test]
fn what_waits_for_a_session_is_deleted_with_it() {
    let home = Home::new();
    home.resume("ses_a", &session(&home, "ses_a", 1));
    let block = json!({ "summary": "Private", "effectiveMessageIds": ["ses_a_000001"] });
    let state = json!({ "prune": { "messages": { "blocksById": { "1": block } } } });
    home.write(".local/share/opencode/storage/plugin/dcp/ses_a.json", &state.to_string());
    import(&home);
    let files = || fs::read_dir(home.path(".local/share/secateur/import")).unwrap().count();
    assert_eq!(files(), 2);
    home.serve(vec![("forget", json!({ "session": "ses_a" }))]);
    assert_eq!(files(), 1);
}

#[test]
fn a_memory_fills_only_the_gaps_of_ours_and_profiles_follow() {
    let home = Home::new();
    let theirs = json!({
        "memoryTokens": 20000, "workingTokens": 20000, "evictionLead": 3, "defaultProfile": "lean",
        "profiles": { "lean": { "workingTokens": 12000 }, "bare": { "maxResultChars": 1 } },
        "modelProfiles": { "gpt-5": "bare", "gpt-5#high": "lean" },
    });
    home.write(".config/opencode/mega-smart-context.json", &theirs.to_string());
    let db = host_database::create(&home.path(DATABASE));
    db.execute("CREATE TABLE kv (key TEXT PRIMARY KEY, value TEXT)", []).unwrap();
    let memory = json!({
        "goal": "Theirs", "plan": [{ "step": 1, "status": "active", "text": "Lex" }], "facts": { "port": "80", "os": "BSD" },
        "refs": [{ "page": "a.md", "section": "b", "gist": "c", "tokens": 1 }], "notes": "",
    });
    for (plugin, record) in [
        ("mega-smart-context", json!({ "memory": memory, "profile": { "mode": "named", "name": "bare" } })),
        ("another", json!({ "memory": { "notes": "Not ours to read" } })),
    ] {
        let id: String = plugin.encode_utf16().map(|unit| format!("{unit:04x}")).collect();
        db.execute("INSERT INTO kv VALUES (?, ?)", (format!("plugin:{id}:session/ses_a"), record.to_string())).unwrap();
    }
    let recording = session(&home, "ses_a", 1);
    home.resume("ses_a", &recording);
    let own = json!({ "action": "patch", "data": { "goal": "Ours", "facts": { "port": "8080" } } });
    home.serve(vec![("tool", json!({ "session": "ses_a", "tool": "memory", "arguments": own, "now": 0 }))]);

    let left = import(&home);
    assert!(left.contains("evictionLead"), "{left}");
    let expected = json!({
        "memoryTokens": 20000, "defaultProfile": "lean", "profiles": { "lean": { "windowTokens": 12000 }, "bare": {} },
        "models": { "gpt-5": { "profile": "bare" }, "gpt-5#high": { "profile": "lean" } },
    });
    assert_eq!(settings(&home, SETTINGS), expected);
    home.resume("ses_a", &recording);
    let memory = &home.json(&["guard"])["memory"];
    assert_eq!(
        json!([memory["goal"], memory["facts"], memory["plan"][0]["status"], memory["refs"], memory["notes"]]),
        json!(["Ours", { "os": "BSD", "port": "8080" }, "active", ["a.md#b: c"], ""])
    );
    assert!(home.run(&["profile"]).stdout.starts_with("Profile bare (pinned)"));
}

#[test]
fn constraints_and_core_memory_reach_each_new_session_of_the_project() {
    let home = Home::new();
    let guard = "# Guard\r\n## Active files\r\n- a.rs\r\n## Constraints that must survive compaction\r\n* No cloud\r\n### Style\r\n1. 用中文\r\n## Next\r\n- Lex";
    home.write("project/.contextos/guard/SESSION_GUARD.md", guard);
    home.write(
        "project/.contextos/tasks/current-task.yaml",
        "recent_commands:\nconstraints:\n  - \"No cloud\"\n  - Say \"why\"\n",
    );
    let core = format!("# Core\n\n## 2026-03-24\n- task: old\n- Exports take 10 s\n- {}\n", "long ".repeat(9_000));
    home.write("project/.contextos/memory/core.md", &core);
    let left = import(&home);
    assert!(left.contains("1 line: ") && left.contains("half of `memoryTokens`"), "{left}");
    assert_eq!(settings(&home, PROJECT_SETTINGS), json!({ "constraints": ["No cloud", "用中文", "Say \"why\""] }));

    let patch = home.resume("ses_a", &session(&home, "ses_a", 1)).to_string();
    assert!(patch.contains("- No cloud\\n- 用中文\\n") && patch.contains("Exports take 10 s"), "{patch}");
    home.run(&["forget", "project.core1"]);
    import(&home);
    assert!(!home.run(&["memory"]).stdout.contains("Exports"));

    home.write("project/.contextos/memory/core.md", &"- Again\n".repeat(1_001));
    assert!(import(&home).contains("the file: it has over 1,000 entries"));
    home.write(PROJECT_SETTINGS, &json!({ "constraints": ["word ".repeat(100_000)] }).to_string());
    let mut later = session(&home, "ses_b", 1);
    later.messages.iter_mut().for_each(|message| message.header.time = None);
    assert!(home.resume("ses_b", &later)["notices"].to_string().contains("constraints were left out"));
}

#[cfg(unix)]
#[test]
fn a_projects_links_are_neither_read_nor_written_through() {
    use std::os::unix::fs::symlink;
    let home = Home::new();
    home.write("private/core.md", "- Mine\n");
    home.write("private/config.json", "{}");
    home.write("project/.contextos/guard/SESSION_GUARD.md", "## Constraints\n- A rule\n");
    symlink(home.path("private"), home.path("project/.contextos/memory")).unwrap();
    symlink(home.path("private/config.json"), home.path("project/secateur.json")).unwrap();
    let left = import(&home);
    assert!(left.matches("out of the project").count() == 2 && !left.contains("Mine"), "{left}");
    assert_eq!(read(&home, "private/config.json"), "{}");
}

#[test]
fn side_threads_come_from_the_database_of_a_build_from_source() {
    let home = Home::new();
    let db: Connection = host_database::create(&home.path(".local/share/opencode/opencode-local.db"));
    db.execute_batch(
        r#"CREATE TABLE project (id, worktree);
        CREATE TABLE side_thread (id, project_id, title, description, status, priority, category, source_session_id, related_files, time_created);
        INSERT INTO side_thread VALUES ('a', 'p', 'No rate limit', 'In auth', 'deferred', 'high', 'tech-debt', NULL, '["auth.ts"]', 1),
            ('b', 'p', 'Slow test', '', 'parked', 'medium', 'other', 'ses_x', NULL, 2), ('c', 'gone', 'Lost', '', 'parked', 'low', 'bug', NULL, NULL, 3)"#,
    )
    .unwrap();
    db.execute("INSERT INTO project VALUES ('p', ?)", [home.path("project").to_str()]).unwrap();
    let config =
        json!({ "permission": { "context_edit": { "*": "ask" } }, "agent": { "classifier": { "model": "a/b" } } });
    home.write(".config/opencode/opencode.jsonc", &config.to_string());
    assert_eq!(import(&home), "the thread \"Lost\": its project is not known\n");
    import(&home);

    let threads = home.run(&["threads"]).stdout;
    assert!(threads.contains("1 [deferred, high, tech-debt] No rate limit - In auth - auth.ts"), "{threads}");
    assert_eq!(threads.matches("Slow test").count(), 1);
    assert_eq!(slash(&home, "ses_new", "threads 2 resolved")["text"], "2 [resolved, medium, other] Slow test");
    assert_eq!(home.run(&["context", "threads", "resolved"]).stdout, "2 [resolved, medium, other] Slow test\n");

    home.write("project/opencode.json", r#"{ "tools": { "thread_park": false } }"#);
    assert!(import(&home).contains("tools.thread_park: its work is part of a wider tool"));
    assert_eq!(
        settings(&home, SETTINGS),
        json!({ "edits": { "permission": "ask" }, "helperModel": "a/b", "aliases": ["frankencode"] })
    );
}

#[test]
fn a_tree_keeps_its_branches_decisions_crops_and_keys() {
    let home = Home::new();
    let db = host_database::create(&home.path(DATABASE));
    let mut trunk = session(&home, "ses_a", 4);
    let prompts: Vec<_> =
        (0..).zip(&trunk.messages).filter(|(_, message)| message.is_prompt()).map(|(n, _)| n).collect();
    let record = "## Decision\nOutcome: write through.";
    trunk.messages[prompts[1]].parts[0].content = Content::Text(Source::User, record.into());
    host_database::insert(&db, "ses_a", &trunk, 0);
    let branch = Recording { messages: trunk.messages[..prompts[1]].to_vec(), ..session(&home, "ses_b", 1) };
    ["ses_b", "ses_c"].iter().for_each(|id| host_database::insert(&db, id, &branch, 0));

    let id = |n: usize| format!("ses_a_{n:06}");
    let tool = &trunk.messages[1].calls().next().unwrap().1.tool;
    let opened = |fork, name| ("branch.opened", json!({ "sessionID": fork, "parentSessionID": "ses_a", "name": name }));
    let closed = |fork| ("branch.closed", json!({ "sessionID": fork, "status": "squashed" }));
    let cropped = |mode, n| {
        (
            "crop.applied",
            json!({ "sessionID": "ses_a", "mode": mode, "targets": [{ "messageID": id(n), "tool": tool }] }),
        )
    };
    let decided = json!({ "sessionID": "ses_a", "messageID": id(prompts[1]), "forkSessionID": "ses_b", "branchName": "redis", "text": record });
    let lines = [
        cropped("turn", 0),
        ("crop.restored", json!({ "cropID": "e0" })),
        cropped("result", 1),
        cropped("turn", prompts[2]),
        opened("ses_b", "redis"),
        opened("ses_c", "reopened"),
        opened("ses_deleted", "deleted"),
        closed("ses_c"),
        opened("ses_c", "reopened"),
        ("decision.recorded", decided),
        closed("ses_b"),
    ];
    let line =
        |(n, (kind, data))| format!("{}\n", json!({ "v": 1, "id": format!("e{n}"), "type": kind, "data": data }));
    let journal: String = lines.into_iter().enumerate().map(line).collect();
    home.write("project/.opencode/context-tree/t_1.jsonl", &(journal + "{\"v\":"));
    let entry = json!(["opencode-context-tree", { "storage": "local", "keybinds": { "up": "k,up", "open": "ctrl+t", "fly": "f" } }]);
    home.write(".config/opencode/tui.json", &json!({ "plugin": [entry] }).to_string());

    let left = import(&home);
    assert!(left.contains("1 line: they are damaged") && left.contains("the branch deleted: "), "{left}");
    assert!(home.run(&["import"]).stdout.contains("It still loads, so remove it: ~/.config/opencode/tui.json"));
    assert_eq!(settings(&home, SETTINGS), json!({ "keys": { "up": "k,up", "open": "ctrl+t" }, "aliases": ["ctree"] }));

    let patch = home.resume("ses_a", &trunk).to_string();
    assert_eq!(patch.matches("write through").count(), 1, "{patch}");
    assert!(home.run(&["decisions"]).stdout.contains("redis"));
    let history = home.run(&["history"]).stdout;
    assert!(
        history.contains("hide m1.")
            && history.contains(&format!("drop m{}..", prompts[2]))
            && !history.contains("drop m0"),
        "{history}"
    );
    for (fork, reply) in [("ses_b", "already squashed"), ("ses_c", "")] {
        let mut own = branch.clone();
        (0..).zip(&mut own.messages).for_each(|(n, message)| message.header.alias = format!("{fork}_{n:06}"));
        home.resume(fork, &own);
        let output = home.run(&["merge", "--discard", "--session", fork]);
        assert!(output.stderr.contains(reply) && output.succeeded == reply.is_empty(), "{}", output.stderr);
    }
}

#[test]
fn frankencodes_commands_stay_though_it_has_nothing_else_to_bring() {
    let by_config = Home::new();
    by_config.write("project/opencode.json", r#"{ "permission": { "thread_park": { "*": "allow" } } }"#);
    let by_table = Home::new();
    host_database::create(&by_table.path(DATABASE)).execute_batch("CREATE TABLE edit_graph_node (id)").unwrap();
    for home in [by_config, by_table] {
        assert_eq!(import(&home), "");
        assert_eq!(settings(&home, SETTINGS), json!({ "aliases": ["frankencode"] }));
    }
}

#[test]
fn contextos_is_known_by_its_command_files_which_are_named_for_deletion() {
    let home = Home::new();
    home.write("project/.opencode/commands/insights.md", "Anyone's");
    assert_eq!(home.json(&["import"])["tools"], json!([]));
    home.write("project/.opencode/commands/guard-refresh.md", "Run the script.");
    let left = import(&home);
    let named: Vec<_> = left.lines().filter_map(|line| Some(line.split_once(": delete it")?.0)).collect();
    assert_eq!(named, ["/guard-refresh", "/insights"]);
    assert_eq!(settings(&home, SETTINGS), json!({ "aliases": ["contextos"] }));
}
