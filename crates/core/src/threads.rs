//! Side threads: findings that are off the topic, set aside for the whole project.

use serde::{Deserialize, Serialize};

use crate::text::{inline, name_of, terminal_safe};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Thread {
    pub id: u32,
    pub title: String,
    pub description: String,
    pub priority: Priority,
    pub category: Category,
    #[serde(alias = "relatedFiles")]
    pub files: Vec<String>,
    pub status: Status,
    /// The session that it came up in.
    pub session: String,
    /// Handles of that session.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<String>,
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
    #[serde(alias = "resolve", alias = "done")]
    Resolved,
    Deferred,
}

impl Thread {
    fn heading(&self) -> String {
        let labels = [name_of(self.status), name_of(self.priority), name_of(self.category)].join(", ");
        format!("{} [{labels}] {}", self.id, inline(&self.title, 120))
    }

    pub fn line(&self) -> String {
        let details = [self.description.clone(), self.files.join(" ")].into_iter().filter(|detail| !detail.is_empty());
        self.heading() + &details.map(|detail| format!(" - {}", inline(&detail, 200))).collect::<String>()
    }

    /// `line`, with the sources if they are handles of `session`.
    pub fn line_for(&self, session: &str) -> String {
        self.line() + &if self.session == session { self.at_sources() } else { String::new() }
    }

    fn at_sources(&self) -> String {
        if self.sources.is_empty() { String::new() } else { format!(", at {}", self.sources.join(" ")) }
    }

    pub fn in_full(&self) -> String {
        let origin = self.session.clone() + &self.at_sources();
        let details = [("", &self.description), ("Files: ", &self.files.join(", ")), ("From session ", &origin)];
        let details = details.iter().filter(|(_, text)| !text.is_empty());
        self.heading() + &details.map(|(name, text)| format!("\n{name}{}", terminal_safe(text))).collect::<String>()
    }
}
