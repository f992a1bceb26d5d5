//! Counts the signs of a context in trouble.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use secateur_core::tokens::PartLoad;
use secateur_core::transcript::{Message, Outcome};

use super::labels;

pub const LARGE_PROMPT_TOKENS: u32 = 100_000;
pub const LARGE_RESULT_TOKENS: u32 = 5_000;
/// How far behind the user's last words may fall before a step counts as far from them.
pub const FAR_TOKENS: u32 = 50_000;
/// A shorter result, such as "Edit applied", repeats harmlessly.
const MIN_DUPLICATE_TOKENS: u32 = 50;

#[derive(Clone, Copy, Debug, Default)]
pub struct Pressure {
    pub steps: u64,
    pub large_steps: u64,
    pub far_steps: u64,
    pub compactions: u64,
    pub prompts: u64,
    pub restated_prompts: u64,
    pub reads: u64,
    /// Reads that returned exactly what an earlier one had.
    pub rereads: u64,
    /// Arguments and results.
    pub call_tokens: u64,
    /// Results that the context already held.
    pub duplicate_tokens: u64,
    pub failed_tokens: u64,
    pub large_result_tokens: u64,
}

/// Also returns the files that were read and never changed, with the tokens of the first read.
pub fn measure(messages: &[Message], prompts: &[&str]) -> (Pressure, BTreeMap<String, u32>) {
    let restated_prompts = labels::restatements(prompts).count() as u64;
    let mut sum = Pressure { prompts: prompts.len() as u64, restated_prompts, ..Pressure::default() };
    let (mut consulted, mut changed) = (BTreeMap::new(), HashSet::default());
    // Each result's hash, with how many compactions had happened when it was last seen.
    let mut seen = HashMap::default();
    // The reported prompt of the first step after the user last spoke.
    let mut turn_start = None;
    for message in messages {
        sum.compactions += u64::from(message.header.compaction);
        if message.is_prompt() || message.header.compaction {
            turn_start = None;
        }
        let prompt = message.header.usage.map_or(0, |usage| usage.prompt());
        if message.is_step() && prompt > 0 {
            sum.steps += 1;
            sum.large_steps += u64::from(prompt > LARGE_PROMPT_TOKENS);
            sum.far_steps += u64::from(prompt.saturating_sub(*turn_start.get_or_insert(prompt)) > FAR_TOKENS);
        }
        for (content, call) in message.contents().filter_map(|(_, content)| Some((content, content.call()?))) {
            let load = PartLoad::of(content);
            let (whole, result) = (u64::from(load.whole().tokens), load.body.tokens);
            let is_comparable = result >= MIN_DUPLICATE_TOKENS && call.media.is_empty();
            let hash = || FixedState::default().hash_one(&call.result);
            let last_seen = is_comparable.then(|| seen.insert(hash(), sum.compactions)).flatten();
            sum.call_tokens += whole;
            match () {
                _ if call.outcome == Outcome::Failed => sum.failed_tokens += whole,
                _ if last_seen == Some(sum.compactions) => sum.duplicate_tokens += u64::from(result),
                _ if result > LARGE_RESULT_TOKENS && !call.reads() => sum.large_result_tokens += u64::from(result),
                _ => {}
            }
            if call.reads() {
                sum.reads += 1;
                sum.rereads += u64::from(last_seen.is_some());
                call.files.iter().for_each(|file| _ = consulted.entry(file.clone()).or_insert(result));
            } else if call.changes_files() {
                changed.extend(&call.files);
            }
        }
    }
    consulted.retain(|file, _| !changed.contains(file));
    (sum, consulted)
}
