//! Shares a session's bill out among what caused it.
//!
//! A part costs what it took to write, plus its share of every later prompt that carried it. So the shares add up to
//! the bill, and a large result early in a session costs more than the same result at its end.

use std::collections::{BTreeMap, BTreeSet};

use secateur_core::model::Unit;
use secateur_core::text::relative;
use secateur_core::tokens::PartLoad;
use secateur_core::transcript::{Content, Message, Recording, Role, Source, Usage};

use super::misses::{self, Cause};
use crate::figures::share;
use crate::paths::SEPARATORS;
use crate::prices::Models;

const FIXED: &str = "(system prompt and tools)";
const REASONING: &str = "(reasoning)";

#[derive(Clone, Debug, Default)]
pub struct Costs {
    pub by_model: BTreeMap<String, f64>,
    /// Whatever is not a tool has its name in parentheses.
    pub by_tool: BTreeMap<String, f64>,
    pub by_file: BTreeMap<String, f64>,
    /// Each miss, with what it cost over a hit.
    pub misses: Vec<(Cause, f64)>,
}

impl Costs {
    pub fn total(&self) -> f64 {
        self.by_model.values().sum()
    }

    fn charge(&mut self, content: &Content, directory: &str, cost: f64) {
        let name = match content {
            Content::Call(call) => &call.tool,
            Content::Reasoning(_) => REASONING,
            Content::Text(Source::User, _) => "(your prompts)",
            Content::Text(Source::Assistant, _) => "(answers)",
            Content::Text(Source::Summary, _) => "(summaries)",
            Content::Text(Source::Output, _) | Content::Media(_) => "(attachments)",
            Content::Text(..) => "(rules and skills)",
        };
        add(&mut self.by_tool, name, cost);
        let files = content.call().map_or(&[][..], |call| &call.files);
        for file in files {
            add(&mut self.by_file, relative(directory, file), cost / files.len() as f64);
        }
    }
}

fn add(sums: &mut BTreeMap<String, f64>, name: &str, cost: f64) {
    if cost > 0.0 {
        *sums.entry(name.to_owned()).or_default() += cost;
    }
}

/// The first `copied` messages were paid for elsewhere, though later prompts carry them.
pub fn by_unit(recording: &Recording, copied: usize, models: &Models) -> BTreeMap<Unit, Costs> {
    let billed = recording.messages[copied..].iter().filter(|message| usage(message).is_some());
    let units: BTreeSet<_> = billed.map(|message| models.of(&message.header).unit).collect();
    let costs = |unit| Costs {
        misses: misses::find(&recording.messages[copied..], models, unit),
        ..share_out(recording, copied, models, unit)
    };
    units.into_iter().map(|unit| (unit, costs(unit))).collect()
}

fn usage(message: &Message) -> Option<Usage> {
    message.header.usage.filter(|usage| *usage != Usage::default())
}

fn share_out(recording: &Recording, copied: usize, models: &Models, unit: Unit) -> Costs {
    let directory = recording.directory.trim_end_matches(SEPARATORS);
    let mut costs = Costs::default();
    // What a token has cost that was in every prompt so far, and the parts being carried, with that sum at their start.
    let mut rent = 0.0;
    let mut carried: Vec<(&Content, f64, f64)> = Vec::new();
    let mut history = 0.0;
    let mut fixed_tokens = None;
    let settle = |costs: &mut Costs, carried: &mut Vec<(&Content, f64, f64)>, rent: f64| {
        for (content, tokens, since) in carried.drain(..) {
            costs.charge(content, directory, tokens * (rent - since));
        }
    };
    for (i, message) in recording.messages.iter().enumerate() {
        let loads: Vec<_> = message.contents().map(|(_, content)| (content, PartLoad::of(content))).collect();
        let model = models.of(&message.header);
        if let Some(usage) = usage(message).filter(|_| i >= copied && model.unit == unit) {
            let (rates, prompt) = (model.rates(usage.prompt()), f64::from(usage.prompt()));
            let input_cost = rates.cost(Usage { output: 0, ..usage });
            let output_cost = rates.cost(usage) - input_cost;
            add(&mut costs.by_model, message.header.model.as_deref().unwrap_or("unknown"), input_cost + output_cost);

            if prompt > 0.0 {
                let fixed = *fixed_tokens.get_or_insert(f64::max(prompt - history, 0.0));
                let fixed_share = if history > 0.0 { (fixed / prompt).min(1.0) } else { 1.0 };
                add(&mut costs.by_tool, FIXED, input_cost * fixed_share);
                rent += share(input_cost * (1.0 - fixed_share), history);
            }

            // Output beyond what the transcript shows is reasoning that the provider keeps to itself.
            let shown: f64 = loads.iter().map(|(content, load)| written(message, content, load)).sum();
            let per_token = share(output_cost, shown.max(usage.output.into()));
            for (content, load) in &loads {
                costs.charge(content, directory, per_token * written(message, content, load));
            }
            add(&mut costs.by_tool, REASONING, per_token * (f64::from(usage.output) - shown));
        }
        if message.header.compaction {
            settle(&mut costs, &mut carried, rent);
            history = 0.0;
        }
        for (content, load) in loads {
            let tokens = f64::from(load.whole().tokens);
            history += tokens;
            carried.push((content, tokens, rent));
        }
    }
    settle(&mut costs, &mut carried, rent);
    costs
}

/// The tokens of a part that the model wrote.
fn written(message: &Message, content: &Content, load: &PartLoad) -> f64 {
    match content {
        Content::Call(_) => load.arguments.tokens.into(),
        _ if message.header.role == Role::Assistant || message.header.compaction => load.body.tokens.into(),
        _ => 0.0,
    }
}
