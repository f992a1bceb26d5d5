//! Writes one piece. What the user has in Secateur already always wins.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use secateur_core::memory::Memory;
use secateur_core::settings::Settings;
use secateur_core::threads::Thread;
use secateur_import::Piece;
use secateur_setup::{Addition, Layer};
use secateur_store::Store;
use serde_json::{Value, json};

use super::receipts::Receipts;
use super::{branches, waiting};
use crate::config::{self, PROMPTS_FOLDER};
use crate::folder::Folder;
use crate::place::Place;

pub enum Fate {
    Brought,
    /// It came with an earlier import, or the user had the same.
    Present,
}

pub struct Bringer<'a> {
    place: &'a Place,
    receipts: Receipts,
    is_dry_run: bool,
}

impl<'a> Bringer<'a> {
    pub fn new(place: &'a Place, is_dry_run: bool) -> Bringer<'a> {
        Bringer { place, receipts: Receipts::read(&place.paths), is_dry_run }
    }

    /// An error says why the piece is left out. The next import tries it again.
    pub fn bring(&mut self, piece: &Piece) -> Result<Fate> {
        if self.receipts.has(piece) {
            return Ok(Fate::Present);
        }
        match piece {
            Piece::Setting { key, value, .. } => check(key, value.clone())?,
            Piece::Listed { key, value, .. } => check(key, json!([value]))?,
            _ => {}
        }
        let fate = if self.is_dry_run { Fate::Brought } else { self.write(piece)? };
        self.receipts.add(piece);
        Ok(fate)
    }

    pub fn finish(self) -> Result<()> {
        if self.is_dry_run { Ok(()) } else { self.receipts.save(&self.place.paths) }
    }

    fn write(&self, piece: &Piece) -> Result<Fate> {
        match piece {
            Piece::Setting { layer, key, value } => fate_of(layer.set(key, value)?),
            Piece::Listed { layer, key, value } => fate_of(layer.push(key, value)?),
            Piece::Prompt { layer, name, text } => add_prompt(layer, name, text),
            Piece::Fact { directory, text } => self.add_fact(directory, text),
            Piece::Thread { directory, thread } => self.add_thread(directory, thread),
            Piece::Branch(branch) => branches::add(&self.store()?, &self.place.paths, branch),
            Piece::ForSession { session, carried } => {
                waiting::add(&self.place.paths, session, carried).map(|()| Fate::Brought)
            }
        }
    }

    fn store(&self) -> Result<Store> {
        Ok(Store::open(&self.place.paths.data_dir())?)
    }

    fn add_fact(&self, directory: &Path, text: &str) -> Result<Fate> {
        let (store, project) = (self.store()?, config::project(&directory.to_string_lossy()));
        let mut facts = store.project_facts(&project)?;
        if facts.values().any(|fact| fact == text) {
            return Ok(Fate::Present);
        }
        let key = (1..).map(|n| format!("core{n}")).find(|key| !facts.contains_key(key)).unwrap_or_default();
        facts.insert(key.clone(), text.to_owned());
        let cap = config::load(&self.place.paths, directory, None).value.memory_tokens;
        ensure!(
            Memory::default().tokens(&facts) <= cap / 2,
            "the project's facts would take over half of `memoryTokens`; raise that and import again"
        );
        let writer = store.write_shared()?;
        writer.put_fact(&project, &key, Some(text), 0)?;
        writer.commit()?;
        Ok(Fate::Brought)
    }

    fn add_thread(&self, directory: &str, thread: &Thread) -> Result<Fate> {
        let (store, project) = (self.store()?, config::project(directory));
        let is_same = |own: &Thread| (&own.title, &own.description) == (&thread.title, &thread.description);
        if store.threads(&project)?.iter().any(is_same) {
            return Ok(Fate::Present);
        }
        let writer = store.write_shared()?;
        writer.put_thread(&project, thread, 0)?;
        writer.commit()?;
        Ok(Fate::Brought)
    }
}

/// Refuses a value that the settings would not take.
fn check(key: &[String], value: Value) -> Result<()> {
    let nested = key.iter().rfold(value, |value, name| json!({ name: value }));
    let loaded = secateur_config::load::<Settings>(&[], Some(&nested));
    let (_, bad_keys) = secateur_tui::keys::Keymap::new(&loaded.value.keys);
    let mut problems = loaded.problems.into_iter().map(|problem| problem.message).chain(bad_keys);
    problems.next().map_or(Ok(()), |problem| bail!("{problem}"))
}

fn fate_of(addition: Addition) -> Result<Fate> {
    match addition {
        Addition::Added => Ok(Fate::Brought),
        Addition::Present => Ok(Fate::Present),
        Addition::Overruled(file) => bail!("{} has another value, which stays", file.display()),
    }
}

fn add_prompt(layer: &Layer, name: &str, text: &str) -> Result<Fate> {
    let folder = Folder::chosen(&layer.dir())?.subfolder(PROMPTS_FOLDER)?;
    let name = format!("{name}.md");
    match folder.read(&name)? {
        Some(own) if own == text => Ok(Fate::Present),
        Some(_) => bail!("{} has another text, which stays", folder.path().join(name).display()),
        None => folder.write(&name, text).map(|_| Fate::Brought),
    }
}
