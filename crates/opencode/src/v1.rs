//! OpenCode 1's messages, which have one shape in hooks, exports and the database.

use std::borrow::Cow;

use secateur_core::transcript::{Call, Content, Header, Media, Message, Outcome, Part, Role, Source};
use secateur_core::view::Shown;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::json::without_nulls;
use crate::native::Native;
use crate::stored::{Stored, Time};
use crate::tools::{self, INTERRUPTED};
use crate::usage::Tokens;

#[derive(Deserialize)]
pub struct HostMessage<'a> {
    #[serde(borrow)]
    pub info: Info<'a>,
    #[serde(borrow)]
    pub parts: Vec<HostPart<'a>>,
}

#[derive(Deserialize)]
pub struct Info<'a> {
    #[serde(default)]
    pub id: String,
    role: Role,
    #[serde(default)]
    time: Time,
    #[serde(rename = "providerID")]
    provider: Option<String>,
    #[serde(rename = "modelID")]
    model: Option<String>,
    tokens: Option<Tokens>,
    cost: Option<f64>,
    agent: Option<String>,
    /// What older versions call the agent.
    mode: Option<String>,
    /// `true` on a compaction's answer, and a list of diffs on a user's message.
    #[serde(borrow)]
    summary: Option<&'a RawValue>,
    finish: Option<String>,
    error: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct HostPart<'a> {
    #[serde(rename = "type", borrow)]
    kind: Cow<'a, str>,
    text: String,
    synthetic: Option<bool>,
    ignored: Option<bool>,
    overflow: Option<bool>,
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    tool: String,
    #[serde(rename = "callID")]
    call_id: Option<String>,
    #[serde(borrow)]
    state: State<'a>,
    mime: String,
    filename: Option<String>,
    url: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State<'a> {
    #[serde(borrow)]
    status: Cow<'a, str>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    output: String,
    error: Option<String>,
    #[serde(borrow)]
    metadata: Option<ToolMetadata<'a>>,
    attachments: Option<Vec<HostPart<'a>>>,
}

/// Any plugin's tool can put anything under these names.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolMetadata<'a> {
    exit: Value,
    loaded: Value,
    interrupted: Value,
    #[serde(borrow)]
    output: Option<&'a RawValue>,
}

pub fn read(json: &RawValue) -> serde_json::Result<Stored> {
    let HostMessage { info, parts } = serde_json::from_str(json.get())?;
    Ok(assemble(info, parts))
}

pub fn assemble(info: Info, parts: Vec<HostPart>) -> Stored {
    let is_summary = info.summary.is_some_and(|summary| summary.get() == "true");
    // A step that failed before it did anything is never sent. Whatever one did do belongs in the record.
    let is_sent = info.error.is_none() || parts.iter().any(|part| !matches!(&*part.kind, "step-start" | "reasoning"));
    let is_unfinished = info.role == Role::Assistant && info.time.completed.is_none() && info.error.is_none();
    let header = Header {
        alias: info.id,
        role: info.role,
        time: info.time.created.and_then(crate::json::time),
        model: info.provider.zip(info.model).map(|(provider, model)| format!("{provider}/{model}")),
        usage: info.tokens.map(Into::into),
        compaction: is_summary && info.error.is_none() && info.finish.is_some(),
        overflow: parts.iter().any(|part| part.kind == "compaction" && part.overflow == Some(true))
            || info.error.is_some_and(|error| error["name"] == "ContextOverflowError"),
        erased: false,
    };
    let sent = parts.into_iter().enumerate().filter(|_| is_sent);
    let parts = sent.filter_map(|(slot, part)| read_part(slot, part, &header)).collect();
    Stored {
        message: Message { header, parts },
        dollars: info.cost.unwrap_or(0.0),
        agent: info.agent.or(info.mode),
        is_unfinished,
    }
}

