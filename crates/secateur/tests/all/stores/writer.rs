//! Writes a store with every kind of operation. After adding a migration: `cargo test -p secateur -- --ignored stores`.

use std::fs;

use secateur_store::Store;
use serde_json::{Value, json};

use super::{DATA, call, folder};
use crate::home::Home;

const START: i64 = 1_798_880_400_000;

/// A session in OpenCode 1.
#[derive(Clone)]
struct Chat<'a> {
    home: &'a Home,
    id: &'static str,
    parent: Option<&'static str>,
    options: Value,
    listed: Vec<Value>,
    now: i64,
}

impl<'a> Chat<'a> {
    fn new(home: &'a Home, id: &'static str, hour: i64) -> Chat<'a> {
        Chat { home, id, parent: None, options: json!({}), listed: Vec::new(), now: START + hour * 3_600_000 }
    }

    /// The calls that list the messages, and that send what the engine lacks of them.
    fn exchange(&self, compacting: bool) -> (Value, Value) {
        let ids: Vec<_> = self.listed.iter().map(|message| &message["info"]["id"]).collect();
        let open = json!({ "session": self.id, "parent": self.parent, "forkOf": [], "ids": ids,
            "compacting": compacting, "done": ["btw Why?"], "now": self.now });
        let keep = call(self.home, &self.options, vec![("open", open.clone())])["keep"].as_u64().unwrap() as usize;
        let new = self.listed.iter().enumerate().skip(keep).map(|(at, message)| json!([at, { "v1": message }]));
        let cost = json!([{ "input": 3, "output": 15, "cache": { "read": 0.3, "write": 3.75 } }]);
        let model =
            json!({ "provider": "p", "id": "m", "limit": { "context": 200_000, "output": 8_000 }, "cost": cost });
        let render = json!({ "feed": { "session": self.id, "messages": new.collect::<Vec<_>>() }, "keep": keep,
            "length": ids.len(), "now": self.now, "model": model, "prefix": "" });
        (open, render)
    }

    fn send(&self, method: &str) -> Value {
        let (open, render) = self.exchange(method == "compact");
        call(self.home, &self.options, vec![("open", open), (method, render)])
    }

    fn add(&mut self, mut info: Value, parts: Value) {
        self.now += 1_000;
        (info["id"], info["time"]) =
            (json!(format!("msg_{}", (self.now - START) / 1_000)), json!({ "created": self.now }));
        self.listed.push(json!({ "info": info, "parts": parts }));
    }

    fn turn(&mut self, prompt: &str, reads: usize) {
        self.add(json!({ "role": "user" }), json!([{ "type": "text", "text": prompt }]));
        self.send("render");
        for _ in 0..reads {
            let n = self.listed.len();
            let output = format!("marker{n}x 缓存\n{}", "a crate of apples\n".repeat(100));
            let state = json!({ "status": "completed", "input": { "filePath": format!("/project/{n}.txt") }, "output": output });
            self.step(json!([
                { "type": "reasoning", "text": "Look.", "metadata": { "anthropic": { "signature": "c2ln" } } },
                { "type": "tool", "tool": "read", "callID": "c", "state": state },
            ]));
        }
    }

    fn step(&mut self, parts: Value) {
        let tokens = json!({ "input": 9_000 + 450 * self.listed.len(), "output": 20 });
        self.add(json!({ "role": "assistant", "providerID": "p", "modelID": "m", "tokens": tokens }), parts);
        self.send("render");
    }

    fn tool(&self, tool: &str, arguments: Value) {
        let params = json!({ "session": self.id, "tool": tool, "arguments": arguments, "now": self.now });
        call(self.home, &self.options, vec![("tool", params)]);
    }

    fn context(&self, action: &str, target: &str, text: &str) {
        self.tool("context", json!({ "action": action, "target": target, "text": text, "topic": "Files" }));
    }

    fn answer(&self, line: &str, confirmed: bool, draft: Option<&str>) -> Value {
        let params =
            json!({ "session": self.id, "line": line, "confirmed": confirmed, "draft": draft, "now": self.now });
        call(self.home, &self.options, vec![("command", params)])
    }

    fn run(&self, lines: &[&str]) {
        for line in lines {
            assert_eq!(self.answer(line, true, None)["kind"], "done", "{line}");
        }
    }

    fn branch(&self, name: &str, id: &'static str, minute: i64) -> Chat<'a> {
        let fork = self.answer(&format!("branch {name}"), false, None);
        self.answer(fork["line"].as_str().unwrap(), false, Some(id));
        let mut branch = Chat { id, now: self.now + minute * 60_000, ..self.clone() };
        branch.turn(&format!("Try a {name}."), 1);
        branch
    }
}

