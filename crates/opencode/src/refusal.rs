//! Tells from OpenCode 2's events whether a provider refused a request for its size. No hook says so.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use ts_rs::TS;

static TOO_LARGE: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = [
        r"(prompt|input|request|payload|entity)( is)?[ _]too[ _](long|large)",
        r"context[ _](length|window|size|limit)",
        r"input (token count|length)",
        r"maximum (prompt|input) length",
        r"too many tokens",
    ];
    Regex::new(&format!("(?i){}", phrases.join("|"))).expect("the pattern is valid")
});

/// What is known of a session's last request.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum LastRequest {
    /// Its turn has not ended.
    Running,
    /// The provider's words for why it is invalid.
    Invalid(String),
}

impl LastRequest {
    /// For a request without an answer. In mid-turn, the host compacts for no other reason.
    pub fn was_too_large(&self, compacting: bool) -> bool {
        match self {
            LastRequest::Running => compacting,
            LastRequest::Invalid(message) => TOO_LARGE.is_match(message),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_complaint_about_the_request_s_size_counts() {
        let counts = |message: &str| LastRequest::Invalid(message.into()).was_too_large(false);
        for message in [
            "prompt is too long: 210000 tokens > 200000 maximum",
            "This model's maximum context length is 32768 tokens.",
            "The input token count (9) exceeds the maximum number of tokens allowed (8).",
            "the request exceeds the available context size",
            "413 Request Entity Too Large",
        ] {
            assert!(counts(message), "{message}");
        }
        for message in ["max_tokens is too large: 9000", "call_id: string too long", "Invalid `signature`"] {
            assert!(!counts(message), "{message}");
        }
    }
}
