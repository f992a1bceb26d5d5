//! The settings that apply in a directory.

use std::path::Path;

use secateur_config::Loaded;
use secateur_core::settings::Settings;
use secateur_setup::Paths;

/// `options` are those of the plugin's entry in OpenCode's config.
pub fn load(paths: &Paths, directory: &Path, options: Option<&serde_json::Value>) -> Loaded<Settings> {
    secateur_config::load(&paths.config_files(directory), options)
}
