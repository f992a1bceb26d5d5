//! A session's saved briefs, under the data directory.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use secateur_setup::Paths;

use super::{Brief, existing_own_folder, own_folder};

const PREFIX: &str = "snapshot-";
const KEPT: usize = 20;

pub fn save(paths: &Paths, brief: &Brief) -> Result<PathBuf> {
    let folder = own_folder(paths, &brief.session)?;
    folder.keep_newest(PREFIX, KEPT - 1)?;
    folder.write(&format!("{PREFIX}{:013}.json", brief.time), serde_json::to_vec_pretty(brief)?)
}

pub fn latest(paths: &Paths, session: &str) -> Option<Brief> {
    let folder = existing_own_folder(paths, session)?;
    serde_json::from_slice(&fs::read(folder.path().join(folder.newest_first(PREFIX).first()?)).ok()?).ok()
}
