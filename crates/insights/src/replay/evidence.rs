//! Tells when a recorded action leans on something that the view no longer shows.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use secateur_core::names;
use secateur_core::session::Session;
use secateur_core::transcript::{Call, Content, Header, Message, Part, Role, Verb};

/// A shorter line of code is as easily guessed as remembered.
const MIN_LINE_BYTES: usize = 20;
const MAX_SOURCES: usize = 3;

/// Something that an action can quote.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Quote {
    Name(u64),
    /// A line that an edit has to match.
    Line(u64),
}

#[derive(Default)]
pub struct Evidence<'a> {
    /// Everything that the recorded agent could see, with the newest part that showed it.
    recorded: HashMap<Quote, usize>,
    sources: Vec<&'a Content>,
    in_whole_parts: HashSet<Quote>,
    in_stand_ins: HashSet<Quote>,
}

pub struct Missing {
    /// The step with which the agent would fetch it again.
    pub reread: Option<Message>,
    pub without_ledger: bool,
}

fn names_in(text: &str) -> impl Iterator<Item = Quote> {
    names::compounds(text).map(|name| Quote::Name(FixedState::default().hash_one(name)))
}

fn lines_in<'t>(lines: impl Iterator<Item = &'t str>) -> impl Iterator<Item = Quote> {
    let lines = lines.map(|line| names::without_line_number(line).trim()).filter(|line| line.len() >= MIN_LINE_BYTES);
    lines.map(|line| Quote::Line(FixedState::default().hash_one(line)))
}

fn quotes_in(text: &str) -> impl Iterator<Item = Quote> {
    names_in(text).chain(lines_in(text.lines()))
}

fn quotes_of(content: &Content) -> Vec<Quote> {
    let arguments = content.call().map(Call::argument_text).unwrap_or_default();
    quotes_in(&arguments).chain(quotes_in(content.body())).collect()
}

fn quoted_by(call: &Call) -> Vec<Quote> {
    let mut quotes: Vec<_> = names_in(&call.argument_text()).collect();
    if call.verb == Verb::Edit {
        let arguments: serde_json::Value = serde_json::from_str(&call.input).unwrap_or_default();
        let lines_of = |name: &str| arguments[name].as_str().unwrap_or("").lines();
        let patched = lines_of("patchText").filter_map(|line| line.strip_prefix(['-', ' ']));
        quotes.extend(lines_in(lines_of("oldString").chain(patched)));
    }
    quotes
}

/// An agent can guess one name, but not two, and not a line that it has to match.
fn blocks(missing: &HashSet<Quote>) -> bool {
    missing.len() > 1 || missing.iter().any(|quote| matches!(quote, Quote::Line(_)))
}

impl<'a> Evidence<'a> {
    pub fn record(&mut self, message: &'a Message) {
        for (_, content) in message.contents().filter(|(_, content)| !matches!(content, Content::Reasoning(_))) {
            self.recorded.extend(quotes_of(content).into_iter().map(|quote| (quote, self.sources.len())));
            self.sources.push(content);
        }
    }

    /// After the host's compaction, the recorded agent could see only these.
    pub fn forget_all_but(&mut self, messages: impl Iterator<Item = &'a Message>) {
        self.recorded.clear();
        messages.for_each(|message| self.record(message));
    }

    pub fn show(&mut self, message: &Message) {
        self.in_whole_parts.extend(message.contents().flat_map(|(_, content)| quotes_of(content)));
    }

    pub fn show_only(&mut self, session: &Session) {
        let view = &session.snapshot().view;
        self.in_whole_parts.clear();
        self.in_stand_ins = quotes_in(&view.checkpoint).collect();
        for part in view.messages(session.live()).flat_map(|(_, entry, covers)| entry.shown(covers)) {
            let arguments = part.content.call().map(Call::argument_text).unwrap_or_default();
            self.in_whole_parts.extend(quotes_in(&arguments));
            let shown = if part.stub.is_some() { &mut self.in_stand_ins } else { &mut self.in_whole_parts };
            shown.extend(quotes_in(part.body()));
        }
    }

    pub fn missing_for(&self, step: &Message) -> Missing {
        let quoted = step.calls().flat_map(|(_, call)| quoted_by(call));
        let mut missing: HashSet<_> =
            quoted.filter(|q| self.recorded.contains_key(q) && !self.in_whole_parts.contains(q)).collect();
        let without_ledger = blocks(&missing);
        missing.retain(|quote| !self.in_stand_ins.contains(quote));

        let mut parts = Vec::new();
        while blocks(&missing) && parts.len() < MAX_SOURCES {
            let supplies = |source: usize| missing.iter().filter(|quote| self.recorded[*quote] == source).count();
            let Some(best) =
                missing.iter().map(|quote| self.recorded[quote]).max_by_key(|&source| (supplies(source), source))
            else {
                break;
            };
            for quote in quotes_of(self.sources[best]) {
                missing.remove(&quote);
            }
            parts.push(Part::new(parts.len(), Content::Call(Box::new(fetch_again(self.sources[best])))));
        }
        let header = Header { role: Role::Assistant, ..Header::default() };
        Missing { reread: (!parts.is_empty()).then_some(Message { header, parts }), without_ledger }
    }
}

/// The agent repeats the call, reads the file that it wrote, or recalls the message.
fn fetch_again(source: &Content) -> Call {
    let fetch =
        |verb, files, result| Call { tool: "read".into(), input: "{}".into(), verb, files, result, ..Call::default() };
    match source.call() {
        Some(call) if call.changes_files() => fetch(Verb::ReadPart, call.files.clone(), call.argument_text()),
        Some(call) => call.clone(),
        None => fetch(Verb::Recall, Vec::new(), source.body().to_owned()),
    }
}
