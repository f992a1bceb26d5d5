//! The place of a value in a settings file.

use std::fmt;
use std::rc::Rc;

use serde_json::{Value, json};

use crate::problem::excerpt;

/// Displays as `models."openai/gpt-5".window` or `protect[2]`. It shares its parent, so depth costs nothing.
#[derive(Clone)]
pub(crate) enum Key {
    Root,
    Member(Rc<Key>, Rc<str>),
    Item(Rc<Key>, usize),
}

impl Key {
    pub fn child(&self, name: &str) -> Self {
        Self::Member(Rc::new(self.clone()), name.into())
    }

    pub fn item(&self, index: usize) -> Self {
        Self::Item(Rc::new(self.clone()), index)
    }

    /// A document that holds `value` at this key, and nothing else.
    pub fn wrap(&self, value: Value) -> Value {
        match self {
            Self::Root => value,
            Self::Member(parent, name) => parent.wrap(json!({ &**name: value })),
            Self::Item(parent, _) => parent.wrap(json!([value])),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Item(parent, index) => write!(f, "{parent}[{index}]"),
            Self::Member(parent, name) => {
                let dot = if matches!(**parent, Self::Root) { "" } else { "." };
                let quote = if is_plain(name) { "" } else { "\"" };
                write!(f, "{parent}{dot}{quote}{}{quote}", excerpt(name))
            }
        }
    }
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-$*".contains(c))
}
