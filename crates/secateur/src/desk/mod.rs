//! A stored session, opened for one command or one tool call.
//!
//! A desk only appends operations. The engine that serves the session takes them in with its next request.

pub mod edit_log;
pub mod memory;
pub mod scratch;

use anyhow::{Context, Result, bail};
use secateur_core::edits::Edit;
use secateur_core::journal::{self, Action, Actor, Operation, Reason, Receipt};
use secateur_core::memory::Facts;
use secateur_core::model::Model;
use secateur_core::planner::{self, Budget, Depth};
use secateur_core::select::{Among, Selection, Selector};
use secateur_core::session::{Request, Session};
use secateur_core::settings::Settings;
use secateur_core::state::State;
use secateur_core::text::thousands;
use secateur_core::transcript::{Content, Millis, PartId};
use secateur_core::view::View;
use secateur_store::{SessionRow, Store, Writer};

use crate::config;

/// No window holds more messages than this, so a larger range is refused before it is loaded.
const MAX_LOADED_MESSAGES: usize = 5_000;

pub const UNSEEN: &str = "Secateur has not seen this session yet. Send a prompt first.";

pub struct Desk<'a> {
    pub store: &'a Store,
    pub row: SessionRow,
    pub journal: Vec<Operation>,
    pub session: Session,
    /// As configured, and as the session's profile has them.
    pub base: &'a Settings,
    pub settings: Settings,
    pub model: Model,
    pub project: String,
    pub project_facts: Facts,
    pub now: Millis,
}

/// What an operation would do to the next request.
pub struct Preview {
    pub session: Session,
    pub view: View,
    pub receipt: Receipt,
    /// The tokens that it takes off, not counting edits that were waiting already.
    pub saved: i64,
    /// The cache is lost, whatever the operation does.
    pub is_cold: bool,
}

