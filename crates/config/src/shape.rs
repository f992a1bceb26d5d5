//! Answers questions about a place in a JSON Schema, as `schemars` writes them.

use serde_json::{Map, Value};

use crate::key::Key;

/// How deep to look for a misplaced key. It also ends the search in a recursive type.
const MAX_SEARCH_DEPTH: usize = 5;

/// The values allowed at one place: a list of alternatives, with references and unions resolved.
pub(crate) struct Shape<'a> {
    root: &'a Value,
    alternatives: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    pub fn of(root: &'a Value) -> Self {
        Self::any_of(root, [root])
    }

    fn any_of(root: &'a Value, schemas: impl IntoIterator<Item = &'a Value>) -> Self {
        let alternatives = schemas.into_iter().flat_map(|schema| {
            if let Some(target) = schema["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?)) {
                Self::any_of(root, [target]).alternatives
            } else if let Some(union) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
                Self::any_of(root, union).alternatives
            } else {
                vec![schema]
            }
        });
        Self { root, alternatives: alternatives.filter(|schema| **schema != false).collect() }
    }

    /// What the named member of an object may be, or `None` if the name is unknown.
    pub fn member(&self, name: &str) -> Option<Self> {
        let schemas = self.accepting("object").filter_map(|schema| match schema.get("properties") {
            Some(properties) => properties.get(name).or(schema.get("additionalProperties")),
            None => schema.get("additionalProperties").or(Some(&Value::Bool(true))),
        });
        Some(Self::any_of(self.root, schemas)).filter(|shape| !shape.alternatives.is_empty())
    }

    pub fn item(&self) -> Self {
        Self::any_of(self.root, self.accepting("array").map(|list| list.get("items").unwrap_or(&Value::Bool(true))))
    }

    fn accepting(&self, kind: &'static str) -> impl Iterator<Item = &'a Value> {
        self.alternatives.iter().copied().filter(move |schema| has_type(schema, kind))
    }

    fn properties(&self) -> impl Iterator<Item = (&'a String, &'a Value)> {
        self.alternatives.iter().filter_map(|schema| schema["properties"].as_object()).flatten()
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.properties().map(|(name, _)| name.as_str())
    }

    pub fn defaults(&self) -> Map<String, Value> {
        self.properties().filter_map(|(name, schema)| Some((name.clone(), schema.get("default")?.clone()))).collect()
    }

    /// Whether an object here is valid with any of its members missing.
    pub fn members_are_optional(&self) -> bool {
        self.alternatives.iter().all(|schema| schema.get("required").is_none())
    }

    /// Every named key at or below this place, with `*` for the keys of a map.
    pub fn all_keys(&self) -> Vec<(&'a str, Key)> {
        self.keys_below(&Key::Root, MAX_SEARCH_DEPTH)
    }

    fn keys_below(&self, key: &Key, depth: usize) -> Vec<(&'a str, Key)> {
        let mut keys: Vec<_> = self.names().map(|name| (name, key.child(name))).collect();
        for name in self.names().chain(["*"]).filter(|_| depth > 1) {
            keys.extend(self.member(name).iter().flat_map(|member| member.keys_below(&key.child(name), depth - 1)));
        }
        keys
    }

    /// The words that an enum allows.
    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.alternatives.iter().filter_map(|schema| constants(schema)).flatten().filter_map(Value::as_str)
    }

    /// Judges the value itself, not its members or items.
    pub fn allows(&self, value: &Value) -> bool {
        self.alternatives.iter().any(|schema| match (constants(schema), value) {
            (Some(constants), _) => constants.contains(value),
            (None, Value::Null) => has_type(schema, "null"),
            (None, Value::Bool(_)) => has_type(schema, "boolean"),
            (None, Value::String(_)) => has_type(schema, "string"),
            (None, Value::Array(_)) => has_type(schema, "array"),
            (None, Value::Object(_)) => has_type(schema, "object"),
            (None, Value::Number(number)) => number.as_f64().is_some_and(|number| allows_number(schema, number)),
        })
    }

    /// What [`Shape::allows`] in words, such as `a whole number from 1 to 100`.
    pub fn describe(&self) -> String {
        let phrases: Vec<_> = self.alternatives.iter().flat_map(|schema| describe(schema)).collect();
        match phrases.split_last() {
            Some((last, [])) => last.clone(),
            Some((last, others)) => format!("{} or {last}", others.join(", ")),
            None => "null".to_owned(),
        }
    }
}

fn types(schema: &Value) -> &[Value] {
    match schema.get("type") {
        Some(Value::Array(types)) => types,
        Some(only) => std::slice::from_ref(only),
        None => &[],
    }
}

fn has_type(schema: &Value, kind: &str) -> bool {
    types(schema).is_empty() || types(schema).iter().any(|listed| listed == kind)
}

fn constants(schema: &Value) -> Option<&[Value]> {
    schema.get("const").map(std::slice::from_ref).or(schema["enum"].as_array().map(Vec::as_slice))
}

fn allows_number(schema: &Value, number: f64) -> bool {
    (has_type(schema, "number") || has_type(schema, "integer") && number.fract() == 0.0)
        && schema["minimum"].as_f64().is_none_or(|minimum| number >= minimum)
        && schema["maximum"].as_f64().is_none_or(|maximum| number <= maximum)
}

/// Leaves `null` out: that a setting may be unset is no help in mending it.
fn describe(schema: &Value) -> Vec<String> {
    if let Some(constants) = constants(schema) {
        return constants.iter().filter(|constant| !constant.is_null()).map(Value::to_string).collect();
    }
    let range = match (schema["minimum"].as_f64(), schema["maximum"].as_f64()) {
        (Some(minimum), Some(maximum)) => format!(" from {minimum} to {maximum}"),
        (Some(minimum), None) => format!(" of at least {minimum}"),
        (None, Some(maximum)) => format!(" of at most {maximum}"),
        (None, None) => String::new(),
    };
    let phrase = |kind: &Value| match kind.as_str()? {
        "integer" => Some(format!("a whole number{range}")),
        "number" => Some(format!("a number{range}")),
        "boolean" => Some("true or false".to_owned()),
        "string" => Some("a string".to_owned()),
        "array" => Some("a list".to_owned()),
        "object" => Some("an object".to_owned()),
        _ => None,
    };
    types(schema).iter().filter_map(phrase).collect()
}
