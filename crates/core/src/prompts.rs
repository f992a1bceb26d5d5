//! Every text that Secateur words for a model. A user's file of the same name replaces one.

use std::collections::BTreeMap;

macro_rules! defaults {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../prompts/", $name, ".md")))),*] };
}

pub const DEFAULTS: &[(&str, &str)] = defaults![
    "recall",
    "memory",
    "memory-help",
    "context",
    "context-help",
    "checkpoint",
    "nudge",
    "nudge-strong",
    "loop",
    "compaction",
    "compress",
    "classify",
    "btw",
    "decision",
    "jump",
    "resume"
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompts {
    pub overrides: BTreeMap<&'static str, String>,
}

impl Prompts {
    pub fn get(&self, name: &str) -> &str {
        let default = || DEFAULTS.iter().find(|(known, _)| *known == name).map_or("", |(_, text)| text);
        self.overrides.get(name).map_or_else(default, String::as_str).trim()
    }

    /// Fills each `{name}` in one pass, so that a value cannot bring in another.
    pub fn fill(&self, name: &str, values: &[(&str, impl AsRef<str>)]) -> String {
        let mut pieces = self.get(name).split('{');
        let mut text = pieces.next().unwrap_or("").to_owned();
        for piece in pieces {
            let filled = values
                .iter()
                .find_map(|(key, value)| Some([value.as_ref(), piece.strip_prefix(key)?.strip_prefix('}')?]));
            text.extend(filled.unwrap_or(["{", piece]));
        }
        text
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_value_is_never_filled_in_turn() {
        let prompts = super::Prompts { overrides: [("btw", "{a} {b} {\"json\": 1}\n".to_owned())].into() };
        assert_eq!(prompts.fill("btw", &[("a", "{b}"), ("b", "2")]), "{b} 2 {\"json\": 1}");
    }
}
