//! The prices at which a recording is billed or replayed.

use std::collections::BTreeMap;

use secateur_core::model::{Listing, Model, Rates, Unit};
use secateur_core::settings::Settings;
use secateur_core::transcript::{Header, Recording, Usage};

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

    pub fn set_window(&mut self, window: u32) {
        self.by_name.values_mut().chain([&mut self.otherwise]).for_each(|model| model.window = window);
    }

    pub fn of(&self, header: &Header) -> &Model {
        header.model.as_ref().and_then(|name| self.by_name.get(name)).unwrap_or(&self.otherwise)
    }

    pub fn unit(&self) -> Unit {
        self.otherwise.unit
    }
}

/// Makes the model of a name, with the given prices or else in weighted tokens.
pub fn resolver(recording: &Recording, settings: &Settings) -> impl Fn(&str, Option<Rates>) -> Model {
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
