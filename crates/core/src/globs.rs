//! The patterns by which users name tools and files.

use globset::{Glob, GlobSet};

/// Broken globs are left out here, and reported with the settings.
pub fn globs(patterns: &[String]) -> GlobSet {
    let anywhere =
        |pattern: &String| if pattern.starts_with(['/', '*']) { pattern.clone() } else { format!("{{,**/}}{pattern}") };
    let globs = patterns.iter().filter_map(|pattern| {
        globset::GlobBuilder::new(&anywhere(pattern)).case_insensitive(true).empty_alternates(true).build().ok()
    });
    GlobSet::new(globs.collect::<Vec<Glob>>()).unwrap_or_default()
}

pub fn glob_error(pattern: &str) -> Option<String> {
    Glob::new(pattern).err().map(|error| error.to_string())
}
