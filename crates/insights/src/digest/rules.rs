//! Picks the standing instructions out of a prompt.

use crate::cue::{Cue, normalise};
use crate::redact::{quote, redact};

/// A longer prompt is a pasted document or a template, whose sentences nobody typed twice.
const MAX_PROMPT_BYTES: usize = 2_000;
const SENTENCE_BYTES: std::ops::RangeInclusive<usize> = 12..=220;

static RULE: Cue = Cue::new(
    "always|never|don't|do not|must|avoid|prefer|make sure|remember to|only use|^(?:please )?(?:use|keep|run|follow|answer|reply)",
    "总是|永远|不要|必须|务必|禁止|避免|记得|一律|请用|请使用",
);

/// The sentences of a prompt that read as rules, redacted.
pub fn in_prompt(prompt: &str) -> Vec<String> {
    if prompt.len() > MAX_PROMPT_BYTES {
        return Vec::new();
    }
    let prompt = redact(prompt);
    let sentences = prompt.split(['\n', '。', '！', '；']).flat_map(|line| line.split(". "));
    let sentences = sentences.map(|sentence| sentence.trim_matches([' ', '\t', '\r', '-', '*', '.', '!']));
    let is_rule = |sentence: &&str| {
        SENTENCE_BYTES.contains(&sentence.len())
            && !sentence.ends_with(['?', '？', ':'])
            && RULE.find(&normalise(sentence)).is_some()
    };
    sentences.filter(is_rule).map(|sentence| quote(sentence, *SENTENCE_BYTES.end())).collect()
}
