//! Sessions that the host deletes, `gc`, and a damaged store.

use std::fs;

use rusqlite::Connection;
use secateur_core::transcript::Recording;
use secateur_insights::sample;
use serde_json::{Value, json};

use crate::home::Home;
use crate::host_database;

const HOST_DATABASE: &str = ".local/share/opencode/opencode.db";
const STORE: &str = ".local/share/secateur/secateur.db";

/// Its messages are `seed` days later than the sample's, which tells it from the others.
fn recording(home: &Home, seed: u64) -> Recording {
    let mut recording = sample::session_of(1, seed);
    recording.directory = home.path("project").display().to_string();
    for message in &mut recording.messages {
        message.header.time = message.header.time.map(|time| time + seed as i64 * 86_400_000);
    }
    recording
}

fn with_sessions(ids: &[&str]) -> (Home, Connection) {
    let home = Home::new();
    let host = host_database::create(&home.path(HOST_DATABASE));
    for (seed, id) in (0..).zip(ids) {
        host_database::insert(&host, id, &recording(&home, seed), 0);
        home.live_through(id, &recording(&home, seed), 32_000);
    }
    (home, host)
}

fn stored(home: &Home) -> String {
    let aliases = "SELECT coalesce(group_concat(alias, ' ' ORDER BY alias), '') FROM session";
    Connection::open(home.path(STORE)).unwrap().query_row(aliases, [], |row| row.get(0)).unwrap()
}

fn forget(home: &Home, session: &str) {
    assert_eq!(home.serve(vec![("forget", json!({ "session": session }))])[0]["error"], Value::Null);
}

#[test]
fn a_deleted_session_goes_with_its_files_whether_or_not_an_engine_hears_of_it() {
    let (home, host) = with_sessions(&["ses_heard", "ses_missed", "ses_stays"]);
    assert!(home.run(&["guard", "--snapshot", "--session", "ses_heard"]).succeeded);
    let files = ["patches/ses_heard.json", "guard/ses_heard", "patches/.tmpAbCdEf", "patches/ses_missed.json"]
        .map(|name| home.path(".local/share/secateur").join(name));
    fs::File::create(&files[2]).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let existing = || files.each_ref().map(|file| file.exists());
    assert_eq!(existing(), [true; 4]);

    forget(&home, "ses_heard");
    assert_eq!((stored(&home), existing()), ("ses_missed ses_stays".into(), [false, false, false, true]));
    host.execute("DELETE FROM session WHERE id = 'ses_missed'", []).unwrap();
    home.serve(Vec::new());
    assert_eq!((stored(&home), existing()), ("ses_stays".into(), [false; 4]));
    assert!(home.run(&["deref", "m2", "--session", "ses_stays"]).succeeded);
    assert!(home.run(&["doctor"]).stdout.contains("ok       The store is sound: 1 session in 0."));
}

#[test]
fn a_host_database_that_is_gone_new_or_rearranged_deletes_nothing_until_gc_is_told_to() {
    let (home, host) = with_sessions(&["ses_a"]);
    host.execute_batch("CREATE TABLE session_v3 AS SELECT * FROM session; DELETE FROM session").unwrap();
    home.serve(Vec::new());
    fs::rename(home.path(HOST_DATABASE), home.path("moved.db")).unwrap();
    home.serve(Vec::new());
    host_database::create(&home.path(HOST_DATABASE));
    home.serve(Vec::new());
    let said = home.run(&["gc"]).stdout;
    assert!(said.starts_with(&format!("Kept 1 session that Secateur never saw in ~/{HOST_DATABASE}.")), "{said}");
    assert_eq!(stored(&home), "ses_a");

    let report = home.json(&["gc", "--unlisted"]);
    assert_eq!((&report["deleted"], stored(&home)), (&json!(["ses_a"]), String::new()));
    assert!(report["bytesAfter"].as_u64() < report["bytesBefore"].as_u64(), "{report}");
}

#[test]
fn an_original_stays_only_until_some_fork_has_inherited_from_it() {
    let (home, host) = with_sessions(&["ses_original"]);
    let mut copy = recording(&home, 0);
    assert!(home.run(&["objective", "Keep this."]).succeeded);
    // `ses_older` has the same messages, but was there first.
    let began = copy.messages[0].header.time.unwrap();
    for (id, made) in [("ses_fork", began + 60_000_000), ("ses_idle", began + 60_000_000), ("ses_older", began)] {
        host.execute("INSERT INTO session VALUES (?1, 'Renamed', '/p', NULL, ?2, ?2 + 60000000)", (id, made)).unwrap();
        for (n, message) in copy.messages.iter().enumerate() {
            let row = (format!("{id}{n}"), id, message.header.time);
            host.execute("INSERT INTO message VALUES (?, ?, ?, '{}')", row).unwrap();
        }
    }
    host.execute("DELETE FROM session WHERE id = 'ses_original'", []).unwrap();
    assert_eq!(home.json(&["gc"])["keptForForks"], json!(["ses_original"]));
    assert!(home.run(&["status"]).stderr.contains("no session has run"));

    copy.messages.iter_mut().for_each(|message| message.header.alias += "f");
    let length = copy.messages.len();
    let messages =
        copy.messages.iter().enumerate().map(|(at, message)| json!([at, { "v1": crate::home::exported(message) }]));
    let feed = json!({ "session": "ses_fork", "messages": messages.collect::<Vec<_>>() });
    let (now, model) = (began + 70_000_000, json!({ "provider": "p", "id": "m", "cost": [] }));
    home.serve(vec![
        ("open", json!({ "session": "ses_fork", "forkOf": [], "ids": [], "compacting": false, "now": now })),
        ("render", json!({ "feed": feed, "keep": 0, "length": length, "now": now, "model": model, "prefix": "" })),
    ]);
    assert_eq!((stored(&home), home.run(&["objective"]).stdout), ("ses_fork".into(), "Keep this.\n".into()));

    host.execute("DELETE FROM session WHERE id != 'ses_older'", []).unwrap();
    assert_eq!(home.json(&["gc"])["deleted"], json!(["ses_fork"]));
}

#[test]
fn doctor_finds_damage_that_no_request_has_met_and_rescue_does_without_the_store() {
    let (home, _host) = with_sessions(&["ses_a"]);
    Connection::open(home.path(STORE)).unwrap().execute("UPDATE blob SET data = x'00' WHERE id = 1", []).unwrap();
    assert!(
        home.run(&["doctor"]).stdout.contains("problem  In the store, session ses_a has lost 1 part.\n         Stop")
    );

    let mut bytes = fs::read(home.path(STORE)).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle..].fill(0);
    fs::write(home.path(STORE), &bytes).unwrap();
    assert!(home.run(&["doctor"]).stdout.contains(&format!("problem  ~/{STORE} is damaged, and is left as it is")));
    assert!(home.run(&["gc"]).stderr.contains("is damaged"));
    assert!(home.run(&["rescue"]).stdout.starts_with("Rescued ses_a"));
    assert!(fs::read(home.path(STORE)).unwrap() == bytes);
}
