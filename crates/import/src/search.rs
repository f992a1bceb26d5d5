//! One tool's search: where to look, how to read, and what has turned up.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};
use secateur_config::jsonc;
use secateur_core::text::thousands;
use secateur_opencode::database::Database;
use secateur_setup::{Configured, Layer, Paths, Rival};
use serde_json::Value;

use crate::{Carried, Found, Item, LeftOut, Piece};

/// The state of a session of 10,000 messages takes a few.
const MAX_MEBIBYTES: u64 = 64;
/// Of the settings, constraints and facts in one file.
const MAX_ENTRIES: u32 = 1_000;

pub struct Search<'a> {
    pub paths: &'a Paths,
    pub configured: &'a Configured,
    /// From the project's root down to the working directory.
    pub project: Vec<PathBuf>,
    found: Found,
    has_trace: bool,
}

impl<'a> Search<'a> {
    pub fn new(tool: &'static str, paths: &'a Paths, directory: &Path, configured: &'a Configured) -> Search<'a> {
        let root = secateur_setup::project_root(directory);
        let mut project: Vec<_> =
            directory.ancestors().filter(|dir| dir.starts_with(&root)).map(Path::to_owned).collect();
        project.reverse();
        let found = Found { tool, listed_in: Vec::new(), items: Vec::new(), left_out: Vec::new() };
        let mut search = Search { paths, configured, project, found, has_trace: false };
        search.found.listed_in = search.entries().map(|entry| entry.origin.clone()).collect();
        search
    }

    pub fn finish(mut self) -> Option<Found> {
        let is_typed =
            |item: &&Item| matches!(item.piece, Piece::Setting { .. } | Piece::Listed { .. } | Piece::Fact { .. });
        let mut entries: BTreeMap<PathBuf, u32> = BTreeMap::new();
        self.found.items.iter().filter(is_typed).for_each(|item| *entries.entry(item.source.clone()).or_default() += 1);
        for (file, _) in entries.into_iter().filter(|(_, entries)| *entries > MAX_ENTRIES) {
            self.found.items.retain(|item| item.source != file);
            self.leave_out(&file, "the file", format!("it has over {} entries", thousands(MAX_ENTRIES)));
        }
        self.is_present().then_some(self.found)
    }

    /// For a trace of the tool that may hold nothing to bring over.
    pub fn mark_present(&mut self) {
        self.has_trace = true;
    }

    pub fn is_present(&self) -> bool {
        let Found { listed_in, items, left_out, .. } = &self.found;
        self.has_trace || !listed_in.is_empty() || !items.is_empty() || !left_out.is_empty()
    }

    /// The tool's entries in OpenCode's configs.
    pub fn entries(&self) -> impl Iterator<Item = &'a Rival> + use<'a> {
        let tool = self.found.tool;
        self.configured.rivals.iter().filter(move |rival| rival.title == tool)
    }

    /// Lowest priority first.
    pub fn layers(&self) -> Vec<Layer> {
        Layer::global(self.paths).into_iter().chain(self.project.iter().cloned().map(Layer::Project)).collect()
    }

    /// The layer that reaches as far as a config file does.
    pub fn layer_of(&self, file: &Path) -> Layer {
        let holds = |layer: &Layer| file.parent().is_some_and(|dir| layer.dirs().iter().any(|own| own == dir));
        self.layers().into_iter().find(holds).unwrap_or_else(|| Layer::shared(self.paths))
    }

    pub fn add(&mut self, source: &Path, piece: Piece) {
        self.found.items.push(Item { source: source.to_owned(), piece });
    }

    pub fn carry(&mut self, source: &Path, session: &str, carried: Carried) {
        self.add(source, Piece::ForSession { session: session.to_owned(), carried });
    }

    pub fn leave_out(&mut self, source: &Path, what: impl Display, why: impl Display) {
        self.found.left_out.push(LeftOut { source: source.to_owned(), what: what.to_string(), why: why.to_string() });
    }

    /// Makes the tool's slash commands work, if there is any sign of it.
    pub fn keep_prefixes(&mut self, prefixes: &[&str]) {
        let layer = Layer::shared(self.paths);
        for prefix in prefixes.iter().filter(|_| self.is_present()).collect::<Vec<_>>() {
            let piece =
                Piece::Listed { layer: layer.clone(), key: vec!["aliases".to_owned()], value: (*prefix).into() };
            self.add(&layer.dir(), piece);
        }
    }

    /// `None` if there is no such file, or if it cannot be read, which is noted.
    pub fn text(&mut self, file: &Path) -> Option<String> {
        let metadata = file.metadata().ok()?;
        self.has_trace = true;
        let bytes = match () {
            // What is read here goes to the provider, so a cloned project must not point it at a file of the user's.
            _ if self.leaves_project(file) => Err("a link leads it out of the project".to_owned()),
            _ if !metadata.is_file() => Err("it is not a regular file".to_owned()),
            _ if metadata.len() > MAX_MEBIBYTES << 20 => Err(format!("it is over {MAX_MEBIBYTES} MiB")),
            _ => fs::read(file).map_err(|error| error.to_string()),
        };
        let text = bytes.map(|bytes| jsonc::decode(&bytes));
        self.or_note(file, text)
    }

    /// For text that is brought over word for word.
    pub fn prose(&mut self, file: &Path) -> Option<String> {
        let text = self.text(file)?;
        let is_garbled = text.contains(['\0', char::REPLACEMENT_CHARACTER]);
        self.or_note(file, if is_garbled { Err("it is not UTF-8; save it as that") } else { Ok(text) })
    }

    pub fn settings(&mut self, file: &Path) -> Option<Value> {
        let text = self.prose(file)?;
        let parsed = jsonc::parse(&text).map(|parsed| parsed.value.map(Value::from));
        let value = self.or_note(file, parsed)??;
        self.or_note(file, if value.is_object() { Ok(value) } else { Err("it does not hold a JSON object") })
    }

    pub fn or_note<T>(&mut self, file: &Path, read: Result<T, impl Display>) -> Option<T> {
        read.map_err(|why| self.leave_out(file, "the file", why)).ok()
    }

    fn leaves_project(&self, file: &Path) -> bool {
        let own = Layer::global(self.paths).into_iter().map(|layer| layer.dir());
        let mut own = own.chain([self.paths.host_data_dir(), self.paths.host_state_dir()]);
        !own.any(|dir| file.starts_with(dir)) && secateur_setup::leaves_project(file, &self.project[0])
    }

    /// The rows of a query on each of OpenCode's databases that has `table`. A build from source has one of its own.
    pub fn rows<T>(
        &mut self,
        table: &str,
        query: &str,
        read: impl Fn(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Vec<(PathBuf, T)> {
        let data_dir = self.paths.host_data_dir();
        let mut files = files_in(&data_dir, "db");
        files.extend(Some(Database::path(&data_dir)).filter(|file| file.is_file() && !files.contains(file)));
        let ask = |file: &Path| -> rusqlite::Result<Vec<T>> {
            let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            database.busy_timeout(Duration::from_secs(5))?;
            if !database.table_exists(None, table)? {
                return Ok(Vec::new());
            }
            database.prepare(query)?.query_map([], &read)?.collect()
        };
        let rows = files
            .iter()
            .flat_map(|file| self.or_note(file, ask(file)).into_iter().flatten().map(|row| (file.clone(), row)));
        rows.collect()
    }
}

/// In the order of their names.
pub fn files_in(dir: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|own| own == extension));
    files.sort();
    files
}
