//! Takes another tool's settings through a table of rules.

use std::path::Path;

use secateur_setup::Layer;
use serde_json::Value;

use crate::Piece;
use crate::search::Search;

/// Their key, the JSON of its default, and what becomes of any other value. A `*` in a key matches any name.
pub type Rule = (&'static str, &'static str, Becomes);

/// A `*` in one of our keys is the name that theirs matched.
#[derive(Clone, Copy)]
pub enum Becomes {
    Key(&'static str),
    /// `None` stands for a value that changes nothing.
    Converted(&'static str, fn(&Value) -> Option<Value>),
    /// It is read together with another key.
    Elsewhere,
    Nothing(&'static str),
}

/// A default was never the user's choice, so ours stays in its place.
pub fn map(search: &mut Search, source: &Path, layer: &Layer, theirs: &Value, rules: &[Rule]) {
    for (key, value) in leaves(theirs, &[]).into_iter().filter(|(key, _)| key != &["$schema"]) {
        let rule =
            rules.iter().find_map(|(pattern, default, becomes)| Some((matched(pattern, &key)?, default, *becomes)));
        let Some((name, default, becomes)) = rule else {
            search.leave_out(source, key.join("."), "Secateur has no such setting");
            continue;
        };
        if serde_json::from_str::<Value>(default).is_ok_and(|default| default == *value) {
            continue;
        }
        let (ours, value) = match becomes {
            Becomes::Key(ours) => (ours, Some(value.clone())),
            Becomes::Converted(ours, convert) => (ours, convert(value)),
            Becomes::Elsewhere => continue,
            Becomes::Nothing(why) => {
                search.leave_out(source, key.join("."), why);
                continue;
            }
        };
        let ours: Vec<_> = ours.split('.').map(|part| if part == "*" { name } else { part }.to_owned()).collect();
        let (layer, key) = (|| layer.clone(), || ours.clone());
        match value {
            Some(Value::Array(members)) => members
                .into_iter()
                .for_each(|value| search.add(source, Piece::Listed { layer: layer(), key: key(), value })),
            Some(value) => search.add(source, Piece::Setting { layer: layer(), key: key(), value }),
            None => {}
        }
    }
}

fn leaves<'v>(value: &'v Value, key: &[&'v str]) -> Vec<(Vec<&'v str>, &'v Value)> {
    match value {
        Value::Object(members) => {
            members.iter().flat_map(|(name, member)| leaves(member, &[key, &[name]].concat())).collect()
        }
        Value::Null => Vec::new(),
        _ => vec![(key.to_vec(), value)],
    }
}

/// The name that stands in the place of the pattern's `*`, or an empty one if it has none.
fn matched<'k>(pattern: &str, key: &[&'k str]) -> Option<&'k str> {
    let pairs = || pattern.split('.').zip(key.iter().copied());
    let fits = pattern.split('.').count() == key.len() && pairs().all(|(part, name)| part == "*" || part == name);
    fits.then(|| pairs().find(|(part, _)| *part == "*").map_or("", |(_, name)| name))
}
