//! The settings and prompts that apply in a directory.

use std::path::{Path, PathBuf};

use secateur_core::prompts::DEFAULTS;
use secateur_core::settings::Settings;
use secateur_setup::{Paths, leaves_project};

pub const PROMPTS_FOLDER: &str = "secateur-prompts";

pub struct Loaded {
    pub value: Settings,
    pub problems: Vec<String>,
}

/// `options` are those of the plugin's entry in OpenCode's config.
pub fn load(paths: &Paths, directory: &Path, options: Option<&serde_json::Value>) -> Loaded {
    let files = paths.config_files(directory);
    // A mistake is quoted, so a cloned project must not pass off a file of the user's as its settings.
    let is_foreign = |file: &PathBuf| file.exists() && !is_users_own(paths, file) && leaves_project(file, directory);
    let (foreign, readable): (Vec<_>, Vec<_>) = files.iter().cloned().partition(is_foreign);
    let loaded = secateur_config::load::<Settings>(&readable, options);
    let skipped = |file| {
        let message = "a link leads it out of the project; none of its settings apply".to_owned();
        secateur_config::Problem { file: Some(file), key: None, message }
    };
    let mut problems: Vec<_> = foreign.into_iter().map(skipped).chain(loaded.problems).map(|p| p.to_string()).collect();
    let (_, bad_keys) = secateur_tui::keys::Keymap::new(&loaded.value.keys);
    problems.extend(
        [loaded.value.inconsistencies(), bad_keys]
            .concat()
            .iter()
            .map(|problem| format!("secateur.jsonc: {}", secateur_config::printable(problem))),
    );

    let mut value = loaded.value;
    let mut folders: Vec<_> = files.iter().filter_map(|file| Some(file.parent()?.join(PROMPTS_FOLDER))).collect();
    folders.dedup();
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        for (name, _) in DEFAULTS {
            match read_prompt(paths, &folder.join(format!("{name}.md"))) {
                Ok(text) => value.prompts.overrides.extend(text.map(|text| (*name, text))),
                Err(problem) => problems.push(secateur_config::printable(&format!(
                    "{}: {problem}",
                    folder.join(format!("{name}.md")).display()
                ))),
            }
        }
    }
    Loaded { value, problems }
}

/// Whether a settings file or a folder of prompts lies in one of the user's config directories.
fn is_users_own(paths: &Paths, path: &Path) -> bool {
    let own = [Some(paths.host_config_dir()), paths.custom_config_dir()];
    own.iter().flatten().any(|own| path.parent() == Some(own))
}

fn read_prompt(paths: &Paths, file: &Path) -> Result<Option<String>, String> {
    // A prompt goes to the provider, so a cloned project must not link one to a file of the user's.
    let is_own = file.parent().is_some_and(|folder| is_users_own(paths, folder));
    if !is_own && file.ancestors().take(3).any(|path| path.is_symlink()) {
        return Err("a project's prompt cannot be a link".to_owned());
    }
    let Some(bytes) = secateur_config::jsonc::read(file).map_err(|error| error.to_string())? else { return Ok(None) };
    let text = secateur_config::jsonc::decode(&bytes);
    Ok(Some(text).filter(|text| !text.trim().is_empty()))
}

/// The name under which the sessions in `directory` share facts and side threads.
pub fn project(directory: &str) -> String {
    secateur_setup::project_root(Path::new(directory)).display().to_string()
}
