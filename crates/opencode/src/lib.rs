//! What is particular to OpenCode 1 and 2: their messages, models, exports and database.

pub mod database;
pub mod export;
pub mod json;
pub mod model;
pub mod patch;
mod tools;
mod usage;
mod v1;
mod v2;

use secateur_core::transcript::Message;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    V1,
    V2,
}

impl Host {
    /// Reads a message as the plugin passes it on from the host's request hook.
    pub fn read_message(self, json: &RawValue) -> serde_json::Result<Message> {
        match self {
            Host::V1 => Ok(v1::read(json)?.message),
            Host::V2 => v2::request::read(json),
        }
    }
}

/// A stored message, with what the host says that it cost.
struct Stored {
    message: Message,
    dollars: f64,
}

impl Stored {
    fn add_to(self, recording: &mut secateur_core::transcript::Recording) {
        if let Some(model) = self.message.header.model.as_ref().filter(|_| self.dollars > 0.0) {
            *recording.dollars.entry(model.clone()).or_default() += self.dollars;
        }
        recording.messages.push(self.message);
    }
}
