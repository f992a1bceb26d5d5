//! One table of commands drives the keys, the footer, the row hints and the help.

mod stroke;
mod table;

use std::collections::BTreeMap;

use secateur_core::transcript::Millis;
pub use stroke::Stroke;
pub use table::{Command, Entry, Group, TABLE};

/// `]` and `]]` are one command, so a second stroke within this time only completes the first.
const DOUBLE_STROKE_MS: Millis = 400;

#[derive(Clone, Debug)]
pub struct Keymap {
    bindings: Vec<Binding>,
}

type Binding = (Vec<Stroke>, Command);

/// The strokes of a sequence that is not complete yet.
#[derive(Default)]
pub(crate) struct Pending {
    strokes: Vec<Stroke>,
    /// When they ran a command already.
    ran: Option<Millis>,
}

impl Keymap {
    /// The defaults with the user's keys over them, and what is wrong with those. A default gives way to them.
    pub fn new(chosen: &BTreeMap<String, String>) -> (Keymap, Vec<String>) {
        let (mut bindings, mut problems, mut rebound) = (Vec::new(), Vec::new(), Vec::new());
        for (name, keys) in chosen {
            let Some(entry) = TABLE.iter().find(|entry| entry.name == name) else {
                let nearest = stroke::nearest(name, TABLE.iter().map(|entry| entry.name));
                problems.push(format!("keys.{name} is not a command; the nearest is {nearest}"));
                continue;
            };
            match check(keys, entry.command, &bindings) {
                Ok(sequences) => {
                    bindings.extend(sequences.into_iter().map(|keys| (keys, entry.command)));
                    rebound.push(entry.command);
                }
                Err(problem) => problems.push(format!("keys.{name}: {problem}")),
            }
        }
        let own = bindings.len();
        for entry in TABLE.iter().filter(|entry| !rebound.contains(&entry.command)) {
            for keys in stroke::sequences(entry.keys).unwrap_or_default() {
                if clash(&bindings[..own], &keys, entry.command).is_none() {
                    bindings.push((keys, entry.command));
                }
            }
        }
        (Keymap { bindings }, problems)
    }

    pub fn sequences(&self, command: Command) -> impl Iterator<Item = &[Stroke]> {
        self.bindings.iter().filter(move |(_, bound)| *bound == command).map(|(keys, _)| keys.as_slice())
    }

    /// Its first key, as the screen names it.
    pub(crate) fn label(&self, command: Command) -> Option<String> {
        self.sequences(command).next().map(stroke::label)
    }

    pub(crate) fn labels(&self, command: Command) -> String {
        self.sequences(command).map(stroke::label).collect::<Vec<_>>().join(" ")
    }

    /// The commands that can still follow, each with the rest of its keys.
    pub(crate) fn continuations<'a>(&'a self, pending: &'a Pending) -> impl Iterator<Item = (String, Command)> {
        let is_waiting = !pending.strokes.is_empty() && pending.ran.is_none();
        let waiting = self.bindings.iter().filter(move |_| is_waiting);
        waiting.filter_map(|(keys, command)| {
            Some((stroke::label(keys.strip_prefix(pending.strokes.as_slice())?), *command))
        })
    }

    pub(crate) fn press(&self, pending: &mut Pending, stroke: Stroke, now: Millis) -> Option<Command> {
        let Pending { mut strokes, ran } = std::mem::take(pending);
        strokes.push(stroke.clone());
        let bindings = || self.bindings.iter().filter(|(_, command)| *command != Command::Open);
        let exact = bindings().find(|(keys, _)| *keys == strokes).map(|(_, command)| *command);
        if let Some(ran) = ran {
            let only_completes = exact.is_some() && now - ran < DOUBLE_STROKE_MS;
            return if only_completes { None } else { self.press(pending, stroke, now) };
        }
        if bindings().any(|(keys, _)| keys.len() > strokes.len() && keys.starts_with(&strokes)) {
            *pending = Pending { strokes, ran: exact.map(|_| now) };
        }
        exact
    }
}

