//! The screens, through the protocol that the plugin speaks.

use std::fmt::Write;

use secateur_core::transcript::{Call, Content, Header, Message, Part, Recording, Role, Source};
use secateur_insights::sample;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::home::Home;
use crate::host_database;

const WIDTHS: [u16; 4] = [60, 80, 120, 200];
const HEIGHT: u16 = 22;
const TRUNK: &str = "ses_trunk";
const BRANCH: &str = "ses_branch";

/// Three of the sample's turns, then one with CJK, emoji, escape sequences and a large result.
fn recording() -> Recording {
    let mut recording = sample::session_of(3, 7);
    let log = format!("\x1b[2J\x1b]0;owned\x07\x1b[31m失败\x1b[0m\n{}needle\n", "all is well 🌱\n".repeat(2_700));
    let call = |command: &str, result: String| {
        Content::Call(Box::new(Call {
            tool: "bash".into(),
            input: json!({ "command": command }).to_string(),
            result,
            ..Call::default()
        }))
    };
    for (role, content) in [
        (Role::User, Content::Text(Source::User, "把日志整理一下 🧹 and say what failed".into())),
        (Role::Assistant, call("cat build.log", log)),
        (Role::Assistant, call("git status", "nothing to commit".into())),
        (Role::Assistant, Content::Text(Source::Assistant, "One step failed 👩‍💻".into())),
        (Role::User, Content::Text(Source::User, "Thanks.".into())),
        (Role::Assistant, Content::Text(Source::Assistant, "Any time.".into())),
    ] {
        let time = recording.messages.last().and_then(|last| last.header.time).map(|time| time + 9_000);
        let header = Header { alias: format!("msg_z{}", recording.messages.len()), role, time, ..Header::default() };
        recording.messages.push(Message { header, parts: vec![Part::new(0, content)] });
    }
    recording
}

struct Stage {
    home: Home,
    now: i64,
}

impl Stage {
    /// The trunk, with a merged branch and an open one.
    fn new() -> Stage {
        let (home, recording) = (Home::new(), recording());
        home.live_through(TRUNK, &recording, 200_000);
        let stage = Stage { home, now: recording.messages.last().unwrap().header.time.unwrap() };
        let command = |session: &str, line: &str, draft: Option<&str>| {
            (
                "command",
                json!({ "session": session, "line": line, "confirmed": false, "draft": draft, "now": stage.now }),
            )
        };
        let replies = stage.home.serve(vec![
            command(TRUNK, "branch --messages 20 换个思路", Some("ses_merged")),
            command("ses_merged", "merge --outcome Keep the 全角 digits ✅ --why Users type them.", None),
            command(TRUNK, "branch --messages 34 try-redis", Some(BRANCH)),
            command(TRUNK, "label --on t2 renewals", None),
            command(TRUNK, "pin m2.1", None),
        ]);
        assert!(replies.iter().all(|reply| reply["result"]["kind"] == "done"), "{replies:?}");
        stage
    }

    /// Runs `line`, then the script. Returns the frame after each step.
    ///
    /// A step is a key, `'text` to paste, `@x,y` to click, `!text` for an answer, `!!text` for a failure,
    /// or `~text` for progress. An underscore is a space.
    fn play(&self, session: Option<&str>, line: &str, width: u16, script: &str) -> Vec<Value> {
        let open = json!({ "kind": "open", "line": line, "width": width, "height": HEIGHT });
        let events = std::iter::once(open).chain(script.split(' ').filter(|step| !step.is_empty()).map(event));
        let replies = self.home.serve(
            events.map(|event| ("screen", json!({ "session": session, "event": event, "now": self.now }))).collect(),
        );
        replies.into_iter().map(|reply| reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone()).collect()
    }

    fn last(&self, session: &str, script: &str) -> Value {
        self.play(Some(session), "tree", 120, script).pop().unwrap()
    }

    fn screen(&self, script: &str) -> String {
        text(&self.last(TRUNK, script)["rows"])
    }

    fn cursor(&self, script: &str) -> String {
        self.screen(script).lines().find(|line| line.contains('▌')).unwrap().to_owned()
    }
}

fn event(step: &str) -> Value {
    let rest = |from: usize| step[from..].replace('_', " ");
    match step.as_bytes() {
        [b'\'', _, ..] => json!({ "kind": "paste", "text": rest(1) }),
        [b'!', b'!', ..] => json!({ "kind": "answer", "text": rest(2), "failed": true }),
        [b'!', ..] => json!({ "kind": "answer", "text": rest(1), "failed": false }),
        [b'~', _, ..] => json!({ "kind": "progress", "text": rest(1) }),
        [b'@', _, ..] => {
            let fields: Vec<_> = step[1..].split(',').collect();
            let [x, y] = [0, 1].map(|at| fields[at].parse::<u16>().unwrap());
            json!({ "kind": "mouse", "action": fields.get(2).unwrap_or(&"click"), "x": x, "y": y })
        }
        _ => {
            json!({ "kind": "key", "key": step.trim_start_matches("ctrl+"), "ctrl": step.starts_with("ctrl+"), "alt": false, "shift": false })
        }
    }
}

