//! Token counts, which both hosts report in one shape.

use secateur_core::transcript::Usage;
use serde::Deserialize;

/// Some providers leave counts out, and some make them negative.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Tokens {
    input: Option<f64>,
    output: Option<f64>,
    reasoning: Option<f64>,
    cache: Cache,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cache {
    read: Option<f64>,
    write: Option<f64>,
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Usage {
        let count = |reported: Option<f64>| reported.unwrap_or(0.0) as u32;
        Usage {
            input: count(tokens.input),
            cache_read: count(tokens.cache.read),
            cache_write: count(tokens.cache.write),
            output: count(tokens.output).saturating_add(count(tokens.reasoning)),
        }
    }
}
