//! Exports and the database give the same transcript, for both generations.

use std::io::Write;
use std::path::Path;

use secateur_core::transcript::{Content, Outcome, Recording, Source};
use secateur_opencode::database::Database;
use secateur_opencode::export::{self, Error};
use serde_json::{Value, json};

fn v1_messages() -> Value {
    let tool = |state: Value| json!({ "type": "tool", "tool": "bash", "callID": "functions.bash:0", "state": state });
    let step = json!({ "id": "msg_2", "role": "assistant", "providerID": "p", "modelID": "m", "cost": 0.5, "time": { "created": 2 },
        "tokens": { "input": 10, "output": 4, "reasoning": 1, "cache": { "read": 90, "write": 0 } } });
    json!([
        { "info": { "id": "msg_1", "role": "user", "time": { "created": 1 }, "summary": { "diffs": [] } },
          "parts": [{ "type": "text", "text": "Run it, 请。" }, { "type": "text", "text": "a notice", "ignored": true }] },
        { "info": step, "parts": [
            { "type": "step-start" },
            { "type": "reasoning", "text": "hmm" },
            tool(json!({ "status": "completed", "input": { "command": "make" }, "output": "no\nExited with code 2", "metadata": { "exit": 2 } })),
            tool(json!({ "status": "error", "input": { "command": "ls" }, "error": "denied" })),
        ] },
    ])
}

fn v2_messages() -> Value {
    let tool = |state: Value| json!({ "type": "tool", "name": "bash", "id": "c", "state": state });
    json!([
        { "id": "msg_1", "type": "user", "time": { "created": 1 }, "text": "Run it, 请。" },
        { "id": "msg_2", "type": "assistant", "time": { "created": 2 }, "model": { "providerID": "p", "id": "m" }, "cost": 0.5,
          "tokens": { "input": 10, "output": 4, "reasoning": 1, "cache": { "read": 90, "write": 0 } }, "content": [
            { "type": "reasoning", "text": "hmm" },
            tool(json!({ "status": "completed", "input": { "command": "make" }, "content": [{ "type": "text", "text": "no\nExited with code 2" }] })),
            tool(json!({ "status": "error", "input": { "command": "ls" }, "error": { "type": "unknown", "message": "denied" } })),
        ] },
        { "id": "msg_3", "type": "idle", "time": { "created": 3 } },
    ])
}

fn export_of(messages: Value) -> String {
    format!("{:#}", json!({ "info": { "id": "ses_1", "title": "A title" }, "messages": messages }))
}

fn essence(recording: &Recording) -> String {
    let messages = recording.messages.iter().map(|message| (&message.header, message.contents().collect::<Vec<_>>()));
    format!("{} {} {:?} {:?}", recording.id, recording.title, recording.dollars, messages.collect::<Vec<_>>())
}

fn clean() -> Recording {
    export::parse(export_of(v1_messages()).as_bytes()).unwrap()
}

#[test]
fn both_generations_read_alike() {
    let recording = clean();
    let [prompt, step] = recording.messages.as_slice() else { panic!("two messages") };
    assert_eq!(prompt.contents().collect::<Vec<_>>(), [(0, &Content::Text(Source::User, "Run it, 请。".into()))]);
    assert_eq!(step.calls().map(|(_, call)| call.outcome).collect::<Vec<_>>(), [Outcome::Exit(2), Outcome::Failed]);
    assert_eq!(step.header.usage.map(|usage| (usage.prompt(), usage.output)), Some((100, 5)));
    assert_eq!(essence(&export::parse(export_of(v2_messages()).as_bytes()).unwrap()), essence(&recording));
}

#[test]
fn both_generations_say_where_a_session_ran_and_when_it_was_forked() {
    let time = json!({ "created": 2 });
    for (info, messages) in [
        (json!({ "directory": "/p", "title": "A (fork #1)", "time": time }), v1_messages()),
        (json!({ "location": { "directory": "/p" }, "fork": { "sessionID": "ses_0" }, "time": time }), v2_messages()),
    ] {
        let fork = export::parse(json!({ "info": info, "messages": messages }).to_string().as_bytes()).unwrap();
        let copies: Vec<_> = fork.messages.iter().map(|message| fork.is_copy(message)).collect();
        assert_eq!((fork.directory.as_str(), copies), ("/p", vec![true, false]));
    }
}

#[test]
fn both_generations_tell_a_skill_and_a_plugin_s_notice_from_the_user_s_words() {
    for (text, source) in [
        ("<system-reminder>A task has ended.</system-reminder>", Source::Reminder),
        ("Deploy.\n\nBase directory for this skill: /s", Source::Instruction),
    ] {
        let v1 = json!({ "info": { "role": "user" }, "parts": [{ "type": "text", "text": text }] });
        for message in [v1, json!({ "type": "user", "text": text })] {
            let recording = export::parse(export_of(json!([message])).as_bytes()).unwrap();
            assert_eq!(recording.messages[0].parts[0].content, Content::Text(source, text.into()), "{message}");
        }
    }
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let text = export_of(v1_messages());
    let utf16 =
        |encode: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(encode).collect::<Vec<_>>();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let variants = [
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        format!("Exporting session: ses_1\n{{\"level\":\"info\"}}\n{{ not json\n{text}\nplugin stopped\n").into_bytes(),
        format!("Exporting session: ses_1{text}").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        gzip.finish().unwrap(),
    ];
    for (i, bytes) in variants.iter().enumerate() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(bytes).unwrap();
        assert_eq!(
            essence(&export::read(file.path()).unwrap_or_else(|e| panic!("variant {i}: {e}"))),
            essence(&clean())
        );
    }
}

