//! The messages of OpenCode 2's request hooks. The plugin passes each with the tool messages that follow it.

use std::borrow::Cow;

use secateur_core::transcript::{Call, Content, Header, Media, Message, Outcome, Part, Role, Source};
use secateur_core::view::Shown;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Piece, ToolError, with_result};
use crate::json::without_nulls;
use crate::native::Native;
use crate::tools::{self, INTERRUPTED};
use crate::usage::Tokens;

const CHECKPOINT_TAG: &str = "<conversation-checkpoint>";
const USER_SHELL: &str = "The following shell command was executed by the user:";
const DIRECTORY_CHANGE: &str = "The working directory has been changed to ";

#[derive(Deserialize)]
pub struct Group<'a> {
    id: String,
    role: Role,
    /// Only what the user sent has any; a synthetic message has none.
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Vec<&'a RawValue>,
    #[serde(borrow, default)]
    results: Vec<HostPart<'a>>,
    /// The model of the request, which is the one that the host has left provider metadata in for.
    model: Option<String>,
    tokens: Option<Tokens>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct HostPart<'a> {
    #[serde(rename = "type", borrow)]
    kind: Cow<'a, str>,
    text: String,
    id: Option<String>,
    name: String,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    provider_executed: Option<bool>,
    #[serde(borrow, alias = "native")]
    provider_metadata: Option<&'a RawValue>,
    metadata: Value,
    media: Value,
    filename: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "lowercase")]
enum ToolResult {
    Text(String),
    Content(Vec<Piece>),
    Error {
        error: ToolError,
        #[serde(default)]
        content: Vec<Piece>,
    },
}

pub fn read(group: Group) -> serde_json::Result<Message> {
    let mut content = Vec::new();
    let mut results: Vec<_> = group.results.into_iter().map(|result| (None, result)).collect();
    for (slot, raw) in group.content.into_iter().enumerate() {
        let part: HostPart = serde_json::from_str(raw.get())?;
        if part.kind == "tool-result" { results.push((Some(raw), part)) } else { content.push((slot, raw, part)) }
    }
    let compaction = group.role == Role::User
        && content.first().is_some_and(|(_, _, part)| part.text.starts_with(CHECKPOINT_TAG))
        && group.metadata.is_none_or(|metadata| metadata.get() != "{}");

    let mut parts = Vec::new();
    for (slot, raw, part) in content {
        let mut native = Native { id: part.id.clone(), metadata: part.provider_metadata, sealed: None };
        let content = match &*part.kind {
            "text" if compaction => Content::Text(Source::Summary, part.text),
            "text" => Content::Text(source(&part, group.role, group.metadata.is_some()), part.text),
            "reasoning" => Content::Reasoning(part.text),
            "media" => Content::Media(media(&part)),
            "tool-call" => {
                let at = results.iter().position(|(_, result)| result.id == part.id);
                let (inline, result) = at.map(|at| results.remove(at)).unzip();
                native.sealed = inline.flatten();
                Content::Call(Box::new(call(&part, result.and_then(|result| result.result))))
            }
            "effort" => continue,
            _ => {
                native.sealed = Some(raw);
                Content::Text(Source::Instruction, raw.get().to_owned())
            }
        };

        parts.push(Part { native: native.to_raw()?, ..Part::new(slot, content) });
    }
    let (alias, role, usage) = (group.id, group.role, group.tokens.map(Into::into));
    Ok(Message { header: Header { alias, role, usage, model: group.model, compaction, ..Header::default() }, parts })
}

fn source(part: &HostPart, role: Role, from_user: bool) -> Source {
    match role {
        Role::Assistant => Source::Assistant,
        Role::System => Source::Instruction,
        Role::User if part.text.starts_with(DIRECTORY_CHANGE) => Source::Instruction,
        Role::User if !from_user => tools::host_text(&part.text),
        Role::User if part.text.starts_with(USER_SHELL) || !part.metadata["attachment"].is_null() => Source::Output,
        Role::User => tools::prompt_text(&part.text),
    }
}

fn media(part: &HostPart) -> Media {
    let field = |name: &str| part.media["source"][name].as_str();
    let mime = field("mediaType").unwrap_or("application/octet-stream");
    let url = field("data")
        .map_or_else(|| field("url").unwrap_or("").to_owned(), |data| format!("data:{mime};base64,{data}"));
    Media { mime: mime.to_owned(), name: part.filename.clone(), url }
}

