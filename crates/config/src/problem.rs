//! What the user is told about a mistake in the settings.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::key::Key;

/// One wrong file must not bury the user in toasts.
const MAX_PER_LAYER: usize = 20;
const MAX_EXCERPT_CHARS: usize = 60;

/// A mistake in one layer. It displays as one line without control characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// `None` for the plugin options.
    pub file: Option<PathBuf>,
    /// The full key path, or `None` if the problem is with the whole layer.
    pub key: Option<String>,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{}: ", printable(&file.to_string_lossy()))?,
            None => f.write_str("plugin options: ")?,
        }
        if let Some(key) = &self.key {
            write!(f, "{key}: ")?;
        }
        f.write_str(&self.message)
    }
}

/// The problems of one layer.
pub(crate) struct Problems<'a> {
    file: Option<&'a Path>,
    listed: Vec<Problem>,
    unlisted: usize,
}

impl<'a> Problems<'a> {
    pub fn new(file: Option<&'a Path>) -> Self {
        Self { file, listed: Vec::new(), unlisted: 0 }
    }

    /// The message is lazy because finding a line or a near key is too slow to do for thousands of mistakes.
    pub fn at(&mut self, key: &Key, message: impl FnOnce() -> String) {
        if self.listed.len() < MAX_PER_LAYER {
            self.push(Some(printable(&key.to_string())), &message());
        } else {
            self.unlisted += 1;
        }
    }

    pub fn layer_skipped(&mut self, reason: impl fmt::Display) {
        self.push(None, &format!("{reason}; none of its settings apply"));
    }

    pub fn finish(mut self) -> Vec<Problem> {
        if self.unlisted > 0 {
            self.push(None, &format!("and {} more", self.unlisted));
        }
        self.listed
    }

    fn push(&mut self, key: Option<String>, message: &str) {
        self.listed.push(Problem { file: self.file.map(Path::to_owned), key, message: printable(message) });
    }
}

/// The start of something that the user wrote.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(MAX_EXCERPT_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Escapes control and invisible characters, which would break the line or hide why a key is unknown.
pub fn printable(text: &str) -> String {
    let shown = |c: char| if "\"'\\".contains(c) { c.to_string() } else { c.escape_debug().to_string() };
    text.chars().map(shown).collect()
}
