//! Other tools' slash commands, as words of ours.

/// Anything that has the same spelling in both passes through.
pub fn translate(words: Vec<&str>) -> Vec<&str> {
    match words.as_slice() {
        ["acp" | "dcp"] => vec!["help"],
        ["acp" | "dcp", "context"] => vec!["status"],
        ["acp" | "dcp", "manual"] => vec!["manual", "toggle"],
        ["acp" | "dcp", "export", path @ ..] => [&["summaries", "--export"], path].concat(),
        ["acp" | "dcp", verb @ ("decompress" | "recompress"), block] => vec![verb, block.trim_start_matches('b')],
        ["acp" | "dcp" | "ctree", same @ ..] => same.to_vec(),
        _ => words,
    }
}
