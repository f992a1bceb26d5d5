//! Which files each line of OpenCode reads, and which plugins it loads from them.

use std::fs;
use std::path::{Path, PathBuf};

use crate::entry::{Entry, ListKey, MAX_PLUGINS};
use crate::host_config::{Configs, INLINE_CONFIG, TUI_NAMES};
use crate::paths::{PROJECT_DIR, Paths};
use crate::unique::unique;

/// Lowest priority first.
pub(crate) const CONFIG_NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
/// OpenCode 2 needs no entry in it, but starts it as a copy of the global `tui.json`, entries included.
const SECOND_HOST_TUI_NAME: &str = "cli.json";
/// Only OpenCode 1 reads it, and only in its global directory.
const LEGACY_CONFIG_NAME: &str = "config.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Host {
    One,
    Two,
}

impl Host {
    pub const ALL: [Self; 2] = [Self::One, Self::Two];

    pub fn name(self) -> &'static str {
        match self {
            Self::One => "OpenCode 1",
            Self::Two => "OpenCode 2",
        }
    }

    /// The config files that apply in `directory`, or everywhere if there is none. Lowest priority first.
    pub fn config_files(self, paths: &Paths, directory: Option<&Path>) -> Vec<PathBuf> {
        let global = match self {
            Self::One => first_host_global_files(paths),
            Self::Two => files_in(&paths.shared_config_dir()),
        };
        let dirs = [self.project_dirs(paths, directory), self.config_dirs(paths, directory)].concat();
        let local = dirs.iter().flat_map(|dir| files_in(dir));
        unique(global.into_iter().chain(paths.custom_config_file()).chain(local).chain([INLINE_CONFIG.into()]))
    }

    /// What the host would load, lowest priority first. It may name a plugin more than once.
    pub fn entries(self, paths: &Paths, directory: Option<&Path>, configs: &Configs) -> Vec<Entry> {
        let mut hidden = Vec::new();
        if self == Self::One {
            let winner = winning_global_list(paths, configs);
            hidden.extend(first_host_global_files(paths).into_iter().filter(|file| Some(file) != winner.as_ref()));
        }
        let files = self.config_files(paths, directory).into_iter().filter(|file| !hidden.contains(file));
        let listed = files.filter_map(|file| configs.get(&file)).flat_map(|config| config.entries(paths));
        let listed = listed.filter(|entry| self == Self::Two || entry.is_in(ListKey::Shared));
        self.config_dirs(paths, directory).iter().flat_map(|dir| self.loose_plugins(dir)).chain(listed).collect()
    }

    /// Like `config_files`, for the TUI. Their lists add up.
    pub fn tui_files(self, paths: &Paths, directory: Option<&Path>) -> Vec<PathBuf> {
        if self == Self::Two {
            return vec![paths.shared_config_dir().join(SECOND_HOST_TUI_NAME)];
        }
        // This search does not stop at the worktree root.
        let above = directory.map(|directory| paths.dirs_down_to(directory)).unwrap_or_default();
        let dirs = [above, self.config_dirs(paths, directory)].concat();
        let global = tui_files_in(&paths.host_config_dir()).into_iter().chain(paths.custom_tui_file());
        unique(global.chain(dirs.iter().flat_map(|dir| tui_files_in(dir))))
    }

    pub fn all_files(self, paths: &Paths, directory: Option<&Path>) -> Vec<PathBuf> {
        [self.config_files(paths, directory), self.tui_files(paths, directory)].concat()
    }

    fn project_dirs(self, paths: &Paths, directory: Option<&Path>) -> Vec<PathBuf> {
        match (self, directory) {
            (_, None) => Vec::new(),
            (Self::One, Some(directory)) => paths.project_dirs(directory),
            (Self::Two, Some(directory)) => paths.dirs_down_to(directory),
        }
    }

    /// The directories that may hold a config and loose plugins.
    fn config_dirs(self, paths: &Paths, directory: Option<&Path>) -> Vec<PathBuf> {
        let project = self.project_dirs(paths, directory).into_iter().map(|dir| dir.join(PROJECT_DIR));
        match self {
            Self::One => {
                let last = [paths.home().join(PROJECT_DIR)].into_iter().chain(paths.custom_config_dir());
                unique([paths.host_config_dir()].into_iter().chain(project.rev()).chain(last))
            }
            Self::Two => unique([paths.shared_config_dir()].into_iter().chain(project)),
        }
    }

    fn loose_plugins(self, config_dir: &Path) -> Vec<Entry> {
        let listings = ["plugin", "plugins"].into_iter().filter_map(|name| fs::read_dir(config_dir.join(name)).ok());
        let mut found: Vec<_> = listings.flatten().flatten().map(|item| item.path()).collect();
        found.retain(|path| {
            let is_script = path.is_file() && path.extension().is_some_and(|kind| kind == "ts" || kind == "js");
            is_script || self == Self::Two && path.is_dir()
        });
        found.sort();
        found.into_iter().take(MAX_PLUGINS).map(Entry::loose).collect()
    }
}

/// Every config that either host reads in `directory`, or everywhere if there is none.
pub(crate) fn applying_files(paths: &Paths, directory: Option<&Path>) -> Vec<PathBuf> {
    Host::ALL.map(|host| host.all_files(paths, directory)).concat()
}

/// What OpenCode 1's TUI would load. OpenCode 2 finds the TUI half through the server's entry.
pub(crate) fn tui_entries(paths: &Paths, directory: Option<&Path>, configs: &Configs) -> Vec<Entry> {
    let files = Host::One.tui_files(paths, directory);
    let listed = files.iter().filter_map(|file| configs.get(file)).flat_map(|config| config.entries(paths));
    listed.filter(|entry| entry.is_in(ListKey::Shared)).collect()
}

/// Among OpenCode 1's global files the last `plugin` list replaces the others. Everywhere else lists add up.
pub(crate) fn winning_global_list(paths: &Paths, configs: &Configs) -> Option<PathBuf> {
    let has_list = |file: &PathBuf| configs.get(file).is_some_and(|config| config.has_list(ListKey::Shared));
    first_host_global_files(paths).into_iter().rfind(has_list)
}

pub(crate) fn files_in(dir: &Path) -> Vec<PathBuf> {
    CONFIG_NAMES.iter().map(|name| dir.join(name)).collect()
}

pub(crate) fn tui_files_in(dir: &Path) -> [PathBuf; 2] {
    TUI_NAMES.map(|name| dir.join(name))
}

pub(crate) fn first_host_global_files(paths: &Paths) -> Vec<PathBuf> {
    let dir = paths.host_config_dir();
    [vec![dir.join(LEGACY_CONFIG_NAME)], files_in(&dir)].concat()
}
