//! A transcript as quoted text in the prompt for a side call.

use secateur_core::recall::label;
use secateur_core::text::{block_quote, head, inline};
use secateur_core::tokens::estimate;
use secateur_core::transcript::Content;

/// How much of a result or a thought is usually shown.
pub const EXCERPT_BYTES: usize = 2_000;

/// `body` is the part's, or what stands in for it. All but a text is cut to `bytes`.
pub fn entry(content: &Content, body: &str, bytes: usize) -> String {
    let change =
        content.call().filter(|call| call.changes_files()).map(|call| call.argument_text()).unwrap_or_default();
    let body = if matches!(content, Content::Text(..)) { body } else { head(body, bytes) };
    format!("{}:\n{}", inline(&label(content), 300), block_quote(&format!("{}{body}", head(&change, bytes))))
}

/// A line for each image or file, which no terminal can show.
pub fn media_lines(content: &Content) -> String {
    content.media().iter().map(|media| format!("\n[{} {}]", media.mime, media.name.as_deref().unwrap_or(""))).collect()
}

pub fn newest_that_fit(mut entries: Vec<String>, tokens: u32) -> String {
    let mut room = i64::from(tokens);
    let fitting = entries.iter().rev().take_while(|entry| {
        room -= i64::from(estimate(entry));
        room > 0
    });
    let left_out = entries.len() - fitting.count();
    entries.split_off(left_out).concat()
}
