//! Takes the mistakes out of one layer, and words each of them.

use serde_json::{Map, Value};

use crate::key::Key;
use crate::problem::{Problems, excerpt};
use crate::shape::Shape;

/// The similarity from which a name is taken for a misspelling of another.
const ALIKE: f64 = 0.6;
/// A float holds every whole number up to this one exactly.
const MAX_EXACT_FLOAT: f64 = (1u64 << 53) as f64;

/// Whether the settings type takes a document. It knows limits that the schema lacks, such as an integer's width.
pub(crate) type Probe = fn(Value) -> serde_json::Result<()>;

pub(crate) struct Checker<'a, 'p> {
    pub root: &'a Shape<'a>,
    pub problems: &'a mut Problems<'p>,
}

impl Checker<'_, '_> {
    /// The members that are valid. `probe` is `None` inside a value that can only be probed whole.
    pub fn members(
        &mut self,
        members: Map<String, Value>,
        shape: &Shape,
        parent: &Key,
        probe: Option<Probe>,
    ) -> Map<String, Value> {
        let valid = members.into_iter().filter_map(|(name, value)| {
            let key = parent.child(&name);
            let Some(member) = shape.member(&name) else {
                self.problems.at(&key, || unknown_key(&name, shape, self.root));
                return None;
            };
            Some((name, self.value(value, &member, &key, probe)?))
        });
        valid.collect()
    }

    fn value(&mut self, value: Value, shape: &Shape, key: &Key, probe: Option<Probe>) -> Option<Value> {
        if !shape.allows(&value) {
            self.problems.at(key, || wrong_value(&value, shape, key));
            return None;
        }
        let value = match value {
            Value::Object(members) if shape.members_are_optional() => {
                return Some(self.members(members, shape, key, probe).into());
            }
            Value::Object(members) => self.members(members, shape, key, None).into(),
            Value::Array(items) => {
                let shape = shape.item();
                let items = items.into_iter().enumerate();
                items.filter_map(|(index, item)| self.value(item, &shape, &key.item(index), None)).collect()
            }
            scalar => whole_number(&scalar).unwrap_or(scalar),
        };
        if let Some(Err(error)) = probe.map(|probe| probe(key.wrap(value.clone()))) {
            self.problems.at(key, || error.to_string());
            return None;
        }
        Some(value)
    }
}

/// `2e4` and `5.0` are integers to JSON Schema, but not to serde.
fn whole_number(value: &Value) -> Option<Value> {
    let number = value.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < MAX_EXACT_FLOAT)?;
    Some((number as i64).into())
}

fn unknown_key(name: &str, shape: &Shape, root: &Shape) -> String {
    if let Some((outer, inner)) = name.split_once('.').filter(|(outer, _)| shape.member(outer).is_some()) {
        return format!(r#"a dot stands for nesting; write "{outer}": {{ "{}": … }}"#, excerpt(inner));
    }
    let here = nearest(name, shape.names().map(|name| (name, name)));
    let anywhere = nearest(name, root.all_keys());
    match (here, anywhere) {
        (here, Some((score, key))) if score >= ALIKE && here.is_none_or(|(here, _)| score > here) => {
            format!("unknown key here; did you mean {key}?")
        }
        (Some((score, name)), _) if score >= ALIKE => format!("unknown key; did you mean {name}?"),
        (Some((_, name)), _) => format!("unknown key; the nearest valid one is {name}"),
        (None, _) => "unknown key".to_owned(),
    }
}

fn wrong_value(value: &Value, shape: &Shape, key: &Key) -> String {
    let word = value.as_str().and_then(|word| nearest(word, shape.words().map(|word| (word, format!("\"{word}\"")))));
    let hint = word.map(|(_, word)| word).or_else(|| skipped_level(key, shape));
    let hint = hint.map(|hint| format!("; did you mean {hint}?")).unwrap_or_default();
    format!("expected {}, found {}{hint}", shape.describe(), describe_value(value))
}

/// A map takes any name, so `models.window` is no unknown key, though `models.*.window` was meant.
fn skipped_level(key: &Key, shape: &Shape) -> Option<String> {
    let Key::Member(parent, name) = key else { return None };
    shape.names().any(|inner| inner == &**name).then(|| parent.child("*").child(name).to_string())
}

pub(crate) fn describe_value(value: &Value) -> String {
    match value {
        Value::Object(_) => "an object".to_owned(),
        Value::Array(_) => "a list".to_owned(),
        Value::String(text) => format!("\"{}\"", excerpt(text)),
        other => other.to_string(),
    }
}

/// The candidate whose name is most like `name`, whatever the case and separators, with its similarity.
fn nearest<'a, T>(name: &str, candidates: impl IntoIterator<Item = (&'a str, T)>) -> Option<(f64, T)> {
    let bare = |name: &str| excerpt(name).to_lowercase().replace(['_', '-', ' '], "");
    let name = bare(name);
    candidates
        .into_iter()
        .map(|(candidate, found)| (strsim::normalized_damerau_levenshtein(&name, &bare(candidate)), found))
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
}
