//! Runs the binary in a scratch home with a bare environment.

use std::fs;
use std::path::PathBuf;

use secateur_core::transcript::{Content, Message, Outcome, Recording, Role};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Home(TempDir);

pub struct Output {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Home {
    pub fn new() -> Home {
        let home = Home(TempDir::new().unwrap());
        fs::create_dir(home.path("project")).unwrap();
        home
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(relative)
    }

    pub fn write(&self, relative: &str, text: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), text).unwrap();
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.run_with_input(arguments, String::new())
    }

    fn run_with_input(&self, arguments: &[&str], input: String) -> Output {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_secateur"));
        command.env_clear().env("HOME", self.path("")).env("TZ", "UTC0").current_dir(self.path("project"));
        let output = command.args(arguments).write_stdin(input).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap().replace(self.path("").to_str().unwrap(), "~/");
        Output { succeeded: output.status.success(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        let output = self.run(&[arguments, &["--json"]].concat());
        serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{}", output.stderr))
    }

    /// Makes the calls to one engine, after greeting it, and returns its replies to them.
    pub fn serve(&self, calls: Vec<(&str, Value)>) -> Vec<Value> {
        let hello = ("hello", json!({ "host": "v1", "directory": self.path("project"), "version": secateur::VERSION }));
        let line = |(id, (method, params))| {
            format!("{}\n", json!({ "id": id, "jsonrpc": "2.0", "method": method, "params": params }))
        };
        let output =
            self.run_with_input(&["serve"], std::iter::once(hello).chain(calls).enumerate().map(line).collect());
        output.stdout.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Passes a recording through an engine as OpenCode 1 would, one request before each step.
    pub fn live_through(&self, session: &str, recording: &Recording, context: u32) {
        let model = model(context);
        let mut calls =
            vec![("open", json!({ "session": session, "forkOf": [], "ids": [], "compacting": false, "now": 0 }))];
        let mut keep = 0;
        for (length, step) in recording.messages.iter().enumerate().filter(|(_, message)| message.is_step()) {
            let messages: Vec<_> =
                (keep..length).map(|at| json!([at, { "v1": exported(&recording.messages[at]) }])).collect();
            let feed = json!({ "session": session, "messages": messages });
            calls.push(("render", json!({ "feed": feed, "keep": keep, "length": length, "now": step.header.time, "model": model, "prefix": "" })));
            keep = length;
        }
        for reply in self.serve(calls) {
            assert!(reply["error"].is_null(), "{reply}");
        }
    }

    /// Makes one request with the whole recording, as when an old session is taken up again, and returns the result.
    pub fn resume(&self, session: &str, recording: &Recording) -> Value {
        let ids: Vec<_> = recording.messages.iter().map(|message| &message.header.alias).collect();
        let open = json!({ "session": session, "forkOf": [], "ids": ids, "compacting": false, "now": 0 });
        let messages = (0..).zip(&recording.messages).map(|(at, message)| json!([at, { "v1": exported(message) }]));
        let feed = json!({ "session": session, "messages": messages.collect::<Vec<_>>() });
        let keep = self.serve(vec![("open", open.clone())])[0]["result"]["keep"].clone();
        let render = json!({ "feed": feed, "keep": keep, "length": ids.len(), "now": 1, "model": model(1_000_000), "prefix": "" });
        let mut reply = self.serve(vec![("open", open), ("render", render)]).remove(1);
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }
}

fn model(context: u32) -> Value {
    let cost = json!([{ "input": 3, "output": 15, "cache": { "read": 0.3, "write": 3.75 } }]);
    json!({ "provider": "anthropic", "id": "claude-sonnet-4-6", "limit": { "context": context, "output": 8_000 }, "cost": cost })
}

/// A message in OpenCode 1's shape.
pub fn exported(Message { header, parts }: &Message) -> Value {
    let parts = parts.iter().map(|part| match &part.content {
        Content::Call(call) => {
            let input: Value = serde_json::from_str(&call.input).unwrap();
            let exit = u8::from(call.outcome != Outcome::Done);
            json!({ "type": "tool", "tool": call.tool, "state": { "status": "completed", "input": input, "output": call.result, "metadata": { "exit": exit } } })
        }
        Content::Reasoning(text) => json!({ "type": "reasoning", "text": text }),
        content => json!({ "type": "text", "text": content.body() }),
    });
    let mut info = json!({ "id": header.alias, "role": header.role, "time": { "created": header.time } });
    if header.role == Role::Assistant {
        (info["providerID"], info["modelID"]) = (json!("anthropic"), json!("claude-sonnet-4-6"));
    }
    json!({ "info": info, "parts": parts.collect::<Vec<_>>() })
}
