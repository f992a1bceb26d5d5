//! A view under construction. Messages and parts are offered to it in order of importance.
//!
//! Nothing that the present view covers can be shown again through it.

use std::collections::BTreeMap;

use crate::text::{self, thousands};
use crate::tokens::Load;
use crate::transcript::{Content, PartId, Source};
use crate::validity::Reasoning;
use crate::view::{Covers, Entry, Live, StandIn, View};

/// A stub would save next to nothing on a smaller body.
const SMALL_BODY_TOKENS: u32 = 40;
/// A cut that leaves less than this shows nothing of use.
const MIN_CUT_TOKENS: u32 = 100;

pub struct Draft<'a> {
    pub live: &'a Live,
    present: &'a View,
    reasoning: Reasoning,
    pub kept: BTreeMap<u32, Covers>,
    pub load: Load,
}

impl<'a> Draft<'a> {
    /// `reserved` is set aside for the checkpoint.
    pub fn new(live: &'a Live, present: &'a View, reasoning: Reasoning, reserved: Load) -> Draft<'a> {
        Draft { live, present, reasoning, kept: BTreeMap::new(), load: reserved }
    }

    /// The message as it is sent now, less the reasoning that may go.
    pub fn full(&self, number: u32) -> Covers {
        let mut covers = self.present.covers(number).cloned().unwrap_or_default();
        let contents = self.live[&number].message.contents();
        let reasoning = contents.filter(|(_, content)| matches!(content, Content::Reasoning(_)));
        if self.reasoning.may_drop(number) {
            covers.extend(reasoning.map(|(ordinal, _)| (ordinal, StandIn::Nothing)));
        }
        covers
    }

    /// The message as the draft holds it, or else with stubs for its results, attachments and media.
    pub fn lean(&self, number: u32) -> Covers {
        self.kept.get(&number).cloned().unwrap_or_else(|| stubbed(number, &self.live[&number], self.full(number)))
    }

    /// `lean`, with one part as it is sent now.
    pub fn revealing(&self, part: PartId) -> Covers {
        let mut covers = self.lean(part.message);
        match self.present.covers(part.message).and_then(|covers| covers.get(&part.ordinal)) {
            Some(stand_in) => covers.insert(part.ordinal, stand_in.clone()),
            None => covers.remove(&part.ordinal),
        };
        covers
    }

    pub fn shows_whole(&self, part: PartId) -> bool {
        self.kept.get(&part.message).is_some_and(|covers| !covers.contains_key(&part.ordinal))
    }

    pub fn was_whole(&self, part: PartId) -> bool {
        self.present.shows_whole(part)
    }

    fn was_cut(&self, part: PartId) -> bool {
        let stand_in = self.present.covers(part.message).and_then(|covers| covers.get(&part.ordinal));
        matches!(stand_in, Some(StandIn::Stub(stub)) if !stub.starts_with("[secateur:"))
    }

    /// The draft's load if it held these messages in these forms.
    pub fn load_with(&self, forms: &[(u32, Covers)]) -> Load {
        forms.iter().fold(self.load, |load, (number, covers)| {
            let entry = &self.live[number];
            load - self.kept.get(number).map_or(Load::default(), |held| entry.load(held)) + entry.load(covers)
        })
    }

    /// Takes all of the messages in the given forms if they fit, or none.
    pub fn offer(&mut self, forms: Vec<(u32, Covers)>, limit: Load) -> bool {
        let load = self.load_with(&forms);
        let fits = load.fits(limit) || load.fits(self.load);
        if fits {
            self.load = load;
            let live = self.live;
            self.kept.extend(forms.into_iter().filter(|(number, covers)| live[number].shown(covers).next().is_some()));
        }
        fits
    }

    pub fn reveal(&mut self, part: PartId, limit: Load) -> bool {
        self.offer(vec![(part.message, self.revealing(part))], limit)
    }

    /// Shows as much of each part as fits: the small ones whole, and an even share of the others.
    pub fn reveal_or_cut(&mut self, mut parts: Vec<PartId>, limit: Load) {
        parts.sort_by_key(|part| self.live[&part.message].part_load(part.ordinal).body.tokens);
        for (i, &part) in parts.iter().enumerate() {
            let share = (limit - self.load).tokens / (parts.len() - i) as u32;
            let limit = Load { tokens: self.load.tokens + share, ..limit };
            // A cut is made from the whole text, so it would show again what is covered.
            if self.reveal(part, limit) || !self.was_whole(part) && !self.was_cut(part) {
                continue;
            }
            // The estimate of a cut is only proportional, so a dense end may need a second, smaller try.
            for tokens in [share * 9 / 10, share / 2, share / 4].into_iter().filter(|&n| n >= MIN_CUT_TOKENS) {
                let mut covers = self.lean(part.message);
                covers.insert(part.ordinal, cut(part, &self.live[&part.message], tokens));
                if self.offer(vec![(part.message, covers)], limit) {
                    break;
                }
            }
        }
    }
}

/// `covers`, with stubs for the message's results, attachments and media.
pub fn stubbed(number: u32, entry: &Entry, mut covers: Covers) -> Covers {
    for (ordinal, content) in entry.message.contents() {
        let stays = !content.takes_stub() || matches!(content, Content::Text(Source::User | Source::Mode, _));
        if !stays && is_bulky(entry, ordinal) && covers.get(&ordinal) != Some(&StandIn::Nothing) {
            covers.insert(ordinal, stub(PartId { message: number, ordinal }, entry, ""));
        }
    }
    covers
}

pub fn is_bulky(entry: &Entry, ordinal: u32) -> bool {
    entry.part_load(ordinal).body.tokens > SMALL_BODY_TOKENS
}

/// Stands in for a part's whole body. `rest` is a piece of that body that has to stay.
pub fn stub(part: PartId, entry: &Entry, rest: &str) -> StandIn {
    let what = match &entry.message.parts[part.ordinal as usize].content {
        Content::Call(_) => "result".to_owned(),
        Content::Media(media) => text::inline(media.name.as_deref().unwrap_or(&media.mime), 60),
        Content::Text(_, body) => format!("text starting {}", text::excerpt(body, 80)),
        Content::Reasoning(_) => return StandIn::Nothing,
    };
    StandIn::Stub(format!("[secateur: {what} folded; recall {part}]{rest}"))
}

/// Stands in for the middle of a part's body, leaving about `tokens`.
fn cut(part: PartId, entry: &Entry, tokens: u32) -> StandIn {
    let content = &entry.message.parts[part.ordinal as usize].content;
    let body = content.body();
    let bytes = (body.len() as u64 * u64::from(tokens) / u64::from(Load::of_text(body).tokens)) as usize;
    if bytes >= body.len() {
        return stub(part, entry, &format!("\n{body}"));
    }
    let (head, tail) = (text::head(body, bytes * 2 / 3), text::tail(body, bytes / 3));
    let offset = head.chars().count();
    let missing = thousands((body.chars().count() - offset - tail.chars().count()) as u64);
    StandIn::Stub(format!(
        "{head}\n[secateur: {missing} characters cut to fit the window; recall {part}, offset {offset}]\n{tail}"
    ))
}
