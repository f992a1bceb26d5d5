//! Picks the context that a request needs, within limits.

use secateur_core::text::char_offset;
use serde::Serialize;

use super::{Mode, terms};
use crate::cue::normalise;

/// A shorter start of a section says too little to be worth its place.
const MIN_CUT_CHARS: usize = 80;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Section {
    pub name: String,
    pub text: String,
    /// It goes first and is never cut, as constraints must not be.
    #[serde(skip)]
    pub verbatim: bool,
    /// It belongs to the current task, and a new task does without it.
    #[serde(skip)]
    pub task_bound: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub max_sections: usize,
    /// For the sections' texts together.
    pub max_chars: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { max_sections: 8, max_chars: 3_600 }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Slice {
    pub selected: Vec<Section>,
    pub excluded: Vec<Excluded>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Excluded {
    pub name: String,
    pub reason: &'static str,
}

/// Verbatim sections come first, then those that share a term with the prompt, and otherwise the given order holds.
pub fn select(prompt: &str, mode: Mode, mut sections: Vec<Section>, limits: Limits) -> Slice {
    let asked = terms::of(&normalise(prompt));
    sections.sort_by_cached_key(|section| {
        (!section.verbatim, !section.verbatim && terms::of(&normalise(&section.text)).is_disjoint(&asked))
    });
    let (mut slice, mut room) = (Slice::default(), limits.max_chars);
    for mut section in sections {
        let chars = section.text.chars().count();
        let reason = match () {
            _ if section.text.trim().is_empty() => "it is empty",
            _ if section.task_bound && mode == Mode::NewTask => "it belongs to the previous task",
            _ if slice.selected.len() >= limits.max_sections => "there are too many sections",
            _ if chars > room && (section.verbatim || room < MIN_CUT_CHARS) => "there is no room for it",
            _ => {
                if chars > room {
                    section.text.replace_range(char_offset(&section.text, room - 1).., "…");
                }
                room = room.saturating_sub(chars);
                slice.selected.push(section);
                continue;
            }
        };
        slice.excluded.push(Excluded { name: section.name, reason });
    }
    slice
}
