//! `insights` and `budget`, as a user runs them.

use std::fs;
use std::process::Command;

use rusqlite::Connection;
use secateur_core::transcript::{Content, Recording, Source};
use secateur_insights::redact::PATTERNS;
use secateur_insights::sample;
use serde_json::json;

use crate::home::Home;
use crate::host_database::{self, insert};

fn home_with_database() -> (Home, Connection) {
    let home = Home::new();
    let db = host_database::create(&home.path(".local/share/opencode/opencode.db"));
    (home, db)
}

fn session_saying(home: &Home, prompt: &str) -> Recording {
    let mut recording = sample::session_of(1, 1);
    recording.messages[0].parts[0].content = Content::Text(Source::User, prompt.into());
    Recording { directory: home.path("project").display().to_string(), ..recording }
}

fn written(home: &Home, name: &str) -> String {
    fs::read_to_string(home.path("project/.secateur").join(name)).unwrap()
}

#[test]
fn totals_cover_the_chosen_days_and_a_damaged_session_is_named_and_skipped() {
    let (home, db) = home_with_database();
    let recording = sample::session_of(1, 1);
    for (id, days_ago) in [("ses_a", 0), ("ses_b", 20), ("ses_old", 40), ("ses_bad", 1)] {
        insert(&db, id, &recording, days_ago);
    }
    db.execute("UPDATE part SET data = '{' WHERE id = 'ses_bad_000002_0'", []).unwrap();

    let output = home.run(&["insights"]);
    assert!(output.succeeded && output.stdout.contains("Skipped ses_bad: message ses_bad_000002 is damaged"));
    let report = home.json(&["insights"]);
    let (meta, messages) = (&report["meta"], recording.messages.len());
    assert_eq!([&meta["sessions"], &meta["messages"], &meta["toolCalls"]], [2, 2 * messages, 2 * (messages - 2)]);
    assert!((meta["exportCoverage"].as_f64().unwrap() - 2.0 / 3.0).abs() < 1e-9);
    let listed = &report["metadataOnlySessions"];
    assert_eq!(json!([listed[0]["id"], listed[0]["reason"], listed[1]]), json!(["ses_bad", "damaged", null]));
    assert_eq!(report["counts"]["agents"], json!([{ "name": "build", "count": 2 * (messages - 1) }]));
    assert!((report["spend"]["dollars"]["total"].as_f64().unwrap() - 0.02 * (messages - 1) as f64).abs() < 1e-9);
    assert_eq!(home.json(&["insights", "--days", "60"])["meta"]["sessions"], 3);
    assert_eq!(home.json(&["insights", "--max-count", "1"])["sessions"][0]["id"], "ses_a");
    assert_eq!(home.json(&["budget"])["sessions"], 1);
}

