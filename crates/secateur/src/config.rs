//! The settings and prompts that apply in a directory.

use std::path::Path;

use secateur_core::prompts::DEFAULTS;
use secateur_core::settings::Settings;
use secateur_setup::Paths;

const PROMPTS_FOLDER: &str = "secateur-prompts";

pub struct Loaded {
    pub value: Settings,
    pub problems: Vec<String>,
}

/// `options` are those of the plugin's entry in OpenCode's config.
pub fn load(paths: &Paths, directory: &Path, options: Option<&serde_json::Value>) -> Loaded {
    let files = paths.config_files(directory);
    let loaded = secateur_config::load::<Settings>(&files, options);
    let mut problems: Vec<_> = loaded.problems.iter().map(ToString::to_string).collect();
    problems.extend(
        loaded
            .value
            .inconsistencies()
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

fn read_prompt(paths: &Paths, file: &Path) -> Result<Option<String>, String> {
    // A prompt goes to the provider, so a cloned project must not link one to a file of the user's.
    let is_users_own = [Some(paths.host_config_dir()), paths.custom_config_dir()]
        .into_iter()
        .flatten()
        .any(|own| file.starts_with(own));
    if !is_users_own && file.ancestors().take(3).any(|path| path.is_symlink()) {
        return Err("a project's prompt cannot be a link".to_owned());
    }
    let Some(bytes) = secateur_config::jsonc::read(file).map_err(|error| error.to_string())? else { return Ok(None) };
    let text = secateur_config::jsonc::decode(&bytes).replace("\r\n", "\n");
    Ok(Some(text).filter(|text| !text.trim().is_empty()))
}

/// The name under which the sessions in `directory` share facts and side threads.
pub fn project(directory: &str) -> String {
    secateur_setup::worktree_root(Path::new(directory))
        .map_or_else(|| directory.to_owned(), |root| root.display().to_string())
}
