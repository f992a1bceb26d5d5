//! Sizes, estimated without a tokenizer. [`crate::meter`] scales them to what the provider reports.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use crate::transcript::{Content, Media};

/// The framing that providers put around a block of content.
const BLOCK_TOKENS: u32 = 4;
const CALL_TOKENS: u32 = 16;
/// Providers scale images down to about this.
const IMAGE_TOKENS: u32 = 1_600;
const DOCUMENT_BYTES_PER_TOKEN: usize = 40;

/// No ordinary text is sparser than this.
pub const MAX_BYTES_PER_TOKEN: usize = 6;

/// Hundredths of a token for each byte.
const WEIGHTS: [u8; 256] = {
    let mut weights = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        weights[byte] = match byte as u8 {
            b'a'..=b'z' => 20,
            b'A'..=b'Z' => 38,
            b'0'..=b'9' => 65,
            b' ' | b'\t' => 12,
            b'\n' => 60,
            0..=0x7f => 52,
            _ => 30,
        };
        byte += 1;
    }
    weights
};

pub fn estimate(text: &str) -> u32 {
    let hundredths: u64 = text.bytes().map(|byte| u64::from(WEIGHTS[byte as usize])).sum();
    hundredths.div_ceil(100) as u32
}

/// What something takes of each of a request's budgets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    pub tokens: u32,
    pub media: u32,
    pub bytes: u64,
}

impl Load {
    pub fn of_text(text: &str) -> Load {
        Load { tokens: estimate(text) + BLOCK_TOKENS, media: 0, bytes: text.len() as u64 }
    }

    fn of_media(media: &Media) -> Load {
        let document = if media.mime.starts_with("image/") { 0 } else { media.url.len() / DOCUMENT_BYTES_PER_TOKEN };
        Load { tokens: IMAGE_TOKENS.max(document as u32), media: 1, bytes: media.url.len() as u64 }
    }

    pub fn fits(self, limit: Load) -> bool {
        self.tokens <= limit.tokens && self.media <= limit.media && self.bytes <= limit.bytes
    }

    pub fn scaled(self, share: f64) -> Load {
        Load {
            tokens: (f64::from(self.tokens) * share) as u32,
            media: (f64::from(self.media) * share).ceil() as u32,
            bytes: (self.bytes as f64 * share) as u64,
        }
    }
}

/// A part's load, split into what a stub replaces and what it cannot.
#[derive(Clone, Copy, Debug)]
pub struct PartLoad {
    pub arguments: Load,
    pub body: Load,
}

impl PartLoad {
    pub fn of(content: &Content) -> PartLoad {
        let arguments = content.call().map_or(Load::default(), |call| {
            Load::of_text(&call.input) + Load { tokens: CALL_TOKENS, ..Load::default() }
        });
        PartLoad { arguments, body: Load::of_text(content.body()) + content.media().iter().map(Load::of_media).sum() }
    }

    pub fn whole(self) -> Load {
        self.arguments + self.body
    }
}

impl Add for Load {
    type Output = Load;
    fn add(self, other: Load) -> Load {
        Load {
            tokens: self.tokens.saturating_add(other.tokens),
            media: self.media.saturating_add(other.media),
            bytes: self.bytes.saturating_add(other.bytes),
        }
    }
}

impl Sub for Load {
    type Output = Load;
    fn sub(self, other: Load) -> Load {
        Load {
            tokens: self.tokens.saturating_sub(other.tokens),
            media: self.media.saturating_sub(other.media),
            bytes: self.bytes.saturating_sub(other.bytes),
        }
    }
}

impl AddAssign for Load {
    fn add_assign(&mut self, other: Load) {
        *self = *self + other;
    }
}

impl Sum for Load {
    fn sum<I: Iterator<Item = Load>>(loads: I) -> Load {
        loads.fold(Load::default(), Add::add)
    }
}
