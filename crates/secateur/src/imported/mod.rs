//! Puts what `secateur_import` has found in its places.
//!
//! Secateur numbers a session's messages only once it has seen a request of it, so whatever is about messages
//! [waits](waiting) for that request.

mod branches;
mod bring;
mod receipts;
pub mod waiting;

use anyhow::Result;
use secateur_setup::Paths;

use crate::folder::Folder;
pub use bring::{Bringer, Fate};

const FOLDER: &str = "import";

fn own_folder(paths: &Paths) -> Result<Folder> {
    Folder::chosen(&paths.data_dir())?.subfolder(FOLDER)
}
