//! What each section of the checkpoint may take, and the spending of it.

use serde::{Deserialize, Serialize};

use crate::tokens::estimate;

/// A heading and its body, which may be empty.
pub type Section = (String, String);

/// In estimated tokens, unless named otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckpointBudget {
    pub memory: u32,
    pub summaries: u32,
    pub ledger: u32,
    pub host_summary: u32,
    pub words: u32,
    pub word_chars: usize,
}

/// Tokens left to spend.
pub(crate) struct Purse(pub u32);

impl Purse {
    pub fn pay(&mut self, text: &str) -> bool {
        self.0.checked_sub(estimate(text)).map(|left| self.0 = left).is_some()
    }

    /// Lets `spend` have at most `share` of what is left.
    pub fn within<T>(&mut self, share: f64, spend: impl FnOnce(&mut Purse) -> T) -> T {
        let allowed = (f64::from(self.0) * share) as u32;
        let mut part = Purse(allowed);
        let bought = spend(&mut part);
        self.0 -= allowed - part.0;
        bought
    }

    /// As much of the start of `text` as there is money for.
    pub fn fit(&mut self, text: &str) -> String {
        if self.pay(text) {
            return text.to_owned();
        }
        text.split_inclusive([' ', '\n']).take_while(|word| self.pay(word)).chain(["…\n"]).collect()
    }
}
