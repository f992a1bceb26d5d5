//! What a user can set in `secateur.jsonc`. The doc comments become the JSON Schema's descriptions.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Settings for Secateur, a context manager for OpenCode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    /// The newest steps, which are sent untouched as long as the window has room for them.
    #[schemars(range(min = 1, max = 100))]
    pub tail_steps: u32,
    /// A history smaller than this many tokens is folded only when the window demands it.
    pub min_history_tokens: u32,
    /// Scales how much of the older work stays in the prompt. Higher costs more and re-reads less.
    #[schemars(range(min = 0.1, max = 10.0))]
    pub working_set: f64,
    /// How many characters of the user's earlier messages stay in the prompt.
    #[schemars(range(min = 20_000))]
    pub user_words_chars: u32,
    /// The most images and other media in one request.
    #[schemars(range(min = 1))]
    pub max_images: u32,
    /// The most bytes of history in one request, media included.
    #[schemars(range(min = 100_000))]
    pub max_request_bytes: u64,
    /// Overrides for models. A key is `provider/model`, `provider` or `*`, and the most exact one wins.
    pub models: BTreeMap<String, ModelSettings>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            tail_steps: 5,
            min_history_tokens: 20_000,
            working_set: 1.0,
            user_words_chars: 20_000,
            max_images: 20,
            max_request_bytes: 16_000_000,
            models: BTreeMap::new(),
        }
    }
}

/// What to assume of a model, in place of what OpenCode lists for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ModelSettings {
    /// What a request costs you.
    pub billing: Option<Billing>,
    /// The largest prompt to send, in tokens.
    #[schemars(range(min = 4_000))]
    pub window: Option<u32>,
    /// How long the provider keeps an unused prompt cache.
    pub cache_minutes: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Billing {
    /// Money or quota by the token.
    Tokens,
    /// A flat price by the request, so only the window calls for a rewrite.
    Requests,
    /// Prefill time on your own server.
    Local,
}

impl Settings {
    pub fn for_model(&self, provider: &str, model: &str) -> ModelSettings {
        [&format!("{provider}/{model}"), provider, "*"].into_iter().filter_map(|key| self.models.get(key)).fold(
            ModelSettings::default(),
            |exact, wider| ModelSettings {
                billing: exact.billing.or(wider.billing),
                window: exact.window.or(wider.window),
                cache_minutes: exact.cache_minutes.or(wider.cache_minutes),
            },
        )
    }
}
