//! Writes a database with the session tables of OpenCode 1.

use std::path::Path;

use rusqlite::Connection;
use secateur_core::tokens::PartLoad;
use secateur_core::transcript::{Millis, Recording, Role};
use serde_json::json;

use crate::home::exported;

pub fn create(path: &Path) -> Connection {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let db = Connection::open(path).unwrap();
    db.execute_batch(
        "PRAGMA synchronous = OFF;
        CREATE TABLE session (id TEXT PRIMARY KEY, title, directory, parent_id, time_created, time_updated);
        CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created, data);
        CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, data);
        CREATE INDEX message_by_session ON message (session_id, time_created, id);
        CREATE INDEX part_by_message ON part (message_id, id);",
    )
    .unwrap();
    db
}

/// Each step costs a cent, and reports the usage of a cache that never misses.
pub fn insert(db: &Connection, id: &str, recording: &Recording, days_ago: Millis) {
    let updated = jiff::Timestamp::now().as_millisecond() - days_ago * 86_400_000;
    let transaction = db.unchecked_transaction().unwrap();
    let session = (id, &recording.title, &recording.directory, updated);
    db.execute("INSERT INTO session VALUES (?, ?, ?, NULL, 0, ?)", session).unwrap();
    let mut add_message = db.prepare_cached("INSERT INTO message VALUES (?, ?, ?, ?)").unwrap();
    let mut add_part = db.prepare_cached("INSERT INTO part VALUES (?, ?, ?)").unwrap();
    let (mut cached, mut prompt) = (0, 9_000);
    for (i, message) in (0i64..).zip(&recording.messages) {
        let mut row = exported(message);
        if message.header.role == Role::Assistant {
            row["info"]["tokens"] = json!({ "output": 150, "cache": { "read": cached, "write": prompt - cached } });
            row["info"]["time"]["completed"] = json!(updated);
            (row["info"]["cost"], row["info"]["agent"], cached) = (json!(0.01), json!("build"), prompt);
        }
        prompt += message.contents().map(|(_, content)| PartLoad::of(content).whole().tokens).sum::<u32>();
        let key = format!("{id}_{i:06}");
        add_message.execute((&key, id, i, row["info"].to_string())).unwrap();
        for (j, part) in row["parts"].as_array().unwrap().iter().enumerate() {
            add_part.execute((format!("{key}_{j}"), &key, part.to_string())).unwrap();
        }
    }
    transaction.commit().unwrap();
}
