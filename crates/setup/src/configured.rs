//! What OpenCode's configs say, for bringing another tool's settings over.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::host::{Host, applying_files, tui_entries};
use crate::host_config::Configs;
use crate::unique::unique;
use crate::{Paths, rivals};

/// It is not `Debug`, because configs hold keys.
pub struct Configured {
    pub files: Vec<(PathBuf, Value)>,
    pub rivals: Vec<Rival>,
}

/// An entry for another context manager.
#[derive(PartialEq)]
pub struct Rival {
    pub title: &'static str,
    pub origin: PathBuf,
    pub options: Option<Value>,
}

impl Configured {
    pub fn read(paths: &Paths, directory: &Path) -> Configured {
        let directory = Some(directory);
        let configs = Configs::read(applying_files(paths, directory), paths);
        let entries = Host::ALL.into_iter().flat_map(|host| host.entries(paths, directory, &configs));
        let rivals = entries.chain(tui_entries(paths, directory, &configs)).filter_map(|entry| {
            let title = rivals::known_title(&entry)?;
            Some(Rival { title, origin: entry.origin, options: entry.listing.and_then(|listing| listing.options) })
        });
        Configured {
            rivals: unique(rivals),
            files: configs.readable.into_iter().map(|config| (config.file, config.value)).collect(),
        }
    }
}
