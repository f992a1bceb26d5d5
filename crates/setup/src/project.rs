//! Where a project ends.

use std::path::{Component, Path, PathBuf};

pub fn project_root(directory: &Path) -> PathBuf {
    worktree_root(directory).unwrap_or_else(|| normalize(directory))
}

pub(crate) fn worktree_root(directory: &Path) -> Option<PathBuf> {
    normalize(directory).ancestors().find(|dir| dir.join(".git").exists()).map(Path::to_owned)
}

/// Whether links lead from `file` out of the project that `directory` is in, or to nothing. `file` need not exist.
pub fn leaves_project(file: &Path, directory: &Path) -> bool {
    let directory = normalize(directory);
    // Outside a repository, each directory on the way down counts as a project.
    let holder = || file.ancestors().find(|dir| directory.starts_with(dir)).map(Path::to_owned);
    let root = worktree_root(&directory).or_else(holder).and_then(|root| root.canonicalize().ok());
    let real = file.ancestors().find(|path| path.symlink_metadata().is_ok()).and_then(|path| path.canonicalize().ok());
    !real.zip(root).is_some_and(|(real, root)| real.starts_with(root))
}

/// An absolute path without `.` or `..`. Like the hosts, it does not follow links.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        if component == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    normal
}