fn read_part(slot: usize, mut part: HostPart, header: &Header) -> Option<Part> {
    let native = Native {
        id: part.call_id.take(),
        metadata: part.metadata.filter(|_| header.role == Role::Assistant),
        sealed: None,
    };
    let content = match (&*part.kind, header.role) {
        ("text", _) if part.text.is_empty() => return None,
        ("text", Role::Assistant) => {
            Content::Text(if header.compaction { Source::Summary } else { Source::Assistant }, part.text)
        }
        ("text", _) if part.ignored == Some(true) => return None,
        ("text", _) if part.synthetic == Some(true) => Content::Text(tools::host_text(&part.text), part.text),
        ("text", _) => Content::Text(tools::prompt_text(&part.text), part.text),
        ("reasoning", _) if part.text.is_empty() && part.metadata.is_none() => return None,
        ("reasoning", _) => Content::Reasoning(part.text),
        ("tool", _) => Content::Call(Box::new(read_call(part))),
        // The host has put the text of these in parts of their own.
        ("file", _) if matches!(part.mime.as_str(), "text/plain" | "application/x-directory") => return None,
        ("file", Role::User) => Content::Media(media(part)),
        ("subtask", _) => Content::Text(Source::Reminder, "The user ran the following tool.".to_owned()),
        _ => return None,
    };
    Some(Part { native: native.to_raw().ok().flatten(), ..Part::new(slot, content) })
}

fn read_call(part: HostPart) -> Call {
    let State { status, input, output, error, metadata, attachments } = part.state;
    let metadata = metadata.unwrap_or_default();
    let partial_output =
        metadata.output.filter(|_| metadata.interrupted == true).and_then(|raw| serde_json::from_str(raw.get()).ok());
    let (outcome, result) = match (&*status, metadata.exit.as_f64()) {
        ("completed", Some(exit)) if exit != 0.0 => (Outcome::Exit(exit as i32), output),
        ("completed", _) => (Outcome::Done, output),
        _ => (Outcome::Failed, partial_output.or(error).unwrap_or_else(|| INTERRUPTED.to_owned())),
    };
    // A file's own lines are numbered, so it cannot fake the end of its content.
    let content_end = || result.find("\n</content>\n").map_or(0, |at| at + "\n</content>".len());
    let loads_rules = part.tool == "read" && metadata.loaded.as_array().is_some_and(|files| !files.is_empty());
    let media: Vec<_> = attachments.into_iter().flatten().map(media).collect();
    Call {
        outcome,
        rules_from: (loads_rules && media.is_empty()).then(content_end),
        result,
        media,
        sealed: part.metadata.is_some_and(|metadata| metadata.get().contains("\"providerExecuted\"")),
        ..tools::call(&part.tool, input)
    }
}

fn media(part: HostPart) -> Media {
    Media { mime: part.mime, name: part.filename, url: part.url }
}

/// Builds a message that the host no longer lists. The host itself discards another model's metadata.
pub fn write(message: &Message, shown: &[Shown], appended: Option<&str>) -> Value {
    let file = |media: &Media| {
        without_nulls(json!({ "type": "file", "mime": media.mime, "filename": media.name, "url": media.url }))
    };
    let parts = shown.iter().map(|part| {
        let Native { id, metadata, .. } = Native::among(message, shown, part.ordinal);
        let mut built = match (part.content, part.stub) {
            (Content::Call(call), stub) => {
                let input: Value = serde_json::from_str(&call.input).unwrap_or_else(|_| json!({}));
                let attachments: Vec<_> = call.media.iter().filter(|_| stub.is_none()).map(file).collect();
                let (status, field) = if call.outcome == Outcome::Failed { ("error", "error") } else { ("completed", "output") };
                let state = json!({ "status": status, "input": input, field: part.body(), "attachments": attachments, "time": {} });
                json!({ "type": "tool", "tool": call.tool, "callID": id, "state": state })
            }
            (Content::Media(media), None) => file(media),
            (Content::Reasoning(text), _) => json!({ "type": "reasoning", "text": text }),
            _ => json!({ "type": "text", "text": part.body() }),
        };
        if let Some(metadata) = metadata {
            built["metadata"] = json!(metadata);
        }
        without_nulls(built)
    });
    let parts: Vec<_> = parts.chain(appended.map(|text| json!({ "type": "text", "text": text }))).collect();
    let Header { alias, role, time, model, .. } = &message.header;
    let (provider, model) = model.as_deref().and_then(|model| model.split_once('/')).unzip();
    let time = without_nulls(json!({ "created": time }));
    let info = json!({ "id": alias, "role": role, "time": time, "providerID": provider, "modelID": model });
    json!({ "info": without_nulls(info), "parts": parts })
}
