//! What is particular to OpenCode 1 and 2: their messages, models, exports and database.

pub mod database;
pub mod export;
pub mod json;
pub mod model;
mod native;
pub mod patch;
pub mod refusal;
mod stored;
pub mod system;
mod tools;
mod usage;
mod v1;
mod v2;

use secateur_core::transcript::Message;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// OpenCode 1 marks a fork only by putting this in its title.
const FORK_TITLE: &str = "(fork #";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    V1,
    V2,
}

/// A message as the plugin passes it on from the host's request hook.
#[derive(Deserialize)]
#[serde(try_from = "Hooked")]
pub struct HookMessage(pub Message);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Hooked<'a> {
    #[serde(borrow)]
    V1(v1::HostMessage<'a>),
    #[serde(borrow)]
    V2(v2::request::Group<'a>),
}

impl TryFrom<Hooked<'_>> for HookMessage {
    type Error = serde_json::Error;

    fn try_from(hooked: Hooked) -> serde_json::Result<HookMessage> {
        match hooked {
            Hooked::V1(message) => Ok(HookMessage(v1::assemble(message.info, message.parts).message)),
            Hooked::V2(group) => v2::request::read(group).map(HookMessage),
        }
    }
}
