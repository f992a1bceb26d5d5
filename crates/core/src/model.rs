//! What a model charges, how much it takes, and what it lets us do with its reasoning.

use serde::{Deserialize, Serialize};

use crate::settings::{Billing, ModelKey, Settings};
use crate::transcript::{Millis, Usage};

/// For a model whose limits the host does not know.
const ASSUMED_WINDOW: u32 = 120_000;
/// The most that is kept free under the host's trigger, which counts the reply too.
const MAX_HEADROOM: u32 = 16_000;

/// A model as the host lists it.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub provider: String,
    pub id: String,
    /// Such as a level of effort.
    pub variant: Option<String>,
    /// The prompt size at which the host compacts.
    pub trigger: Option<u32>,
    /// Dollars per million tokens, with the prompt size above which each applies.
    pub prices: Vec<(u32, Rates)>,
    /// The host asks the provider for its one-hour cache.
    pub hour_cache: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// `provider/id`
    pub name: String,
    #[serde(default)]
    variant: Option<String>,
    /// The prompt size at which the host compacts, or the user's own limit.
    pub window: u32,
    /// The most history that the server has been found to take.
    #[serde(default)]
    pub max_bytes: Option<u64>,
    pub billing: Billing,
    pub cache_lifetime: Millis,
    pub reasoning: ReasoningRule,
    pub unit: Unit,
    tiers: Vec<(u32, Rates)>,
}

/// The price of a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rates {
    pub input: f64,
    pub output: f64,
    pub read: f64,
    pub write: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Dollars,
    /// As many uncached input tokens as would cost the same.
    Tokens,
}

/// Which of a kept step's reasoning has to stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReasoningRule {
    /// All: the provider pairs it with the step's calls, or is not known to do without.
    Keep,
    /// That of the open turn and of the newest step.
    KeepOpenTurn,
    /// None may: its signature covers everything before it, which a rewrite changes.
    Bound,
}

/// What holds for a family of models. Prices are multiples of uncached input.
struct Family {
    read: f64,
    write: f64,
    output: f64,
    cache_minutes: u32,
    reasoning: ReasoningRule,
    forgets_reasoning: bool,
}

impl Family {
    fn of(id: &str) -> Family {
        use ReasoningRule::*;
        let id = id.to_ascii_lowercase();
        let is_newer_gpt = version(&id, "gpt") >= (5, 6) && !id.contains("oss");
        let (read, write, output, cache_minutes, reasoning) = match () {
            _ if id.contains("claude") && version(&id, "claude") >= (5, 1) => (0.05, 1.25, 5.0, 5, Bound),
            _ if id.contains("claude") => (0.1, 1.25, 5.0, 5, KeepOpenTurn),
            _ if is_newer_gpt => (0.1, 1.25, 6.0, 30, Keep),
            _ if id.contains("gpt") => (0.1, 1.0, 6.0, 30, Keep),
            _ if id.contains("gemini") => (0.1, 1.0, 6.0, 10, Keep),
            _ if id.contains("deepseek") => (0.02, 1.0, 3.0, 120, Keep),
            _ if id.contains("glm") => (0.19, 1.0, 3.0, 10, Keep),
            _ if id.contains("qwen") => (0.2, 1.0, 4.0, 10, Keep),
            _ => (0.1, 1.0, 5.0, 10, Keep),
        };
        Family { read, write, output, cache_minutes, reasoning, forgets_reasoning: id.contains("gpt") && !is_newer_gpt }
    }
}

/// The first two short numbers after `family` in `id`: (4, 5) in `claude-sonnet-4-5-20250929`.
fn version(id: &str, family: &str) -> (u32, u32) {
    let rest = id.split_once(family).map_or("", |(_, rest)| rest);
    let numbers = rest.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let mut numbers = numbers.take_while(|digits| digits.len() <= 2).filter_map(|digits| digits.parse().ok());
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}

impl Model {
    /// Whether the provider leaves the reasoning of earlier turns out of the prompt, as GPT did before 5.6.
    pub fn forgets_reasoning(&self) -> bool {
        Family::of(self.name.split_once('/').map_or("", |(_, id)| id)).forgets_reasoning
    }

