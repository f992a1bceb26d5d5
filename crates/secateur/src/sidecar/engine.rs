//! Takes the plugin's calls to the sessions that they are about.

use secateur_core::journal::{Action, Actor};
use secateur_core::model::Model;
use secateur_core::session::{Finding, Request};
use secateur_core::settings::Settings;
use secateur_core::text::terminal_safe;
use secateur_opencode::{HookMessage, Host};
use secateur_setup::Paths;
use secateur_store::{Origin, Store};
use serde_json::{Value, to_value};

use super::arrivals::Arrivals;
use super::chores::{Chore, Chores};
use super::failure::Failure;
use super::log::Log;
use super::tracked::Tracked;
use super::wire::{
    Attachment, Call, Compacted, Feed, Forget, Hello, Open, Opened, Render, Rendered, RunCommand, Step, ToolReply,
    UseTool, Welcome,
};
use super::{line, listing};
use crate::commands::{Given, Outcome, review_question, slash};
use crate::notice::Notice;
use crate::patch_files::PatchFiles;
use crate::place::Place;
use crate::screen::Screens;
use crate::survival::{Brief, snapshots};
use crate::{config, tools};

/// A session that drops out is opened again by its next request.
const MAX_SESSIONS: usize = 16;
/// OpenCode 1's system prompt and built-in tools, which it shows only after the messages.
const USUAL_PREFIX_CHARS: u32 = 33_000;

pub struct Engine {
    paths: Paths,
    state: Option<Serving>,
    screens: Screens,
}

struct Serving {
    host: Host,
    place: Place,
    directory: String,
    settings: Settings,
    /// Changes with our tools' definitions, which are part of the cached prefix.
    tools_signature: String,
    overhead_tokens: u32,
    store: Store,
    chores: Chores,
    patches: PatchFiles,
    log: Log,
    /// The most recently used comes last.
    sessions: Vec<Tracked>,
}

impl Engine {
    pub fn new(paths: Paths) -> Engine {
        Engine { paths, state: None, screens: Screens::default() }
    }

    pub fn call(&mut self, call: Call) -> Result<Value, Failure> {
        let state = self.state.as_mut().ok_or(Failure::NotServing);
        Ok(match call {
            Call::Hello(hello) => to_value(self.hello(hello)?),
            Call::Open(open) => to_value(state?.open(open)?),
            Call::Feed(feed) => to_value(state?.with_fed(feed, |_, _| Ok(()))?),
            Call::Render(render) => to_value(state?.render(render)?),
            Call::Compact(render) => to_value(state?.compact(render)?),
            Call::Tool(call) => to_value(state?.use_tool(&call).map_err(Failure::Refused)?),
            Call::Guard(call) => to_value(
                tools::stub_guard::refusal(&state?.store, &call.session, &call.arguments).map_err(Failure::Refused)?,
            ),
            Call::Model(choice) => to_value(crate::tree::model_for(&state?.store, &choice.session, &choice.model)?),
            Call::Screen(call) => {
                to_value(self.screens.handle(&state?.caller(call.session.as_deref(), call.now), call.event))
            }
            Call::Glance(call) => to_value(
                self.screens.glance(&state?.caller(Some(&call.session), call.now), &call).map_err(Failure::Refused)?,
            ),
            Call::Forget(Forget { session }) => to_value(state?.forget(&session)?),
            Call::Command(command) => to_value(state?.command(&command).map_err(Failure::Refused)?),
        }?)
    }

    /// Does what the host need not wait for.
    pub fn after_reply(&mut self) {
        let Some(state) = &mut self.state else { return };
        // What could not be saved is sent again when the session is next opened, and nothing was covered.
        state.sessions.retain_mut(|tracked| tracked.save(&state.store).unwrap_or(false));
        state.chores.ask(Chore::Index);
    }

    fn hello(&mut self, hello: Hello) -> Result<Welcome, Failure> {
        let place = Place { paths: self.paths.clone(), directory: hello.directory.clone().into() };
        let config::Loaded { value: settings, mut problems } =
            config::load(&place.paths, &place.directory, hello.options.as_ref());
        problems.extend(line::version_mismatch(&hello.version).map(|mismatch| mismatch + "."));
        let welcome = Welcome::new(&settings, problems);
        let data_dir = self.paths.data_dir();
        if settings.enabled {
            self.state = Some(Serving {
                host: hello.host,
                place,
                directory: hello.directory,
                tools_signature: to_value(&welcome.tools)?.to_string().len().to_string(),
                overhead_tokens: secateur_core::tools::overhead_tokens(&settings),
                store: Store::open(&data_dir)?,
                patches: PatchFiles::new(&data_dir),
                log: Log::new(&data_dir, settings.debug),
                chores: Chores::start(self.paths.clone()),
                settings,
                sessions: Vec::new(),
            });
        }
        Ok(welcome)
    }
}

