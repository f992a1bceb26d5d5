//! JSON as JavaScript writes it.

use serde_json::Value;

/// Turns each escaped half of a surrogate pair that lacks its other half into U+FFFD, in place.
///
/// The hosts cut outputs by UTF-16 length, and Rust strings cannot hold what that leaves.
pub fn mend_surrogates(json: &mut [u8]) {
    let half_at = |json: &[u8], at: usize| match json.get(at..at + 6)? {
        [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..] => Some(Half::High),
        [b'\\', b'u', b'd' | b'D', b'c'..=b'f' | b'C'..=b'F', ..] => Some(Half::Low),
        _ => None,
    };
    let escapes = memchr::memmem::Finder::new(b"\\u");
    let mut from = 0;
    while let Some(at) = escapes.find(&json[from..]).map(|found| from + found) {
        from = at + 2;
        let Some(half) = half_at(json, at) else { continue };
        if json[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1 {
            continue;
        }
        if half == Half::High && half_at(json, at + 6) == Some(Half::Low) {
            from = at + 12;
        } else {
            json[at + 2..at + 6].copy_from_slice(b"fffd");
        }
    }
}

/// A time from 1970 to the year 9000, with which sums and differences are safe.
pub fn time(milliseconds: f64) -> Option<secateur_core::transcript::Millis> {
    (0.0..2.2e14).contains(&milliseconds).then_some(milliseconds as i64)
}

/// The error without the string that it quotes, which is a transcript's, and without its place in a long line.
pub fn without_quotation(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let text = text.rsplit_once(" at line ").filter(|_| error.line() > 0).map_or(&*text, |(cause, _)| cause);
    match text.find(" \"").zip(text.rfind('"')) {
        Some((from, to)) => [&text[..from], &text[to + 1..]].concat(),
        None => secateur_core::text::inline(text, 200),
    }
}

/// The hosts take a missing field where they refuse a null. What the fields hold may be a provider's, and stays exact.
pub(crate) fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, field| !field.is_null());
    }
    object
}

#[derive(PartialEq)]
enum Half {
    High,
    Low,
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_lone_halves_change() {
        let mut json = br#"["\ud83d\ude00", "cut \ud83d", "\uDE00 rest", "\\ud83d", "\ud83d\ud83d\ude00"]"#.to_vec();
        super::mend_surrogates(&mut json);
        let texts: Vec<String> = serde_json::from_slice(&json).unwrap();
        assert_eq!(texts, ["😀", "cut \u{fffd}", "\u{fffd} rest", "\\ud83d", "\u{fffd}😀"]);
    }
}
