//! OpenCode 2's messages, which have one shape in requests and another in exports and the database.

pub mod request;
pub mod stored;

use secateur_core::transcript::{Call, Media, Outcome, Verb};
use serde::Deserialize;

/// A piece of a tool's result.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Piece {
    text: Option<String>,
    uri: Option<String>,
    mime: String,
    name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolError {
    message: String,
}

/// Completes a call with what its tool returned.
fn with_result(mut call: Call, error: Option<ToolError>, pieces: Vec<Piece>) -> Call {
    if error.is_some() {
        call.outcome = Outcome::Failed;
    }
    let mut texts: Vec<_> = error.map(|error| error.message).into_iter().collect();
    for Piece { text, uri, mime, name } in pieces {
        texts.extend(text);
        call.media.extend(uri.map(|url| Media { mime, name, url }));
    }
    call.result = if texts.len() == 1 { texts.remove(0) } else { texts.join("\n") };
    let last_line = call.result.lines().next_back().filter(|_| call.verb == Verb::Run && call.outcome == Outcome::Done);
    let status = last_line.and_then(|line| line.strip_prefix("Exited with code ")?.trim_end_matches('.').parse().ok());
    if let Some(status) = status.filter(|status| *status != 0) {
        call.outcome = Outcome::Exit(status);
    }
    call
}
