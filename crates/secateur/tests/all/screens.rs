//! The screens, through the protocol that the plugin speaks.

use std::fmt::Write;

use secateur_core::transcript::{Call, Content, Message, Outcome, Part, Recording};
use secateur_insights::sample;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::home::Home;
use crate::stage::{BRANCH, HEIGHT, Stage, TRUNK, effect, event, text};

const WIDTHS: [u16; 4] = [60, 80, 120, 200];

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

#[test]
fn a_repeat_names_what_it_points_to_and_a_note_hides_nothing() {
    let mut recording = crate::stage::recording();
    let [step, answer] = [5, 1].map(|back| recording.messages[recording.messages.len() - back].clone());
    let same = Call { tool: "bash".into(), result: "the same line\n".repeat(50), ..Call::default() };
    let same = Call { input: json!({ "command": "cat same" }).to_string(), ..same };
    let failed = Call {
        tool: "edit".into(),
        input: "{}".into(),
        result: "No match".into(),
        outcome: Outcome::Failed,
        ..Call::default()
    };
    recording.messages.truncate(1);
    let steps = [&same, &same, &failed, &failed, &failed]
        .map(|call| Message { parts: vec![Part::new(0, Content::Call(Box::new(call.clone())))], ..step.clone() });
    recording.messages.extend(steps.into_iter().chain([answer]));
    (0..).zip(&mut recording.messages).for_each(|(n, message)| message.header.alias = format!("msg_{n}"));
    let stage = Stage { home: Home::new(), now: step.header.time.unwrap() };
    stage.home.live_through(TRUNK, &recording, 200_000);

    let repeat = stage.screen("g g j j");
    assert!(repeat.contains("= repeated") && repeat.contains("it sees the same result at m1.0"), "{repeat}");
    let noted = stage.screen("g g j j j j j I");
    assert!(noted.contains("Sent with it\n [secateur: This call has now failed 3 times"), "{noted}");
    assert_eq!(stage.home.json(&["status", "--session", TRUNK])["covered"]["parts"], 1);
}