impl Serving {
    fn open(&mut self, open: Open) -> Result<Opened, Failure> {
        self.sessions.retain(|tracked| tracked.row.alias != open.session);
        self.sessions.drain(..self.sessions.len().saturating_sub(MAX_SESSIONS - 1));
        let unmanaged = Opened { unmanaged: true, ..Opened::default() };
        if open.parent.is_some() && !self.settings.subagents {
            return Ok(unmanaged);
        }
        crate::tree::finish_adoption(&self.place.paths, &self.store, &open.session, open.now)
            .map_err(Failure::Refused)?;
        let origin = Origin { alias: &open.session, directory: &self.directory, parent: open.parent.as_deref() };
        let mut tracked = Tracked::load(&self.store, self.store.ensure_session(origin)?)?;
        // The sweep notes where the host keeps a new session. If it is a fork, a deleted original can go.
        if tracked.session.traffic().recent().next().is_none() {
            self.chores.ask(Chore::Sweep);
        }
        let state = tracked.session.state();
        if state.off {
            return Ok(unmanaged);
        }
        // A job leaves the queue only once it is done, so that no crash loses it.
        let jobs: Vec<_> = state.jobs.iter().filter(|job| !open.done.contains(job)).cloned().collect();
        if jobs.is_empty() && !state.jobs.is_empty() {
            tracked.append(&self.store, open.now, Actor::Host, Action::Dequeue, None)?;
        } else if !jobs.is_empty() && !open.compacting {
            return Ok(Opened { jobs, ..Opened::default() });
        }
        let opened = listing::open(&mut tracked, open);
        self.sessions.push(tracked);
        Ok(opened)
    }

    fn forget(&mut self, session: &str) -> Result<(), Failure> {
        self.sessions.retain(|tracked| tracked.row.alias != session);
        if self.store.session(session)?.is_some() {
            self.store.mark_deleted(session)?;
            self.chores.ask(Chore::Sweep);
        }
        Ok(())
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
        let outcome = work(self, &mut tracked)
            .inspect_err(|failure| self.log.write(&tracked.row.alias, || format!("failed: {failure}")))?;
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
            if let Some(system) = &render.system {
                tracked.session.set_system(secateur_opencode::system::parts(system));
            }
            if render.last_request.is_some_and(|last| last.was_too_large(tracked.listing.compacting)) {
                tracked.session.note_refusal();
            }
            let model = tracked.session.limited(Model::resolve(&render.model.listing(serving.host), &serving.settings));
            let state = tracked.session.state();
            let project_facts =
                if serving.settings.tools.memory { tracked.project_facts.clone() } else { Default::default() };
            let request = Request {
                now: render.now,
                model: &model,
                settings: &serving.settings.for_session(model.key(), state.profile.as_deref(), state.manual),
                directory: &serving.directory,
                project_facts: &project_facts,
                prefix: &format!("{} {} {}", serving.tools_signature, state.switched, render.prefix),
                prefix_tokens: render.prefix_chars.unwrap_or(USUAL_PREFIX_CHARS) / 4,
                overhead_tokens: serving.overhead_tokens,
            };
            work(serving, tracked, &request)
        })
    }

    fn render(&mut self, render: Render) -> Result<Rendered, Failure> {
        self.with_request(render, |serving, tracked, request| {
            let arrived = Arrivals { place: &serving.place, store: &serving.store, request }.take_up(tracked)?;
            let finding = tracked.session.take_finding(request.model);
            let mut notices = tracked.advance(&serving.store, request)?;
            notices.extend(arrived);
            notices.extend(finding.map(|finding| Notice::warning(finding.text(&request.model.name))));
            let patch = tracked.changed_patch(serving.host, &request.model.name);
            // The file only serves an outage, and an older one is still a valid view.
            if let Some(Err(error)) = patch.as_ref().map(|patch| serving.patches.write(&tracked.row.alias, patch)) {
                serving.log.write(&tracked.row.alias, || format!("no fallback patch was written: {error}"));
            }
            serving.log.write(&tracked.row.alias, || {
                format!("{:?} {:?}", request.settings.mode, tracked.session.traffic().last())
            });
            Ok(Rendered { patch, hopeless: finding == Some(Finding::Hopeless), notices })
        })
    }

    fn compact(&mut self, render: Render) -> Result<Compacted, Failure> {
        self.with_request(render, |serving, tracked, request| {
            let brief = Brief::of(&tracked.row.alias, &tracked.session, request.now);
            if let Err(error) = snapshots::save(&serving.place.paths, &brief) {
                serving.log.write(&tracked.row.alias, || format!("no snapshot was saved: {error}"));
            }
            tracked.compact(&serving.store, serving.host, request)
        })
    }

    fn use_tool(&self, call: &UseTool) -> anyhow::Result<ToolReply> {
        let reply = tools::run(&self.store, &self.settings, &call.session, &call.tool, &call.arguments, call.now);
        self.log.write(&call.session, || format!("tool {} succeeded: {}", call.tool, reply.is_ok()));
        let tools::Reply { text, media, notice } = reply?;
        let media = media.into_iter().map(|media| Attachment { mime: media.mime, url: media.url }).collect();
        Ok(ToolReply { text, media, notices: notice.map(Notice::info).into_iter().collect() })
    }

    fn caller<'a>(&'a self, session: Option<&'a str>, now: i64) -> slash::Caller<'a> {
        slash::Caller { place: &self.place, store: &self.store, settings: &self.settings, session, now }
    }

    fn command(&self, command: &RunCommand) -> anyhow::Result<Step> {
        let caller = self.caller(command.session.as_deref(), command.now);
        Ok(
            match slash::run(
                &caller,
                &command.line,
                Given { confirmed: command.confirmed, draft: command.draft.as_deref() },
            )? {
                Outcome::Done(reply) => Step::Done { text: terminal_safe(reply.text.trim_end()) },
                Outcome::Confirm(question) => Step::Confirm { question: terminal_safe(&question) },
                Outcome::Resume(cue) => Step::Resume { cue },
                Outcome::Draft { prompt, model, line } => Step::Draft { prompt, model, line },
                Outcome::Fork(fork) => Step::Fork(fork),
                Outcome::Review { text, .. } => Step::Confirm { question: terminal_safe(&review_question(&text)) },
            },
        )
    }
}
