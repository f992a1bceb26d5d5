//! Reads sessions from the host's own database. It is opened read-only, and only session tables are touched.

mod lookup;
mod tables;

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};
use secateur_core::transcript::{Millis, Recording};
use serde_json::{Value, json};

use crate::stored::Stored;
use crate::{FORK_TITLE, Host, json, v1, v2};
use tables::Tables;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no OpenCode history at {0}")]
    Missing(PathBuf),
    #[error("OpenCode's database cannot be read: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("message {0} is damaged: {1}")]
    Message(String, serde_json::Error),
}

pub struct Database {
    db: Connection,
    /// Some releases of OpenCode 2 keep a message's parts in rows of their own.
    has_part_table: bool,
}

#[derive(Clone, Debug)]
pub struct SessionRow {
    pub id: String,
    pub title: String,
    pub directory: String,
    pub parent: Option<String>,
    pub updated: Millis,
    /// When it was made, if it is a fork.
    pub forked: Option<Millis>,
    host: Host,
}

impl Database {
    /// Where the host keeps it, given its data directory and `OPENCODE_DB`.
    pub fn path(host_data_dir: &Path) -> PathBuf {
        host_data_dir
            .join(std::env::var_os("OPENCODE_DB").filter(|path| !path.is_empty()).unwrap_or("opencode.db".into()))
    }

    /// `None` if OpenCode has never run.
    pub fn open_existing(path: &Path) -> Result<Option<Database>, Error> {
        path.is_file().then(|| Database::open(path)).transpose()
    }

    pub fn open(path: &Path) -> Result<Database, Error> {
        if !path.is_file() {
            return Err(Error::Missing(path.to_owned()));
        }
        let connection =
            Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_timeout(Duration::from_secs(5))?;
        Ok(Database { has_part_table: connection.table_exists(None, Tables::of(Host::V2).parts)?, db: connection })
    }

    /// Newest first. OpenCode 2 copies the sessions of 1.x once, and of two copies the newer one counts.
    pub fn sessions(&self) -> Result<Vec<SessionRow>, Error> {
        self.sessions_in(None)
    }

    /// [`Self::sessions`], of one directory or of all.
    pub fn sessions_in(&self, directory: Option<&str>) -> Result<Vec<SessionRow>, Error> {
        let mut sessions = Vec::new();
        for host in [Host::V2, Host::V1] {
            let Tables { sessions: table, original, .. } = Tables::of(host);
            if !self.db.table_exists(None, table)? {
                continue;
            }
            // A fork that OpenCode 2 took over from 1.x has only its title to show for it.
            let forked = format!("iif({original} NOT NULL OR instr(title, '{FORK_TITLE}'), time_created, NULL)");
            let mut statement = self.db.prepare(&format!(
                "SELECT id, title, directory, parent_id, time_updated, {forked} FROM {table}
                WHERE ?1 IS NULL OR directory = ?1"
            ))?;
            let rows = statement.query_map([directory], |row| {
                let title = row.get::<_, Option<String>>(1)?.unwrap_or_default();
                Ok(SessionRow {
                    id: row.get(0)?,
                    title,
                    directory: row.get(2)?,
                    parent: row.get(3)?,
                    updated: row.get(4)?,
                    forked: row.get(5)?,
                    host,
                })
            })?;
            sessions.extend(rows.collect::<Result<Vec<_>, _>>()?);
        }
        sessions.sort_by_key(|session| std::cmp::Reverse(session.updated));
        let mut seen = std::collections::HashSet::new();
        sessions.retain(|session| seen.insert(session.id.clone()));
        Ok(sessions)
    }

    pub fn recording(&self, session: &SessionRow) -> Result<Recording, Error> {
        let SessionRow { id, title, directory, parent, forked, .. } = session.clone();
        let mut recording = Recording { id, title, directory, parent, forked, ..Recording::default() };
        let snapshot = self.db.unchecked_transaction()?;
        for row in self.messages(session)? {
            self.stored(session.host, row)?.into_iter().for_each(|stored| stored.add_to(&mut recording));
        }
        snapshot.finish()?;
        Ok(recording)
    }

