//! Keys as people write them, as hosts report them, and as the screen names them.

use std::fmt;
use std::str::FromStr;

/// A longer word is taken for a misspelt name.
const MAX_RUN: usize = 3;
/// Each key that types nothing: its name, its label, and what else it is called.
const NAMED: [(&str, &str, &[&str]); 16] = [
    ("enter", "⏎", &["return", "cr", "linefeed", "kpenter"]),
    ("escape", "esc", &["esc"]),
    ("tab", "tab", &[]),
    ("backspace", "⌫", &[]),
    ("delete", "del", &["del"]),
    ("insert", "ins", &[]),
    ("up", "↑", &[]),
    ("down", "↓", &[]),
    ("left", "←", &[]),
    ("right", "→", &[]),
    ("home", "home", &[]),
    ("end", "end", &[]),
    ("pageup", "PgUp", &["pgup", "page up"]),
    ("pagedown", "PgDn", &["pgdn", "pgdown", "page down"]),
    (" ", "space", &["space"]),
    (",", ",", &["comma"]),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stroke {
    /// A name from `NAMED`, a function key, or the text that the key types.
    key: String,
    ctrl: bool,
    alt: bool,
    /// Only on a key that types nothing.
    shift: bool,
}

fn name_of(word: &str) -> Option<String> {
    let word = word.to_lowercase();
    let named = NAMED.iter().find(|(name, _, others)| *name == word || others.contains(&word.as_str()));
    let is_function_key =
        word.strip_prefix('f').and_then(|n| n.parse().ok()).is_some_and(|n: u8| (1..=24).contains(&n));
    named.map(|(name, ..)| (*name).to_owned()).or(is_function_key.then_some(word))
}

impl Stroke {
    pub fn new(key: &str, ctrl: bool, alt: bool, shift: bool) -> Stroke {
        match name_of(key) {
            Some(key) => Stroke { shift: shift && key.len() > 1, key, ctrl, alt },
            // A terminal cannot tell ctrl+A from ctrl+a.
            None if ctrl => Stroke { key: key.to_lowercase(), ctrl, alt, shift: false },
            None => Stroke { key: if shift { key.to_uppercase() } else { key.to_owned() }, ctrl, alt, shift: false },
        }
    }

    /// What it types, if anything.
    pub(crate) fn text(&self) -> Option<&str> {
        let is_text = self.key.chars().count() == 1 || !self.key.is_ascii();
        (is_text && !self.ctrl && !self.alt).then_some(&self.key)
    }

    fn with_modifiers(&self, key: &str) -> String {
        let held = [(self.ctrl, "ctrl+"), (self.alt, "alt+"), (self.shift, "shift+"), (true, key)];
        held.into_iter().filter(|(is_held, _)| *is_held).map(|(_, name)| name).collect()
    }
}

/// The form that `parse` reads.
impl fmt::Display for Stroke {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let word = NAMED.iter().find(|(name, ..)| name.len() == 1 && *name == self.key).map(|(_, _, words)| words[0]);
        f.write_str(&self.with_modifiers(word.unwrap_or(&self.key)))
    }
}

impl FromStr for Stroke {
    type Err = String;

    fn from_str(word: &str) -> Result<Stroke, String> {
        let mut key = word;
        let [mut ctrl, mut alt, mut shift] = [false; 3];
        while let Some((modifier, rest)) =
            key.split_once('+').filter(|(modifier, rest)| !modifier.is_empty() && !rest.is_empty())
        {
            match modifier.to_lowercase().as_str() {
                "ctrl" | "control" => ctrl = true,
                "alt" | "meta" | "option" => alt = true,
                "shift" => shift = true,
                _ => return Err(format!("{modifier:?} is not ctrl, alt or shift")),
            }
            key = rest;
        }
        let stroke = Stroke::new(key, ctrl, alt, shift);
        let is_one_character = stroke.key.chars().count() == 1 && !stroke.key.contains(char::is_control);
        if !is_one_character && name_of(key).is_none() {
            let names = NAMED.iter().flat_map(|(name, _, others)| others.iter().chain([name]));
            return Err(format!("{key:?} is not a key; the nearest is {}", nearest(key, names.copied())));
        }
        Ok(stroke)
    }
}

/// The name that a misspelt `word` was most likely meant to be.
pub fn nearest<'a>(word: &str, names: impl Iterator<Item = &'a str>) -> &'a str {
    names.min_by_key(|name| strsim::damerau_levenshtein(name, word)).unwrap_or_default()
}

/// `k,up` is either key, `gg` and `g g` are a sequence, and `none` is no key.
pub fn sequences(text: &str) -> Result<Vec<Vec<Stroke>>, String> {
    let strokes = |word: &str| match word.parse() {
        Err(_) if word.chars().count() <= MAX_RUN => word.chars().map(|c| c.to_string().parse()).collect(),
        stroke => vec![stroke],
    };
    let choices =
        text.split(',').map(str::trim).filter(|choice| !choice.is_empty() && !choice.eq_ignore_ascii_case("none"));
    choices.map(|choice| choice.split_whitespace().flat_map(strokes).collect()).collect()
}

pub fn label(keys: &[Stroke]) -> String {
    let label = |stroke: &Stroke| {
        let named = NAMED.iter().find(|(name, ..)| *name == stroke.key);
        stroke.with_modifiers(named.map_or(&stroke.key, |(_, label, _)| label))
    };
    let labels: Vec<_> = keys.iter().map(label).collect();
    labels.join(if labels.iter().all(|label| label.chars().count() == 1) { "" } else { " " })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_ways_to_write_a_key_agree() {
        for (a, b) in [("G", "shift+g"), ("Ctrl+F", "ctrl+f"), ("Return", "enter"), ("g g", "gg"), ("k , up,", "k,up")]
        {
            assert_eq!(sequences(a), sequences(b));
        }
        let labels = ["ctrl++", "+", "f5", "space t", "comma"].map(|keys| label(&sequences(keys).unwrap()[0]));
        assert_eq!(labels, ["ctrl++", "+", "f5", "space t", ","]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_is_refused_or_gives_keys_that_read_back(
            words in proptest::collection::vec(prop_oneof![
                any::<char>().prop_map(String::from),
                proptest::sample::select(&["ctrl+", "shift+", "alt+", "+", ",", " ", "f1", "g", "ß", "İ", "space", "none"]).prop_map(String::from),
            ], 0..6)
        ) {
            for keys in sequences(&words.concat()).unwrap_or_default() {
                let written: Vec<_> = keys.iter().map(Stroke::to_string).collect();
                prop_assert_eq!(sequences(&written.join(" ")), Ok(vec![keys]));
            }
        }
    }
}
