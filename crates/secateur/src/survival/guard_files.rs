//! A session's files in `.secateur/guard/`. Each has a copy as it was written, which tells whether it was edited.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use secateur_setup::Paths;
use secateur_store::SessionRow;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::sheet::{SHEETS, substance};
use super::{Brief, GUARD, existing_own_folder, own_folder, summary};
use crate::folder::{self, Folder};

pub struct GuardFiles {
    shown: Folder,
    as_written: Folder,
}

/// What the user changed in one file.
pub struct Edited {
    pub name: &'static str,
    pub patch: Map<String, Value>,
}

#[derive(Default, Serialize)]
pub struct Refreshed {
    pub files: Vec<PathBuf>,
    /// Left as they are.
    pub edited: Vec<PathBuf>,
}

/// Each file's name and text.
pub fn render(brief: &Brief) -> Vec<(&'static str, String)> {
    let memory = json!(brief.memory);
    let sheets = SHEETS.iter().map(|sheet| (sheet.name, sheet.render(&memory)));
    sheets.chain([("situation.md", summary::situation(brief))]).collect()
}

impl GuardFiles {
    pub fn create(paths: &Paths, row: &SessionRow) -> Result<GuardFiles> {
        let shown = Folder::in_project(Path::new(&row.directory))?.subfolder(GUARD)?.subfolder(&row.alias)?;
        Ok(GuardFiles { shown, as_written: own_folder(paths, &row.alias)? })
    }

    pub fn existing(paths: &Paths, row: &SessionRow) -> Option<GuardFiles> {
        let shown = Folder::existing(Path::new(&row.directory), &[folder::NAME, GUARD, &row.alias])?;
        Some(GuardFiles { shown, as_written: existing_own_folder(paths, &row.alias)? })
    }

    /// A file that `guard` never wrote has no edits, whatever it says.
    pub fn edits(&self, brief: &Brief) -> Result<Vec<Edited>> {
        let (memory, mut edits) = (json!(brief.memory), Vec::new());
        for sheet in &SHEETS {
            let Some((written, shown)) = self.as_written.read(sheet.name)?.zip(self.shown.read(sheet.name)?) else {
                continue;
            };
            if !substance(&written).eq(substance(&shown)) {
                let patch = sheet.edits(&written, &shown, &memory);
                let patch =
                    patch.map_err(|error| anyhow!("{}: {error}", self.shown.path().join(sheet.name).display()))?;
                edits.push(Edited { name: sheet.name, patch });
            }
        }
        Ok(edits)
    }

    /// Whether the files are as `refresh` would write them.
    pub fn show(&self, brief: &Brief) -> bool {
        let is_current = |(name, text): &(&str, String)| {
            self.shown.read(name).ok().flatten().is_some_and(|shown| substance(&shown).eq(substance(text)))
        };
        render(brief).iter().all(is_current)
    }

    /// Writes every file but those with edits that are not among the `applied`.
    pub fn refresh(&self, brief: &Brief, applied: &[Edited]) -> Result<Refreshed> {
        let mut refreshed = Refreshed::default();
        for (name, text) in render(brief) {
            let written = self.as_written.read(name)?;
            let is_ours = |shown: String| written.iter().chain([&text]).any(|own| substance(own).eq(substance(&shown)));
            if applied.iter().any(|edited| edited.name == name) || self.shown.read(name)?.is_none_or(is_ours) {
                refreshed.files.push(self.shown.write(name, &text)?);
                self.as_written.write(name, &text)?;
            } else {
                refreshed.edited.push(self.shown.path().join(name));
            }
        }
        Ok(refreshed)
    }
}
