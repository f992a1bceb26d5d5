//! A session with branches, and a way to play keys and commands on it through the protocol.

use secateur_core::transcript::{Call, Content, Header, Message, Part, Recording, Role, Source};
use secateur_insights::sample;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::home::Home;
use crate::host_database;

pub const HEIGHT: u16 = 22;
pub const TRUNK: &str = "ses_trunk";
pub const BRANCH: &str = "ses_branch";

/// Three of the sample's turns, then one with CJK, emoji, escape sequences and a large result.
pub fn recording() -> Recording {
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

pub struct Stage {
    pub home: Home,
    pub now: i64,
}

impl Stage {
    /// The trunk, with a merged branch and an open one.
    pub fn new() -> Stage {
        let (home, recording) = (Home::new(), recording());
        home.live_through(TRUNK, &recording, 200_000);
        let stage = Stage { home, now: recording.messages.last().unwrap().header.time.unwrap() };
        let replies = stage.home.serve(vec![
            stage.call(TRUNK, "branch --messages 20 换个思路", Some("ses_merged")),
            stage.call("ses_merged", "merge --outcome Keep the 全角 digits ✅ --why Users type them.", None),
            stage.call(TRUNK, "branch --messages 34 try-redis", Some(BRANCH)),
            stage.call(TRUNK, "label --on t2 renewals", None),
            stage.call(TRUNK, "pin m2.1", None),
        ]);
        assert!(replies.iter().all(|reply| reply["result"]["kind"] == "done"), "{replies:?}");
        stage
    }

    /// Runs `line`, then the script. Returns the frame after each step.
    ///
    /// A step is a key, `'text` to paste, `@x,y` to click, `!text` for an answer, `!!text` for a failure,
    /// or `~text` for progress. An underscore is a space.
    pub fn play(&self, session: Option<&str>, line: &str, width: u16, script: &str) -> Vec<Value> {
        let open = json!({ "kind": "open", "line": line, "width": width, "height": HEIGHT });
        let events = std::iter::once(open).chain(script.split(' ').filter(|step| !step.is_empty()).map(event));
        let replies = self.home.serve(
            events.map(|event| ("screen", json!({ "session": session, "event": event, "now": self.now }))).collect(),
        );
        replies.into_iter().map(|reply| reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone()).collect()
    }

    pub fn last(&self, session: &str, script: &str) -> Value {
        self.play(Some(session), "tree", 120, script).pop().unwrap()
    }

    pub fn screen(&self, script: &str) -> String {
        text(&self.last(TRUNK, script)["rows"])
    }

    pub fn cursor(&self, script: &str) -> String {
        self.screen(script).lines().find(|line| line.contains('▌')).unwrap().to_owned()
    }

    fn call(&self, session: &str, line: &str, draft: Option<&str>) -> (&'static str, Value) {
        ("command", json!({ "session": session, "line": line, "confirmed": false, "draft": draft, "now": self.now }))
    }

    pub fn command(&self, session: &str, line: &str, draft: Option<&str>) -> Value {
        let mut reply = self.home.serve(vec![self.call(session, line, draft)]).remove(0);
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    /// Puts a session in the host's database, under the ids that the engine knows.
    pub fn list(&self, session: &str, mut recording: Recording) -> rusqlite::Connection {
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

pub fn event(step: &str) -> Value {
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

pub fn text(rows: &Value) -> String {
    let line = |runs: &Value| {
        let line = runs.as_array().unwrap().iter().fold(String::new(), |line, run| {
            let gap = run[0].as_u64().unwrap() as usize - line.width();
            line + &" ".repeat(gap) + run[1].as_str().unwrap()
        });
        format!("{}\n", line.trim_end())
    };
    rows.as_array().expect("a screen is shown").iter().map(line).collect()
}

pub fn effect(frame: &Value) -> &Value {
    &frame["effects"][0]
}
