//! Writes parts to a file, so that the model can search or process more than its window holds.

use std::path::Path;

use anyhow::Result;
use secateur_core::recall::{document, label};
use secateur_core::select::Among;
use secateur_core::text::{count, inline};
use secateur_store::SessionRow;

use crate::desk::Desk;
use crate::folder::{self, Folder};

const FOLDER: &str = "saved";
const KEPT: usize = 20;

pub fn save(desk: &Desk, target: &str) -> Result<String> {
    let selection = desk.select(target, Among::All)?;
    let text = match desk.parts(&selection)?.as_slice() {
        [(_, content)] => document(content),
        parts => parts
            .iter()
            .map(|(id, content)| format!("[{id} {}]\n{}\n\n", inline(&label(content), 300), document(content)))
            .collect(),
    };
    let folder = Folder::in_project(Path::new(&desk.row.directory))?.subfolder(FOLDER)?.subfolder(&desk.row.alias)?;
    folder.keep_newest("", KEPT - 1)?;
    let path = folder.write(&format!("{selection}.txt"), &text)?;
    Ok(format!("Saved {selection} to {}: {}.", path.display(), count(text.lines().count() as u64, "line")))
}

pub fn erase_saved(row: &SessionRow) -> std::io::Result<()> {
    let folder = Folder::existing(Path::new(&row.directory), &[folder::NAME, FOLDER, &row.alias]);
    folder.map_or(Ok(()), |folder| std::fs::remove_dir_all(folder.path()))
}
