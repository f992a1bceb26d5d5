//! Markdown files that a command writes where the user says.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::{Outcome, said};
use crate::folder::Folder;
use crate::format::wrote;

/// Replaces no file but an earlier export by the same `command`.
pub fn write(path: &Path, command: &str, texts: &[impl AsRef<str>]) -> Result<Outcome> {
    let title = format!("<!-- Written by Secateur's `{command} --export`, which replaces this file. -->");
    let name = path.file_name().and_then(|name| name.to_str()).context("name a file to write")?;
    let folder = Folder::chosen(path.parent().unwrap_or(path))?;
    if folder.read(name)?.is_some_and(|text| !text.starts_with(&title)) {
        bail!("{} is not an export of {command}, so it is left alone; name another file", path.display());
    }
    let texts: Vec<_> = texts.iter().map(AsRef::as_ref).collect();
    let path = folder.write(name, format!("{title}\n\n{}", texts.join("\n")))?;
    said(wrote(std::slice::from_ref(&path)), json!({ "path": path }))
}
