//! Reads the JSON in a model's answer. The answer is paid for, so slips that leave no doubt are forgiven.

use serde::de::DeserializeOwned;

/// Prose before the JSON may have brackets of its own.
const MAX_STARTS: usize = 20;

/// The first value that starts with `opening` and has the right shape.
pub fn json_in<T: DeserializeOwned>(answer: &str, opening: char) -> Option<T> {
    answer.match_indices(opening).take(MAX_STARTS).find_map(|(start, _)| {
        let json = with_strings_escaped(&answer[start..]);
        serde_json::Deserializer::from_str(&json).into_iter().next()?.ok()
    })
}

/// Models break lines inside a string, and leave the backslash of a pattern such as `\d` single.
fn with_strings_escaped(json: &str) -> String {
    let (mut out, mut in_string, mut chars) = (String::new(), false, json.chars().peekable());
    while let Some(c) = chars.next() {
        in_string ^= c == '"';
        match c {
            '\\' if in_string => out.extend([c, chars.next_if(|next| "\"\\/bfnrtu".contains(*next)).unwrap_or(c)]),
            ..' ' if in_string => out += &format!("\\u{:04x}", u32::from(c)),
            _ => out.push(c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_line_breaks_and_single_backslashes_are_forgiven() {
        let answer = "Here [as asked]:\n```json\n[\"one\ntwo\", \"\\d \\\"x\\\"\\n\"]\n```\nSee [1].";
        assert_eq!(json_in(answer, '['), Some(["one\ntwo".to_owned(), "\\d \"x\"\n".to_owned()]));
        assert_eq!(json_in::<Vec<String>>("[\"cut\", \"sho", '['), None);
    }
}
