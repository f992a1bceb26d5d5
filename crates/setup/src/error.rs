use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot find the home directory; set HOME")]
    NoHome,
    #[error("{} is not a directory", .0.display())]
    NoProject(PathBuf),
    #[error("OpenCode's config cannot name {}, which is not Unicode; set XDG_DATA_HOME", .0.display())]
    NotUnicode(PathBuf),
    /// An OpenCode config file that is not safe to change.
    #[error("cannot edit {}: {reason}; no config was changed", file.display())]
    Config { file: PathBuf, reason: String },
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
}

impl Error {
    pub(crate) fn config(file: &Path, reason: impl ToString) -> Self {
        Self::Config { file: file.to_owned(), reason: reason.to_string() }
    }

    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}
