//! The installed copy of the binary, the plugin and the schema.

use std::borrow::Cow;
use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{Error, Paths, files};

/// What there is to install.
#[derive(Clone, Copy, Debug)]
pub struct Bundle<'a> {
    pub version: &'a str,
    pub binary: &'a Path,
    /// Each file's relative path and text.
    pub plugin: &'a [(&'a str, &'a str)],
    pub schema: &'a str,
}

pub(crate) struct Program {
    data_dir: PathBuf,
}

/// How the installed files differ from a bundle.
pub(crate) struct Drift<'a> {
    /// Files that are missing or different, with what they should hold.
    pub outdated: Vec<(PathBuf, Cow<'a, [u8]>)>,
    pub surplus: Vec<PathBuf>,
}

impl Program {
    pub fn new(paths: &Paths) -> Self {
        Self { data_dir: paths.data_dir() }
    }

    pub fn binary(&self) -> PathBuf {
        self.data_dir.join("bin").join(format!("secateur{EXE_SUFFIX}"))
    }

    pub fn plugin_dir(&self) -> PathBuf {
        self.data_dir.join("plugin")
    }

    pub fn schema(&self) -> PathBuf {
        self.data_dir.join("secateur.schema.json")
    }

    pub fn drift<'a>(&self, bundle: &Bundle<'a>) -> Result<Drift<'a>, Error> {
        let binary = fs::read(bundle.binary).map_err(Error::io("read", bundle.binary))?;
        // The binary goes first, since OpenCode 2 restarts it as soon as a plugin file changes.
        let mut wanted = vec![(self.binary(), Cow::Owned(binary)), (self.schema(), bundle.schema.as_bytes().into())];
        wanted.extend(bundle.plugin.iter().map(|(name, text)| (self.plugin_dir().join(name), text.as_bytes().into())));
        let surplus = surplus(&self.plugin_dir(), &wanted.iter().map(|(path, _)| path.as_path()).collect::<Vec<_>>());
        wanted.retain(|(path, bytes)| {
            surplus.iter().any(|gone| path.starts_with(gone))
                || *path == self.binary() && !files::can_run(path)
                || !fs::read(path).is_ok_and(|installed| installed == **bytes)
        });
        Ok(Drift { outdated: wanted, surplus })
    }

    /// Returns the files written and the files removed. Others are not touched, lest OpenCode 2 reload the plugin.
    pub fn update(&self, bundle: &Bundle) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Error> {
        let Drift { outdated, surplus } = self.drift(bundle)?;
        fs::create_dir_all(&self.data_dir).map_err(Error::io("create", &self.data_dir))?;
        if let Some(private) = files::owner_only() {
            fs::set_permissions(&self.data_dir, private).map_err(Error::io("protect", &self.data_dir))?;
        }
        for path in &surplus {
            files::remove(path)?;
        }
        for (path, bytes) in &outdated {
            let permissions = files::owner_only().filter(|_| *path == self.binary());
            files::replace(path, bytes, permissions).map_err(Error::io("write", path))?;
        }
        Ok((outdated.into_iter().map(|(path, _)| path).collect(), surplus))
    }

    /// Returns what was there to remove. The store stays.
    pub fn remove(&self) -> Result<Vec<PathBuf>, Error> {
        let mut removed = Vec::new();
        for path in [self.plugin_dir(), self.schema(), self.binary()] {
            if files::remove(&path)? {
                removed.push(path);
            }
        }
        // These go only if they are empty.
        for dir in self.binary().ancestors().skip(1).take_while(|dir| dir.starts_with(&self.data_dir)) {
            fs::remove_dir(dir).ok();
        }
        Ok(removed)
    }
}

/// What is at or under `path` and not wanted. A link is never wanted: writing through it could change a checkout.
fn surplus(path: &Path, wanted: &[&Path]) -> Vec<PathBuf> {
    let Ok(metadata) = path.symlink_metadata() else { return Vec::new() };
    if metadata.is_file() && wanted.contains(&path) {
        Vec::new()
    } else if metadata.is_dir() && wanted.iter().any(|file| *file != path && file.starts_with(path)) {
        fs::read_dir(path).into_iter().flatten().flatten().flat_map(|item| surplus(&item.path(), wanted)).collect()
    } else {
        vec![path.to_owned()]
    }
}
