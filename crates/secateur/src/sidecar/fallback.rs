//! Each session's newest patch as a plain file, which the plugin applies by itself when the engine is down.

use std::io::{self, Write};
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
        std::fs::create_dir_all(&self.0)?;
        // A temporary file is private to the user from the start.
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(&serde_json::to_vec(patch)?)?;
        file.persist(self.path(session))?;
        Ok(())
    }
}