fn text(rows: &Value) -> String {
    let line = |runs: &Value| {
        let line = runs.as_array().unwrap().iter().fold(String::new(), |line, run| {
            let gap = run[0].as_u64().unwrap() as usize - line.width();
            line + &" ".repeat(gap) + run[1].as_str().unwrap()
        });
        format!("{}\n", line.trim_end())
    };
    rows.as_array().expect("a screen is shown").iter().map(line).collect()
}

fn effect(frame: &Value) -> &Value {
    &frame["effects"][0]
}

#[test]
fn each_screen_at_each_width() {
    let stage = Stage::new();
    for (name, session, line, script) in [
        ("outline", Some(TRUNK), "tree", "{ { z a j"),
        ("from_a_branch", Some(BRANCH), "tree", ""),
        ("crop", Some(TRUNK), "tree", "c { { j space"),
        ("inspector", Some(TRUNK), "tree", "{ { z a j i"),
        ("lanes", Some(TRUNK), "tree", "g 1 { { {"),
        ("search", Some(TRUNK), "tree", "/ 'RENEW"),
        ("help", Some(TRUNK), "tree", "?"),
        ("jump", Some(TRUNK), "tree", "{ { enter"),
        ("merge", Some(BRANCH), "merge", ""),
        ("consumers", Some(TRUNK), "tree", "g s enter"),
        ("decisions", Some(TRUNK), "decisions", ""),
        ("request", Some(TRUNK), "tree", "g r G"),
        ("panel", Some(TRUNK), "panel", ""),
        ("empty", None, "tree", ""),
    ] {
        let mut drawn = String::new();
        for width in WIDTHS {
            let screen = text(&stage.play(session, line, width, script).pop().unwrap()["rows"]);
            assert!(
                screen.lines().all(|line| line.width() <= width.into() && !line.contains(char::is_control)),
                "{screen}"
            );
            writeln!(drawn, "{width} columns\n{screen}").unwrap();
        }
        insta::assert_snapshot!(name, drawn);
    }
}

