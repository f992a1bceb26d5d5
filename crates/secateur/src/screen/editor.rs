//! A record in the user's editor.

use std::fs;
use std::time::SystemTime;

use anyhow::{Context, Result};
use secateur_setup::Paths;
use tempfile::TempPath;

use super::wire::Effect;

pub struct Editing {
    file: TempPath,
    written: SystemTime,
}

/// The program and its arguments, if the user has named an editor.
pub fn command(paths: &Paths) -> Option<Vec<String>> {
    let line = ["VISUAL", "EDITOR"].into_iter().find_map(|name| paths.var(name)?.to_str())?;
    // A backslash separates folders on Windows, and escapes elsewhere.
    shlex::split(&if cfg!(windows) { line.replace('\\', "/") } else { line.to_owned() })
        .filter(|words| !words.is_empty())
}

impl Editing {
    pub fn start(mut command: Vec<String>, text: &str) -> Result<(Editing, Effect)> {
        let file = tempfile::Builder::new().prefix("decision-").suffix(".md").tempfile()?;
        fs::write(&file, text)?;
        // Dated back, so that a save shows even on a coarse clock.
        file.as_file().set_modified(SystemTime::now() - std::time::Duration::from_secs(10))?;
        let (written, file) = (file.as_file().metadata()?.modified()?, file.into_temp_path());
        command.push(file.to_string_lossy().into_owned());
        Ok((Editing { file, written }, Effect::Edit { program: command.remove(0), arguments: command }))
    }

    /// The text, if the user saved it.
    pub fn finish(self) -> Result<Option<String>> {
        let bytes = fs::read(&self.file).context("The editor left no file, so nothing was merged.")?;
        let is_saved = fs::metadata(&self.file)?.modified()? != self.written;
        Ok(is_saved.then(|| secateur_config::jsonc::decode(&bytes)))
    }
}
