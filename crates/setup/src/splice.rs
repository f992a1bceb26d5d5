//! Adds and removes members of a JSONC list or object.
//!
//! The parser's own editor reflows one-line objects and drops the comments beside a removed member. These edits
//! touch nothing else, and a removal undoes an addition byte for byte.

use jsonc_parser::ast;
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::tokens::{Token, TokenAndRange};
use secateur_config::jsonc;
use serde_json::{Value, json};

/// A parsed file. Each edit takes JSON as text, and returns the whole new file.
pub(crate) struct Syntax<'a> {
    pub text: &'a str,
    /// `None` if the text is empty or all comments.
    pub root: Option<ast::Object<'a>>,
    tokens: Vec<TokenAndRange<'a>>,
}

impl<'a> Syntax<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let parsed = jsonc::parse(text).map_err(|error| error.to_string())?;
        let root = match parsed.value {
            None => None,
            Some(ast::Value::Object(root)) => Some(root),
            Some(_) => return Err("it does not hold a JSON object".to_owned()),
        };
        Ok(Self { text, root, tokens: parsed.tokens.unwrap_or_default() })
    }

    pub fn into_value(self) -> Value {
        self.root.map_or(json!({}), |root| ast::Value::Object(root).into())
    }

    pub fn property(&self, name: &str) -> Option<&ast::ObjectProp<'a>> {
        property(self.root.as_ref()?, name)
    }

    pub fn has_comment(&self, within: Range) -> bool {
        self.tokens.iter().any(|token| is_comment(token) && (within.start..within.end).contains(&token.range.start))
    }

    pub fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// Gives a file without a root its first property.
    pub fn with_root(&self, name: &str, value: &str) -> String {
        let (text, newline) = (self.text, self.newline());
        let gap = if self.tokens.is_empty() || text.ends_with('\n') { "" } else { newline };
        format!("{text}{gap}{{{newline}  {}: {value}{newline}}}{newline}", json!(name))
    }

    pub fn with_property(&self, object: &ast::Object, name: &str, value: &str) -> String {
        self.append(object.range, object.properties.last().map(Ranged::range), &format!("{}: {value}", json!(name)))
    }

    pub fn with_item(&self, list: &ast::Array, item: &str) -> String {
        self.append(list.range, list.elements.last().map(Ranged::range), item)
    }

    pub fn with_replacement(&self, old: Range, value: &str) -> String {
        [&self.text[..old.start], value, &self.text[old.end..]].concat()
    }

    /// Removes `member` with one comma and the space that set it apart.
    pub fn without(&self, member: Range) -> String {
        let Self { text, tokens, .. } = self;
        let mut edited = text.to_string();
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

    /// Adds `member` at the end of `container`, laid out like `last`, the member before it.
    fn append(&self, container: Range, last: Option<Range>, member: &str) -> String {
        let Self { text, tokens, .. } = self;
        let close = container.end - 1;
        let content_end = text[..close].trim_end().len();
        let line_end = text[content_end..close].find(['\r', '\n']).map(|gap| content_end + gap);
        let separator = match (line_end.is_some(), last) {
            (true, Some(last)) if starts_line(text, last.start) => {
                format!("{}{}", self.newline(), indent(text, last.start))
            }
            (true, _) => format!("{}{}  ", self.newline(), indent(text, close)),
            (false, Some(_)) => " ".to_owned(),
            (false, None) => String::new(),
        };
        let has_trailing_comma = last.is_some_and(|last| comma_after(tokens, last).is_some());
        let mut edited = text.to_string();
        edited.insert_str(
            line_end.unwrap_or(content_end),
            &format!("{separator}{member}{}", if has_trailing_comma { "," } else { "" }),
        );
        if let Some(last) = last.filter(|_| !has_trailing_comma) {
            edited.insert(last.end, ',');
        }
        edited
    }
}

/// The last of repeated keys is the one that counts.
pub(crate) fn property<'s, 'a>(object: &'s ast::Object<'a>, name: &str) -> Option<&'s ast::ObjectProp<'a>> {
    object.properties.iter().rfind(|property| property.name.as_str() == name)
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
