//! A session that this engine serves, kept in step with the store.

use std::collections::BTreeSet;

use secateur_core::journal::{self, Action, Actor, Operation, Reason, Receipt, Snapshot};
use secateur_core::memory::Facts;
use secateur_core::planner::{self, Depth, Rewrite};
use secateur_core::session::{Request, Session, Traffic};
use secateur_core::settings::Notices;
use secateur_core::state::State;
use secateur_core::text::{block_quote, thousands};
use secateur_core::transcript::{Message, Millis, Source};
use secateur_core::validity;
use secateur_core::view::View;
use secateur_opencode::Host;
use secateur_opencode::patch::{Listed, Patch};
use secateur_store::{Error, Result, SessionRow, Store, Writer};

use super::failure::Failure;
use super::listing::Listing;
use super::wire::Compacted;
use crate::config;
use crate::format::amount;
use crate::notice::Notice;

pub struct Tracked {
    pub row: SessionRow,
    /// The host's id of every message, by number.
    pub aliases: Vec<String>,
    pub journal: Vec<Operation>,
    pub session: Session,
    pub listing: Listing,
    pub project_facts: Facts,
    unsaved_messages: BTreeSet<u32>,
    unsaved_traffic: bool,
    /// The model that the plugin's patch was made for. `None` once that patch is out of date.
    patched_for: Option<String>,
}

impl Tracked {
    pub fn load(store: &Store, row: SessionRow) -> Result<Tracked> {
        let journal = store.journal(row.id)?;
        Ok(Tracked {
            aliases: store.aliases(row.id)?,
            session: store.resume(&row, &journal)?,
            project_facts: store.project_facts(&config::project(&row.directory))?,
            journal,
            row,
            listing: Listing::default(),
            unsaved_messages: BTreeSet::new(),
            unsaved_traffic: false,
            patched_for: None,
        })
    }

    pub fn push(&mut self, message: Message) {
        self.unsaved_messages.insert(self.session.length());
        self.aliases.push(message.header.alias.clone());
        self.session.push(message);
    }

    pub fn refresh(&mut self, number: u32, message: Message) {
        if self.session.refresh(number, message) {
            self.unsaved_messages.insert(number);
            self.patched_for.take_if(|_| number < self.session.snapshot().view.upto);
        }
    }

    /// False if another process has written to the session, which then has to be opened again.
    pub fn save(&mut self, store: &Store) -> Result<bool> {
        if !self.unsaved_traffic && self.unsaved_messages.is_empty() {
            return Ok(true);
        }
        let mut is_current = true;
        loop {
            match self.save_with(store, |_| Ok(())) {
                Err(Error::Conflict) => is_current = false,
                saved => return saved.map(|()| is_current),
            }
            // A shell only adds to the journal, so the request that has just gone out still belongs in the record.
            let requests = |traffic: &Traffic| traffic.last().map_or(0, |sent| sent.seq);
            let is_ours = |row: &SessionRow| {
                row.id == self.row.id && requests(&row.traffic) + 1 == requests(self.session.traffic())
            };
            let Some(row) = store.session(&self.row.alias)?.filter(is_ours) else { return Ok(false) };
            // It may have erased a message that we hold.
            let stored = store.last_outline(row.id)?.map(|last| last.number);
            self.unsaved_messages.retain(|number| Some(*number) > stored);
            self.row.revision = row.revision;
        }
    }

    /// Saves what is unsaved and whatever `also` writes, in one transaction.
    fn save_with(&mut self, store: &Store, also: impl FnOnce(&Writer) -> Result<()>) -> Result<()> {
        let writer = store.write(self.row.id, self.row.revision)?;
        let unsaved = self.unsaved_messages.iter().map(|number| (*number, &self.session.live()[number].message));
        writer.put_messages(&unsaved.collect::<Vec<_>>())?;
        writer.put_traffic(self.session.traffic())?;
        also(&writer)?;
        self.row.revision = writer.commit()?;
        self.unsaved_messages.clear();
        self.unsaved_traffic = false;
        Ok(())
    }

    /// Writes a change to the stored history, then starts over from the store.
    pub fn reshape(
        &mut self,
        store: &Store,
        change: impl FnOnce(&Writer) -> Result<()>,
    ) -> std::result::Result<(), Failure> {
        self.save_with(store, change)?;
        let row = store.session(&self.row.alias)?.ok_or(Failure::Stale)?;
        *self = Tracked { listing: std::mem::take(&mut self.listing), ..Tracked::load(store, row)? };
        Ok(())
    }

    /// Follows the host in cutting the history back to `length` messages.
    pub fn retract(&mut self, store: &Store, length: u32, now: Millis) -> std::result::Result<(), Failure> {
        if length >= self.session.length() {
            return Ok(());
        }
        let operations = secateur_core::retraction::retract(&self.journal, self.session.length(), length, now);
        self.reshape(store, |writer| {
            writer.truncate(length)?;
            operations.iter().try_for_each(|operation| writer.append(operation, None))
        })
    }