impl<'a> Desk<'a> {
    pub fn open(store: &'a Store, row: SessionRow, base: &'a Settings, now: Millis) -> Result<Desk<'a>> {
        let model = row.traffic.model.clone().context("this session has sent no request through Secateur yet")?;
        let journal = store.journal(row.id)?;
        let session = store.resume(&row, &journal)?;
        let state = session.state();
        let settings = base.for_session(model.key(), state.profile.as_deref(), state.manual).into_owned();
        let project = config::project(&row.directory);
        let project_facts = if settings.tools.memory { store.project_facts(&project)? } else { Facts::new() };
        Ok(Desk { store, row, journal, session, base, settings, model, project, project_facts, now })
    }

    /// A desk for another session.
    pub fn of(&self, row: SessionRow) -> Result<Desk<'a>> {
        Desk::open(self.store, row, self.base, self.now)
    }

    /// The next request, as far as the last one tells.
    pub fn request(&self) -> Request<'_> {
        let last = self.row.traffic.last();
        Request {
            now: self.now,
            model: &self.model,
            settings: &self.settings,
            directory: &self.row.directory,
            project_facts: &self.project_facts,
            prefix: self.row.traffic.prefix(),
            prefix_tokens: last.map_or(0, |sent| sent.fixed),
            overhead_tokens: last.map_or(0, |sent| sent.overhead),
        }
    }

    pub fn budget(&self) -> Budget {
        Budget::new(&self.request(), self.session.scale(&self.request()))
    }

    /// An estimate, in the provider's tokens.
    pub fn tokens(&self, estimate: u32) -> u32 {
        (f64::from(estimate) * self.session.scale(&self.request()).slope).round() as u32
    }

    /// The view with every edit so far laid over it.
    pub fn edited_view(&self) -> View {
        planner::rewritten(&self.session, &self.request(), Reason::Edit, Depth::Edits).view
    }

    /// The same after the fold that the user has asked for, if there is one.
    fn asked_view(&self, session: &Session) -> View {
        let depth = if planner::is_fold_asked(session) { Depth::Fold } else { Depth::Edits };
        planner::rewritten(session, &self.request(), Reason::Edit, depth).view
    }

    /// What the next request shows, unless the planner finds a reason to rewrite.
    pub fn next_view(&self) -> View {
        if planner::is_fold_asked(&self.session) || planner::has_urgent_edits(&self.session) {
            self.asked_view(&self.session)
        } else {
            self.session.snapshot().view.clone()
        }
    }

    pub fn select(&self, target: &str, among: Among) -> Result<Selection> {
        Ok(self.with_selector(among, |selector| selector.select(target))?)
    }

    pub fn select_messages(&self, target: &str) -> Result<std::ops::Range<u32>> {
        Ok(self.with_selector(Among::All, |selector| selector.messages(&selector.select(target)?))?)
    }

    fn with_selector<T>(&self, among: Among, select: impl FnOnce(&Selector) -> T) -> T {
        let by_hash = |digits: &str| Some(self.store.parts_by_hash(self.row.id, digits).ok()?.pop()?.id);
        select(&Selector { session: &self.session, among, by_hash: &by_hash })
    }

    /// The parts that a selection names, folded ones too. Of whole messages, that is all but their reasoning.
    pub fn parts(&self, selection: &Selection) -> Result<Vec<(PartId, Content)>> {
        let messages = self.with_selector(Among::All, |selector| selector.messages(selection))?;
        if messages.len() > MAX_LOADED_MESSAGES {
            bail!("that is {} messages; name a smaller range", thousands(messages.len() as u64));
        }
        let mut parts = Vec::new();
        for (message, stored) in self.store.messages(self.row.id, messages)? {
            let contents = stored.contents().map(|(ordinal, content)| (PartId { message, ordinal }, content));
            let wanted = contents.filter(|(id, content)| match selection {
                Selection::Part(part) => id == part,
                _ => !matches!(content, Content::Reasoning(_)),
            });
            parts.extend(wanted.map(|(id, content)| (id, content.clone())));
        }
        if parts.is_empty() {
            bail!("nothing is stored under that handle");
        }
        Ok(parts)
    }

    fn operation(&self, actor: Actor, action: Action) -> Operation {
        journal::next(&self.journal, self.session.state().head, self.session.length(), self.now, actor, action)
    }

    pub fn preview(&self, actor: Actor, action: &Action) -> Result<Preview> {
        let journal = [self.journal.as_slice(), &[self.operation(actor, action.clone())]].concat();
        let session = if journal::current_rewrite(&journal) == journal::current_rewrite(&self.journal) {
            let (mut session, state) = (self.session.clone(), State::of(&journal));
            let held = state.edits.held_messages();
            if held.len() > MAX_LOADED_MESSAGES {
                bail!("that would bring back {} messages, which no window holds", thousands(held.len() as u64));
            }
            session.set_state(state.clone(), self.store.held_messages(self.row.id, &state)?);
            session
        } else {
            self.store.resume(&self.row, &journal)?
        };
        let request = self.request();
        let view = self.asked_view(&session);
        let [before, after] = [self.asked_view(&self.session).load(self.session.live()), view.load(session.live())]
            .map(|load| self.tokens(load.tokens));
        let receipt = planner::receipt(&session, &request, Reason::Edit, &view);
        let receipt =
            Receipt { tokens_before: self.row.traffic.last().map_or(0, |sent| sent.fixed) + before, ..receipt };
        let is_cold = session.cold(&request).is_some();
        Ok(Preview { session, view, receipt, saved: i64::from(before) - i64::from(after), is_cold })
    }

    /// `preview`, unless the operation would overflow the window or the budget for pins.
    pub fn checked_preview(&self, actor: Actor, action: &Action) -> Result<Preview> {
        let preview = self.preview(actor, action)?;
        let (budget, live) = (self.budget(), preview.session.live());
        if preview.saved < 0 && !preview.view.load(live).fits(budget.hard) {
            let (size, ceiling) = (thousands(preview.receipt.tokens_after), thousands(self.model.ceiling()));
            bail!(
                "that would make the prompt {size} tokens, and this model has room for {ceiling}; read it with recall instead"
            );
        }
        let pinned = preview.session.state().edits.pinned_tokens(live);
        if matches!(action, Action::Edit { edits } if edits.iter().any(|edit| matches!(edit, Edit::Pin(_))))
            && pinned > budget.pins
        {
            bail!(
                "pins would take {} tokens of their {}; unpin something, or pin less",
                thousands(pinned),
                thousands(budget.pins)
            );
        }
        Ok(preview)
    }

    /// The anchor of a project's fact or thread. The host's undo takes back the model's, and leaves the user's.
    pub fn project_anchor(&self, actor: Actor) -> u32 {
        if actor == Actor::User { 0 } else { self.session.length() }
    }

    pub fn commit(&mut self, actor: Actor, action: Action) -> Result<()> {
        self.commit_with(vec![(actor, action)], |_, _| Ok(()))
    }

    /// Appends the operations and writes whatever `also` does, in one transaction.
    pub fn commit_with<T>(
        &mut self,
        actions: Vec<(Actor, Action)>,
        also: impl FnOnce(&Writer, &Desk) -> secateur_store::Result<T>,
    ) -> Result<T> {
        let writer = self.store.write(self.row.id, self.row.revision)?;
        for (actor, action) in actions {
            let operation = self.operation(actor, action);
            writer.append(&operation, None)?;
            self.journal.push(operation);
            self.session.set_state(State::of(&self.journal), Vec::new());
        }
        let written = also(&writer, self)?;
        self.row.revision = writer.commit()?;
        Ok(written)
    }
}

/// Runs `work` again if another process wrote to the session in between. It has then stored nothing.
pub fn retrying<T>(mut work: impl FnMut() -> Result<T>) -> Result<T> {
    let is_conflict = |error: &anyhow::Error| matches!(error.downcast_ref(), Some(secateur_store::Error::Conflict));
    (0..8)
        .map(|_| work())
        .find(|outcome| !outcome.as_ref().is_err_and(is_conflict))
        .unwrap_or_else(|| Err(secateur_store::Error::Conflict.into()))
}
