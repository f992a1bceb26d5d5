//! What the plugin and the engine say to each other. `plugin/wire.ts` is generated from this file.

use secateur_core::settings::Settings;
use secateur_core::tools::{self, Definition};
use secateur_opencode::model::HostModel;
use secateur_opencode::patch::Patch;
use secateur_opencode::refusal::LastRequest;
use secateur_opencode::{HookMessage, Host};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ts_rs::TS;

use crate::commands::{Fork, prefixes};
use crate::notice::Notice;
use crate::screen::wire::{Glance, ScreenCall};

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
    /// Asks whether a call to a tool that writes may run.
    Guard(UseTool),
    Command(RunCommand),
    Forget(Forget),
    /// Asks which model a prompt should go to instead, on a branch that has its own.
    Model(ModelChoice),
    Screen(ScreenCall),
    Glance(Glance),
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
#[serde(rename_all = "camelCase")]
pub struct Welcome {
    pub enabled: bool,
    #[ts(type = "{ name: string, description: string, parameters: { properties: object, [key: string]: unknown } }[]")]
    pub tools: Vec<Definition>,
    /// Tells a model that summarises for OpenCode 1 what it need not repeat.
    pub compaction_note: String,
    /// Other tools' slash commands, to be taken as well.
    #[ts(type = "{ name: string, description: string }[]")]
    pub aliases: Vec<Value>,
    /// The keys that open the tree.
    pub open_keys: Vec<String>,
    pub notices: Vec<Notice>,
}

impl Welcome {
    pub fn new(settings: &Settings, problems: Vec<String>) -> Welcome {
        Welcome {
            enabled: settings.enabled,
            tools: tools::definitions(settings),
            open_keys: crate::screen::open_keys(settings),
            compaction_note: settings.prompts.get("compaction").to_owned(),
            aliases: (settings.aliases.iter())
                .flat_map(|tool| prefixes::slash_commands(*tool))
                .map(|(name, description)| json!({ "name": name, "description": description }))
                .collect(),
            notices: problems.into_iter().map(Notice::warning).collect(),
        }
    }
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
    /// The jobs that have been run since the last call without any.
    #[serde(default)]
    pub done: Vec<String>,
    #[ts(type = "number")]
    #[serde(deserialize_with = "time")]
    pub now: i64,
}

#[derive(Default, Serialize, TS)]
pub struct Opened {
    /// The host's list goes out as it is.
    pub unmanaged: bool,
    /// Commands from a shell that need a model. Run them, then open the session again.
    pub jobs: Vec<String>,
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
    #[serde(deserialize_with = "time")]
    pub now: i64,
    pub model: HostModel,
    /// Changes whenever the host's system prompt or tools do.
    pub prefix: String,
    /// Their size, where the host shows them.
    pub prefix_chars: Option<u32>,
    /// The system prompt, when it has changed.
    pub system: Option<Vec<String>>,
    /// OpenCode 1's messages say this themselves.
    #[ts(optional)]
    pub last_request: Option<LastRequest>,
}

#[derive(Serialize, TS)]
pub struct Rendered {
    /// Null while the last one holds.
    pub patch: Option<Patch>,
    /// The host would compact and retry for ever.
    pub hopeless: bool,
    pub notices: Vec<Notice>,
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
    #[ts(type = "number")]
    #[serde(deserialize_with = "time")]
    pub now: i64,
}

#[derive(Deserialize, TS)]
pub struct RunCommand {
    pub session: Option<String>,
    /// What follows `/context`.
    pub line: String,
    pub confirmed: bool,
    /// The model's answer to a `draft` step, or the new session's id after a `fork` step.
    pub draft: Option<String>,
    #[ts(type = "number")]
    #[serde(deserialize_with = "time")]
    pub now: i64,
}

#[derive(Deserialize, TS)]
pub struct ModelChoice {
    pub session: String,
    /// `provider/id`
    pub model: String,
}

/// The host has deleted the session.
#[derive(Deserialize, TS)]
pub struct Forget {
    pub session: String,
}

/// A command's reply, or what it needs of the host first.
#[derive(Serialize, TS)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Step {
    Done {
        text: String,
    },
    Confirm {
        question: String,
    },
    /// `model` is `provider/id`.
    Draft {
        prompt: String,
        model: String,
        line: String,
    },
    Fork(Fork),
    Resume {
        cue: String,
    },
}

#[derive(Serialize, TS)]
pub struct ToolReply {
    pub text: String,
    pub media: Vec<Attachment>,
    pub notices: Vec<Notice>,
}

#[derive(Serialize, TS)]
pub struct Attachment {
    pub mime: String,
    pub url: String,
}

fn time<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    let time = secateur_opencode::json::time(f64::deserialize(deserializer)?);
    time.ok_or_else(|| serde::de::Error::custom("a time that no clock shows"))
}