    /// `None` for a row that no request shows.
    fn stored(&self, host: Host, (id, kind, data): JsonRow) -> Result<Option<Stored>, Error> {
        let parts = self.parts(host, &id)?;
        let damaged = |error| Error::Message(id.clone(), error);
        Ok(match host {
            Host::V1 => {
                let mut info: v1::Info = serde_json::from_slice(&data).map_err(damaged)?;
                info.id.clone_from(&id);
                Some(v1::assemble(info, parse_all(&parts).map_err(damaged)?))
            }
            Host::V2 => {
                let mut row: v2::stored::Row = serde_json::from_slice(&data).map_err(damaged)?;
                (row.id, row.kind) = (id.clone(), kind);
                if !parts.is_empty() {
                    row.content = parse_all(&parts).map_err(damaged)?;
                }
                v2::stored::assemble(row)
            }
        })
    }

    /// The session in the shape of the host's own export, with every field of its messages and parts.
    pub fn export(&self, session: &SessionRow) -> Result<Value, Error> {
        let snapshot = self.db.unchecked_transaction()?;
        let mut exported = Vec::new();
        for (id, kind, data) in self.messages(session)? {
            let rows = self.parts(session.host, &id)?;
            let damaged = |error| Error::Message(id.clone(), error);
            let mut message = Value::Object(serde_json::from_slice(&data).map_err(damaged)?);
            let mut parts: Vec<Value> = parse_all(&rows).map_err(damaged)?.into_iter().map(Value::Object).collect();
            message["id"] = json!(id);
            if session.host == Host::V1 {
                message["sessionID"] = json!(session.id);
                for (part, (part_id, ..)) in parts.iter_mut().zip(&rows) {
                    (part["id"], part["messageID"], part["sessionID"]) = (json!(part_id), json!(id), json!(session.id));
                }
                message = json!({ "info": message, "parts": parts });
            } else {
                message["type"] = json!(kind);
                if !parts.is_empty() {
                    message["content"] = parts.into();
                }
            }
            exported.push(message);
        }
        snapshot.finish()?;
        let SessionRow { id, title, directory, parent, updated, forked, .. } = session;
        let mut info = json!({ "id": id, "title": title, "directory": directory, "parentID": parent, "time": { "updated": updated } });
        if forked.is_some() {
            (info["fork"], info["time"]["created"]) = (json!({}), json!(forked));
        }
        Ok(json!({ "info": info, "messages": exported }))
    }

    fn messages(&self, session: &SessionRow) -> rusqlite::Result<Vec<JsonRow>> {
        self.rows(&Tables::of(session.host).messages_where("true"), [&session.id])
    }

    fn parts(&self, host: Host, message: &str) -> rusqlite::Result<Vec<JsonRow>> {
        if host == Host::V2 && !self.has_part_table {
            return Ok(Vec::new());
        }
        self.rows(&Tables::of(host).parts_of_message(), [message])
    }

    fn rows(&self, query: &str, keys: impl rusqlite::Params) -> rusqlite::Result<Vec<JsonRow>> {
        let mut statement = self.db.prepare_cached(query)?;
        let rows = statement.query_map(keys, |row| {
            let mut data = row.get_ref(2)?.as_bytes()?.to_vec();
            json::mend_surrogates(&mut data);
            Ok((row.get(0)?, row.get(1)?, data))
        })?;
        rows.collect()
    }
}

/// An id, a type and JSON.
type JsonRow = (String, String, Vec<u8>);

fn parse_all<'a, T: serde::Deserialize<'a>>(rows: &'a [JsonRow]) -> serde_json::Result<Vec<T>> {
    rows.iter().map(|(_, _, data)| serde_json::from_slice(data)).collect()
}
