//! OpenCode 2's messages as its exports and its database hold them.

use secateur_core::transcript::{Content, Header, Media, Message, Part, Role, Source};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Piece, ToolError, with_result};
use crate::stored::{Stored, Time};
use crate::tools::{self, INTERRUPTED};
use crate::usage::Tokens;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Row<'a> {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    time: Time,
    text: String,
    summary: String,
    status: String,
    command: String,
    output: Option<ShellOutput>,
    files: Vec<File>,
    skills: Vec<Piece>,
    model: Option<ModelRef>,
    tokens: Option<Tokens>,
    cost: Option<f64>,
    agent: Option<String>,
    #[serde(borrow)]
    pub content: Vec<RowPart<'a>>,
}

#[derive(Deserialize)]
struct ModelRef {
    #[serde(rename = "providerID")]
    provider: String,
    id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ShellOutput {
    output: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    mime: String,
    name: Option<String>,
    data: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RowPart<'a> {
    #[serde(rename = "type")]
    kind: String,
    text: String,
    name: String,
    #[serde(borrow)]
    state: State<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State<'a> {
    status: String,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    content: Vec<Piece>,
    error: Option<ToolError>,
}

/// `None` for a row that no request shows, such as `idle`.
pub fn assemble(row: Row) -> Option<Stored> {
    let (role, contents): (_, Vec<_>) = match row.kind.as_str() {
        "user" => {
            let skills =
                row.skills.into_iter().filter_map(|skill| Some(Content::Text(Source::Instruction, skill.text?)));
            let words = (!row.text.is_empty()).then(|| Content::Text(tools::prompt_text(&row.text), row.text));
            (Role::User, skills.chain(words).chain(row.files.into_iter().map(attachment)).collect())
        }
        "synthetic" => (Role::User, vec![Content::Text(tools::host_text(&row.text), row.text)]),
        "skill" => (Role::User, vec![Content::Text(Source::Instruction, row.text)]),
        "system" => (Role::System, vec![Content::Text(Source::Instruction, row.text)]),
        "shell" => {
            let output = format!("{}\n{}", row.command, row.output.unwrap_or_default().output);
            (Role::User, vec![Content::Text(Source::Output, output)])
        }
        "compaction" if row.status == "completed" => (Role::User, vec![Content::Text(Source::Summary, row.summary)]),
        "assistant" => (Role::Assistant, row.content.into_iter().filter_map(assistant_part).collect()),
        _ => return None,
    };
    let header = Header {
        alias: row.id,
        role,
        time: row.time.created.and_then(crate::json::time),
        model: row.model.map(|model| format!("{}/{}", model.provider, model.id)),
        usage: row.tokens.map(Into::into),
        compaction: row.kind == "compaction",
        ..Header::default()
    };
    let parts = contents.into_iter().enumerate().map(|(slot, content)| Part::new(slot, content)).collect();
    let is_unfinished = role == Role::Assistant && row.time.completed.is_none();
    Some(Stored {
        message: Message { header, parts },
        dollars: row.cost.unwrap_or(0.0),
        agent: row.agent,
        is_unfinished,
    })
}

fn attachment(File { mime, name, data }: File) -> Content {
    use base64::prelude::{BASE64_STANDARD, Engine};
    match mime.as_str() {
        "text/plain" | "application/x-directory" => {
            let bytes = BASE64_STANDARD.decode(data).unwrap_or_default();
            Content::Text(Source::Output, String::from_utf8_lossy(&bytes).into_owned())
        }
        _ => Content::Media(Media { url: format!("data:{mime};base64,{data}"), mime, name }),
    }
}

fn assistant_part(part: RowPart) -> Option<Content> {
    match part.kind.as_str() {
        "text" | "reasoning" if part.text.is_empty() => None,
        "text" => Some(Content::Text(Source::Assistant, part.text)),
        "reasoning" => Some(Content::Reasoning(part.text)),
        "tool" => {
            let State { status, input, content, error } = part.state;
            let error =
                (status != "completed").then(|| error.unwrap_or_else(|| ToolError { message: INTERRUPTED.to_owned() }));
            Some(Content::Call(Box::new(with_result(tools::call(&part.name, input), error, content))))
        }
        _ => None,
    }
}
