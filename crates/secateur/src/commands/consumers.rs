//! `consumers`: what fills the prompt. The categories add up to its size.

use std::collections::BTreeMap;

use secateur_core::text::thousands;
use secateur_core::transcript::{Content, Source};
use serde::Serialize;

use super::Report;
use crate::desk::Desk;
use crate::format::{percent, short_path, table};

const MAX_ROWS: usize = 10;

/// In the provider's tokens, as of the newest request, and the largest first.
#[derive(Serialize)]
pub struct Consumers {
    total: u32,
    categories: Vec<Share>,
    tools: Vec<Share>,
    files: Vec<Share>,
    #[serde(skip)]
    directory: String,
}

#[derive(Serialize)]
struct Share {
    name: String,
    tokens: u32,
}

pub fn category(content: &Content) -> &'static str {
    match content {
        Content::Call(_) => "tool results",
        Content::Reasoning(_) => "reasoning",
        Content::Text(Source::User, _) => "your messages",
        Content::Text(Source::Assistant, _) => "the assistant's messages",
        Content::Text(Source::Output, _) | Content::Media(_) => "attachments",
        Content::Text(..) => "instructions and reminders",
    }
}

/// Divides what the history leaves of the prompt. The host does not show the size of its tools, so they take the rest.
pub fn fixed_shares(desk: &Desk, mut left: u32) -> Vec<(String, u32)> {
    let ours = ("Secateur's tools".to_owned(), desk.row.traffic.last().map_or(0, |sent| sent.overhead));
    let system =
        desk.row.traffic.system.iter().map(|(name, tokens)| (format!("system prompt: {name}"), desk.tokens(*tokens)));
    let share = |(name, tokens): (String, u32)| {
        let tokens = tokens.min(left);
        left -= tokens;
        (name, tokens)
    };
    let rest = if desk.row.traffic.system.is_empty() { "system prompt and tools" } else { "tool definitions" };
    [ours].into_iter().chain(system).chain([(rest.to_owned(), u32::MAX)]).map(share).collect()
}

pub fn run(desk: &Desk) -> Consumers {
    let (view, live) = (&desk.session.snapshot().view, desk.session.live());
    let [mut categories, mut tools, mut files] = [(); 3].map(|()| BTreeMap::<String, u32>::new());
    let add =
        |to: &mut BTreeMap<String, u32>, name: &str, tokens: u32| *to.entry(name.to_owned()).or_default() += tokens;
    add(&mut categories, "checkpoint", view.checkpoint_load().tokens);
    for (id, part) in view.parts(live) {
        let arguments = live[&id.message].part_load(id.ordinal).arguments.tokens;
        if let Some(call) = part.content.call() {
            add(&mut categories, "tool arguments", arguments);
            add(&mut tools, &call.tool, part.load.tokens);
            call.files.iter().for_each(|file| add(&mut files, file, part.load.tokens / call.files.len() as u32));
        }
        add(&mut categories, category(part.content), part.load.tokens - arguments);
    }

    let (total, fixed) = desk.row.traffic.last().map_or((0, 0), |sent| (sent.predicted, sent.fixed));
    let estimate: u32 = categories.values().sum();
    let slope = f64::from(total - fixed) / f64::from(estimate.max(1));
    let scaled = |sizes: BTreeMap<String, u32>| {
        sizes
            .into_iter()
            .map(|(name, tokens)| Share { name, tokens: (f64::from(tokens) * slope) as u32 })
            .collect::<Vec<_>>()
    };
    let mut categories = scaled(categories);
    let left = total - categories.iter().map(|share| share.tokens).sum::<u32>();
    categories.extend(fixed_shares(desk, left).into_iter().map(|(name, tokens)| Share { name, tokens }));
    let [categories, tools, files] = [categories, scaled(tools), scaled(files)].map(|mut shares| {
        shares.retain(|share| share.tokens > 0);
        shares.sort_by_key(|share| std::cmp::Reverse(share.tokens));
        shares
    });
    Consumers { total, categories, tools, files, directory: desk.row.directory.clone() }
}

impl Report for Consumers {
    fn text(&self) -> String {
        let sections = [
            ("By category", &self.categories, usize::MAX),
            ("By tool", &self.tools, MAX_ROWS),
            ("By file", &self.files, MAX_ROWS),
        ];
        let sections =
            sections.into_iter().filter(|(_, shares, _)| !shares.is_empty()).map(|(heading, shares, most)| {
                let row = |Share { name, tokens }: &Share| {
                    let share = percent(f64::from(*tokens) / f64::from(self.total));
                    vec![thousands(*tokens), share, short_path(&self.directory, name)]
                };
                format!("\n{heading}:\n{}", table("rrl", &shares.iter().take(most).map(row).collect::<Vec<_>>()))
            });
        format!("The prompt takes {} tokens.\n{}", thousands(self.total), sections.collect::<String>())
    }
}
