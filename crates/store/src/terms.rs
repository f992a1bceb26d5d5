//! Splits text so that a word index finds pieces of paths and identifiers, and runs of CJK characters.
//!
//! Documents and queries go through the same splitting. `getUserName` is indexed as the phrase
//! `get user name` and as one compound, and CJK text as a phrase of single characters.

/// The rest of a longer query is ignored.
const MAX_QUERY_WORDS: usize = 24;
const MAX_QUERY_BYTES: usize = 2_000;
/// Longer runs of letters and digits are encoded data.
const MAX_RUN_BYTES: usize = 100;

#[derive(Default)]
pub struct Terms {
    pub words: String,
    pub compounds: String,
}

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}

pub fn split(text: &str) -> Terms {
    let mut terms = Terms { words: String::with_capacity(text.len()), compounds: String::new() };
    let is_mark = |c: char| matches!(c, '\u{300}'..='\u{36f}');
    for run in text.split(|c: char| !c.is_alphanumeric() && !is_mark(c)).filter(|run| !run.is_empty()) {
        if run.len() > MAX_RUN_BYTES && run.is_ascii() {
            continue;
        }
        let mut has_humps = false;
        let mut previous = ' ';
        let mut chars = run.chars().peekable();
        while let Some(c) = chars.next() {
            let ends_acronym = previous.is_uppercase() && chars.peek().is_some_and(|next| next.is_lowercase());
            let is_hump = c.is_uppercase() && (previous.is_lowercase() || previous.is_numeric() || ends_acronym);
            if is_hump || is_unspaced(c) || is_unspaced(previous) {
                terms.words.push(' ');
            }
            has_humps |= is_hump;
            terms.words.push(c);
            previous = c;
        }
        terms.words.push(' ');
        if has_humps {
            terms.compounds.extend([run, " "]);
        }
    }
    terms
}

/// FTS5 expressions for any text, from the strictest to the loosest. Only letters and digits reach them.
pub fn expressions(query: &str) -> Vec<String> {
    let words: Vec<_> = secateur_core::text::head(query.trim_start(), MAX_QUERY_BYTES)
        .split_whitespace()
        .map(split)
        .filter(|terms| !terms.words.trim().is_empty())
        .take(MAX_QUERY_WORDS)
        .collect();
    let phrase = |words: &str| {
        let is_prefix = words.trim().rsplit(' ').next().is_some_and(|last| last.len() >= 4 && last.is_ascii());
        format!("\"{}\"{}", words.trim(), if is_prefix { "*" } else { "" })
    };
    let whole: Vec<_> = words
        .iter()
        .map(|terms| match terms.words.replace(' ', "") {
            joined if joined.is_ascii() && terms.words.trim().contains(' ') => {
                format!("({} OR {})", phrase(&terms.words), phrase(&joined))
            }
            _ => phrase(&terms.words),
        })
        .collect();
    // Nobody puts spaces in a Chinese question, so its pairs of characters stand in for its words.
    let pieces = words.iter().flat_map(|terms| {
        let pieces: Vec<_> = terms.words.split_whitespace().collect();
        let width = if pieces.iter().any(|piece| piece.starts_with(is_unspaced)) { 2 } else { 1 };
        pieces.windows(width.min(pieces.len())).map(|window| phrase(&window.join(" "))).collect::<Vec<_>>()
    });
    let pieces: Vec<_> = pieces.take(MAX_QUERY_WORDS * 2).collect();
    let mut expressions = vec![whole.join(" AND "), whole.join(" OR "), pieces.join(" OR ")];
    expressions.dedup();
    expressions.retain(|expression| !expression.is_empty());
    expressions
}
