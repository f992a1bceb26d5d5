//! A scripted agent and a provider that counts, around one session.

use secateur_core::journal::{Reason, Receipt};
use secateur_core::memory::Facts;
use secateur_core::model::{Listing, Model, Rates};
use secateur_core::planner;
use secateur_core::session::{Request, Sent, Session};
use secateur_core::settings::Settings;
use secateur_core::transcript::{Call, Content, Header, Media, Message, Millis, Part, Role, Source, Usage, Verb};
use serde_json::json;

const PREFIX_TOKENS: u32 = 5_000;

pub struct Agent {
    pub session: Session,
    pub settings: Settings,
    pub model: Model,
    pub now: Millis,
    pub receipts: Vec<Receipt>,
    pub sent: Vec<Sent>,
    /// The newest request, one string for each block.
    pub request: Vec<String>,
    /// Its size as the provider counts, which is denser than our estimate.
    pub tokens: u32,
}

pub fn model(id: &str, window: u32, settings: &Settings) -> Model {
    let prices = vec![(0, Rates { input: 3.0, output: 15.0, read: 0.3, write: 3.75 })];
    Model::resolve(
        &Listing { provider: "p".into(), id: id.into(), trigger: Some(window), prices, ..Listing::default() },
        settings,
    )
}

pub fn request<'a>(now: Millis, model: &'a Model, settings: &'a Settings) -> Request<'a> {
    static NO_FACTS: Facts = Facts::new();
    Request {
        now,
        model,
        settings,
        directory: "/home/dev/shop",
        project_facts: &NO_FACTS,
        overhead_tokens: 500,
        prefix: "",
        prefix_tokens: PREFIX_TOKENS,
    }
}

impl Agent {
    pub fn new(window: u32) -> Agent {
        Agent::with("claude-sonnet-4-6", window, Settings::default())
    }

    pub fn with(id: &str, window: u32, settings: Settings) -> Agent {
        let model = model(id, window, &settings);
        Agent {
            session: Session::default(),
            settings,
            model,
            now: 0,
            receipts: vec![],
            sent: vec![],
            request: vec![],
            tokens: 0,
        }
    }

    pub fn add(&mut self, header: Header, contents: Vec<Content>) {
        let parts = contents.into_iter().enumerate().map(|(slot, content)| Part::new(slot, content)).collect();
        self.session.push(Message { header, parts });
    }

    pub fn say(&mut self, words: &str) {
        self.add(Header::default(), vec![Content::Text(Source::User, words.into())]);
    }

    /// Makes a request, and says why it was rewritten if it was.
    pub fn ask(&mut self) -> Option<Reason> {
        self.now += 10_000;
        let model = self.session.limited(self.model.clone());
        let request = request(self.now, &model, &self.settings);
        let rewrite = planner::plan(&self.session, &request).expect("the planner's own view is valid");
        let receipt = rewrite.map(|rewrite| {
            self.session.adopt(rewrite.snapshot);
            rewrite.receipt
        });
        self.receipts.extend(receipt);
        if let Some(snapshot) = planner::ride(&self.session, &request) {
            self.session.adopt(snapshot);
        }
        let sent = self.session.send(&request, receipt.is_some()).clone();
        self.tokens = PREFIX_TOKENS + sent.estimate * 6 / 5;
        self.sent.push(sent);
        self.request = blocks(&self.session);
        receipt.map(|receipt| receipt.reason)
    }

    pub fn reply(&mut self, contents: Vec<Content>) {
        let usage = Some(Usage { input: self.tokens, ..Usage::default() });
        self.add(Header { role: Role::Assistant, usage, ..Header::default() }, contents);
    }

    pub fn step(&mut self, content: Content) -> Option<Reason> {
        let reason = self.ask();
        self.reply(vec![content]);
        reason
    }

    /// One that repeats no other, with about `tokens` of output.
    pub fn new_command(&self, tokens: usize) -> Content {
        run(&format!("step {}", self.session.length()), &filler(tokens))
    }

    /// Runs commands until a request is rewritten.
    pub fn work_until_rewrite(&mut self) -> Reason {
        (0..400).find_map(|_| self.step(self.new_command(1_000))).expect("a long session is rewritten")
    }

    pub fn shows(&self, text: &str) -> bool {
        self.request.iter().any(|block| block.contains(text))
    }
}

pub fn blocks(session: &Session) -> Vec<String> {
    let view = &session.snapshot().view;
    let mut blocks = Vec::new();
    if view.checkpoint_after.is_none() && !view.checkpoint.is_empty() {
        blocks.push(view.checkpoint.clone());
    }
    for (number, entry, covers) in view.messages(session.live()) {
        for part in entry.shown(covers) {
            let arguments = part.content.call().map_or("", |call| &call.input);
            blocks.push(format!("{number}.{} {arguments} {}", part.ordinal, part.body()));
        }
        if view.checkpoint_after == Some(number) {
            blocks.push(view.checkpoint.clone());
        }
    }
    blocks
}

/// About `tokens` of text without names.
pub fn filler(tokens: usize) -> String {
    "plain words fill this line up\n".repeat(tokens / 6 + 1)
}

pub fn call(tool: &str, verb: Verb, subject: &str, result: &str) -> Call {
    let files = matches!(verb, Verb::Read | Verb::Write | Verb::Edit).then(|| subject.to_owned()).into_iter().collect();
    let input = json!({ "subject": subject }).to_string();
    Call { tool: tool.into(), verb, subject: subject.into(), input, files, result: result.into(), ..Call::default() }
}

pub fn content(call: Call) -> Content {
    Content::Call(Box::new(call))
}

pub fn run(command: &str, output: &str) -> Content {
    content(call("bash", Verb::Run, command, output))
}

pub fn read(path: &str, text: &str) -> Content {
    content(call("read", Verb::Read, path, text))
}

pub fn answer(text: &str) -> Content {
    Content::Text(Source::Assistant, text.into())
}

pub fn image(bytes: usize) -> Media {
    Media {
        mime: "image/png".into(),
        name: Some("shot.png".into()),
        url: format!("data:image/png;base64,{}", "A".repeat(bytes)),
    }
}
