//! Layered JSONC settings. A mistake costs only the key that it is in, and is reported with a way to mend it.

mod check;
pub mod jsonc;
mod key;
mod layers;
mod problem;
mod repeats;
mod shape;

pub use layers::{Loaded, load};
pub use problem::{Problem, printable};

use schemars::JsonSchema;
use serde_json::json;

/// The key with which a file tells an editor where its schema is.
const SCHEMA_KEY: &str = "$schema";

/// The JSON Schema of a settings file, for editors.
pub fn schema<T: JsonSchema>() -> String {
    let mut schema = schemars::schema_for!(T).to_value();
    schema["properties"][SCHEMA_KEY] = json!({ "description": "Where an editor finds this schema.", "type": "string" });
    // Without this, VS Code underlines trailing commas.
    schema["allowTrailingCommas"] = json!(true);
    format!("{schema:#}\n")
}
