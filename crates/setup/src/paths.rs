//! Where OpenCode and Secateur keep their files.

use std::collections::HashMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::project::{normalize, worktree_root};
use crate::unique::unique;

/// The directory in which a project keeps its OpenCode files.
pub(crate) const PROJECT_DIR: &str = ".opencode";
pub(crate) const SETTINGS_FILE: &str = "secateur.jsonc";
/// Lowest priority first.
pub(crate) const SETTINGS_FILES: [&str; 2] = ["secateur.json", SETTINGS_FILE];

/// A home directory and an environment. It is not `Debug`, because environments hold keys.
#[derive(Clone)]
pub struct Paths {
    home: PathBuf,
    vars: HashMap<OsString, OsString>,
}

impl Paths {
    pub fn from_env() -> Result<Self, Error> {
        let home = env::home_dir().filter(|home| home.is_absolute()).ok_or(Error::NoHome)?;
        Ok(Self { home, vars: env::vars_os().collect() })
    }

    /// The paths of a user whose environment is empty.
    pub fn new(home: &Path) -> Self {
        Self { home: normalize(home), vars: HashMap::new() }
    }

    pub fn with_var(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.vars.insert(name.into(), value.into());
        self
    }

    /// Secateur's own directory.
    pub fn data_dir(&self) -> PathBuf {
        self.data_home().join("secateur")
    }

    pub fn host_data_dir(&self) -> PathBuf {
        self.data_home().join("opencode")
    }

    pub fn host_state_dir(&self) -> PathBuf {
        self.xdg("XDG_STATE_HOME", ".local/state").join("opencode")
    }

    /// OpenCode's global config directory.
    pub fn host_config_dir(&self) -> PathBuf {
        self.xdg("XDG_CONFIG_HOME", ".config").join("opencode")
    }

    /// `$OPENCODE_CONFIG_DIR`.
    pub fn custom_config_dir(&self) -> Option<PathBuf> {
        self.path_var("OPENCODE_CONFIG_DIR")
    }

    /// `$OPENCODE_CONFIG`.
    pub(crate) fn custom_config_file(&self) -> Option<PathBuf> {
        self.path_var("OPENCODE_CONFIG")
    }

    /// Every place where settings for `directory` may be, lowest priority first.
    pub fn config_files(&self, directory: &Path) -> Vec<PathBuf> {
        let project = self.project_dirs(directory).into_iter().flat_map(|dir| [dir.clone(), dir.join(PROJECT_DIR)]);
        let dirs = [self.host_config_dir()].into_iter().chain(self.custom_config_dir()).chain(project);
        unique(dirs).iter().flat_map(|dir| SETTINGS_FILES.map(|name| dir.join(name))).collect()
    }

    /// The one global directory that both hosts read.
    pub(crate) fn shared_config_dir(&self) -> PathBuf {
        self.custom_config_dir().unwrap_or_else(|| self.host_config_dir())
    }

    pub(crate) fn custom_tui_file(&self) -> Option<PathBuf> {
        self.path_var("OPENCODE_TUI_CONFIG")
    }

    pub(crate) fn host_cache_dir(&self) -> PathBuf {
        self.xdg("XDG_CACHE_HOME", ".cache").join("opencode")
    }

    pub(crate) fn home(&self) -> &Path {
        &self.home
    }

    /// From the worktree root down to `directory`. Outside a repository, OpenCode starts at the top of the disk.
    pub(crate) fn project_dirs(&self, directory: &Path) -> Vec<PathBuf> {
        let root = worktree_root(directory).unwrap_or_default();
        self.dirs_down_to(directory).into_iter().filter(|dir| dir.starts_with(&root)).collect()
    }

    /// From the top of the disk down to `directory`, unless project config is switched off.
    pub(crate) fn dirs_down_to(&self, directory: &Path) -> Vec<PathBuf> {
        if self.is_on("OPENCODE_DISABLE_PROJECT_CONFIG") {
            return Vec::new();
        }
        let mut dirs: Vec<_> = normalize(directory).ancestors().map(Path::to_owned).collect();
        dirs.reverse();
        dirs
    }

    pub fn var(&self, name: &str) -> Option<&OsStr> {
        self.vars.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// Reads a switch as OpenCode does.
    pub(crate) fn is_on(&self, name: &str) -> bool {
        self.var(name).is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
    }

    fn data_home(&self) -> PathBuf {
        self.xdg("XDG_DATA_HOME", ".local/share")
    }

    /// OpenCode follows XDG on macOS and Windows too.
    fn xdg(&self, name: &str, default: &str) -> PathBuf {
        self.path_var(name).unwrap_or_else(|| normalize(&self.home.join(default)))
    }

    fn path_var(&self, name: &str) -> Option<PathBuf> {
        self.var(name).map(|value| normalize(Path::new(value)))
    }
}
