//! How far an install reaches, and which configs it may edit.

use std::path::{Path, PathBuf};

use crate::host::{Host, files_in, first_host_global_files, tui_files_in};
use crate::paths::PROJECT_DIR;
use crate::project::{normalize, project_root};
use crate::unique::unique;
use crate::{Error, Paths};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Global,
    /// The project that this directory is in.
    Project(PathBuf),
}

impl Scope {
    pub(crate) fn project(&self) -> Option<&Path> {
        match self {
            Self::Global => None,
            Self::Project(directory) => Some(directory),
        }
    }
}

/// The files that `install` and `uninstall` may edit, lowest priority first.
pub(crate) struct ScopeFiles {
    pub server: Vec<PathBuf>,
    tui: Vec<PathBuf>,
}

impl ScopeFiles {
    pub fn all(&self) -> Vec<PathBuf> {
        [&self.server[..], &self.tui].concat()
    }
}

pub(crate) fn scope_files(paths: &Paths, scope: &Scope) -> Result<ScopeFiles, Error> {
    let Scope::Project(directory) = scope else {
        let custom = files_in(&paths.shared_config_dir());
        let server = unique(first_host_global_files(paths).into_iter().chain(paths.custom_config_file()).chain(custom));
        let tui = [paths.host_config_dir(), paths.shared_config_dir()].into_iter().flat_map(|dir| tui_files_in(&dir));
        let tui = unique(tui.chain(paths.custom_tui_file()).chain(Host::Two.tui_files(paths, None)));
        return Ok(ScopeFiles { server, tui });
    };
    if !directory.is_dir() {
        return Err(Error::NoProject(directory.clone()));
    }
    let (root, directory) = (project_root(directory), normalize(directory));
    let mut dirs: Vec<_> = directory.ancestors().take_while(|dir| dir.starts_with(&root)).collect();
    dirs.reverse();
    let dirs = dirs.into_iter().flat_map(|dir| [dir.join(PROJECT_DIR), dir.to_owned()]);
    Ok(ScopeFiles {
        server: dirs.clone().flat_map(|dir| files_in(&dir)).collect(),
        tui: dirs.flat_map(|dir| tui_files_in(&dir)).collect(),
    })
}