#[test]
fn a_bad_file_s_error_names_the_cause() {
    let text = export_of(v1_messages());
    let error = |bytes: &[u8]| export::parse(bytes).unwrap_err();
    for cut in [20, text.find('请').unwrap() + 1, text.len() - 1] {
        assert!(matches!(error(&text.as_bytes()[..cut]), Error::CutShort), "{cut}");
    }
    assert!(matches!(error(b" \n"), Error::Empty));
    assert!(matches!(error(br#"{"name":"package"}"#), Error::NotAnExport));
    assert!(matches!(error(text.replace("\"hmm\"", "hmm").as_bytes()), Error::Syntax(_)));
    assert!(matches!(error(text.replace("\"assistant\"", "7").as_bytes()), Error::Message(2, _)));
    assert!(matches!(error(text.replace("Run it, 请。", "[redacted:text:prt_1]").as_bytes()), Error::Sanitized));
    assert!(matches!(error(format!("{text}\n{text}").as_bytes()), Error::Several));
    assert!(matches!(error(&[text.as_bytes(), b"caf\xe9"].concat()), Error::Encoding));
}

fn host_database(path: &Path) -> rusqlite::Connection {
    let db = rusqlite::Connection::open(path).unwrap();
    db.execute_batch(
        "CREATE TABLE session (id, title, directory, parent_id, time_updated, time_created);
        CREATE TABLE session_v2 AS SELECT *, NULL AS fork_session_id FROM session;
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, data);
        CREATE TABLE session_message (id, session_id, type, seq, data);
        CREATE TABLE session_part (message_id, ordinal, type, data);",
    )
    .unwrap();
    db
}

#[test]
fn the_database_reads_like_an_export() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("opencode.db");
    let db = host_database(&path);
    db.execute_batch(
        "INSERT INTO session VALUES ('ses_1', 'A title', '/p', NULL, 1, 0), ('ses_2', 'Before the migration', '/p', NULL, 2, 0);
        INSERT INTO session_v2 VALUES ('ses_2', 'A title', '/p', NULL, 3, 0, NULL);",
    )
    .unwrap();
    for (i, message) in (0i64..).zip(v1_messages().as_array().unwrap()) {
        let id = message["info"]["id"].as_str();
        db.execute("INSERT INTO message VALUES (?, 'ses_1', ?, ?)", (id, i, message["info"].to_string())).unwrap();
        for (j, part) in (0i64..).zip(message["parts"].as_array().unwrap()) {
            db.execute("INSERT INTO part VALUES (?, ?, ?)", (format!("prt_{j}"), id, part.to_string())).unwrap();
        }
    }
    for (i, mut message) in (0i64..).zip(v2_messages().as_array().unwrap().clone()) {
        let parts = message.get_mut("content").map(|content| std::mem::replace(content, json!([])));
        let (id, kind) = (message["id"].as_str(), message["type"].as_str());
        db.execute("INSERT INTO session_message VALUES (?, 'ses_2', ?, ?, ?)", (id, kind, i, message.to_string()))
            .unwrap();
        for (j, part) in (0i64..).zip(parts.iter().flat_map(|parts| parts.as_array().unwrap())) {
            db.execute("INSERT INTO session_part VALUES (?, ?, '', ?)", (id, j, part.to_string())).unwrap();
        }
    }

    let database = Database::open(&path).unwrap();
    let recordings: Vec<_> =
        database.sessions().unwrap().iter().map(|row| essence(&database.recording(row).unwrap())).collect();
    assert_eq!(recordings, [essence(&clean()).replace("ses_1", "ses_2"), essence(&clean())]);
}

#[test]
fn a_fork_is_still_one_after_opencode_2_has_taken_it_over() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("opencode.db");
    host_database(&path)
        .execute_batch(
            "INSERT INTO session VALUES ('old', 'A (fork #1)', '/p', NULL, 9, 5), ('trunk', 'A', '/p', NULL, 8, 4);
            INSERT INTO session_v2 SELECT *, NULL FROM session;
            INSERT INTO session_v2 VALUES ('new', 'Renamed', '/p', NULL, 7, 6, 'trunk');",
        )
        .unwrap();
    let sessions = Database::open(&path).unwrap().sessions().unwrap();
    let forked: Vec<_> = sessions.iter().map(|session| (session.id.as_str(), session.forked)).collect();
    assert_eq!(forked, [("old", Some(5)), ("trunk", None), ("new", Some(6))]);
}
