//! A session's saved briefs, under the data directory.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use secateur_setup::Paths;

use super::{Brief, existing_own_folder, own_folder};
use crate::folder::Folder;

const PREFIX: &str = "snapshot-";
const KEPT: usize = 20;

pub fn save(paths: &Paths, brief: &Brief) -> Result<PathBuf> {
    let folder = own_folder(paths, &brief.session)?;
    for name in newest_first(&folder).iter().skip(KEPT - 1) {
        folder.remove(name)?;
    }
    folder.write(&format!("{PREFIX}{:013}.json", brief.time), serde_json::to_vec_pretty(brief)?)
}

pub fn latest(paths: &Paths, session: &str) -> Option<Brief> {
    let folder = existing_own_folder(paths, session)?;
    serde_json::from_slice(&fs::read(folder.path().join(newest_first(&folder).first()?)).ok()?).ok()
}

fn newest_first(folder: &Folder) -> Vec<String> {
    let entries = fs::read_dir(folder.path()).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|name| name.starts_with(PREFIX)).collect();
    names.sort_by(|a, b| b.cmp(a));
    names
}
