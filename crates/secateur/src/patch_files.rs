//! Each session's newest patch as a plain file, which the plugin applies by itself when the engine is down.

use std::path::{Path, PathBuf};
use std::{fs, io};

use secateur_opencode::patch::Patch;

pub struct PatchFiles(PathBuf);

impl PatchFiles {
    pub fn new(data_dir: &Path) -> PatchFiles {
        PatchFiles(data_dir.join("patches"))
    }

    /// `plugin/fallback.ts` derives the same name.
    fn path(&self, session: &str) -> PathBuf {
        self.0.join(session.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-") + ".json")
    }

    pub fn write(&self, session: &str, patch: &Patch) -> io::Result<()> {
        if *patch == Patch::default() {
            return self.remove(session);
        }
        secateur_setup::replace_file(&self.path(session), &serde_json::to_vec(patch)?, |_| Ok(()))
    }

    pub fn remove(&self, session: &str) -> io::Result<()> {
        fs::remove_file(self.path(session))
            .or_else(|e| if e.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(e) })
    }

    /// Removes the files that engines were writing when they were killed. No name tells whose words they hold.
    pub fn remove_unfinished(&self) {
        for file in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let age = || file.metadata().ok()?.modified().ok()?.elapsed().ok();
            if file.path().extension().is_none() && age().is_some_and(|age| age.as_secs() > 60) {
                let _ = fs::remove_file(file.path());
            }
        }
    }
}