fn call(part: &HostPart, result: Option<&RawValue>) -> Call {
    let text = |text: String| vec![Piece { text: Some(text), ..Piece::default() }];
    let (error, pieces) = match result.map(|raw| (raw, serde_json::from_str(raw.get()))) {
        Some((_, Ok(ToolResult::Text(value)))) => (None, text(value)),
        Some((_, Ok(ToolResult::Content(pieces)))) => (None, pieces),
        Some((_, Ok(ToolResult::Error { error, content }))) => (Some(error), content),
        Some((raw, Err(_))) => (None, text(raw.get().to_owned())),
        None => (Some(ToolError { message: INTERRUPTED.to_owned() }), Vec::new()),
    };
    let call = Call { sealed: part.provider_executed == Some(true), ..tools::call(&part.name, part.input) };
    with_result(call, error, pieces)
}

/// Builds a message that the host no longer lists, and the tool messages that follow it.
pub fn write(message: &Message, shown: &[Shown], appended: Option<&str>, model: &str) -> Vec<Value> {
    let text = |text: &str| json!({ "type": "text", "text": text });
    let same_model = message.header.model.as_deref() == Some(model);
    let (mut content, mut results) = (Vec::new(), Vec::new());
    for part in shown {
        let Native { id, metadata, sealed } = Native::among(message, shown, part.ordinal);
        let metadata = metadata.filter(|_| same_model);
        match (part.content, part.stub) {
            (Content::Call(call), _) => {
                let input: Value = serde_json::from_str(&call.input).unwrap_or_else(|_| json!({}));
                let executed = sealed.is_some();
                content.push(json!({ "type": "tool-call", "id": id, "name": call.tool, "input": input, "providerExecuted": executed, "providerMetadata": metadata }));
                match sealed {
                    Some(result) => content.push(json!(result)),
                    None => results.push(
                        json!({ "type": "tool-result", "id": id, "name": call.tool, "result": result(call, part) }),
                    ),
                }
            }
            (Content::Reasoning(text), _) if text.is_empty() && metadata.is_none() => {}
            (Content::Reasoning(text), _) => {
                content.push(json!({ "type": "reasoning", "text": text, "providerMetadata": metadata }))
            }
            // The host takes media only as objects of its own making.
            (Content::Media(_), None) => {
                content.push(text("[secateur: an attachment here was folded; recall finds it by its name]"))
            }
            (_, None) if sealed.is_some() => content.push(json!(sealed)),
            _ => content.push(json!({ "type": "text", "text": part.body(), "providerMetadata": metadata })),
        }
    }
    let content: Vec<_> = content.into_iter().chain(appended.map(text)).map(without_nulls).collect();
    let id = Some(&message.header.alias).filter(|alias| !alias.contains('~'));
    let head = json!({ "id": id, "role": message.header.role, "content": content });
    let results = results.into_iter().map(|result| json!({ "role": "tool", "content": [without_nulls(result)] }));
    std::iter::once(without_nulls(head)).chain(results).collect()
}

fn result(call: &Call, part: &Shown) -> Value {
    let files = call.media.iter().map(|media| {
        without_nulls(json!({ "type": "file", "uri": media.url, "mime": media.mime, "name": media.name }))
    });
    if call.outcome == Outcome::Failed {
        json!({ "type": "error", "value": { "error": { "type": "tool.execution", "message": part.body() }, "content": [] } })
    } else if part.stub.is_some() || call.media.is_empty() {
        json!({ "type": "text", "value": part.body() })
    } else {
        let pieces: Vec<_> = std::iter::once(json!({ "type": "text", "text": call.result })).chain(files).collect();
        json!({ "type": "content", "value": pieces })
    }
}

#[cfg(test)]
mod tests {
    use secateur_core::view::{Covers, Entry};

    use super::*;

    #[test]
    fn a_rebuilt_step_has_the_provider_s_nulls_and_none_of_ours() {
        let found = json!({ "type": "json", "value": [{ "url": "https://example.com", "page_age": null }] });
        let content = json!([
            { "type": "text", "text": "Searching." },
            { "type": "tool-call", "id": "a", "name": "web_search", "input": { "site": null }, "providerExecuted": true },
            { "type": "tool-result", "id": "a", "name": "web_search", "result": found },
            { "type": "compaction", "block": { "content": null } },
        ]);
        let step = json!({ "id": "msg_1", "role": "assistant", "content": content });
        let entry = Entry::new(read(serde_json::from_str(&step.to_string()).unwrap()).unwrap());
        let covers = Covers::new();
        assert_eq!(write(&entry.message, &entry.shown(&covers).collect::<Vec<_>>(), None, "p/m"), [step]);
    }
}
