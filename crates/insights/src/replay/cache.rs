//! The prices at which a recording is replayed, and a model of the provider's cache.

use std::collections::BTreeMap;

use secateur_core::model::{Listing, Model, Rates, Unit};
use secateur_core::savings::usage_of;
use secateur_core::settings::Settings;
use secateur_core::transcript::{Content, Header, Millis, Recording, Usage};
use secateur_core::view::Entry;

/// List prices of January 2027, for comparing sessions on equal terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PriceList {
    Claude,
    Gpt,
    DeepSeek,
}

impl PriceList {
    /// The model whose prices these are.
    pub fn model(self) -> &'static str {
        match self {
            PriceList::Claude => "anthropic/claude-sonnet-4-6",
            PriceList::Gpt => "openai/gpt-5.5",
            PriceList::DeepSeek => "deepseek/deepseek-v4-flash",
        }
    }

    fn rates(self) -> Rates {
        match self {
            PriceList::Claude => Rates { input: 3.0, output: 15.0, read: 0.3, write: 3.75 },
            PriceList::Gpt => Rates { input: 5.0, output: 30.0, read: 0.5, write: 5.0 },
            PriceList::DeepSeek => Rates { input: 0.14, output: 0.42, read: 0.0028, write: 0.14 },
        }
    }
}

/// The model that each step of a recording is replayed on.
pub struct Models {
    by_name: BTreeMap<String, Model>,
    otherwise: Model,
}

impl Models {
    /// All in one unit, so that a session has one bill.
    pub fn new(recording: &Recording, settings: &Settings, prices: Option<PriceList>) -> Models {
        let resolve = resolver(recording, settings);
        if let Some(prices) = prices {
            return Models { by_name: BTreeMap::new(), otherwise: resolve(prices.model(), Some(prices.rates())) };
        }
        let Models { mut by_name, otherwise } = Models::as_billed(recording, settings);
        if by_name.values().any(|model| model.unit == Unit::Tokens) {
            by_name.iter_mut().for_each(|(name, model)| *model = resolve(name, None));
        }
        Models { otherwise: by_name.values().next().cloned().unwrap_or(otherwise), by_name }
    }

    /// Each in dollars if the host recorded a cost for it, and in tokens if not.
    pub fn as_billed(recording: &Recording, settings: &Settings) -> Models {
        let headers = || recording.messages.iter().map(|message| &message.header);
        let resolve = resolver(recording, settings);
        let mut usages: BTreeMap<&str, Vec<Usage>> = BTreeMap::new();
        for header in headers() {
            if let Some(name) = &header.model {
                usages.entry(name).or_default().extend(header.usage);
            }
        }
        usages.retain(|_, usages| usages.iter().any(|usage| usage.prompt() > 0));
        // A recording lists no prices. The host's recorded cost gives their level, and the model's family their ratios.
        let priced = |name: &str, usages: &[Usage]| {
            let ratios = resolve(name, None).rates(0);
            let tokens: f64 = usages.iter().map(|usage| ratios.cost(*usage)).sum();
            let level = recording.dollars.get(name).filter(|_| tokens > 0.0)? / tokens;
            let Rates { input, output, read, write } = ratios;
            Some(Rates { input: input * level, output: output * level, read: read * level, write: write * level })
        };
        Models {
            by_name: usages
                .iter()
                .map(|(name, usages)| (name.to_string(), resolve(name, priced(name, usages))))
                .collect(),
            otherwise: resolve(headers().find_map(|header| header.model.as_deref()).unwrap_or(""), None),
        }
    }

    pub fn of(&self, header: &Header) -> &Model {
        header.model.as_ref().and_then(|name| self.by_name.get(name)).unwrap_or(&self.otherwise)
    }

    pub fn unit(&self) -> Unit {
        self.otherwise.unit
    }
}

fn resolver(recording: &Recording, settings: &Settings) -> impl Fn(&str, Option<Rates>) -> Model {
    // A recording does not name its window, so take a usual one that it fits in.
    let peak = recording.messages.iter().filter_map(|message| message.header.usage).map(|usage| usage.prompt()).max();
    let trigger = if peak > Some(185_000) { 900_000 } else { 170_000 };
    move |name, rates| {
        let (provider, id) = name.split_once('/').unwrap_or(("", name));
        let prices = rates.map(|rates| (0, rates)).into_iter().collect();
        let listing =
            Listing { provider: provider.into(), id: id.into(), trigger: Some(trigger), prices, ..Listing::default() };
        Model::resolve(&listing, settings)
    }
}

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
        (self.expires, self.held, self.peak) = (now + model.cache_lifetime, prompt, self.peak.max(prompt));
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
        self.cost += model.rates(0).cost(secateur_core::savings::compaction_usage(history_tokens, summary_tokens));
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
            let model = resolver(&recording, &Settings::default())(name, None);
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
