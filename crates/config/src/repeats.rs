//! Finds keys that an object sets more than once, which only the syntax tree still shows.

use std::collections::HashMap;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;

use crate::key::Key;
use crate::problem::Problems;

pub(crate) fn report(value: &Value, key: &Key, text: &str, problems: &mut Problems) {
    let line = |offset: usize| text[..offset].matches('\n').count() + 1;
    match value {
        Value::Object(object) => {
            let mut offsets = HashMap::new();
            for property in &object.properties {
                let (name, offset) = (property.name.as_str(), property.start());
                let key = key.child(name);
                if let Some(earlier) = offsets.insert(name, offset) {
                    problems.at(&key, || {
                        format!(
                            "set on line {} and again on line {}; the later one counts",
                            line(earlier),
                            line(offset)
                        )
                    });
                }
                report(&property.value, &key, text, problems);
            }
        }
        Value::Array(array) => {
            for (index, item) in array.elements.iter().enumerate() {
                report(item, &key.item(index), text, problems);
            }
        }
        _ => {}
    }
}
