//! What outlasts a crash or a compaction.
//!
//! A cloned project can bring its own `.secateur/`, so whatever a session takes up is vouched for by a file under
//! Secateur's data directory.

mod brief;
pub mod guard_files;
pub mod handover;
pub mod readiness;
mod sheet;
pub mod snapshots;
pub mod summary;

use anyhow::Result;
use secateur_setup::Paths;
use secateur_store::SessionRow;

use crate::folder::Folder;
pub use brief::Brief;

const GUARD: &str = "guard";

fn own_folder(paths: &Paths, session: &str) -> Result<Folder> {
    Folder::chosen(&paths.data_dir())?.subfolder(GUARD)?.subfolder(session)
}

fn existing_own_folder(paths: &Paths, session: &str) -> Option<Folder> {
    Folder::existing(&paths.data_dir(), &[GUARD, session])
}

/// Deletes the data directory's guard files, snapshots and rescue of a session.
pub fn erase(paths: &Paths, row: &SessionRow) -> Result<()> {
    if let Some(folder) = existing_own_folder(paths, &row.alias) {
        std::fs::remove_dir_all(folder.path())?;
    }
    handover::erase(paths, row)
}
