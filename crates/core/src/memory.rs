//! The document that the model keeps for itself. It is a fold over the journal's patches.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::actor::Actor;
use crate::text;
use crate::tokens::estimate;

pub const KEYS: [&str; 8] = ["goal", "plan", "facts", "files", "decisions", "open", "refs", "notes"];
/// Where a patch has the facts that belong to the project.
pub const PROJECT: &str = "project";
/// The one key that only the user can change.
pub const CONSTRAINTS: &str = "constraints";

pub type Facts = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// Empty while the first request is the goal.
    pub goal: String,
    pub plan: Vec<PlanStep>,
    pub facts: Facts,
    pub files: Facts,
    pub decisions: Facts,
    pub open: Vec<String>,
    pub refs: Vec<String>,
    pub notes: String,
    pub constraints: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlanStep {
    pub text: String,
    #[serde(default)]
    pub status: StepStatus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StepStatus {
    #[default]
    #[serde(alias = "pending")]
    Todo,
    #[serde(alias = "in_progress")]
    Active,
    #[serde(alias = "completed")]
    Done,
    Blocked,
}

impl Memory {
    /// Applies what it can, and returns what was wrong with the rest.
    pub fn patch(&mut self, actor: Actor, patch: &Map<String, Value>) -> Vec<String> {
        let problems = patch.iter().filter_map(|(key, value)| {
            let outcome = match key.as_str() {
                "goal" => replace(&mut self.goal, value),
                "notes" => replace(&mut self.notes, value),
                "plan" => replace(&mut self.plan, &steps_in_full(value)),
                "open" => replace(&mut self.open, value),
                "refs" => replace(&mut self.refs, value),
                "facts" => merge(&mut self.facts, value),
                "files" => merge(&mut self.files, value),
                "decisions" => merge(&mut self.decisions, value),
                CONSTRAINTS if actor == Actor::User => replace(&mut self.constraints, value),
                CONSTRAINTS => Err("only the user can change these".to_owned()),
                PROJECT => Ok(()),
                _ => Err(format!("not a key; the keys are {} and {PROJECT}", KEYS.join(", "))),
            };
            outcome.err().map(|problem| format!("{}: {problem}", text::inline(key, 40)))
        });
        problems.collect()
    }

    /// One line of JSON for each key that is set, which nothing in a value can break out of. Constraints stand apart.
    pub fn render(&self, project: &Facts) -> String {
        let mut document = serde_json::json!(self);
        document[CONSTRAINTS] = serde_json::json!([]);
        document[PROJECT] = serde_json::json!(project);
        let keys = document.as_object().into_iter().flatten().map(|(key, value)| (key, value.to_string()));
        let set = keys.filter(|(_, value)| !matches!(value.as_str(), "\"\"" | "[]" | "{}"));
        set.map(|(key, value)| format!("{key}: {}\n", text::defuse(&value))).collect()
    }

    pub fn render_constraints(&self) -> String {
        self.constraints.iter().map(|constraint| text::list_item(&text::defuse(constraint))).collect()
    }

    pub fn constraint_tokens(&self) -> u32 {
        estimate(&self.render_constraints())
    }

    pub fn tokens(&self, project: &Facts) -> u32 {
        estimate(&self.render(project))
    }
}

fn replace<T: Default + serde::de::DeserializeOwned>(field: &mut T, value: &Value) -> Result<(), String> {
    *field =
        Option::<T>::deserialize(value).map_err(|error| text::inline(&error.to_string(), 160))?.unwrap_or_default();
    Ok(())
}

/// Null deletes an entry, or in place of the map all of them.
pub fn merge(facts: &mut Facts, value: &Value) -> Result<(), String> {
    match value {
        Value::Null => facts.clear(),
        Value::Object(entries) => {
            for (key, entry) in entries {
                match entry {
                    Value::Null => facts.remove(key),
                    Value::String(text) => facts.insert(key.clone(), text.clone()),
                    other => facts.insert(key.clone(), other.to_string()),
                };
            }
        }
        _ => return Err("expected a map of strings".to_owned()),
    }
    Ok(())
}

/// Models also give a plan as a list of strings.
fn steps_in_full(plan: &Value) -> Value {
    let in_full = |step: &Value| if step.is_string() { serde_json::json!({ "text": step }) } else { step.clone() };
    plan.as_array().map_or_else(|| plan.clone(), |steps| steps.iter().map(in_full).collect())
}
