//! Wording that gives away what a text is about, in English and Chinese.

use std::sync::OnceLock;

use regex::Regex;

/// Two lists of alternatives, for lower-case text. The English ones match whole words.
pub struct Cue {
    english: &'static str,
    chinese: &'static str,
    compiled: OnceLock<Regex>,
}

impl Cue {
    pub const fn new(english: &'static str, chinese: &'static str) -> Cue {
        Cue { english, chinese, compiled: OnceLock::new() }
    }

    pub fn find<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.regex().find(text).map(|found| found.as_str())
    }

    pub fn remove_from(&self, text: &str) -> String {
        self.regex().replace_all(text, " ").into_owned()
    }

    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| Regex::new(&format!(r"(?-u:\b(?:{})\b)|{}", self.english, self.chinese)).unwrap())
    }
}

/// The form of a text that cues are matched against.
pub fn normalise(text: &str) -> String {
    text.trim().to_lowercase().replace('’', "'")
}

/// The label whose cue comes first in `text`, with the words that matched.
pub fn earliest<'t, L: Copy>(table: &[(L, Cue)], text: &'t str) -> Option<(L, &'t str)> {
    let found = table.iter().filter_map(|(label, cue)| Some((*label, cue.regex().find(text)?)));
    found.min_by_key(|(_, found)| found.start()).map(|(label, found)| (label, found.as_str()))
}
