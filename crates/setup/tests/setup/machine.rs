//! A scratch home directory with a repository in `project`.

use std::fs;
use std::path::PathBuf;

use secateur_setup::{Bundle, Installed, Level, Paths, Scope, Uninstalled};
use serde_json::Value;
use tempfile::TempDir;

pub const JSON: &str = ".config/opencode/opencode.json";
pub const JSONC: &str = ".config/opencode/opencode.jsonc";
pub const LEGACY: &str = ".config/opencode/config.json";
pub const PROJECT_JSON: &str = "project/opencode.json";
pub const TUI_JSON: &str = ".config/opencode/tui.json";
pub const TUI_JSONC: &str = ".config/opencode/tui.jsonc";
pub const PROJECT_TUI: &str = "project/tui.jsonc";
pub const PLUGIN: &str = ".local/share/secateur/plugin";
pub const BINARY: &str = ".local/share/secateur/bin/secateur";
pub const MANIFEST: &str = r#"{"name": "opencode-secateur"}"#;

/// In texts, `$HOME` stands for the home directory and `$PLUGIN` for the installed plugin.
pub struct Machine {
    home: TempDir,
    pub paths: Paths,
    pub binary: PathBuf,
    pub version: &'static str,
    pub plugin: Vec<(&'static str, &'static str)>,
}

impl Machine {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let plugin = vec![("package.json", MANIFEST), ("server.ts", "// server"), ("hosts/one.ts", "// one")];
        let (paths, binary) = (Paths::new(home.path()), home.path().join("build/secateur"));
        let machine = Self { home, paths, binary, version: "1.0.0", plugin };
        for (name, text) in [("build/secateur", "binary"), ("project/.git/HEAD", "")].iter().chain(files) {
            machine.write(name, text);
        }
        machine
    }

    pub fn with_var(mut self, name: &str, value: &str) -> Self {
        self.paths = self.paths.clone().with_var(name, self.expand(value));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), self.expand(text)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        self.abbreviate(&fs::read_to_string(self.path(name)).unwrap())
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn bundle(&self) -> Bundle<'_> {
        Bundle { version: self.version, binary: &self.binary, plugin: &self.plugin, schema: "{}" }
    }

    pub fn project(&self) -> Scope {
        Scope::Project(self.path("project"))
    }

    pub fn install(&self, scope: Scope) -> Installed {
        secateur_setup::install(&self.paths, scope, &self.bundle()).unwrap()
    }

    pub fn install_error(&self, scope: Scope) -> String {
        self.abbreviate(&secateur_setup::install(&self.paths, scope, &self.bundle()).unwrap_err().to_string())
    }

    pub fn uninstall(&self, scope: Scope) -> Uninstalled {
        secateur_setup::uninstall(&self.paths, scope).unwrap()
    }

    /// The doctor's warnings and problems in `project`. Each must come with a fix.
    pub fn complaints(&self) -> Vec<String> {
        let findings = secateur_setup::doctor(&self.paths, &self.path("project"), &self.bundle());
        assert!(findings.iter().all(|finding| finding.fix.is_none() == (finding.level == Level::Ok)));
        let complaints = findings.iter().filter(|finding| finding.level != Level::Ok);
        complaints.map(|finding| self.abbreviate(&format!("{:?}: {}", finding.level, finding.message))).collect()
    }

    fn expand(&self, text: &str) -> String {
        text.replace("$PLUGIN", &format!("$HOME/{PLUGIN}")).replace("$HOME", self.home.path().to_str().unwrap())
    }

    fn abbreviate(&self, text: &str) -> String {
        text.replace(self.home.path().to_str().unwrap(), "$HOME").replace(&format!("$HOME/{PLUGIN}"), "$PLUGIN")
    }
}