#[test]
fn savings_come_from_the_store_where_it_has_them_and_from_a_replay_elsewhere() {
    let (home, db) = home_with_database();
    let recording = sample::session_of(4, 7);
    insert(&db, "ses_managed", &recording, 0);
    insert(&db, "ses_plain", &recording, 0);
    let overload_action = || home.json(&["budget"])["riskCategories"][3]["recommendedAction"]["command"].clone();
    assert_eq!(overload_action(), "secateur install");
    home.live_through("ses_managed", &recording, 200_000);
    assert_eq!(overload_action(), "secateur now");

    let spend = &home.json(&["insights"])["spend"]["dollars"];
    assert_eq!(spend["estimatedSaving"]["saved"], home.json(&["status"])["savings"]["dollars"]["saved"]);
    assert_eq!(spend["estimatedPossibleSaving"]["sessions"], 1);
    assert!(spend["estimatedPossibleSaving"]["saved"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_kind_of_task_is_working_if_most_of_its_sessions_end_well() {
    let (home, db) = home_with_database();
    let prompts =
        [("Refactor holds", true), ("Refactor loans", true), ("Refactor fines", false), ("Fix the bug", false)];
    for (days_ago, (prompt, finished)) in (0..).zip(prompts) {
        let mut recording = Recording { title: prompt.to_owned(), ..session_saying(&home, prompt) };
        recording.messages.drain(1..recording.messages.len() - usize::from(finished));
        insert(&db, &format!("ses_{days_ago}"), &recording, days_ago);
    }
    let evidence = "2 of 3 sessions ended achieved, with no friction";
    let expected = json!([{ "task": "refactor", "evidence": evidence, "session": "Refactor holds" }]);
    assert_eq!(home.json(&["insights"])["examples"]["whatIsWorking"], expected);
    assert!(written(&home, "insights-report.html").contains(evidence));
}

#[test]
fn the_budget_ranks_its_signals_and_each_gap_in_readiness_names_its_cure() {
    let (home, db) = home_with_database();
    let recording = sample::session_of(8, 7);
    insert(&db, "ses_a", &recording, 0);
    let report = home.json(&["budget"]);
    assert_eq!(report["sessionLoad"]["totalMessages"], recording.messages.len());
    assert_eq!(report["signals"].as_array().unwrap().len(), 11);
    assert_eq!(report["topRiskSources"][0]["score"], report["score"]);
    assert_eq!(home.json(&["insights"])["examples"]["quickWins"][0]["command"], "secateur install");
    assert!(report["guardStatus"].is_null());

    home.live_through("ses_a", &sample::session_of(1, 7), 200_000);
    for expected in ["missing", "stale"] {
        for key in ["guardStatus", "situationStatus", "rescueReadiness"] {
            let check = &home.json(&["budget"])[key];
            // Saving a snapshot writes the guard files too, so those come first.
            assert_eq!(check["status"], expected, "{key}");
            home.json(&check["action"].as_str().unwrap().split(' ').skip(1).collect::<Vec<_>>());
            assert_eq!(home.json(&["budget"])[key]["status"], "ready", "{key}");
        }
        home.run(&["objective", expected]);
    }
}

#[test]
fn no_secret_reaches_a_report() {
    let (home, db) = home_with_database();
    for (i, pattern) in PATTERNS.iter().chain(PATTERNS).enumerate() {
        let secret = pattern.sample.concat();
        let recording = session_saying(&home, &format!("As I said, always use `{secret}`"));
        insert(&db, &format!("ses_{i}"), &Recording { title: secret.clone(), directory: secret, ..recording }, 0);
    }
    let mut shown = home.run(&["insights"]).stdout + &home.run(&["budget"]).stdout;
    let files = ["insights.json", "insights-report.html", "context-budget.json", "context-budget-report.html"];
    shown.extend(files.map(|name| written(&home, name)));
    for pattern in PATTERNS {
        let end = pattern.sample[1].lines().last().unwrap();
        assert!(shown.contains(&format!("[redacted:{}]", pattern.name)) && !shown.contains(end), "{}", pattern.name);
    }
}

#[test]
fn repeated_instructions_become_a_patch_that_is_not_applied() {
    let (home, db) = home_with_database();
    insert(&db, "ses_a", &session_saying(&home, "Fix the fines. Never edit migrations. Use tabs in Makefiles."), 0);
    insert(&db, "ses_b", &session_saying(&home, "Add holds.\n- never edit migrations\n- use tabs in Makefiles"), 1);
    home.write("project/AGENTS.md", "# Rules\nUse tabs in Makefiles.\n");
    let examples = &home.json(&["insights"])["examples"];
    assert_eq!(examples["patchCandidates"].as_array().unwrap().len(), 1);
    assert_eq!(examples["quickWins"][0]["command"], "patch -p1 < .secateur/AGENTS.patch");
    assert_eq!(home.json(&["budget"])["repeatedInstructions"].as_array().unwrap().len(), 2);
    let rules = || fs::read_to_string(home.path("project/AGENTS.md")).unwrap();
    assert_eq!(rules().lines().count(), 2);

    let apply = ["apply", ".secateur/AGENTS.patch"];
    assert!(Command::new("git").args(apply).current_dir(home.path("project")).status().unwrap().success());
    let expected = "# rules\nuse tabs in makefiles.\n\n## standing instructions\n\n- never edit migrations\n";
    assert_eq!(rules().to_lowercase(), expected);
    home.run(&["insights"]);
    assert!(!home.path("project/.secateur/AGENTS.patch").exists());
}

#[test]
fn the_page_renders_again_from_its_json_alone() {
    let (home, db) = home_with_database();
    insert(&db, "ses_a", &sample::session_of(1, 1), 0);
    home.run(&["insights"]);
    db.execute("DELETE FROM session", []).unwrap();
    assert!(home.run(&["insights", "--render", "--out", "again"]).succeeded);
    let again = fs::read_to_string(home.path("project/again/insights-report.html")).unwrap();
    assert_eq!(again, written(&home, "insights-report.html"));

    home.write("project/other.json", "{}");
    assert!(home.run(&["insights", "--render", "other.json"]).stderr.contains("it is not an insights report"));
}

#[test]
fn an_empty_history_gets_advice_and_an_unreadable_export_an_error() {
    let home = Home::new();
    for (command, page) in [("insights", "insights-report.html"), ("budget", "context-budget-report.html")] {
        let output = home.run(&[command]);
        assert!(output.succeeded && output.stdout.contains("--file") && written(&home, page).contains("--days"));
    }
    home.write("project/cut.json", "{\"info\":{");
    assert!(home.run(&["insights", "--file", "cut.json"]).stderr.contains("cut.json: it is cut short"));
}

#[cfg(unix)]
#[test]
fn reports_are_private_ignored_by_git_and_never_written_through_a_link() {
    use std::os::unix::fs::{MetadataExt, symlink};
    let home = Home::new();
    home.write("elsewhere/file", "mine");
    symlink(home.path("elsewhere"), home.path("project/.secateur")).unwrap();
    assert!(home.run(&["insights"]).stderr.contains("is a link or a file"));

    fs::remove_file(home.path("project/.secateur")).unwrap();
    fs::create_dir(home.path("project/.secateur")).unwrap();
    for name in [".gitignore", "insights.json"] {
        symlink(home.path("elsewhere/file"), home.path("project/.secateur").join(name)).unwrap();
    }
    assert!(home.run(&["insights"]).succeeded);
    assert_eq!(fs::read_to_string(home.path("elsewhere/file")).unwrap(), "mine");
    assert_eq!(fs::read_dir(home.path("elsewhere")).unwrap().count(), 1);
    assert_eq!(written(&home, ".gitignore"), "*\n");
    assert_eq!(home.path("project/.secateur/insights.json").metadata().unwrap().mode() & 0o077, 0);
}