/// The other command that `keys` would hide, or be hidden by. `Open` is pressed outside the screen, so it meets none.
fn clash(bindings: &[Binding], keys: &[Stroke], command: Command) -> Option<Command> {
    let is_rival = |other: Command| other != command && other != Command::Open && command != Command::Open;
    let overlaps = |other: &[Stroke]| other.starts_with(keys) || keys.starts_with(other);
    bindings.iter().find(|(keys, other)| is_rival(*other) && overlaps(keys)).map(|(_, other)| *other)
}

/// The user's keys for a command, if they can be bound beside those that are `taken`.
fn check(keys: &str, command: Command, taken: &[Binding]) -> Result<Vec<Vec<Stroke>>, String> {
    let sequences = stroke::sequences(keys)?;
    let works_while_typing = |keys: &Vec<Stroke>| matches!(&keys[..], [key] if key.text().is_none());
    if command == Command::Open && !sequences.iter().all(works_while_typing) {
        return Err("it has to work while you type a prompt, so give one key such as ctrl+t".to_owned());
    }
    match sequences.iter().find_map(|keys| clash(taken, keys, command)) {
        Some(other) => Err(format!("it clashes with keys.{}", other.entry().name)),
        None => Ok(sequences),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keymap(chosen: &[(&str, &str)]) -> (Keymap, Vec<String>) {
        Keymap::new(&chosen.iter().map(|(name, keys)| (name.to_string(), keys.to_string())).collect())
    }

    fn commands(keymap: &Keymap, keys: &str, gap: Millis) -> Vec<Command> {
        let mut pending = Pending::default();
        let strokes = (0..).zip(keys.split(' ').map(|key| key.parse().unwrap()));
        strokes.filter_map(|(n, stroke)| keymap.press(&mut pending, stroke, n * gap)).collect()
    }

    #[test]
    fn every_default_key_reaches_its_own_command() {
        let (keymap, problems) = keymap(&[]);
        assert_eq!(problems, [""; 0]);
        for entry in TABLE.iter().filter(|entry| entry.command != Command::Open) {
            let sequences = stroke::sequences(entry.keys).unwrap();
            assert!(!sequences.is_empty());
            for keys in sequences {
                let mut pending = Pending::default();
                let ran: Vec<_> = keys.into_iter().filter_map(|key| keymap.press(&mut pending, key, 0)).collect();
                assert_eq!(ran, [entry.command], "{}", entry.keys);
            }
        }
    }

    #[test]
    fn a_doubled_bracket_moves_once_and_two_slow_ones_twice() {
        let (keymap, _) = keymap(&[]);
        assert_eq!(commands(&keymap, "] ] j", 100), [Command::NextBranch, Command::Down]);
        assert_eq!(commands(&keymap, "] ]", 900), [Command::NextBranch; 2]);
        assert_eq!(commands(&keymap, "] j", 100), [Command::NextBranch, Command::Down]);
    }

    #[test]
    fn the_users_keys_replace_the_defaults_that_they_meet() {
        let (keymap, problems) = keymap(&[("undo", "j, Shift+U"), ("copy", "none")]);
        assert_eq!(problems, [""; 0]);
        assert_eq!(commands(&keymap, "j U u y down", 0), [Command::Undo, Command::Undo, Command::Down]);
        assert_eq!((keymap.label(Command::Down).as_deref(), keymap.label(Command::Copy)), (Some("↓"), None));
    }

    #[test]
    fn a_mistake_is_named_and_leaves_the_default() {
        let (keymap, problems) =
            keymap(&[("cpy", "Y"), ("crop", "pagedwn"), ("help", "h"), ("open", "t"), ("undo", "hh")]);
        assert_eq!(
            problems,
            [
                "keys.cpy is not a command; the nearest is copy",
                "keys.crop: \"pagedwn\" is not a key; the nearest is pagedown",
                "keys.open: it has to work while you type a prompt, so give one key such as ctrl+t",
                "keys.undo: it clashes with keys.help"
            ]
        );
        assert_eq!(commands(&keymap, "c u", 0), [Command::Crop, Command::Undo]);
    }
}
