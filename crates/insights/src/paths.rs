//! Recorded paths, which may come from another system than this one.

const SEPARATORS: [char; 2] = ['/', '\\'];

/// The folder, which may be empty, and the last part.
pub fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once(SEPARATORS).unwrap_or(("", path))
}

/// A path as its project knows it.
pub fn relative<'p>(path: &'p str, directory: &str) -> &'p str {
    let inside = path.strip_prefix(directory).filter(|_| !directory.is_empty());
    inside.and_then(|rest| rest.strip_prefix(SEPARATORS)).unwrap_or(path)
}
