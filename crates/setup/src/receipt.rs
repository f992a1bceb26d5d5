//! What `install` did, so that `uninstall` can undo it and can tell which projects still need the program.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, Paths, files};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Receipt {
    pub version: Option<String>,
    /// The config files that register the plugin.
    pub configs: BTreeMap<PathBuf, Additions>,
}

/// What had to be created to hold an entry.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Additions {
    pub file: bool,
    pub lists: BTreeSet<String>,
}

impl Receipt {
    /// A lost or damaged receipt only makes `uninstall` less tidy.
    pub fn read(paths: &Paths) -> Self {
        fs::read(Self::path(paths)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn note(&mut self, config: &Path) -> &mut Additions {
        self.configs.entry(config.to_owned()).or_default()
    }

    pub fn save(&self, paths: &Paths) -> Result<(), Error> {
        let path = Self::path(paths);
        let bytes = serde_json::to_vec_pretty(self).map_err(Into::into);
        bytes.and_then(|bytes| files::replace(&path, &bytes, None)).map_err(Error::io("write", &path))
    }

    pub fn path(paths: &Paths) -> PathBuf {
        paths.data_dir().join("installed.json")
    }
}
