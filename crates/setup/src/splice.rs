//! Adds and removes members of a JSONC list or object.
//!
//! The parser's own editor reflows one-line objects and drops the comments beside a removed member. These edits
//! touch nothing else, and a removal undoes an addition byte for byte.

use jsonc_parser::common::Range;
use jsonc_parser::tokens::{Token, TokenAndRange};

/// Adds `member` at the end of `container`, laid out like `last`, the member before it.
pub(crate) fn append(
    text: &str,
    tokens: &[TokenAndRange],
    container: Range,
    last: Option<Range>,
    member: &str,
) -> String {
    let close = container.end - 1;
    let content_end = text[..close].trim_end().len();
    let line_end = text[content_end..close].find(['\r', '\n']).map(|gap| content_end + gap);
    let separator = match (line_end.is_some(), last) {
        (true, Some(last)) if starts_line(text, last.start) => format!("{}{}", newline(text), indent(text, last.start)),
        (true, _) => format!("{}{}  ", newline(text), indent(text, close)),
        (false, Some(_)) => " ".to_owned(),
        (false, None) => String::new(),
    };
    let has_trailing_comma = last.is_some_and(|last| comma_after(tokens, last).is_some());
    let mut edited = text.to_owned();
    edited.insert_str(
        line_end.unwrap_or(content_end),
        &format!("{separator}{member}{}", if has_trailing_comma { "," } else { "" }),
    );
    if let Some(last) = last.filter(|_| !has_trailing_comma) {
        edited.insert(last.end, ',');
    }
    edited
}

/// Removes `member` with one comma and the space that set it apart.
pub(crate) fn remove(text: &str, tokens: &[TokenAndRange], member: Range) -> String {
    let mut edited = text.to_owned();
    let (earlier_comma, own_comma) = (comma_before(tokens, member), comma_after(tokens, member));
    if let Some(comma) = own_comma {
        edited.remove(comma);
    }
    let rest = &edited[member.end..];
    let gap = rest.len() - rest.trim_start_matches([' ', '\t']).len();
    let ends_line = rest[gap..].starts_with(['\r', '\n']);
    // The line break before the member may end a comment, so it stays if more follows on the member's line.
    if !ends_line && (starts_line(text, member.start) || own_comma.is_some() && earlier_comma.is_none()) {
        edited.replace_range(member.start..member.end + gap, "");
    } else {
        let indented = text[..member.start].trim_end_matches([' ', '\t']);
        let start = indented.strip_suffix("\r\n").or(indented.strip_suffix('\n')).unwrap_or(indented).len();
        edited.replace_range(start..member.end, "");
    }
    if let Some(comma) = earlier_comma.filter(|_| own_comma.is_none()) {
        edited.remove(comma);
    }
    edited
}

pub(crate) fn has_comment(tokens: &[TokenAndRange], within: Range) -> bool {
    tokens.iter().any(|token| is_comment(token) && (within.start..within.end).contains(&token.range.start))
}

pub(crate) fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn is_comment(token: &TokenAndRange) -> bool {
    matches!(token.token, Token::CommentLine(_) | Token::CommentBlock(_))
}

fn comma_after(tokens: &[TokenAndRange], member: Range) -> Option<usize> {
    comma(tokens.iter().find(|token| token.range.start >= member.end && !is_comment(token))?)
}

fn comma_before(tokens: &[TokenAndRange], member: Range) -> Option<usize> {
    comma(tokens.iter().rfind(|token| token.range.end <= member.start && !is_comment(token))?)
}

fn comma(token: &TokenAndRange) -> Option<usize> {
    matches!(token.token, Token::Comma).then_some(token.range.start)
}

fn line_before(text: &str, offset: usize) -> &str {
    text[..offset].rsplit('\n').next().unwrap_or_default()
}

fn starts_line(text: &str, offset: usize) -> bool {
    line_before(text, offset).trim().is_empty()
}

fn indent(text: &str, offset: usize) -> &str {
    let line = line_before(text, offset);
    &line[..line.len() - line.trim_start().len()]
}
