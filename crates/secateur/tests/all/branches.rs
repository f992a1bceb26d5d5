//! Jumps, merges and forks, through the protocol that the plugin speaks.

use serde_json::{Value, json};

use crate::stage::{BRANCH, Stage, TRUNK, effect, recording, text};

#[test]
fn a_jump_summarises_exactly_what_it_leaves_and_then_forks() {
    let stage = Stage::new();
    let frames = stage.play(
        Some(TRUNK),
        "tree",
        120,
        "{ { enter j j enter 'the_errors enter ~##_Progress\nso_far !##_Goal\nTidy. !sesNew",
    );
    let [draft, progress, fork, arrival] = &frames[frames.len() - 4..] else { unreachable!() };
    let prompt = effect(draft)["prompt"].as_str().unwrap();
    assert_eq!(
        ["把日志", "Thanks.", "focus on: the errors", "Send a notice"].map(|text| prompt.contains(text)),
        [true, true, true, false]
    );
    assert!(
        text(&progress["rows"]).contains("summarizing 2 turns and 1 record · ~11k · Progress · 18 chars"),
        "{}",
        text(&progress["rows"])
    );
    assert_eq!((&effect(fork)["before"], &effect(fork)["title"]), (&json!("msg_z54"), &json!("redo T4")));
    assert_eq!(
        effect(arrival),
        &json!({ "kind": "goto", "session": "sesNew", "prefill": "把日志整理一下 🧹 and say what failed" })
    );

    assert!(text(&stage.last("sesNew", "")["rows"]).contains("≣ Left behind on trunk · Tidy."));
    assert!(!text(&stage.last("sesNew", "u")["rows"]).contains("≣ Left"));
    assert_eq!(effect(&stage.last("sesNew", "u"))["session"], TRUNK);
    assert!(stage.screen("").contains("⎇ redo T4  ▸ abandoned"));
}

#[test]
fn escape_cancels_the_draft_and_the_move_but_a_failed_draft_only_the_summary() {
    let stage = Stage::new();
    let frames = stage.play(Some(TRUNK), "tree", 120, "{ { enter j enter escape !too_late");
    assert_eq!(effect(&frames[6])["kind"], "cancel");
    assert!(frames[7]["effects"] == json!([]) && text(&frames[7]["rows"]).contains("Cancelled"));

    let arrival = stage.last(TRUNK, "{ { enter j enter !!no_credit !sesNew");
    assert_eq!(effect(&arrival)["session"], "sesNew");
    assert!(arrival["effects"][1]["text"].as_str().unwrap().ends_with("There is no summary: no credit"));
}

