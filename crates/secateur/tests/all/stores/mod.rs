//! Stores that earlier versions wrote, which every later version has to open. None of them is ever changed.
//!
//! `N.db` has schema version N, and `N.json` says what each of its sessions sent last.

mod writer;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use secateur_core::journal::Action;
use secateur_store::Store;
use serde_json::{Value, json};

use crate::home::Home;

const DATA: &str = ".local/share/secateur";
const PROJECT: &str = "/project";

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/all/stores")
}

/// Makes the calls to a new engine in the project, and returns the result of the last.
fn call(home: &Home, options: &Value, calls: Vec<(&str, Value)>) -> Value {
    let hello = json!({ "host": "v1", "directory": PROJECT, "version": secateur::VERSION, "options": options });
    let mut replies = home.serve([vec![("hello", hello)], calls].concat());
    assert!(replies.iter().all(|reply| reply["error"].is_null()), "{}", json!(replies[2..]));
    replies.pop().unwrap()["result"].take()
}

fn with_first_store() -> Home {
    let home = Home::new();
    fs::create_dir_all(home.path(DATA)).unwrap();
    fs::copy(folder().join("1.db"), home.path(DATA).join("secateur.db")).unwrap();
    home
}

#[test]
fn a_store_of_the_first_version_opens_whole() {
    let home = with_first_store();
    let store = Store::open(&home.path(DATA)).unwrap();
    assert_eq!(store.check().unwrap(), [""; 0]);

    let (mut actions, mut edits, mut parts) = (BTreeSet::new(), BTreeSet::new(), 0);
    for row in store.sessions().unwrap() {
        let journal = store.journal(row.id).unwrap();
        let erased = journal.iter().rfind(|operation| matches!(operation.action, Action::Erase { .. }));
        for operation in &journal {
            let action = json!(operation.action);
            actions.insert(action["kind"].as_str().unwrap().to_owned());
            let kind = |edit: &Value| edit.as_object().map_or(edit.clone(), |edit| json!(edit.keys().next()));
            edits.extend(action["edits"].as_array().into_iter().flatten().map(|edit| kind(edit).to_string()));
            let is_erased = erased.is_some_and(|erased| erased.seq > operation.seq);
            if matches!(operation.action, Action::Rewrite(_) | Action::Nudge) && !is_erased {
                store.snapshot(row.id, operation.seq).unwrap();
            }
        }
        parts +=
            store.messages(row.id, 0..u32::MAX).unwrap().iter().map(|(_, message)| message.parts.len()).sum::<usize>();
    }
    assert_eq!((actions.len(), edits.len(), parts), (24, 9, 224), "{actions:?} {edits:?}");

    // An upgrade changes nothing that was sent.
    let last: Vec<Value> = serde_json::from_slice(&fs::read(folder().join("1.json")).unwrap()).unwrap();
    for sent in &last {
        let calls = vec![("open", sent["open"].clone()), ("render", sent["render"].clone())];
        assert_eq!(call(&home, &json!({}), calls)["patch"], sent["patch"], "{}", sent["open"]["session"]);
    }
    for (session, words, expected) in [
        ("ses_trunk", &["recall", "marker3x"][..], "m3.1"),
        ("ses_trunk", &["deref", "m3.1"], "marker3x 缓存"),
        ("ses_trunk", &["deref", "s1"], "The first files are in order."),
        ("ses_trunk", &["memory"], "Count the crates."),
        ("ses_trunk", &["decisions", "1"], "Use a tally."),
        ("ses_trunk", &["history", "--tree"], "other-way"),
        ("ses_tally", &["threads"], "A loose lid"),
        ("ses_tally", &["memory", "project"], "8080"),
        ("ses_subagent", &["deref", "parent:m3.1"], "marker3x"),
        ("ses_compacted", &["recall", "marker2x"], "m2.1"),
    ] {
        let output = home.run(&[words, &["--session", session]].concat());
        assert!(output.stdout.contains(expected), "{words:?}: {}{}", output.stdout, output.stderr);
    }
    assert_eq!((last.len(), &home.json(&["gc"])["deleted"]), (6, &json!([])));
}

#[test]
fn a_record_outlasts_its_branch_and_a_branch_or_a_subagent_its_parent() {
    let home = with_first_store();
    let forget = |session: &str| call(&home, &json!({}), vec![("forget", json!({ "session": session }))]);
    let run = |session: &str, words: &[&str]| {
        let output = home.run(&[words, &["--session", session]].concat());
        output.stdout + &output.stderr
    };
    forget("ses_tally");
    assert!(run("ses_trunk", &["decisions", "1"]).contains("Use a tally."));
    forget("ses_trunk");
    assert!(run("ses_trunk", &["status"]).contains("has not seen"));
    assert!(run("ses_guess", &["deref", "m3.1"]).contains("marker3x"));
    assert!(run("ses_guess", &["memory", "project"]).contains("8080"));
    assert!(run("ses_guess", &["merge", "--outcome", "Guess."]).contains("nothing to merge into"));
    assert!(run("ses_subagent", &["deref", "parent:m3.1"]).contains("Nothing is stored"));
    assert!(home.run(&["doctor"]).stdout.contains("The store is sound: 4 sessions"));
}

#[test]
fn the_newest_schema_has_a_store_here_and_that_store_has_it() {
    let home = Home::new();
    drop(Store::open(&home.path(DATA)).unwrap());
    let schema = |file: PathBuf| -> (u32, String) {
        let whole = "SELECT user_version, group_concat(sql, ';' ORDER BY name) FROM pragma_user_version, sqlite_schema";
        rusqlite::Connection::open(file).unwrap().query_row(whole, [], |row| row.try_into()).unwrap()
    };
    let newest = schema(home.path(DATA).join("secateur.db"));
    fs::copy(folder().join(format!("{}.db", newest.0)), home.path("old.db")).expect("run the writer");
    assert_eq!(schema(home.path("old.db")), newest, "a migration was changed; add one instead");
}
