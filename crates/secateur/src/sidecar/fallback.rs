//! Each session's newest patch as a plain file, which the plugin applies by itself when the engine is down.

use std::io;
use std::path::{Path, PathBuf};

use secateur_opencode::patch::Patch;

pub struct Folder(PathBuf);

impl Folder {
    pub fn new(data_dir: &Path) -> Folder {
        Folder(data_dir.join("patches"))
    }

    /// `plugin/fallback.ts` derives the same name.
    fn path(&self, session: &str) -> PathBuf {
        self.0.join(session.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-") + ".json")
    }

    pub fn write(&self, session: &str, patch: &Patch) -> io::Result<()> {
        if *patch == Patch::default() {
            return std::fs::remove_file(self.path(session))
                .or_else(|e| if e.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(e) });
        }
        secateur_setup::replace_file(&self.path(session), &serde_json::to_vec(patch)?, |_| Ok(()))
    }
}