#[test]
fn with_jump_summaries_off_a_jump_only_confirms() {
    let stage = Stage::new();
    stage.home.write(".config/opencode/secateur.jsonc", r#"{ "jumpSummary": "never" }"#);
    assert!(!stage.screen("{ { enter").contains("Summarize"));
    assert_eq!(effect(&stage.last(TRUNK, "{ { enter enter"))["kind"], "fork");
}

#[test]
fn without_an_editor_a_record_is_asked_for_in_the_app() {
    let stage = Stage::new();
    let frame = stage.play(Some(BRANCH), "merge", 120, "j enter '--Redis_is_out enter 'Too_slow enter").pop().unwrap();
    assert_eq!(effect(&frame)["session"], TRUNK);
    assert!(stage.screen("g d").contains("--Redis is out"));
}

#[test]
fn the_records_that_are_left_behind_reach_a_squash_and_a_summary() {
    let stage = Stage::new();
    stage.command(BRANCH, "branch inner", Some("ses_inner"));
    stage.command("ses_inner", "merge --outcome Use a write-through cache.", None);
    let prompt = stage.command(BRANCH, "merge", None)["prompt"].to_string();
    assert_eq!(["write-through", "全角 digits"].map(|text| prompt.contains(text)), [true, false]);

    assert!(stage.screen("{ { enter").contains("2 turns and 1 record · ~"));
    assert!(effect(&stage.last(TRUNK, "{ { enter j enter"))["prompt"].to_string().contains("全角 digits"));
    assert!(text(&stage.last(BRANCH, "G enter")["rows"]).contains("drop the 1 record · ~"));
}

#[test]
fn a_branch_whose_parent_is_deleted_hangs_from_the_next_ancestor() {
    let stage = Stage::new();
    stage.command(BRANCH, "branch inner", Some("ses_inner"));
    stage.command(BRANCH, "branch other", Some("ses_other"));
    let forget = |session: &str| stage.home.serve(vec![("forget", json!({ "session": session }))]);
    forget(BRANCH);
    let screen = stage.screen("");
    assert!(screen.contains("⎇ inner") && !screen.contains("try-redis"), "{screen}");
    assert_eq!(stage.command("ses_inner", "merge --outcome Fine.", None)["kind"], "done");
    assert!(stage.screen("").contains("◆ Decision: inner"));

    forget(TRUNK);
    assert_eq!(stage.command("ses_other", "undo", None)["text"], "You have made no edit to undo.");
}

#[test]
fn while_the_hosts_undo_is_pending_a_branch_is_what_its_parent_is_about_to_be() {
    let stage = Stage::new();
    let host = stage.list(TRUNK, recording());
    host.execute("UPDATE session SET revert = json_object('messageID', 'msg_z54')", []).unwrap();
    assert!(stage.screen("z r / 'git_status enter g b").contains("/undo has taken that back"));
    assert!(stage.screen("z r / 'git_status enter enter").contains("/undo has taken that back"));

    let fork = stage.play(Some(TRUNK), "branch", 120, "'again enter enter").pop().unwrap();
    assert_eq!(effect(&fork)["before"], "msg_z54");
    stage.command(TRUNK, "branch --messages 54 again", Some("ses_again"));
    assert!(stage.command("ses_again", "pin", None)["text"].to_string().contains("m2.1"));
    assert!(stage.command("ses_again", "decisions", None)["text"].to_string().contains("全角 digits"));
}

#[test]
fn a_step_that_is_still_running_has_not_failed_and_stays_out_of_a_branch() {
    let stage = Stage::new();
    let host = stage.list(TRUNK, recording());
    let step = json!({ "role": "assistant", "time": { "created": 999 } });
    let call =
        json!({ "type": "tool", "tool": "bash", "state": { "status": "running", "input": { "command": "make" } } });
    host.execute("INSERT INTO message VALUES ('msg_running', ?, 999, ?)", (TRUNK, step.to_string())).unwrap();
    host.execute("INSERT INTO part VALUES ('prt_running', 'msg_running', ?)", [call.to_string()]).unwrap();
    let row = stage.cursor("k");
    assert!(row.contains("bash make → (no result yet)") && !row.contains('✗'), "{row}");
    let fork = stage.command(TRUNK, "branch again", None);
    assert_eq!(fork["before"], "msg_running");
    assert!(fork["line"].to_string().contains(&format!("--messages {} ", recording().messages.len())), "{fork}");

    host.execute("UPDATE message SET data = json_set(data, '$.time.completed', 1000)", []).unwrap();
    assert!(stage.cursor("k").contains('✗'));
    assert_eq!(stage.command(TRUNK, "branch again", None)["before"], Value::Null);
}

#[test]
fn a_tournament_stays_one_when_the_user_writes_the_record() {
    let stage = Stage::new();
    stage.command(TRUNK, "branch --messages 34 try-files", Some("ses_rival"));
    stage.command(BRANCH, "branch inner", Some("ses_inner"));
    stage.command("ses_inner", "merge --outcome Something to draft from.", None);
    stage.play(Some(BRANCH), "merge", 120, "G enter !A_draft. j enter 'Mine. enter enter");
    assert!(stage.command(TRUNK, "decisions 2", None)["text"].to_string().contains("Mine."));
    assert!(stage.screen("").contains("⎇ try-files  ▸ rejected"));
}

#[test]
fn a_fork_that_is_met_half_copied_ends_up_with_all_that_the_host_copies() {
    for taken_up_by in ["the tree", "branch", "a request"] {
        let (stage, mut copy) = (Stage::new(), recording());
        let host = stage.list(TRUNK, recording());
        let session = "INSERT INTO session SELECT 'ses_fork', 'a (fork #1)', directory, NULL, 1, 1, NULL FROM session";
        host.execute(session, []).unwrap();
        let copy_up_to = |length: u32| {
            let messages = "INSERT OR IGNORE INTO message
                SELECT 'f' || id, 'ses_fork', time_created, data FROM message WHERE session_id = ? AND time_created < ?";
            host.execute(messages, (TRUNK, length)).unwrap();
        };
        let has_pin = || stage.command("ses_fork", "pin", None)["text"].to_string().contains("m2.1");
        copy_up_to(2);
        assert!(stage.screen("").contains("⎇ a (fork #1)") && !has_pin());

        copy_up_to(copy.messages.len() as u32);
        copy.messages.iter_mut().for_each(|message| message.header.alias.insert(0, 'f'));
        match taken_up_by {
            "the tree" => drop(stage.screen("")),
            "branch" => drop(stage.command(TRUNK, "branch again", Some("ses_fork"))),
            _ => drop(stage.home.resume("ses_fork", &copy)),
        }
        assert!(has_pin(), "{taken_up_by}");
    }
}
