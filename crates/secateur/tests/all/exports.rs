//! Exports in the shapes that real ones have.

use serde_json::{Value, json};

use crate::home::Home;

const FILE: &str = "export.jsonl";

fn call(tool: &str, input: Value, output: &str) -> Value {
    let state = json!({ "status": "completed", "input": input, "output": output, "metadata": { "exit": 0 } });
    json!({ "type": "tool", "tool": tool, "callID": format!("call_{output:.9}"), "state": state })
}

/// A prompt, a failed build, two reads and an answer.
fn clean() -> Value {
    let message = |n: u32, role: &str, parts: Value| {
        let info = json!({ "id": format!("msg_{n}"), "role": role, "time": { "created": 1_000 * n, "completed": 1_000 * n + 9 },
            "providerID": "anthropic", "modelID": "claude-sonnet-4-6", "finish": "stop" });
        json!({ "info": info, "parts": parts })
    };
    let mut build = call("bash", json!({ "command": "make" }), "error: no rule for 目标");
    build["state"]["metadata"]["exit"] = json!(2);
    let read =
        |path: &str| call("read", json!({ "filePath": path }), &format!("{path} says\n{}", "a line\n".repeat(300)));
    let messages = [
        message(1, "user", json!([{ "type": "text", "text": "Fix the build." }])),
        message(2, "assistant", json!([{ "type": "step-start" }, build])),
        message(3, "assistant", json!([read("/p/a.c"), read("/p/b.c")])),
        message(4, "assistant", json!([{ "type": "text", "text": "Fixed." }])),
    ];
    json!({ "info": { "id": "ses_1", "title": "Build", "version": "1.4.1", "directory": "/p" }, "messages": messages })
}

fn changed(change: impl FnOnce(&mut Vec<Value>)) -> String {
    let mut export = clean();
    change(export["messages"].as_array_mut().unwrap());
    format!("{export:#}")
}

fn with_part(message: usize, part: Value) -> String {
    changed(|messages| messages[message]["parts"].as_array_mut().unwrap().push(part))
}

/// What `replay` and `consumers` print, and all that was read.
fn results(home: &Home, export: &str) -> [String; 3] {
    home.write(&format!("project/{FILE}"), export);
    let [replay, consumers] = [&["replay", FILE][..], &["consumers", "--file", FILE]]
        .map(|command| home.run(command))
        .map(|output| if output.succeeded { output.stdout } else { output.stderr });
    let messages = secateur_opencode::export::parse(export.as_bytes()).unwrap_or_default().messages;
    let contents: Vec<Vec<_>> = messages.iter().map(|message| message.contents().collect()).collect();
    [replay, consumers, format!("{contents:?}")]
}

#[test]
fn an_image_is_named_by_deref_and_an_export_has_no_saving() {
    let (home, url) = (Home::new(), "data:image/png;base64,AAAA");
    let image = json!({ "type": "file", "mime": "image/png", "filename": "logo.png", "url": url });
    home.write(&format!("project/{FILE}"), &with_part(0, image));
    let deref = ["deref", "m0.1", "--file", FILE];
    assert_eq!(home.run(&deref).stdout.trim(), "[image/png logo.png]");
    assert_eq!(home.json(&deref)["media"][0]["url"], url);
    let status = home.run(&["status", "--file", FILE]).stdout;
    let heading = format!("Secateur {}: ses_1 in an export", secateur::VERSION);
    assert!(status.starts_with(&heading) && !status.contains("saving"), "{status}");
}

#[test]
fn what_never_reaches_the_model_changes_no_result() {
    let (home, text) = (Home::new(), format!("{:#}", clean()));
    let expected = results(&home, &text);
    assert!(expected[1].contains("/p/b.c") && expected[2].contains("Exit(2)"), "{expected:?}");
    let each = |change: fn(&mut Value)| changed(|messages| messages.iter_mut().for_each(change));
    let shapes = [
        (
            "log lines",
            format!("\u{1b}[2mExporting session: ses_1\n{{\n  \"level\": {{}}\n}}\n{{\"cut\": 1\n{text}\ndone {{"),
        ),
        ("one line", clean().to_string()),
        ("a code fence", format!("```json\n{text}\n```\n")),
        ("escapes", text.replace("目标", "\\u76ee\\u6807").replace('/', "\\/")),
        ("whole numbers with a point", text.replace("\"exit\": 2", "\"exit\": 2.0").replace("000,", "000.0,")),
        (
            "one call id",
            text.replace("call_/p/a.c sa", "functions.read:0").replace("call_/p/b.c sa", "functions.read:0"),
        ),
        ("one message id", each(|message| message["info"]["id"] = json!("redacted"))),
        ("no version or directory", text.replace("\"version\"", "\"a\"").replace("\"directory\"", "\"b\"")),
        ("no finish", each(|message| message["info"]["finish"] = Value::Null).replace("\"completed\":", "\"c\":")),
        ("zero tokens", each(|message| message["info"]["tokens"] = json!({ "input": 0, "output": 0 }))),
        ("times out of order", changed(|messages| messages[2]["info"]["time"]["created"] = json!(1_500))),
        ("pruned", changed(|messages| messages[2]["parts"][0]["state"]["time"] = json!({ "compacted": 9 }))),
        ("diffs", changed(|messages| messages[0]["info"]["summary"] = json!({ "diffs": ["+x\n".repeat(500_000)] }))),
        ("empty reasoning", with_part(3, json!({ "type": "reasoning", "text": "" }))),
        ("an agent part", with_part(0, json!({ "type": "agent", "name": "plan" }))),
        ("an abort", changed(|messages| messages[3]["info"]["error"] = json!({ "name": "MessageAbortedError" }))),
        ("several steps", with_part(2, json!({ "type": "step-start" }))),
    ];
    for (shape, export) in shapes {
        assert_eq!(results(&home, &export), expected, "{shape}");
    }
}

