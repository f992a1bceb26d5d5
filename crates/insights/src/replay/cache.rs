//! A model of the provider's cache.

use secateur_core::model::Model;
use secateur_core::savings::{compaction_usage, usage_of};
use secateur_core::transcript::{Content, Millis, Usage};
use secateur_core::view::Entry;

/// A prompt cache that holds the last request until it expires, and the bill so far.
#[derive(Default)]
pub struct Cache {
    model: String,
    expires: Millis,
    held: u32,
    /// Where this turn's reasoning starts in the prompt, and its tokens, if the provider will forget it.
    passing: Option<(u32, u32)>,
    forgotten: u32,
    pub cost: f64,
    pub peak: u32,
}

impl Cache {
    pub fn request(&mut self, model: &Model, now: Millis, prompt: u32) -> Usage {
        let prompt = prompt.saturating_sub(self.forgotten);
        let is_warm = self.model == model.name && now <= self.expires;
        let usage = usage_of(prompt, if is_warm { self.held } else { 0 }, 0);
        self.cost += model.rates(prompt).cost(usage);
        self.model.clone_from(&model.name);
        (self.expires, self.held, self.peak) =
            (now.saturating_add(model.cache_lifetime), prompt, self.peak.max(prompt));
        usage
    }

    pub fn output(&mut self, model: &Model, output: u32) {
        self.cost += model.rates(self.held).cost(Usage { output, ..Usage::default() });
    }

    /// Follows a message into the history. Forgetting a turn's reasoning loses the cache from there on.
    pub fn follow(&mut self, model: &Model, entry: &Entry) {
        if entry.message.is_prompt() {
            let (start, tokens) = self.passing.take().unwrap_or((self.held, 0));
            (self.held, self.forgotten) = (self.held.min(start), self.forgotten + tokens);
        }
        for (ordinal, content) in entry.message.contents() {
            if matches!(content, Content::Reasoning(_)) && model.forgets_reasoning() {
                self.passing.get_or_insert((self.held, 0)).1 += entry.part_load(ordinal).body.tokens;
            }
        }
    }

    pub fn keep_only(&mut self, prefix_tokens: u32) {
        self.held = self.held.min(prefix_tokens);
        (self.passing, self.forgotten) = (self.passing.map(|_| (prefix_tokens, 0)), 0);
    }

    pub fn compact(&mut self, model: &Model, history_tokens: u32, summary_tokens: u32, prefix_tokens: u32) {
        self.cost += model.rates(0).cost(compaction_usage(history_tokens, summary_tokens));
        self.keep_only(prefix_tokens);
    }
}

#[cfg(test)]
mod tests {
    use secateur_core::transcript::Role;

    use super::*;

    #[test]
    fn a_new_turn_loses_the_cache_only_where_the_provider_forgets_reasoning() {
        let recording = crate::sample::session_of(1, 7);
        let prompt = Entry::new(recording.messages[0].clone());
        let mut step = recording.messages[0].clone();
        step.header.role = Role::Assistant;
        step.parts[0].content = Content::Reasoning(Default::default());
        let cached = ["openai/gpt-5.5", "openai/gpt-5.6", "anthropic/claude-sonnet-4-6"].map(|name| {
            let model = crate::prices::resolver(&recording, &Default::default())(name, None);
            let mut cache = Cache::default();
            cache.request(&model, 0, 10_000);
            cache.follow(&model, &Entry::new(step.clone()));
            cache.request(&model, 1, 20_000);
            cache.follow(&model, &prompt);
            cache.held
        });
        assert_eq!(cached, [10_000, 20_000, 20_000]);
    }
}