    pub fn append(
        &mut self,
        store: &Store,
        now: Millis,
        actor: Actor,
        action: Action,
        snapshot: Option<Snapshot>,
    ) -> Result<()> {
        let operation =
            journal::next(&self.journal, self.session.state().head, self.session.length(), now, actor, action);
        self.save_with(store, |writer| writer.append(&operation, snapshot.as_ref()))?;
        let bears_on_state = !matches!(operation.action, Action::Rewrite(_) | Action::Ride | Action::Compact { .. });
        self.journal.push(operation);
        if bears_on_state {
            self.session.set_state(State::of(&self.journal), Vec::new());
        }
        if let Some(snapshot) = snapshot {
            self.session.adopt(snapshot);
            self.patched_for = None;
        }
        Ok(())
    }

    /// Whether this is the first request of a session that is neither a subagent's nor a fork.
    pub fn is_fresh(&self) -> bool {
        self.session.traffic().last().is_none()
            && self.row.parent.is_none()
            && self.listing.fork_of.is_empty()
            && !self.session.live().values().any(|entry| entry.message.is_step())
    }

    /// Plans one request, and returns what the user should be told.
    pub fn advance(&mut self, store: &Store, request: &Request) -> Result<Vec<Notice>> {
        let swept = planner::sweep(&self.session);
        if !swept.is_empty() {
            self.append(store, request.now, Actor::Planner, Action::Edit { edits: swept }, None)?;
        }
        let mut notices = Vec::new();
        let rewrite = planner::plan(&self.session, request).unwrap_or_else(|violation| {
            notices.push(Notice::warning(format!(
                "A rewrite was rejected because {violation}. The request went out without it."
            )));
            None
        });
        let rewritten = rewrite.as_ref().is_some_and(|Rewrite { snapshot, receipt }| {
            receipt.reason != Reason::Edit || !planner::keeps_the_cache(&self.session, &snapshot.view)
        });
        if let Some(Rewrite { snapshot, receipt }) = rewrite {
            self.append(store, request.now, Actor::Planner, Action::Rewrite(receipt), Some(snapshot))?;
            notices.extend(rewrite_notice(&receipt, request.settings.notices));
        } else if planner::has_urgent_edits(&self.session) {
            self.session.settle_edits();
        }
        if let Some(snapshot) = planner::ride(&self.session, request) {
            self.append(store, request.now, Actor::Planner, Action::Ride, Some(snapshot))?;
        }
        if let Some(snapshot) = planner::nudge(&self.session, request) {
            self.append(store, request.now, Actor::Planner, Action::Nudge, Some(snapshot))?;
        }
        let sent = self.session.send(request, rewritten);
        if sent.fixed > request.model.ceiling() {
            let window = thousands(sent.window);
            notices.push(Notice::warning(format!("OpenCode's own prompt and tools fill this model's {window} usable tokens. Turn off some tools, or pick a larger model.")));
        }
        self.unsaved_traffic = true;
        Ok(notices)
    }

    fn patch_for(&self, view: &View, host: Host, model: &str) -> Patch {
        Patch::new(
            host,
            view,
            self.session.live(),
            &Listed { numbers: &self.listing.numbers, aliases: &self.aliases },
            model,
        )
    }

    pub fn changed_patch(&mut self, host: Host, model: &str) -> Option<Patch> {
        let is_current = self.patched_for.replace(model.to_owned()).is_some_and(|made_for| made_for == model);
        (!is_current).then(|| self.patch_for(&self.session.snapshot().view, host, model))
    }

    /// Archives everything before the host compacts. The view itself changes only with the next request.
    pub fn compact(&mut self, store: &Store, host: Host, request: &Request) -> std::result::Result<Compacted, Failure> {
        let seen = self.listing.numbers.last().map_or(0, |last| last + 1);
        self.append(store, request.now, Actor::Host, Action::Compact { seen }, None)?;
        let view = planner::rewritten(&self.session, request, Reason::Compaction, Depth::Fold).view;
        validity::check(&view, self.session.live(), request.model.reasoning)?;
        let kept = view.messages(self.session.live()).flat_map(|(_, entry, covers)| entry.shown(covers));
        let words = kept.filter(|part| part.content.text_from(Source::User).is_some());
        let (heading, constraints) = secateur_core::checkpoint::constraints(&self.session);
        let mut summary = if constraints.is_empty() { constraints } else { format!("{heading}:\n{constraints}\n") };
        summary.extend(words.map(|part| format!("The user wrote:\n{}\n", block_quote(part.body()))));
        summary += &view.checkpoint;
        Ok(Compacted { patch: self.patch_for(&view, host, &request.model.name), summary })
    }
}

fn rewrite_notice(receipt: &Receipt, level: Notices) -> Option<Notice> {
    let sizes = format!(
        "Folded the context from {} to {} tokens",
        thousands(receipt.tokens_before),
        thousands(receipt.tokens_after)
    );
    let text = match level {
        // An edit has been reported already.
        _ if receipt.reason == Reason::Edit || receipt.tokens_after >= receipt.tokens_before => return None,
        Notices::Off => return None,
        Notices::Minimal => format!("{sizes}."),
        Notices::Detailed => {
            format!("{sizes} for {}, because {}.", amount(receipt.price, receipt.unit), receipt.reason)
        }
    };
    Some(Notice::info(text))
}
