//! The model's tools. Their definitions are paid for on every request, so rare actions are left to `help`.

use serde::Serialize;
use serde_json::{Value, json};

use crate::settings::{Permission, Settings};
use crate::tokens::estimate;

pub const RECALL: &str = "recall";
pub const MEMORY: &str = "memory";
pub const CONTEXT: &str = "context";

#[derive(Clone, Debug, Serialize)]
pub struct Definition {
    pub name: &'static str,
    pub description: String,
    pub parameters: Value,
}

/// The tools that the settings leave on.
pub fn definitions(settings: &Settings) -> Vec<Definition> {
    let string = || json!({ "type": "string" });
    let recall = json!({ "type": "object", "properties": {
        "query": string(),
        "handle": { "type": "string", "description": "m12.1, s2 or a hash" },
        "offset": { "type": "integer", "description": "Negative counts from the end" },
        "limit": { "type": "integer" },
        "outline": { "type": "boolean" },
    } });
    // Some providers refuse an object without properties, so `data` is JSON in a string.
    let memory = json!({ "type": "object", "required": ["action"], "properties": {
        "action": string(),
        "data": { "type": "string", "description": "JSON" },
    } });
    let item = json!({ "target": string(), "text": string(), "topic": string() });
    let context = json!({ "type": "object", "required": ["action"], "properties": {
        "action": string(), "target": string(), "text": string(), "topic": string(),
        "items": { "type": "array", "items": { "type": "object", "properties": item } },
    } });
    let tools =
        [(RECALL, recall), (MEMORY, memory), (CONTEXT, context)].into_iter().filter(|(name, _)| is_on(name, settings));
    tools
        .map(|(name, parameters)| Definition { name, description: settings.prompts.get(name).to_owned(), parameters })
        .collect()
}

pub fn is_on(name: &str, settings: &Settings) -> bool {
    settings.enabled
        && match name {
            RECALL => settings.tools.recall,
            MEMORY => settings.tools.memory,
            CONTEXT => settings.tools.context && settings.edits.permission != Permission::Deny,
            _ => false,
        }
}

/// What the tools add to every request.
pub fn overhead_tokens(settings: &Settings) -> u32 {
    estimate(&json!(definitions(settings)).to_string())
}
