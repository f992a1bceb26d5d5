//! Where reports and other files for the user go.
//!
//! A cloned project can hold symbolic links under any name, so nothing here follows one below the folder's parent.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use secateur_config::jsonc;

pub const NAME: &str = ".secateur";

pub struct Folder(PathBuf);

impl Folder {
    /// `.secateur/` in `project`, which git ignores.
    pub fn in_project(project: &Path) -> Result<Folder> {
        let folder = Folder(project.to_owned()).subfolder(NAME)?;
        folder.write(".gitignore", "*\n")?;
        Ok(folder)
    }

    /// A folder that the user named. It may be a link, and may hold their own files, so git is not told to ignore it.
    pub fn chosen(path: &Path) -> Result<Folder> {
        private_builder().recursive(true).create(path).map_err(failed("create", path))?;
        Ok(Folder(path.to_owned()))
    }

    /// The folder at `names` below `root`, if it is there. Nothing is created.
    pub fn existing(root: &Path, names: &[&str]) -> Option<Folder> {
        names.iter().try_fold(Folder(root.to_owned()), |folder, name| {
            folder.child(name).ok().filter(|path| path.is_dir() && !path.is_symlink()).map(Folder)
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The text of a file, or `None` if there is none.
    pub fn read(&self, name: &str) -> Result<Option<String>> {
        let path = self.child(name)?;
        ensure!(!path.is_symlink(), "{} is a link; remove it", path.display());
        let bytes = jsonc::read(&path).map_err(|error| anyhow!("cannot read {}: {error}", path.display()))?;
        Ok(bytes.map(|bytes| jsonc::decode(&bytes)))
    }

    pub fn subfolder(&self, name: &str) -> Result<Folder> {
        let path = self.child(name)?;
        match private_builder().create(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                let is_folder = path.symlink_metadata().map_err(failed("open", &path))?.is_dir();
                ensure!(is_folder, "{} is a link or a file, not a folder; remove it", path.display());
            }
            created => created.map_err(failed("create", &path))?,
        }
        Ok(Folder(path))
    }

    /// Puts a whole new file, which only the user can read, in the place of any file or link of that name.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.child(name)?;
        secateur_setup::replace_file(&path, contents.as_ref(), |_| Ok(())).map_err(failed("write", &path))?;
        Ok(path)
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.child(name)?;
        match fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(failed("remove", &path)),
        }
    }

    /// The files whose names start with `prefix`, the last written first.
    pub fn newest_first(&self, prefix: &str) -> Vec<String> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let dated = entries
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.file_name().into_string().ok()?)));
        let mut files: Vec<_> = dated.filter(|(_, name)| name.starts_with(prefix)).collect();
        files.sort();
        files.into_iter().rev().map(|(_, name)| name).collect()
    }

    pub fn keep_newest(&self, prefix: &str, most: usize) -> Result<()> {
        self.newest_first(prefix).iter().skip(most).try_for_each(|name| self.remove(name))
    }

    fn child(&self, name: &str) -> Result<PathBuf> {
        ensure!(Path::new(name).file_name() == Some(name.as_ref()), "{name} is not a plain file name");
        Ok(self.0.join(name))
    }
}

fn private_builder() -> DirBuilder {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

fn failed(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> anyhow::Error {
    move |error| anyhow!("cannot {verb} {}: {error}", path.display())
}
