//! Adds to the user's `secateur.jsonc`, and keeps all else in it as it is.

use std::path::{Path, PathBuf};

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use secateur_config::jsonc;
use serde::Serialize;
use serde_json::{Value, json};

use crate::paths::{PROJECT_DIR, SETTINGS_FILE, SETTINGS_FILES, leaves_project, unique};
use crate::{Error, Paths, files, splice};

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
        if let Layer::Project(dir) = self
            && let Some(file) = existing.iter().chain([&fresh]).find(|file| leaves_project(file, dir))
        {
            return Err(Error::config(file, "a link leads it out of the project"));
        }
        for file in existing.iter().rev() {
            let text = read(file)?;
            let root = jsonc::parse(&text).map_err(|error| Error::config(file, error))?.value.map(Value::from);
            if let Some(value) = root.as_ref().and_then(|root| key.iter().try_fold(root, |value, name| value.get(name)))
            {
                return Ok((file.clone(), Some(value.clone())));
            }
        }
        Ok((existing.last().cloned().unwrap_or(fresh), None))
    }
}

fn write(file: PathBuf, key: &[String], value: &Value, to_list: bool) -> Result<Addition, Error> {
    if file.metadata().is_ok_and(|file| file.permissions().readonly()) {
        return Err(Error::config(&file, "it is read-only"));
    }
    let text = with_addition(read(&file)?, key, value, to_list).map_err(|reason| Error::config(&file, reason))?;
    files::rewrite(&file, &text)?;
    Ok(Addition::Added)
}

fn read(file: &Path) -> Result<String, Error> {
    let bytes = jsonc::read(file).map_err(|error| Error::config(file, error))?;
    String::from_utf8(bytes.unwrap_or_default()).map_err(|_| Error::config(file, "it is not UTF-8"))
}

/// Adds one level of the key at a time, so that each is laid out like its neighbours.
fn with_addition(text: String, key: &[String], value: &Value, to_list: bool) -> Result<String, String> {
    let parsed = jsonc::parse(&text).map_err(|error| error.to_string())?;
    let (tokens, newline) = (parsed.tokens.unwrap_or_default(), splice::newline(&text));
    let Some(mut node) = parsed.value.as_ref() else {
        let gap = if text.trim_start_matches('\u{feff}').is_empty() || text.ends_with('\n') { "" } else { newline };
        return with_addition(format!("{text}{gap}{{{newline}}}{newline}"), key, value, to_list);
    };
    for (depth, name) in (1..).zip(key) {
        let object = node.as_object().ok_or_else(|| format!("what should hold `{name}` is not an object"))?;
        if let Some(property) = object.properties.iter().rfind(|property| property.name.as_str() == name) {
            node = &property.value;
            continue;
        }
        let last = object.properties.last().map(Ranged::range);
        let with =
            |value: String| splice::append(&text, &tokens, object.range, last, &format!("{}: {value}", json!(name)));
        let [open, close] = match (depth == key.len(), to_list) {
            (true, false) => return Ok(with(value.to_string())),
            (true, true) => ['[', ']'],
            (false, _) => ['{', '}'],
        };
        return with_addition(with(format!("{open}{newline}{}{close}", "  ".repeat(depth))), key, value, to_list);
    }
    let ast::Value::Array(list) = node else { return Err(format!("`{}` is not a list", key.join("."))) };
    Ok(splice::append(&text, &tokens, list.range, list.elements.last().map(Ranged::range), &value.to_string()))
}
