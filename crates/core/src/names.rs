//! Names that an agent cannot guess, and so has to see in order to use.

const MIN_LEN: usize = 5;
/// Longer words are hashes and encoded data.
const MAX_LEN: usize = 60;

const DECLARATIONS: [&str; 14] = [
    "fn",
    "def",
    "func",
    "function",
    "class",
    "struct",
    "enum",
    "trait",
    "interface",
    "type",
    "const",
    "module",
    "table",
    "record",
];

/// By the byte, since every fold reads all of its text through this.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() | (byte == b'_') | (byte == b'-');
    std::iter::from_fn(move || {
        let rest = &text[text.bytes().position(in_word)?..];
        let word;
        (word, text) = rest.split_at(rest.bytes().position(|byte| !in_word(byte)).unwrap_or(rest.len()));
        Some(word)
    })
}

/// The compound words of `text`, such as `parseHeader`, `max_age` and `date-fns`, with repeats.
pub fn compounds(text: &str) -> impl Iterator<Item = &str> {
    let long = words(text).filter(|word| word.len() >= MIN_LEN);
    long.map(|word| word.trim_start_matches(|c: char| c == '-' || c.is_ascii_digit())).filter(|word| {
        (MIN_LEN..=MAX_LEN).contains(&word.len()) && word.bytes().skip(1).any(|byte| !byte.is_ascii_lowercase())
    })
}

/// Whether a compound is a hash, a timestamp or a rule of dashes, which no reader could make use of.
pub fn is_noise(name: &str) -> bool {
    let letters = name.bytes().filter(u8::is_ascii_alphabetic).count();
    let digit_runs = name.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).count();
    letters * 2 < name.len() || digit_runs > 2
}

/// The names that the code in `text` declares outside any function body, with repeats.
pub fn declared(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let code = without_line_number(line);
        let code = code.strip_prefix('+').unwrap_or(code);
        let indented = code.starts_with([' ', '\t']);
        let mut leading = code.split_whitespace().take(4);
        let keyword = leading.find(|word| DECLARATIONS.contains(word))?;
        let is_code =
            code.trim_start().starts_with(|c: char| c.is_ascii_lowercase()) && code.contains(['(', '{', '=', ':']);
        let is_local = indented && keyword == "const";
        let name =
            words(leading.next().filter(|next| next.starts_with(|c: char| c.is_alphabetic() || c == '_'))?).next()?;
        (is_code && !is_local && (3..=MAX_LEN).contains(&name.len())).then_some(name)
    })
}

/// A line of a file, without the number that a read tool put before it.
pub fn without_line_number(line: &str) -> &str {
    let numbered = line.trim_start();
    let rest = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
    match rest.strip_prefix([':', '|']) {
        Some(code) if rest.len() < numbered.len() => code.strip_prefix(' ').unwrap_or(code),
        _ => line,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_words_are_not_names() {
        let found: Vec<_> = compounds("Please call parseHeader with --max-age or MAX_AGE in utf16le").collect();
        assert_eq!(found, ["parseHeader", "max-age", "MAX_AGE", "utf16le"]);
    }

    #[test]
    fn declarations_are_found_behind_line_numbers_and_in_patches() {
        let text =
            "1: export class Cart {\n2:   const total = 1\n+pub fn add(a: u8) {\n// the type of: thing\nA class act";
        assert_eq!(declared(text).collect::<Vec<_>>(), ["Cart", "add"]);
    }
}
