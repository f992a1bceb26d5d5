//! The commands, as a user runs them.

use secateur_insights::sample;
use serde_json::json;

use crate::home::{Home, exported};

#[test]
fn demo_needs_nothing_writes_nothing_and_says_that_it_is_made_up() {
    let home = Home::new();
    insta::assert_snapshot!(home.run(&["demo"]).stdout);
    assert_eq!(std::fs::read_dir(home.path("")).unwrap().count(), 1);
}

#[test]
fn replay_of_an_export_agrees_with_the_live_engine_and_skips_what_it_cannot_read() {
    let (home, recording) = (Home::new(), sample::session());
    let messages: Vec<_> = recording.messages.iter().map(exported).collect();
    home.write(
        "project/a.json",
        &json!({ "info": { "title": "Evil \u{1b}[2J title" }, "messages": messages }).to_string(),
    );
    home.write("project/b.json", "{\"info\":{");

    let output = home.run(&["replay", "a.json", "b.json"]);
    assert!(!output.succeeded && !output.stdout.contains('\u{1b}'));
    assert!(output.stdout.contains("Skipped b.json: it is cut short") && output.stdout.contains("tokens without"));
    let replayed =
        home.json(&["replay", "a.json", "--prices", "claude"])["totals"]["dollars"]["ratio"].as_f64().unwrap();
    assert!(!home.path(".local").exists());

    home.live_through("ses_a", &recording, 1_000_000);
    let live = &home.json(&["status"])["savings"]["dollars"];
    let ratio = live["with"].as_f64().unwrap() / live["without"].as_f64().unwrap();
    assert!(replayed < 0.6 && (ratio - replayed).abs() < 0.08, "{ratio} live, {replayed} replayed");
}

#[test]
fn replay_without_a_history_says_so() {
    let output = Home::new().run(&["replay"]);
    assert_eq!(output.stderr, "secateur: there is no OpenCode history at ~/.local/share/opencode/opencode.db\n");
}

#[test]
fn status_shows_the_prompt_the_rewrites_and_the_net_saving() {
    let home = Home::new();
    assert!(home.run(&["status"]).stderr.contains("no session has run"));
    home.live_through("ses_long", &sample::session_of(5, 7), 200_000);
    insta::assert_snapshot!(home.run(&["status"]).stdout);

    let mut short = sample::session_of(1, 8);
    short.messages.truncate(4);
    short.messages[0].header.time = Some(1);
    home.live_through("ses_short", &short, 200_000);
    assert!(home.run(&["status", "--session", "ses_short"]).stdout.contains("Estimated net saving: -$"));
}

#[test]
fn install_doctor_and_uninstall_work_together() {
    let home = Home::new();
    let config = "{\n  // mine\n  \"model\": \"a/b\"\n}\n";
    home.write(".config/opencode/opencode.jsonc", config);
    assert!(!home.run(&["doctor"]).succeeded);
    assert!(home.run(&["install"]).stdout.contains("Registered it in ~/.config/opencode/opencode.jsonc"));
    assert!(home.run(&["doctor"]).succeeded);

    home.write("project/secateur.jsonc", r#"{ "workingset": 2, "helperModel": "haiku" }"#);
    let doctor = home.run(&["doctor"]);
    assert!(
        !doctor.succeeded && doctor.stdout.contains("~/project/secateur.jsonc") && doctor.stdout.contains("workingSet")
    );
    assert!(doctor.stdout.contains(r#"helperModel: expected provider/model, found "haiku""#));

    home.live_through("ses_large", &sample::session_of(6, 1), 64_000);
    let mut small = sample::session_of(1, 2);
    small.messages[0].header.time = Some(1);
    home.live_through("ses_small", &small, 64_000);
    let uninstalled = home.run(&["uninstall"]).stdout;
    assert!(uninstalled.contains("ses_large") && !uninstalled.contains("ses_small"), "{uninstalled}");
    assert_eq!(std::fs::read_to_string(home.path(".config/opencode/opencode.jsonc")).unwrap(), config);
    assert!(home.path(".local/share/secateur/secateur.db").exists());
}

#[test]
fn the_engine_answers_a_bad_call_and_goes_on() {
    let open = json!({ "session": "s", "forkOf": [], "ids": ["a"], "compacting": false, "now": 0 });
    let replies = Home::new().serve(vec![
        ("dance", json!({})),
        ("feed", json!({ "session": "s", "messages": [] })),
        ("open", open),
    ]);
    let outcomes: Vec<_> =
        replies.iter().map(|reply| json!([reply["id"], reply["error"]["code"], reply["result"]["keep"]])).collect();
    assert_eq!(outcomes, [json!([1, -32602, null]), json!([2, 409, null]), json!([3, null, 0])]);
}

#[test]
fn replay_holds_both_sides_to_a_simulated_window() {
    let (home, recording) = (Home::new(), sample::session());
    let messages: Vec<_> = recording.messages.iter().map(exported).collect();
    home.write("project/a.json", &json!({ "info": {}, "messages": messages }).to_string());
    let replayed = |options: &[&str]| home.json(&[&["replay", "a.json", "--prices", "claude"], options].concat());
    let peaks = |options: &[&str]| {
        let session = &replayed(options)["sessions"][0];
        ["peakTokensWith", "peakTokensWithout"].map(|key| session[key].as_u64().unwrap())
    };
    assert!(peaks(&[]).iter().all(|peak| *peak > 25_000));
    assert!(peaks(&["--window", "25000"]).iter().all(|peak| (18_000..=25_000).contains(peak)));
    let bill = |summary| replayed(&["--window", "40000", "--summary", summary])["totals"]["dollars"].clone();
    let (short, long) = (bill("500"), bill("8000"));
    assert!(short["without"].as_f64() < long["without"].as_f64() && short["with"] == long["with"]);
    assert_eq!(
        replayed(&["--window", "40000"])["compaction"],
        json!({ "window": 40_000, "kept": 10_000, "summary": 1_500 })
    );
    assert!(!home.run(&["replay", "a.json", "--kept", "100"]).succeeded);
}

#[test]
fn requests_sets_each_size_beside_the_whole_history() {
    let (home, recording) = (Home::new(), sample::session());
    home.live_through("ses_a", &recording, 1_000_000);
    let (listed, status) = (home.json(&["requests"]), home.json(&["status"]));
    let rows = listed["requests"].as_array().unwrap();
    assert_eq!(json!(rows.len()), status["requests"]);
    assert_eq!(rows.last().unwrap()["sent"], status["prompt"]["total"]);
    assert_eq!(
        rows.iter().filter(|row| row["rewritten"] == true).count(),
        status["rewrites"].as_array().unwrap().len()
    );
    assert_eq!(listed["sent"]["peak"].as_u64(), rows.iter().filter_map(|row| row["sent"].as_u64()).max());
    assert!(listed["sent"]["mean"].as_u64().unwrap() * 2 < listed["unmanaged"]["mean"].as_u64().unwrap());
}