    pub fn key(&self) -> ModelKey<'_> {
        ModelKey { name: &self.name, variant: self.variant.as_deref() }
    }

    pub fn resolve(listing: &Listing, settings: &Settings) -> Model {
        let (family, name) = (Family::of(&listing.id), format!("{}/{}", listing.provider, listing.id));
        let chosen = settings.for_model(ModelKey { name: &name, variant: listing.variant.as_deref() });
        let billing = chosen.billing.unwrap_or_else(|| usual_billing(&listing.provider));
        let mut listed: Vec<_> = listing.prices.iter().copied().filter(|(_, rates)| rates.input > 0.0).collect();
        listed.sort_by_key(|(above, _)| *above);
        let (unit, tiers) = match billing {
            Billing::Tokens if !listed.is_empty() => (Unit::Dollars, listed),
            // A cached token takes no prefill, but still slows attention a little.
            Billing::Local => (Unit::Tokens, vec![(0, Rates { input: 1e6, read: 0.02e6, ..Rates::default() })]),
            _ => (Unit::Tokens, vec![(0, Rates { input: 1e6, write: family.write * 1e6, ..Rates::default() })]),
        };
        let or = |listed: f64, assumed: f64| if listed > 0.0 { listed } else { assumed };
        let complete = |rates: Rates| Rates {
            input: rates.input,
            output: or(rates.output, rates.input * family.output),
            read: or(rates.read, rates.input * family.read),
            write: if listing.hour_cache { rates.input * 2.0 } else { or(rates.write, rates.input) },
        };
        let usual_minutes = match billing {
            Billing::Local => 24 * 60,
            _ if listing.hour_cache => 60,
            _ => family.cache_minutes,
        };
        Model {
            name,
            variant: listing.variant.clone(),
            window: [chosen.window, listing.trigger].into_iter().flatten().min().unwrap_or(ASSUMED_WINDOW),
            max_bytes: None,
            billing,
            cache_lifetime: Millis::from(chosen.cache_minutes.unwrap_or(usual_minutes)) * 60_000,
            reasoning: family.reasoning,
            unit,
            tiers: tiers.into_iter().map(|(above, rates)| (above, complete(rates))).collect(),
        }
    }

    /// The largest prompt that we send.
    pub fn ceiling(&self) -> u32 {
        self.window - MAX_HEADROOM.min(self.window / 8)
    }

    pub fn rates(&self, prompt_tokens: u32) -> Rates {
        self.tiers.iter().rfind(|(above, _)| prompt_tokens > *above).unwrap_or(&self.tiers[0]).1
    }
}

fn usual_billing(provider: &str) -> Billing {
    let local = ["ollama", "lmstudio", "llama.cpp", "llamacpp", "llama-cpp", "vllm", "local"];
    if local.contains(&provider.to_ascii_lowercase().as_str()) { Billing::Local } else { Billing::Tokens }
}

impl Rates {
    pub fn cost(&self, usage: Usage) -> f64 {
        let Usage { input, cache_read, cache_write, output } = usage;
        let lines = [(input, self.input), (cache_read, self.read), (cache_write, self.write), (output, self.output)];
        lines.into_iter().map(|(tokens, rate)| f64::from(tokens) * rate).sum::<f64>() / 1e6
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::ModelSettings;

    fn listed(provider: &str, id: &str) -> Listing {
        Listing { provider: provider.into(), id: id.into(), trigger: Some(168_000), ..Listing::default() }
    }

    #[test]
    fn thinking_is_bound_from_claude_5_1_on() {
        let rule = |id| Model::resolve(&listed("p", id), &Settings::default()).reasoning;
        for id in
            ["claude-fable-5-1", "us.anthropic.claude-opus-5-5-v1:0", "anthropic/claude-sonnet-5.5", "claude-opus-6"]
        {
            assert_eq!(rule(id), ReasoningRule::Bound, "{id}");
        }
        for id in ["claude-opus-5", "claude-opus-5-20260801-v1:0", "claude-sonnet-4-5-20250929", "claude-3-7-sonnet"] {
            assert_eq!(rule(id), ReasoningRule::KeepOpenTurn, "{id}");
        }
    }

    #[test]
    fn a_subscription_takes_its_family_s_ratios_and_shows_tokens() {
        let listing = Listing { prices: vec![(0, Rates::default())], ..listed("github-copilot", "claude-sonnet-4.6") };
        let model = Model::resolve(&listing, &Settings::default());
        let cost = model.rates(1).cost(Usage { input: 0, cache_read: 1_000, cache_write: 100, output: 10 });
        assert_eq!((model.unit, cost), (Unit::Tokens, 275.0));
    }

    #[test]
    fn the_prompt_s_size_picks_the_tier() {
        let tier = |input| Rates { input, ..Rates::default() };
        let listing =
            Listing { prices: vec![(200_000, tier(4.0)), (0, tier(2.0))], ..listed("google", "gemini-3-pro") };
        let model = Model::resolve(&listing, &Settings::default());
        assert_eq!([0, 200_000, 200_001].map(|size| model.rates(size).write), [2.0, 2.0, 4.0]);
    }

    #[test]
    fn the_most_exact_setting_wins_key_by_key() {
        let mut settings = Settings::default();
        let wide = ModelSettings { window: Some(50_000), billing: Some(Billing::Requests), ..ModelSettings::default() };
        settings.models.insert("*".into(), wide);
        settings.models.insert("p/m".into(), ModelSettings { window: Some(30_000), ..ModelSettings::default() });
        let model = Model::resolve(&listed("p", "m"), &settings);
        assert_eq!((model.window, model.billing), (30_000, Billing::Requests));

        settings.models.insert("m#high".into(), ModelSettings { window: Some(90_000), ..ModelSettings::default() });
        let of_variant = |variant: &str| Listing { variant: Some(variant.into()), ..listed("p", "m") };
        assert_eq!(["high", "low"].map(|name| Model::resolve(&of_variant(name), &settings).window), [90_000, 30_000]);
    }
}
