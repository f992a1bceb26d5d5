//! A message as either host keeps it, which is more than a request shows.

use secateur_core::transcript::{Message, Recording, Role};
use serde::Deserialize;

pub struct Stored {
    pub message: Message,
    /// What the host says that it cost.
    pub dollars: f64,
    pub agent: Option<String>,
    /// A step that is still running, or that the host stopped in.
    pub is_unfinished: bool,
}

#[derive(Default, Deserialize)]
pub struct Time {
    pub created: Option<f64>,
    pub completed: Option<f64>,
}

impl Stored {
    pub fn add_to(self, recording: &mut Recording) {
        if let Some(model) = self.message.header.model.as_ref().filter(|_| self.dollars > 0.0) {
            *recording.dollars.entry(model.clone()).or_default() += self.dollars;
        }
        let is_own_reply = self.message.header.role == Role::Assistant && !recording.is_copy(&self.message);
        if let Some(agent) = self.agent.filter(|_| is_own_reply) {
            *recording.agents.entry(agent).or_default() += 1;
        }
        recording.messages.push(self.message);
    }
}
