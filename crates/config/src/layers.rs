//! Lays files and plugin options over the defaults.

use std::cell::OnceCell;
use std::path::PathBuf;

use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::check::{Checker, describe_value};
use crate::key::Key;
use crate::problem::{Problem, Problems};
use crate::shape::Shape;
use crate::{SCHEMA_KEY, jsonc, repeats};

#[derive(Clone, Debug)]
pub struct Loaded<T> {
    pub value: T,
    pub problems: Vec<Problem>,
}

/// Layers the defaults, then `files` in order, then the plugin's `options`.
///
/// Objects merge; lists and other values replace. Whatever is wrong is left out and reported, so the layer below
/// shows through. `T` must be a struct with `#[serde(default)]`.
pub fn load<T: Default + DeserializeOwned + JsonSchema>(files: &[PathBuf], options: Option<&Value>) -> Loaded<T> {
    let mut stack = Stack { value: T::default(), merged: None, schema: OnceCell::new() };
    let mut all_problems = Vec::new();
    for file in files {
        let Some(bytes) = jsonc::read(file).transpose() else { continue };
        let mut problems = Problems::new(Some(file));
        match bytes.and_then(|bytes| parse(&jsonc::decode(&bytes), &mut problems)) {
            Ok(layer) => stack.push(layer, &mut problems),
            Err(error) => problems.layer_skipped(error),
        }
        all_problems.extend(problems.finish());
    }
    let mut problems = Problems::new(None);
    stack.push(options.cloned().unwrap_or_default(), &mut problems);
    all_problems.extend(problems.finish());
    Loaded { value: stack.value, problems: all_problems }
}

fn parse(text: &str, problems: &mut Problems) -> Result<Value, jsonc::Error> {
    let parsed = jsonc::parse(text)?;
    // A letter that could not be decoded would make a name or a glob match nothing. In a comment it does no harm.
    let strings = parsed.tokens.iter().flatten().filter(|found| matches!(found.token, Token::String(_)));
    let mut garbled = strings.filter_map(|string| Some(string.start() + string.text(text).find('\u{fffd}')?));
    if let Some(lines) = garbled.next().map(|at| text[..at].split('\n').collect::<Vec<_>>()) {
        let (line, column) = (lines.len(), lines[lines.len() - 1].chars().count() + 1);
        return Err(jsonc::Error::Syntax { line, column, reason: "this is not UTF-8; save the file as UTF-8".into() });
    }
    let Some(tree) = parsed.value else { return Ok(Value::Null) };
    repeats::report(&tree, &Key::Root, text, problems);
    Ok(tree.into())
}

struct Stack<T> {
    value: T,
    /// The JSON that `value` came from, once a layer has set something.
    merged: Option<Map<String, Value>>,
    /// Most starts have no settings, and do not pay for a schema.
    schema: OnceCell<Value>,
}

impl<T: DeserializeOwned + JsonSchema> Stack<T> {
    fn push(&mut self, layer: Value, problems: &mut Problems) {
        let mut members = match layer {
            Value::Null => return,
            Value::Object(members) => members,
            other => return problems.layer_skipped(format!("expected an object, found {}", describe_value(&other))),
        };
        members.shift_remove(SCHEMA_KEY);
        if members.is_empty() {
            return;
        }
        let root = Shape::of(self.schema.get_or_init(|| schemars::schema_for!(T).to_value()));
        let probe = |document| T::deserialize(document).map(drop);
        let valid = Checker { root: &root, problems }.members(members, &root, &Key::Root, Some(probe));
        let mut merged = self.merged.clone().unwrap_or_else(|| root.defaults());
        merge(&mut merged, valid);
        match T::deserialize(&merged) {
            Ok(value) => (self.value, self.merged) = (value, Some(merged)),
            Err(error) => problems.layer_skipped(error),
        }
    }
}

/// Unlike a JSON merge patch, this keeps `null`, which unsets an optional setting whatever its default.
fn merge(lower: &mut Map<String, Value>, upper: Map<String, Value>) {
    for (name, value) in upper {
        match (lower.entry(name).or_insert(Value::Null), value) {
            (Value::Object(lower), Value::Object(upper)) => merge(lower, upper),
            (slot, value) => *slot = value,
        }
    }
}