#[test]
fn what_does_reach_the_model_is_read() {
    let home = Home::new();
    let running = json!({ "type": "tool", "tool": "bash", "state": { "status": "running", "input": {} } });
    let pdf = json!({ "type": "file", "mime": "application/pdf", "filename": "spec.pdf", "url": "data:application/pdf;base64,AAAA" });
    let patch = json!({ "patchText": "*** Begin Patch\n*** Update File: C:\\p\\a.c\n-a\n+b\n*** End Patch" });
    let nested = format!("{}{}", "[".repeat(10_000), "]".repeat(10_000));
    let compaction = |marker: Value| {
        changed(|messages| {
            let summary = json!({ "role": "assistant", "summary": true, "finish": "stop" });
            messages.push(json!({ "info": { "role": "user" }, "parts": [marker] }));
            messages.push(json!({ "info": summary, "parts": [{ "type": "text", "text": "So far, so good." }] }));
        })
    };
    let shapes = [
        (with_part(3, running), "[interrupted]"),
        (with_part(0, pdf), "spec.pdf"),
        (with_part(3, call("apply_patch", patch, "Done.")), r#"subject: "C:"#),
        (with_part(0, json!({ "type": "subtask", "prompt": "p", "agent": "general" })), "ran the following tool"),
        (with_part(3, call("bash", json!({}), "cut HALF")).replace("HALF", "\\ud83d"), "cut \u{fffd}"),
        (with_part(3, call("deep", json!({ "a": "NEST" }), "Went deep.")).replace("\"NEST\"", &nested), "Went deep."),
        (changed(|messages| messages[1]["parts"] = json!([])), "/p/b.c says"),
        (compaction(json!({ "type": "compaction", "auto": true, "overflow": true })), "So far, so good."),
        (compaction(json!({ "type": "compaction", "tail_start_id": "msg_3" })), "So far, so good."),
    ];
    for (export, text) in shapes {
        let [replay, consumers, contents] = results(&home, &export);
        assert!(replay.contains("Estimated") && consumers.contains("The prompt takes"), "{text}: {consumers}");
        assert!(contents.contains(text), "{text}");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_its_cause() {
    let (home, text) = (Home::new(), format!("{:#}", clean()));
    let sanitized = with_part(0, json!({ "type": "subtask" }))
        .replace("Fix the build.", "[redacted:text:prt_1]")
        .replace("Fixed.", "[redacted:text:prt_2]");
    let files = [
        (format!("Exporting\n{}", &text[..text.len() - 200]), "it is cut short"),
        (sanitized, "it was exported with --sanitize"),
        ("# A session\n\nUser: fn main() { hi }\n".to_owned(), "it is not an OpenCode export"),
        (format!("[{text}]"), "it is not an OpenCode export"),
        ("{\n\"a\":".repeat(100_000) + "1" + &"}".repeat(100_000), "it is not an OpenCode export"),
        (format!("one\ntwo\n{}", text.replace("\"Build\"", "Build")), "it is not valid JSON: expected value on line 6"),
        (text.replace("\"ses_1\"", "7"), "its session is not in the shape"),
        (text.replace("目标", "").chars().flat_map(|c| [c, '\0']).collect(), "it is not UTF-8, nor UTF-16 with"),
    ];
    for (export, cause) in files {
        let [_, refusal, _] = results(&home, &export);
        assert!(refusal.starts_with(&format!("secateur: {FILE}: {cause}")), "{cause}: {refusal}");
    }
    std::fs::File::create(home.path("project/huge.json")).unwrap().set_len((1 << 30) + 1).unwrap();
    assert_eq!(home.run(&["status", "--file", "huge.json"]).stderr, "secateur: huge.json: it is larger than 1 GiB\n");
}

#[test]
fn a_time_that_no_clock_shows_counts_as_unknown() {
    let home = Home::new();
    let at = |time: Value| changed(|messages| messages[1]["info"]["time"]["created"] = time);
    let unknown = results(&home, &at(Value::Null));
    assert!(unknown[0].contains("Estimated"));
    for time in [1e308, -1e308] {
        assert_eq!(results(&home, &at(json!(time))), unknown);
    }
}
