//! Recorded paths, which may come from another system than this one.

pub const SEPARATORS: [char; 2] = ['/', '\\'];

/// The folder, which may be empty, and the last part.
pub fn split_path(path: &str) -> (&str, &str) {
    let path = path.trim_end_matches(SEPARATORS);
    path.rsplit_once(SEPARATORS).unwrap_or(("", path))
}