fn trunk(home: &Home) -> Chat<'_> {
    let mut chat = Chat::new(home, "ses_trunk", 0);
    chat.turn("Count the apples.", 6);
    let image = json!({ "type": "file", "mime": "image/png", "url": "data:image/png;base64,AAAA" });
    chat.step(json!([
        { "type": "text", "text": "Now the build." },
        { "type": "tool", "tool": "bash", "state": { "status": "completed", "input": { "command": "make" }, "output": "no rule", "metadata": { "exit": 2 } } },
        { "type": "tool", "tool": "read", "state": { "status": "error", "input": { "filePath": "/project/none" }, "error": "not found" } },
        { "type": "tool", "tool": "read", "state": { "status": "completed", "input": { "filePath": "/project/a.png" }, "output": "", "attachments": [image] } },
    ]));
    chat.turn("This turn is erased.", 1);
    chat.turn("And the pears.", 12);
    chat.run(&["purge t2 --forever", "objective Count the crates.", "label --on t1 The start", "profile base"]);
    chat.run(&["manual on", "manual off", "off", "on", "crop m11.1 --apply", "reset", "undo", "redo"]);
    chat.tool(
        "memory",
        json!({ "action": "patch", "data": r#"{ "facts": { "apples": "12" }, "project": { "port": "8080" } }"# }),
    );
    chat.tool("memory", json!({ "action": "park", "data": r#"{ "title": "A loose lid" }"# }));
    chat.context("compress", "m1..m4", "The first files are in order.");
    chat.context("hide", "m5.1", "");
    chat.context("fork", "", "other-way");
    chat.context("replace", "m6.1", "Apples.");
    chat.context("annotate", "m12.1", "Count these twice.");
    chat.context("mark", "m13.1", "discardable 1");
    chat.context("mark", "m14.1", "side-thread A draught");
    chat.options = json!({ "edits": { "permission": "ask" } });
    chat.context("hide", "m15.1", "");
    chat.run(&["approve", "decompress 1", "recompress 1", "restore m5.1", "pin m16.1", "pin m17.1", "unpin m17.1"]);
    chat.options = json!({});
    assert!(home.run(&["btw", "Why?", "--session", chat.id]).succeeded);
    chat.turn("This turn is undone.", 1);
    chat.listed.truncate(chat.listed.len() - 2);
    chat.turn("And the plums.", 1);
    chat
}

fn compacted(home: &Home) -> Chat<'_> {
    let mut chat = Chat::new(home, "ses_compacted", 2);
    chat.options = json!({ "mode": "guided", "nudges": { "min": 1_000, "max": 2_000 } });
    chat.turn("Count the quinces.", 12);
    chat.options = json!({});
    chat.send("compact");
    chat.listed.clear();
    chat.add(json!({ "role": "user" }), json!([{ "type": "compaction" }]));
    let summary = json!({ "role": "assistant", "summary": true, "finish": "stop" });
    chat.add(summary, json!([{ "type": "text", "text": "Quinces were counted." }]));
    chat.turn("Go on.", 1);
    chat
}

#[test]
#[ignore = "writes into the repository"]
fn write_the_store_of_this_version() {
    let home = Home::new();
    let mut trunk = trunk(&home);
    let (tally, guess) = (trunk.branch("tally", "ses_tally", 1), trunk.branch("guess", "ses_guess", 2));
    tally.answer("merge --tournament", false, Some("## Outcome\nUse a tally."));
    tally.run(&["merge --tournament"]);
    let scale = trunk.branch("scale", "ses_scale", 3);
    scale.run(&["merge --outcome Weigh them."]);
    trunk.run(&["decisions --retire 2", "now"]);
    trunk.turn("Finish.", 1);
    let mut subagent = Chat { parent: Some(trunk.id), ..Chat::new(&home, "ses_subagent", 1) };
    subagent.turn("Look it up.", 1);

    let last = [trunk, tally, guess, scale, subagent, compacted(&home)].map(|chat| {
        let (open, render) = chat.exchange(false);
        json!({ "open": open, "render": render, "patch": chat.send("render")["patch"] })
    });
    let store = Store::open(&home.path(DATA)).unwrap();
    while store.index_slice(None).unwrap() {}
    assert!(store.scrub().unwrap());
    let file = home.path(DATA).join("secateur.db");
    drop(store);
    let version: u32 =
        rusqlite::Connection::open(&file).unwrap().pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    let [database, sent] = ["db", "json"].map(|extension| folder().join(format!("{version}.{extension}")));
    assert!(!database.exists(), "this version has its store");
    fs::write(database, fs::read(file).unwrap()).unwrap();
    fs::write(sent, format!("{}\n", json!(last))).unwrap();
}
