//! Writes files only where that is safe, and so that a running host never sees half of one.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::path::Path;

use crate::Error;
use crate::project::leaves_project;

/// A cloned project must not steer a read or an edit to a file of the user's.
pub(crate) fn require_in_project(file: &Path, directory: &Path) -> Result<(), Error> {
    if leaves_project(file, directory) {
        Err(Error::config(file, "a link leads it out of the project"))
    } else {
        Ok(())
    }
}

/// [`rewrite`] would succeed even where the file's owner has made it read-only.
pub(crate) fn require_writable(file: &Path) -> Result<(), Error> {
    let is_read_only = file.metadata().is_ok_and(|file| file.permissions().readonly());
    if is_read_only { Err(Error::config(file, "it is read-only")) } else { Ok(()) }
}

/// Decoding anything but UTF-8 would change the bytes that are written back.
pub(crate) fn editable_text(bytes: Vec<u8>) -> Result<String, &'static str> {
    String::from_utf8(bytes).map_err(|_| "it is not UTF-8")
}

/// Changes a file of the user's, keeping its mode and any link to it, or creates it.
pub(crate) fn rewrite(path: &Path, text: &str) -> Result<(), Error> {
    let written = match fs::canonicalize(path) {
        Ok(real) => real.metadata().and_then(|old| replace(&real, text.as_bytes(), Some(old.permissions()))),
        Err(_) => create_parent(path).and_then(|_| fs::write(path, text)),
    };
    written.map_err(Error::io("write", path))
}

/// [`replace_file`], for a file that has to outlast a power cut. It is private unless `permissions` say more.
pub(crate) fn replace(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    replace_file(path, bytes, |file| {
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        file.sync_all()
    })
}

/// Puts a whole new file, private from the start, in the place of any file or link. A running program keeps the old one.
pub fn replace_file(path: &Path, bytes: &[u8], finish: impl FnOnce(&fs::File) -> io::Result<()>) -> io::Result<()> {
    let file = tempfile::NamedTempFile::new_in(create_parent(path)?)?;
    // The temporary file's own errors name it, and its name is random.
    file.as_file().write_all(bytes)?;
    finish(file.as_file())?;
    file.persist(path)?;
    Ok(())
}

/// Removes a file, link or directory, and tells whether there was one.
pub(crate) fn remove(path: &Path) -> Result<bool, Error> {
    let Ok(metadata) = path.symlink_metadata() else { return Ok(false) };
    let removed = if metadata.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    removed.map(|()| true).map_err(Error::io("remove", path))
}

/// Mode 0700, on systems that have modes.
pub(crate) fn owner_only() -> Option<Permissions> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    #[cfg(not(unix))]
    return None;
}

pub(crate) fn can_run(path: &Path) -> bool {
    #[cfg(unix)]
    return path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o100 != 0);
    #[cfg(not(unix))]
    return path.is_file();
}

fn create_parent(path: &Path) -> io::Result<&Path> {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).map(|()| parent)
}
