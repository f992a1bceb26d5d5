//! Takes the plugin's calls to the sessions that they are about.

use std::path::Path;

use secateur_core::model::Model;
use secateur_core::session::Request;
use secateur_core::settings::Settings;
use secateur_opencode::{HookMessage, Host};
use secateur_setup::Paths;
use secateur_store::{Origin, Store};
use serde_json::{Value, to_value};

use super::indexer::Indexer;
use super::tracked::Tracked;
use super::wire::{
    self, Attachment, Call, Compacted, Feed, Hello, Open, Opened, Render, Rendered, ToolReply, UseTool, Welcome,
};
use super::{fallback, listing};
use crate::{VERSION, config, recall};

/// A session that drops out is opened again by its next request.
const MAX_SESSIONS: usize = 16;
/// OpenCode 1's system prompt and built-in tools, which it shows only after the messages.
const USUAL_PREFIX_CHARS: u32 = 33_000;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the session has to be opened again")]
    Stale,
    #[error("hello has to come first")]
    NoHello,
    #[error("there is no tool named {0:?}")]
    Unknown(String),
    #[error("the plugin sent what the engine cannot read: {0}")]
    Protocol(#[from] serde_json::Error),
    #[error(transparent)]
    Store(#[from] secateur_store::Error),
    #[error("the fallback patch cannot be written: {0}")]
    Fallback(#[from] std::io::Error),
    #[error("a fold was rejected because {0}")]
    Invalid(#[from] secateur_core::validity::Violation),
    #[error("An argument has the wrong type: {0}")]
    Arguments(serde_path_to_error::Error<serde_json::Error>),
    #[error(transparent)]
    Recall(#[from] recall::Error),
}

impl Failure {
    pub fn code(&self) -> i32 {
        match self {
            Failure::Stale | Failure::Store(secateur_store::Error::Conflict) => wire::STALE,
            Failure::Unknown(_) => -32601,
            Failure::Protocol(_) | Failure::Arguments(_) => -32602,
            _ => -32000,
        }
    }
}

pub struct Engine {
    paths: Paths,
    state: Option<Serving>,
}

struct Serving {
    host: Host,
    directory: String,
    settings: Settings,
    store: Store,
    indexer: Indexer,
    patches: fallback::Folder,
    /// The most recently used comes last.
    sessions: Vec<Tracked>,
}

impl Engine {
    pub fn new(paths: Paths) -> Engine {
        Engine { paths, state: None }
    }

    pub fn call(&mut self, call: Call) -> Result<Value, Failure> {
        let state = self.state.as_mut().ok_or(Failure::NoHello);
        Ok(match call {
            Call::Hello(hello) => to_value(self.hello(hello)?),
            Call::Open(open) => to_value(state?.open(open)?),
            Call::Feed(feed) => to_value(state?.with_fed(feed, |_, _| Ok(()))?),
            Call::Render(render) => to_value(state?.render(render)?),
            Call::Compact(render) => to_value(state?.compact(render)?),
            Call::Tool(call) => to_value(state?.use_tool(call)?),
        }?)
    }

    /// Does what the host need not wait for.
    pub fn after_reply(&mut self) {
        let Some(state) = &mut self.state else { return };
        // What could not be saved is sent again when the session is next opened, and nothing was covered.
        state.sessions.retain_mut(|tracked| tracked.save(&state.store).is_ok());
        state.indexer.wake();
    }

    fn hello(&mut self, hello: Hello) -> Result<Welcome, Failure> {
        let loaded = config::load(&self.paths, Path::new(&hello.directory), hello.options.as_ref());
        let mut notices: Vec<_> = loaded.problems.iter().map(ToString::to_string).collect();
        if hello.version != VERSION {
            notices.push(format!(
                "The plugin is {} and the engine is {VERSION}. Run `secateur install`, then restart OpenCode.",
                hello.version
            ));
        }
        let data_dir = self.paths.data_dir();
        self.state = Some(Serving {
            host: hello.host,
            directory: hello.directory,
            settings: loaded.value,
            store: Store::open(&data_dir)?,
            patches: fallback::Folder::new(&data_dir),
            indexer: Indexer::start(data_dir),
            sessions: Vec::new(),
        });
        Ok(Welcome { notices })
    }
}

impl Serving {
    fn open(&mut self, open: Open) -> Result<Opened, Failure> {
        self.sessions.retain(|tracked| tracked.row.alias != open.session);
        self.sessions.drain(..self.sessions.len().saturating_sub(MAX_SESSIONS - 1));
        let origin = Origin { alias: &open.session, directory: &self.directory, parent: open.parent.as_deref() };
        let mut tracked = Tracked::load(&self.store, self.store.ensure_session(origin)?)?;
        let opened = listing::open(&mut tracked, open);
        self.sessions.push(tracked);
        Ok(opened)
    }

    /// A session on which `work` fails is dropped, so that its next request starts from the store.
    fn with_fed<T>(
        &mut self,
        feed: Feed,
        work: impl FnOnce(&Serving, &mut Tracked) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let at = self.sessions.iter().rposition(|tracked| tracked.row.alias == feed.session).ok_or(Failure::Stale)?;
        let mut tracked = self.sessions.remove(at);
        tracked
            .listing
            .inbox
            .extend(feed.messages.into_iter().map(|(position, HookMessage(message))| (position, message)));
        let outcome = work(self, &mut tracked)?;
        self.sessions.push(tracked);
        Ok(outcome)
    }

    fn with_request<T>(
        &mut self,
        render: Render,
        work: impl FnOnce(&Serving, &mut Tracked, &Request) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.with_fed(render.feed, |serving, tracked| {
            if serving.store.revision(tracked.row.id)? != Some(tracked.row.revision) {
                return Err(Failure::Stale);
            }
            listing::follow(tracked, &serving.store, render.keep..render.length, render.now)?;
            let request = Request {
                now: render.now,
                model: &Model::resolve(&render.model.listing(serving.host), &serving.settings),
                settings: &serving.settings,
                directory: &serving.directory,
                prefix: &format!("{VERSION} {}", render.prefix),
                prefix_tokens: render.prefix_chars.unwrap_or(USUAL_PREFIX_CHARS) / 4,
            };
            work(serving, tracked, &request)
        })
    }

    fn render(&mut self, render: Render) -> Result<Rendered, Failure> {
        self.with_request(render, |serving, tracked, request| {
            let notices = tracked.advance(&serving.store, request)?;
            let patch = tracked.changed_patch(serving.host, &request.model.name);
            if let Some(patch) = &patch {
                serving.patches.write(&tracked.row.alias, patch)?;
            }
            Ok(Rendered { patch, notices })
        })
    }

    fn compact(&mut self, render: Render) -> Result<Compacted, Failure> {
        self.with_request(render, |serving, tracked, request| tracked.compact(&serving.store, serving.host, request))
    }

    fn use_tool(&mut self, call: UseTool) -> Result<ToolReply, Failure> {
        if call.tool != secateur_core::recall::NAME {
            return Err(Failure::Unknown(call.tool));
        }
        let arguments = serde_path_to_error::deserialize(call.arguments).map_err(Failure::Arguments)?;
        let recalled = recall::run(&self.store, &call.session, &arguments)?;
        let media = recalled.media.into_iter().map(|media| Attachment { mime: media.mime, url: media.url });
        Ok(ToolReply { text: recalled.text, media: media.collect() })
    }
}
