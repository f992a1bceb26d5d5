//! What the plugin and the engine say to each other. `plugin/wire.ts` is generated from this file.

use secateur_core::recall;
use secateur_opencode::model::{CacheCost, Cost, HostModel, Limit, Tier};
use secateur_opencode::patch::{Keep, Patch, PatchEntry};
use secateur_opencode::{HookMessage, Host};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

/// The error code that asks the plugin to open the session again.
pub const STALE: i32 = 409;

/// A JSON-RPC method with its parameters.
#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all = "lowercase")]
pub enum Call {
    Hello(Hello),
    Open(Open),
    Feed(Feed),
    Render(Render),
    Compact(Render),
    Tool(UseTool),
}

/// The first call to every engine.
#[derive(Deserialize, TS)]
pub struct Hello {
    pub host: Host,
    pub directory: String,
    pub version: String,
    #[ts(type = "unknown")]
    pub options: Option<Value>,
}

#[derive(Serialize, TS)]
pub struct Welcome {
    /// For the user.
    pub notices: Vec<String>,
}

/// Starts the exchange about a session over, from the ids of the messages that the host lists.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Open {
    pub session: String,
    /// For a subagent, the session that started it.
    pub parent: Option<String>,
    /// The sessions that it was forked from, nearest first, where the host tells.
    pub fork_of: Vec<String>,
    pub ids: Vec<String>,
    /// The list is what the host is about to compact, which may skip messages.
    pub compacting: bool,
}

#[derive(Serialize, TS)]
pub struct Opened {
    /// How many of the listed messages the engine knows.
    pub keep: u32,
    /// The positions of those of them that it wants to see again.
    pub refresh: Vec<u32>,
}

/// Messages in the host's shape, each with its position in the host's list.
#[derive(Deserialize, TS)]
pub struct Feed {
    pub session: String,
    #[ts(type = "[number, Partial<Record<Host, unknown>>][]")]
    pub messages: Vec<(u32, HookMessage)>,
}

/// The host's list is its first `keep` messages as last told, then those fed since.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Render {
    pub feed: Feed,
    pub keep: u32,
    pub length: u32,
    #[ts(type = "number")]
    pub now: i64,
    pub model: HostModel,
    /// Changes whenever the host's system prompt or tools do.
    pub prefix: String,
    /// Their size, where the host shows them.
    pub prefix_chars: Option<u32>,
}

#[derive(Serialize, TS)]
pub struct Rendered {
    /// Null while the last one holds.
    pub patch: Option<Patch>,
    pub notices: Vec<String>,
}

#[derive(Serialize, TS)]
pub struct Compacted {
    /// Makes the host's list small enough to summarise.
    pub patch: Patch,
    /// Stands as the host's summary, for a request that goes out without Secateur.
    pub summary: String,
}

#[derive(Deserialize, TS)]
pub struct UseTool {
    pub session: String,
    pub tool: String,
    #[ts(type = "unknown")]
    pub arguments: Value,
}

#[derive(Serialize, TS)]
pub struct ToolReply {
    pub text: String,
    pub media: Vec<Attachment>,
}

#[derive(Serialize, TS)]
pub struct Attachment {
    pub mime: String,
    pub url: String,
}

/// Tells a model that summarises for OpenCode 1 what it need not repeat.
const COMPACTION_NOTE: &str = "The <secateur-checkpoint> record, the user's messages and the newest steps will be \
carried over as they are. Do not copy its lists or handles. Write what they lack: findings, decisions and their \
reasons, and what is left to do.";

/// The source of `plugin/wire.ts`.
pub fn typescript() -> String {
    let config = ts_rs::Config::default();
    macro_rules! declarations {
        ($($name:ty),*) => { [$(format!("export {}\n", <$name>::decl(&config))),*].join("\n") };
    }
    let types = declarations!(
        Host, HostModel, Limit, Cost, CacheCost, Tier, Patch, PatchEntry, Keep, Hello, Welcome, Open, Opened, Feed,
        Render, Rendered, Compacted, UseTool, ToolReply, Attachment
    );
    let parameters: Value = serde_json::from_str(recall::PARAMETERS).unwrap_or_default();
    let tools = json!([{ "name": recall::NAME, "description": recall::DESCRIPTION, "parameters": parameters }]);
    format!(
        "// Generated from crates/secateur/src/sidecar/wire.rs by `UPDATE=1 cargo test -p secateur generated`.\n\n{types}
export type Methods = {{
  hello: [Hello, Welcome]
  open: [Open, Opened]
  feed: [Feed, null]
  render: [Render, Rendered]
  compact: [Render, Compacted]
  tool: [UseTool, ToolReply]
}}

export const VERSION = {}
export const STALE = {STALE}
export const COMPACTION_NOTE = {}
export const TOOLS = {tools:#}
",
        json!(crate::VERSION),
        json!(COMPACTION_NOTE),
    )
}
