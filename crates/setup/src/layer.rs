//! Adds to the user's `secateur.jsonc`, and keeps all else in it as it is.

use std::path::{Path, PathBuf};

use secateur_config::jsonc;
use serde::Serialize;
use serde_json::Value;

use crate::paths::{PROJECT_DIR, SETTINGS_FILE, SETTINGS_FILES};
use crate::splice::{self, Syntax};
use crate::unique::unique;
use crate::{Error, Paths, files};

/// A place that has settings of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Layer {
    /// A config directory of OpenCode's.
    Global(PathBuf),
    /// A directory of a project, with its `.opencode/`.
    Project(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Addition {
    Added,
    Present,
    /// This file gives the key another value, which stays.
    Overruled(PathBuf),
}

impl Layer {
    /// Lowest priority first.
    pub fn global(paths: &Paths) -> Vec<Layer> {
        unique([Layer::Global(paths.host_config_dir()), Layer::shared(paths)])
    }

    /// The global layer that `install` writes to.
    pub fn shared(paths: &Paths) -> Layer {
        Layer::Global(paths.shared_config_dir())
    }

    /// Where new files go.
    pub fn dir(&self) -> PathBuf {
        match self {
            Layer::Global(dir) => dir.clone(),
            Layer::Project(dir) => dir.join(PROJECT_DIR),
        }
    }

    /// Lowest priority first.
    pub fn dirs(&self) -> Vec<PathBuf> {
        let (Layer::Global(root) | Layer::Project(root)) = self;
        unique([root.clone(), self.dir()])
    }

    pub fn set(&self, key: &[String], value: &Value) -> Result<Addition, Error> {
        match self.find(key)? {
            (_, Some(present)) if present == *value => Ok(Addition::Present),
            (file, Some(_)) => Ok(Addition::Overruled(file)),
            (file, None) => write(file, key, value, false),
        }
    }

    /// Adds to a list.
    pub fn push(&self, key: &[String], member: &Value) -> Result<Addition, Error> {
        match self.find(key)? {
            (_, Some(Value::Array(members))) if members.contains(member) => Ok(Addition::Present),
            (file, None | Some(Value::Array(_))) => write(file, key, member, true),
            (file, Some(_)) => Ok(Addition::Overruled(file)),
        }
    }

    /// The key's value with its file, or else the file that should get it.
    fn find(&self, key: &[String]) -> Result<(PathBuf, Option<Value>), Error> {
        let files = self.dirs().into_iter().flat_map(|dir| SETTINGS_FILES.map(|name| dir.join(name)));
        let existing: Vec<_> = files.filter(|file| file.symlink_metadata().is_ok()).collect();
        let fresh = self.dir().join(SETTINGS_FILE);
        if let Layer::Project(dir) = self {
            existing.iter().chain([&fresh]).try_for_each(|file| files::require_in_project(file, dir))?;
        }
        for file in existing.iter().rev() {
            let root = Syntax::parse(&read(file)?).map_err(|reason| Error::config(file, reason))?.into_value();
            if let Some(value) = key.iter().try_fold(&root, |value, name| value.get(name)) {
                return Ok((file.clone(), Some(value.clone())));
            }
        }
        Ok((existing.last().cloned().unwrap_or(fresh), None))
    }
}

fn write(file: PathBuf, key: &[String], value: &Value, to_list: bool) -> Result<Addition, Error> {
    files::require_writable(&file)?;
    let text = with_addition(&read(&file)?, key, value, to_list).map_err(|reason| Error::config(&file, reason))?;
    files::rewrite(&file, &text)?;
    Ok(Addition::Added)
}

fn read(file: &Path) -> Result<String, Error> {
    let bytes = jsonc::read(file).map_err(|error| Error::config(file, error))?;
    files::editable_text(bytes.unwrap_or_default()).map_err(|reason| Error::config(file, reason))
}

/// Adds one level of the key at a time, so that each is laid out like its neighbours.
fn with_addition(text: &str, key: &[String], value: &Value, to_list: bool) -> Result<String, String> {
    let syntax = Syntax::parse(text)?;
    let mut holder = syntax.root.as_ref();
    for (depth, name) in (1..).zip(key) {
        let is_last = depth == key.len();
        let Some(present) = holder.and_then(|object| splice::property(object, name)) else {
            let with = |value: &str| match holder {
                Some(object) => syntax.with_property(object, name, value),
                None => syntax.with_root(name, value),
            };
            let [open, close] = match (is_last, to_list) {
                (true, false) => return Ok(with(&value.to_string())),
                (true, true) => ['[', ']'],
                (false, _) => ['{', '}'],
            };
            let empty = format!("{open}{}{}{close}", syntax.newline(), "  ".repeat(depth));
            return with_addition(&with(&empty), key, value, to_list);
        };
        if !is_last {
            let no_object = || format!("what should hold `{}` is not an object", key[depth]);
            holder = Some(present.value.as_object().ok_or_else(no_object)?);
        } else if let Some(list) = present.value.as_array() {
            return Ok(syntax.with_item(list, &value.to_string()));
        }
    }
    Err(format!("`{}` is not a list", key.join(".")))
}
