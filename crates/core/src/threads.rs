//! Side threads: findings that are off the topic, set aside for the whole project.

use serde::{Deserialize, Serialize};

use crate::text::inline;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    pub id: u32,
    pub title: String,
    pub description: String,
    pub priority: Priority,
    pub category: Category,
    pub files: Vec<String>,
    pub status: Status,
    /// The session that it came up in.
    pub session: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Priority {
    Low,
    #[default]
    Medium,
    High,
    Critical,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Category {
    Bug,
    TechDebt,
    Security,
    Performance,
    Test,
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Parked,
    Investigating,
    Resolved,
    Deferred,
}

impl Thread {
    pub fn line(&self) -> String {
        let labels = serde_json::json!([self.status, self.priority, self.category])
            .to_string()
            .replace('"', "")
            .replace(',', ", ");
        let details = [self.description.clone(), self.files.join(" ")].into_iter().filter(|detail| !detail.is_empty());
        let details: String = details.map(|detail| format!(" - {}", inline(&detail, 200))).collect();
        format!("{} {labels} {}{details}", self.id, inline(&self.title, 120))
    }
}
