//! Takes secrets out of text that a report or a summary shows.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex, RegexSet};
use secateur_core::text;

/// How far past the end of a quote a secret that starts inside it is still seen whole.
const LOOKAHEAD_BYTES: usize = 2_000;

pub struct Pattern {
    pub name: &'static str,
    /// The last group that matched is the secret. With no group, the whole match is.
    regex: &'static str,
    /// Text that must match. It is in two pieces, so that secret scanners pass over this file.
    pub sample: [&'static str; 2],
}

const fn pattern(name: &'static str, regex: &'static str, sample: [&'static str; 2]) -> Pattern {
    Pattern { name, regex, sample }
}

/// The more exact patterns come first, so that they name what they find.
#[rustfmt::skip]
pub const PATTERNS: &[Pattern] = &[
    pattern("private-key", r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?su:.*?)(?:-----END [A-Z ]*-----|$)", ["-----BEGIN RSA PRIVATE", " KEY-----\nMIIEvQIBADANBg"]),
    pattern("model-api-key", r"\b(?:sk-|xai-|gsk_|pplx-|hf_)[\w-]{20,}", ["sk-ant-", "api03-Zq81mXv02LpTr7Yw5Kd3"]),
    pattern("github-token", r"\b(?:gh[pousr]_|github_pat_)\w{20,}", ["ghp_", "Zq81mXv02LpTr7Yw5Kd3Zq81mXv02LpTr7Yw"]),
    pattern("gitlab-token", r"\bglpat-[\w-]{20,}", ["glpat-", "Zq81mXv02LpTr7Yw5Kd3"]),
    pattern("aws-key-id", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b", ["AKIA", "ZQ81MXV02LPTR7YW"]),
    pattern("google-key", r"\b(?:AIza|ya29\.|GOCSPX-)[\w-]{20,}", ["AIza", "Zq81mXv02LpTr7Yw5Kd3Zq81mXv02LpTr7Y"]),
    pattern("slack-token", r"\b(?:xox[a-z]|xapp)-[\w-]{10,}", ["xoxb-", "1029384756-Zq81mXv02LpT"]),
    pattern("webhook", r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{16,})", ["hooks.slack.com/services/", "T01/B02/Zq81mXv02LpT"]),
    pattern("stripe-key", r"\b(?:[rs]k_(?:live|test)|whsec)_\w{16,}", ["sk_live_", "Zq81mXv02LpTr7Yw5Kd3"]),
    pattern("package-token", r"\b(?:npm_[A-Za-z0-9]{30,}|pypi-[\w-]{40,})", ["npm_", "Zq81mXv02LpTr7Yw5Kd3Zq81mXv02LpTr7Yw"]),
    pattern("jwt", r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*", ["eyJhbGciOiJIUzI1NiJ9.", "eyJzdWIiOiIxIn0.Zq81mXv0"]),
    pattern("url-password", r"://[\w.%+~-]*:([!-.0-~]+)@", ["postgres://app:", "Zq81@mXv0@db/app"]),
    pattern("authorization", r#"(?i)(?:\bbearer|authorization["']?\s*[:=]\s*["']?(?:basic|token))\s+([\w.~+/=-]{16,})"#, ["Authorization: Bearer ", "Zq81mXv02LpTr7Yw"]),
    pattern("credential", concat!(
        r#"(?i)(?:passw(?:or)?d|passphrase|secret|token|(?:api|access|secret|private|account)[_ -]?key|(?u:密码|密钥|令牌))"#,
        r#"(?:["']?[ \t]*(?:[:=]|(?u:：|是))[ \t]*(?:"((?u:[^"\n]){4,})"|'((?u:[^'\n]){4,})'|([!#-&*-Z^-~][!#-&(-~]{5,}))"#,
        r#"|[ \t]+(?:is[ \t]+)?([!-Z^-~]{3,}[0-9][!-~]{2,}|[!-Z^-~]{5,}[0-9]))"#,
    ), ["DB_PASSWORD=", "correct-horse"]),
];

/// `text` with each secret replaced by `[redacted:NAME]`.
pub fn redact(text: &str) -> Cow<'_, str> {
    // Word boundaries are ASCII, because Chinese puts no space before a key.
    static COMPILED: LazyLock<(RegexSet, Vec<Regex>)> = LazyLock::new(|| {
        let sources = || PATTERNS.iter().map(|pattern| format!("(?-u){}", pattern.regex));
        (RegexSet::new(sources()).unwrap(), sources().map(|source| Regex::new(&source).unwrap()).collect())
    });
    let (any, each) = &*COMPILED;
    any.matches(text).iter().fold(Cow::Borrowed(text), |text, i| {
        let hide = |found: &Captures| {
            let whole = found.get_match();
            let secret = found.iter().flatten().last().unwrap_or(whole);
            let (before, after) = (&text[whole.start()..secret.start()], &text[secret.end()..whole.end()]);
            format!("{before}[redacted:{}]{after}", PATTERNS[i].name)
        };
        Cow::Owned(each[i].replace_all(&text, hide).into_owned())
    })
}

/// The first `bytes` and some more. Cut it only after this, since half a secret matches no pattern.
fn redacted_start(text: &str, bytes: usize) -> String {
    redact(&text::without_colours(text::head(text, bytes + LOOKAHEAD_BYTES))).into_owned()
}

/// At most `max` bytes from the start, redacted.
pub(crate) fn head(text: &str, max: usize) -> String {
    text::head(&redacted_start(text, max), max).to_owned()
}

/// One line of at most `max` characters, redacted.
pub fn quote(text: &str, max: usize) -> String {
    text::inline(&redacted_start(text, max * 4), max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pattern_hides_its_sample_once() {
        for Pattern { name, sample, .. } in PATTERNS {
            let hidden = redact(&format!("用{}", sample.concat())).into_owned();
            assert!(hidden.contains(&format!("[redacted:{name}]")) && !hidden.contains(sample[1]), "{hidden}");
            assert_eq!(redact(&hidden), hidden);
        }
    }

    #[test]
    fn credentials_are_found_in_json_flags_and_prose() {
        for text in [r#"{"apiKey": "hunter two"}"#, "--password hunter22", "my password is hunter2", "密码是hunter2"]
        {
            assert!(!redact(text).contains("hunter"), "{text}");
        }
    }

    #[test]
    fn ordinary_text_stays() {
        let text = "The token expired; see task-list-with-a-very-long-name at https://a.dev:8080/x, max_tokens: 4096";
        assert_eq!(redact(text), text);
    }

    #[test]
    fn a_quote_never_ends_in_half_a_secret() {
        assert_eq!(quote(&format!("use {}", PATTERNS[2].sample.concat()), 12), "use [redacte…");
    }
}