#[test]
fn the_gauge_and_the_card_at_each_width() {
    let stage = Stage::new();
    let glance = |(gauge, card)| {
        ("glance", json!({ "session": BRANCH, "gaugeWidth": gauge, "cardWidth": card, "now": stage.now }))
    };
    let replies = stage.home.serve([(12, 24), (24, 30), (40, 37), (120, 60)].map(glance).into());
    insta::assert_snapshot!(
        replies
            .iter()
            .map(|reply| text(&reply["result"]["gauge"]) + &text(&reply["result"]["card"]) + "\n")
            .collect::<String>()
    );

    stage.home.write(".config/opencode/secateur.jsonc", r#"{ "sidebar": false }"#);
    let reply = &stage.home.serve(vec![glance((40, 37))])[0]["result"];
    assert_eq!((reply["card"].clone(), text(&reply["gauge"]).contains("ctx")), (json!([]), true));
}

#[test]
fn each_warning_comes_once_as_the_window_fills() {
    let (home, recording) = (Home::new(), sample::session_of(2, 7));
    home.write(".config/opencode/secateur.jsonc", r#"{ "mode": "manual" }"#);
    let warnings = |session: &str, context: u32| {
        home.live_through(session, &recording, context);
        let glance = ("glance", json!({ "session": session, "gaugeWidth": 60, "cardWidth": 0, "now": 0 }));
        home.serve(vec![glance; 2]).iter().map(|reply| reply["result"]["notices"].to_string()).collect::<Vec<_>>()
    };
    assert_eq!(warnings("roomy", 200_000), ["[]", "[]"]);
    let size = home.json(&["status", "--session", "roomy"])["prompt"]["total"].as_u64().unwrap() as u32;
    for (session, percent, warning) in [("red", 86, "in the red"), ("full", 95, "OpenCode will compact it soon")] {
        let notices = warnings(session, size * 100 / percent + 8_000);
        assert!(notices[0].contains(warning) && notices[1] == "[]", "{notices:?}");
    }
}

#[test]
fn each_key_moves_and_folds_as_in_vim() {
    let stage = Stage::new();
    for (script, row) in [
        ("g g", "T1 Overdue"),
        ("g g G", "◆ Decision"),
        ("g g } }", "T3 Send"),
        ("g g ] j ]", "⎇ try-redis"),
        ("[ [", "⎇ try-redis"),
        ("g g z j", "T2"),
        ("z k", "T4"),
        ("g g l j", "⚙ grep"),
        ("g g l j j {", "● T1"),
        ("g g l j h", "⚙ grep"),
        ("g g z o j z c", "▸19 T1"),
        ("z r g g j z m", "▸19 T1"),
        ("z r g g ctrl+f H", "○|⚙"),
        ("g g L M H", "T1"),
        ("[ tab", "▾ open"),
        ("[ l h", "▸ open"),
        ("g f j j j j enter", "[renewals]"),
        ("g F g g l j", "∴"),
        ("/ 'needle enter", "cat build.log"),
        ("/ 'let_members enter g g N n", "T2 [renewals]"),
        ("/ 'no_such_text escape G k", "Thanks"),
    ] {
        let cursor = stage.cursor(script);
        assert!(row.split('|').any(|row| cursor.contains(row)), "{script}: {cursor}");
    }
}

#[test]
fn the_mouse_selects_opens_scrolls_and_presses_the_footer() {
    let stage = Stage::new();
    assert!(stage.cursor("@40,3").contains("▸19 T1"));
    assert!(stage.screen("@4,3").contains("⚙ grep"));
    assert!(!stage.screen("z r g g @40,8,down @40,8,down").contains("T1 Overdue"));
    let footer = stage.screen("").lines().last().unwrap().to_owned();
    let column = footer[..footer.find("gs consumers").unwrap()].width();
    assert!(stage.screen(&format!("@{column},{}", HEIGHT - 1)).starts_with(" Consumers"));
}

#[test]
fn rebound_keys_work_and_are_the_ones_named() {
    let stage = Stage::new();
    stage.home.write(
        ".config/opencode/secateur.jsonc",
        r#"{ "keys": { "consumers": "S", "fold_toggle": "o", "undo": "none" } }"#,
    );
    let screen = stage.screen("k k");
    assert!(screen.contains("o open") && screen.contains("S consumers") && !screen.contains("undo"), "{screen}");
    assert!(stage.screen("S").starts_with(" Consumers") && stage.screen("g s").starts_with(" Tree"));
}

#[test]
fn a_row_can_be_cropped_restored_and_pinned_and_says_who_did_it() {
    let stage = Stage::new();
    let on_log = |keys: &str| stage.screen(&format!("{{ {{ z a j {keys}"));
    assert!(on_log("space enter").contains("✂ stubbed by you"));
    assert!(on_log("i").contains("[secateur: the user hid"));
    assert!(on_log("r").contains("⚑ restored by you"));
    assert!(on_log("p").contains("⚑ pinned by you"));
    assert!(on_log("u u u").contains("Undone: hide m"));
    assert!(stage.screen("g g l j j j j r").contains("⚑ restored by you"));

    assert!(on_log("j space").contains("the newest result of bash. Mark it again"));
    assert!(on_log("j space space").contains("1 result marked"));
    assert!(stage.screen("c t { { space enter").contains("✂ removed by you"));
    assert!(stage.screen("c t { space").contains("reaches into the current turn"));
}

#[test]
fn the_consumers_add_up_to_the_gauge() {
    let screen = Stage::new().screen("g s");
    let percents =
        screen.lines().skip(3).filter_map(|line| line.strip_suffix('%')?.rsplit(' ').next()?.parse::<u32>().ok());
    assert!((97..=103).contains(&percents.sum::<u32>()), "{screen}");
    let total: f64 =
        screen.lines().nth(1).unwrap().split_whitespace().next().unwrap().replace(['~', ','], "").parse().unwrap();
    assert!(screen.contains(&format!("~{:.0}k/", total / 1e3)), "{screen}");
}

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

impl Stage {
    fn command(&self, session: &str, line: &str, draft: Option<&str>) -> Value {
        let call = json!({ "session": session, "line": line, "confirmed": false, "draft": draft, "now": self.now });
        let mut reply = self.home.serve(vec![("command", call)]).remove(0);
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    /// Puts a session in the host's database, under the ids that the engine knows.
    fn list(&self, session: &str, mut recording: Recording) -> rusqlite::Connection {
        let host = host_database::create(&self.home.path(".local/share/opencode/opencode.db"));
        recording.directory = self.home.path("project").display().to_string();
        host_database::insert(&host, session, &recording, 0);
        let ids = "PRAGMA foreign_keys = OFF; ALTER TABLE session ADD revert;
            UPDATE part SET message_id = (SELECT data ->> 'id' FROM message WHERE id = message_id);
            UPDATE message SET id = data ->> 'id'";
        host.execute_batch(ids).unwrap();
        host
    }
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
fn only_a_cursor_at_the_end_follows_new_rows() {
    for (key, wanted) in [("G", "◆ Decision: try-redis"), ("k", "Thanks.")] {
        let stage = Stage::new();
        let screen = |event: Value| ("screen", json!({ "session": TRUNK, "event": event, "now": stage.now }));
        let merge = json!({ "session": BRANCH, "line": "merge --outcome Fine.", "confirmed": false, "now": stage.now });
        let open = json!({ "kind": "open", "line": "tree", "width": 120, "height": HEIGHT });
        let calls = vec![screen(open), screen(event(key)), ("command", merge), screen(json!({ "kind": "refresh" }))];
        let shown = text(&stage.home.serve(calls)[3]["result"]["rows"]);
        assert!(shown.lines().any(|line| line.contains('▌') && line.contains(wanted)), "{shown}");
    }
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
fn outside_a_session_each_question_says_to_start_one() {
    let stage = Stage { home: Home::new(), now: 0 };
    for line in ["branch", "merge", "label", "tree profile", "tree resume", "tree purge"] {
        let frame = stage.play(None, line, 120, "").remove(0);
        assert_eq!(effect(&frame)["text"], "There are no messages yet. Send a prompt first.", "{line}");
    }
}

#[test]
fn the_profiles_open_on_the_one_that_is_chosen() {
    let stage = Stage::new();
    assert!(stage.screen("g p j enter").contains("▌ auto"));
    stage.command(TRUNK, "profile base", None);
    assert!(stage.screen("g p j enter").contains("▌ base"));
    assert!(text(&stage.play(Some(TRUNK), "tree profile", 120, "")[0]["rows"]).contains("▌ base"));
}

#[test]
fn the_cursor_steps_over_the_gaps_in_the_context_panel() {
    let stage = Stage::new();
    assert!(stage.cursor("g p j j j").contains("prompt"));
    assert!(stage.cursor("g p j j j k").contains("session"));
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

#[test]
fn the_palette_labels_the_newest_message_whatever_row_is_last() {
    let stage = Stage::new();
    for session in [TRUNK, BRANCH] {
        let frame = stage.play(Some(session), "label", 120, "'here enter").pop().unwrap();
        assert!(frame["effects"].to_string().contains("Labelled m"), "{frame}");
    }
}

#[test]
fn a_session_that_only_the_host_has_shows_its_title_short_paths_and_a_timeline() {
    let (stage, mut recording) = (Stage { home: Home::new(), now: 0 }, sample::session_of(2, 7));
    let project = stage.home.path("project").display().to_string();
    let input = json!({ "filePath": format!("{project}/last.rs") }).to_string();
    let read = Content::Call(Box::new(Call { tool: "read".into(), input, ..Call::default() }));
    recording.messages.last_mut().unwrap().parts = vec![Part::new(0, read)];
    stage.list("ses_old", Recording { title: "From last year".into(), ..recording });
    let screen = text(&stage.last("ses_old", "g 2")["rows"]);
    assert!(["From last year", "read last.rs", "read-only", "▬"].iter().all(|text| screen.contains(text)), "{screen}");
    assert!(!text(&stage.last("ses_old", "g p")["rows"]).contains("saving"));
    assert!(stage.play(Some("ses_old"), "branch", 120, "")[0]["effects"].to_string().contains("Send a prompt first"));
}

#[test]
fn no_input_at_any_size_breaks_the_screen() {
    let stage = Stage::new();
    let keys = "j k g G z a r m [ ] { } l h tab enter escape space c t a i I ? / 1 2 s d p f F n y e pagedown ctrl+d ctrl+u backspace \
        left 日 '🌱x @5,5 @30,21 @9,9,up @9,9,down @999,999 ! !!no";
    let (keys, mut rng): (Vec<_>, _) = (keys.split_whitespace().collect(), fastrand::Rng::with_seed(4));
    let mut calls = Vec::new();
    for round in 0..40 {
        let size = |rng: &mut fastrand::Rng, kind: &str| json!({ "kind": kind, "line": "tree", "width": rng.u16(..130), "height": rng.u16(..30) });
        let session = [Some(TRUNK), Some(BRANCH), None][round % 3];
        for step in 0..40 {
            let event = if step % 10 == 0 {
                size(&mut rng, if step == 0 { "open" } else { "resize" })
            } else {
                event(keys[rng.usize(..keys.len())])
            };
            calls.push(("screen", json!({ "session": session, "event": event, "now": stage.now })));
        }
    }
    let (sent, replies) = (calls.len(), stage.home.serve(calls));
    assert_eq!(replies.iter().filter(|reply| reply["error"].is_null()).count(), sent);
}
