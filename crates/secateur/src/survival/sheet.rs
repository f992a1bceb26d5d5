//! Keys of the memory document as Markdown that a person can edit, and those edits as a patch.

use anyhow::{Result, bail, ensure};
use secateur_core::bullets::items;
use secateur_core::memory::CONSTRAINTS;
use secateur_core::text::{list_item, terminal_safe};
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Text,
    List,
    Steps,
    Entries,
}

/// A key of the memory, its heading and its shape.
type Field = (&'static str, &'static str, Shape);

pub struct Sheet {
    pub name: &'static str,
    title: &'static str,
    hint: &'static str,
    fields: &'static [Field],
}

pub const SHEETS: [Sheet; 3] = [
    Sheet {
        name: "constraints.md",
        title: "Constraints",
        hint: "One rule a line. Only you can change them.",
        fields: &[(CONSTRAINTS, "Constraints", Shape::List)],
    },
    Sheet {
        name: "task.md",
        title: "Current task",
        hint: "Steps are [ ] to do, [>] active, [x] done or [!] blocked.",
        fields: &[("goal", "Goal", Shape::Text), ("plan", "Plan", Shape::Steps)],
    },
    Sheet {
        name: "memory.md",
        title: "Core memory",
        hint: "Decisions, facts and files are `name: value`.",
        fields: &[
            ("decisions", "Decisions", Shape::Entries),
            ("facts", "Facts", Shape::Entries),
            ("files", "Files", Shape::Entries),
            ("open", "Open questions", Shape::List),
            ("refs", "References", Shape::List),
            ("notes", "Notes", Shape::Text),
        ],
    },
];

const BOXES: [(&str, &str); 6] =
    [("[ ]", "todo"), ("[>]", "active"), ("[x]", "done"), ("[!]", "blocked"), ("[X]", "done"), ("[]", "todo")];

/// The lines that say something, however an editor ends them.
pub fn substance(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty())
}

impl Sheet {
    pub fn render(&self, memory: &Value) -> String {
        let mut out = format!("# {}\n\n<!-- {} Then run `secateur guard --apply`. -->\n", self.title, self.hint);
        for (key, heading, shape) in self.fields {
            if self.fields.len() > 1 {
                out += &format!("\n## {heading}\n");
            }
            let body = self.render_field(&memory[key], *shape);
            if !body.trim().is_empty() {
                out += &format!("\n{body}");
            }
        }
        terminal_safe(&out)
    }

    fn render_field(&self, value: &Value, shape: Shape) -> String {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let items = value.as_array().into_iter().flatten();
        let step = |step: &Value| {
            let mark = BOXES.iter().find(|(_, status)| step["status"] == *status).map_or("", |(mark, _)| mark);
            format!("{mark} {}", text(&step["text"]))
        };
        let items: Vec<_> = match shape {
            Shape::Text => return text(value).lines().map(|line| self.escaped(line) + "\n").collect(),
            Shape::List => items.map(text).collect(),
            Shape::Steps => items.map(step).collect(),
            Shape::Entries => value
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, value)| format!("{name}: {}", text(value)))
                .collect(),
        };
        items.iter().map(|item| list_item(item)).collect()
    }

    /// Keeps a line of text from passing for one of the sheet's own.
    fn escaped(&self, line: &str) -> String {
        let is_ours = self.field_headed(line).is_some() || self.is_decoration(line);
        if is_ours { format!("\\{line}") } else { line.to_owned() }
    }

    fn field_headed(&self, line: &str) -> Option<usize> {
        self.fields.iter().position(|(_, heading, _)| is_heading(line, heading))
    }

    fn is_decoration(&self, line: &str) -> bool {
        is_heading(line, self.title) || line.starts_with("<!--") && line.trim_end().ends_with("-->")
    }

    /// Only what differs from the text as it was `written`, so that the model's later changes to the rest stand.
    pub fn edits(&self, written: &str, edited: &str, memory: &Value) -> Result<Map<String, Value>> {
        let is_garbled = |text: &str| text.contains(['\0', char::REPLACEMENT_CHARACTER]);
        ensure!(!is_garbled(edited) || is_garbled(written), "it is not UTF-8; save it as that");
        let (before, after) = (self.parse(written, memory)?, self.parse(edited, memory)?);
        let changed = before.into_iter().zip(after).zip(self.fields).filter(|((before, after), _)| before != after);
        let edit = |((before, after), (key, ..)): ((Value, Value), &Field)| match (before, after) {
            (Value::Object(before), Value::Object(after)) => {
                let removed = before.keys().filter(|name| !after.contains_key(*name)).map(|name| (name, &Value::Null));
                let set = after.iter().filter(|(name, value)| before.get(*name) != Some(value));
                ((*key).to_owned(), removed.chain(set).map(|(name, value)| (name.clone(), value.clone())).collect())
            }
            (_, after) => ((*key).to_owned(), after),
        };
        Ok(changed.map(edit).collect())
    }

    /// One value for each field.
    fn parse(&self, text: &str, memory: &Value) -> Result<Vec<Value>> {
        let text = text.replace("\r\n", "\n");
        let mut bodies = vec![Vec::new(); self.fields.len()];
        let mut current = (self.fields.len() == 1).then_some(0);
        for (number, line) in (1..).zip(text.split(['\r', '\n'])) {
            match (self.field_headed(line), current) {
                (Some(field), _) => current = Some(field),
                _ if self.is_decoration(line) => {}
                (_, Some(field)) => bodies[field].push(line.trim_end()),
                _ => ensure!(
                    line.trim().is_empty(),
                    "line {number} is under no heading, such as ## {}",
                    self.fields[0].1
                ),
            }
        }
        let value = |((key, _, shape), lines): (&Field, Vec<&str>)| {
            Ok(match shape {
                Shape::Text => {
                    let lines = lines
                        .iter()
                        .map(|line| line.strip_prefix('\\').filter(|bare| self.escaped(bare) == *line).unwrap_or(line));
                    lines.collect::<Vec<_>>().join("\n").trim().into()
                }
                Shape::List => items(&lines).into(),
                Shape::Steps => items(&lines).iter().map(|item| step(item)).collect(),
                Shape::Entries => items(&lines).iter().map(|item| entry(item, &memory[key])).collect::<Result<_>>()?,
            })
        };
        self.fields.iter().zip(bodies).map(value).collect()
    }
}

fn is_heading(line: &str, heading: &str) -> bool {
    line.starts_with('#')
        && line.trim_matches(|c: char| c.is_whitespace() || "#:".contains(c)).eq_ignore_ascii_case(heading)
}

fn step(item: &str) -> Value {
    let boxed = BOXES.iter().find_map(|(mark, status)| Some((item.strip_prefix(mark)?, *status)));
    let (text, status) = boxed.unwrap_or((item, "todo"));
    json!({ "text": text.trim_start(), "status": status })
}

/// A name that the memory has may itself hold a colon.
fn entry(item: &str, known: &Value) -> Result<(String, Value)> {
    let names = known.as_object().into_iter().flat_map(Map::keys);
    let named = names.filter_map(|name| Some((name.as_str(), item.strip_prefix(name)?.strip_prefix(": ")?)));
    let split = || item.split_once(": ").or_else(|| item.split_once([':', '：']));
    let Some((name, value)) = named.max_by_key(|(name, _)| name.len()).or_else(split) else {
        bail!("{} is not of the form `name: value`", secateur_insights::redact::quote(item, 60));
    };
    Ok((name.trim().to_owned(), value.trim().into()))
}
