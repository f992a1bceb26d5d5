//! Answers a screen's questions from the store.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use secateur_core::guard::Guard;
use secateur_core::journal::Actor;
use secateur_core::stand_ins;
use secateur_core::state::State;
use secateur_core::text::{inline, name_of, path_prefix, thousands};
use secateur_core::transcript::{Content, Header, Message, Part, PartId, Role, Source as Author};
use secateur_core::view::StandIn;
use secateur_store::SessionRow;
use secateur_tui::model::{Bucket, Detail, Overview};
use secateur_tui::{Marks, Source};

use super::overview::{self, Present};
use crate::commands::slash::Caller;
use crate::commands::{apply, consumers, cut};
use crate::desk::{Desk, UNSEEN};
use crate::quote::media_lines;
use crate::tree::{self, Family, HostRecord};

const NEXT_PROMPT: &str = "(your next message)";

#[derive(Clone, Copy)]
pub struct Lookups<'a>(pub &'a Caller<'a>);

impl<'a> Lookups<'a> {
    pub fn row(self, session: &str) -> Result<SessionRow> {
        self.0.store.session(session)?.context(UNSEEN)
    }

    pub fn desk_of(self, session: &str) -> Result<Desk<'a>> {
        Desk::open(self.0.store, self.row(session)?, self.0.settings, self.0.now)
    }

    pub fn desk(self) -> Result<Desk<'a>> {
        self.desk_of(self.0.session.unwrap_or_default())
    }

    pub fn host(self) -> HostRecord {
        let row = self.0.session.and_then(|session| self.row(session).ok());
        let directory = row.map_or_else(|| self.0.place.directory.to_string_lossy().into_owned(), |row| row.directory);
        HostRecord::open(&self.0.place.paths, self.0.store, &directory)
    }

    /// The current session and its family, the host's own forks included. `None` if it has sent nothing yet.
    pub fn survey(self) -> Result<Option<(Present<'a>, HostRecord, Family)>> {
        let (Some(session), store, host) = (self.0.session, self.0.store, self.host()) else { return Ok(None) };
        tree::adopt_host_forks(store, &host, session, self.0.now)?;
        let Some(row) = store.session(session)?.filter(|row| row.traffic.model.is_some()) else { return Ok(None) };
        let family = Family::of(store, &host, &row)?;
        Ok(Some((Present::of(Desk::open(store, row, self.0.settings, self.0.now)?, &host)?, host, family)))
    }

    fn present(self) -> Result<Present<'a>> {
        Present::of(self.desk()?, &self.host())
    }

    /// One of a session's messages, which may have come since its last request.
    pub fn message(self, session: &str, number: u32) -> Result<Message> {
        let (store, row) = (self.0.store, self.row(session)?);
        let stored = store.messages(row.id, number..number + 1)?;
        let messages = if stored.is_empty() { self.host().end(store, &row)?.unsent } else { stored };
        messages
            .into_iter()
            .find(|(other, _)| *other == number)
            .map(|(_, message)| message)
            .context("That message is gone.")
    }

    fn find_detail(self, session: &str, part: PartId, is_in_context: bool) -> Result<Detail> {
        let content = self
            .message(session, part.message)?
            .parts
            .into_iter()
            .nth(part.ordinal as usize)
            .context("That part is gone.")?
            .content;
        let view = is_in_context.then(|| self.desk().map(|desk| desk.next_view())).transpose()?.unwrap_or_default();
        let stand_in = match view.covers(part.message).and_then(|covers| covers.get(&part.ordinal)) {
            Some(StandIn::Stub(stub)) => Some(stand_ins::addition(stub, &content).unwrap_or(stub).to_owned()),
            _ => None,
        };
        let arguments = content.call().map(|call| laid_out(&call.input)).unwrap_or_default();
        Ok(Detail { arguments, body: content.body().to_owned() + &media_lines(&content), stand_in })
    }

    fn find_consumers(self) -> Result<Vec<Bucket>> {
        let Present { desk, view, tokens: total, length, .. } = self.present()?;
        let leaf = |name: String, tokens, part| Bucket { name, tokens, part, within: Vec::new() };
        let mut kinds: BTreeMap<String, Vec<Bucket>> = BTreeMap::new();
        for (id, part) in view.parts(desk.session.live()).filter(|(id, _)| id.message < length) {
            let kind = part
                .content
                .call()
                .map_or(consumers::category(part.content).to_owned(), |call| format!("⚙ {}", call.tool));
            let about = part.content.call().map_or(part.content.body(), |call| &call.subject);
            let name = format!(
                "T{} {}",
                desk.session.turn_of(id.message),
                inline(&about.replace(&path_prefix(&desk.row.directory), ""), 200)
            );
            let is_result =
                matches!(part.content, Content::Call(_) | Content::Media(_) | Content::Text(Author::Output, _));
            let is_whole = stand_ins::is_whole(&part);
            let name = if is_result && !is_whole { name + " (stubbed)" } else { name };
            let tokens = desk.tokens(part.load.tokens);
            kinds.entry(kind).or_default().push(leaf(name, tokens, (is_result && is_whole).then_some(id)));
        }
        let group = |(name, mut within): (String, Vec<Bucket>)| {
            within.sort_by_key(|bucket| std::cmp::Reverse(bucket.tokens));
            Bucket { name, tokens: within.iter().map(|bucket| bucket.tokens).sum(), part: None, within }
        };
        let mut buckets: Vec<_> = kinds.into_iter().map(group).collect();
        buckets.push(leaf("checkpoint".to_owned(), desk.tokens(view.checkpoint_load().tokens), None));
        let fixed = total.saturating_sub(buckets.iter().map(|bucket| bucket.tokens).sum());
        let parts = consumers::fixed_shares(&desk, fixed).into_iter().map(|(name, tokens)| leaf(name, tokens, None));
        buckets.push(group(("≡ system prompt and tools".to_owned(), parts.filter(|part| part.tokens > 0).collect())));
        buckets.retain(|bucket| bucket.tokens > 0);
        buckets.sort_by_key(|bucket| std::cmp::Reverse(bucket.tokens));
        Ok(buckets)
    }

    fn find_request(self) -> Result<Vec<(String, String)>> {
        let Present { mut desk, length, .. } = self.present()?;
        if desk.session.state().off {
            bail!("Secateur is off in this session, so OpenCode sends its own history.");
        }
        // A record opens the next prompt, so that prompt has to be there.
        let prompt = desk.session.length();
        if desk.session.live().values().next_back().is_none_or(|entry| entry.message.is_reply()) {
            let parts = vec![Part::new(0, Content::Text(Author::User, NEXT_PROMPT.to_owned()))];
            desk.session.push(Message { header: Header { role: Role::User, ..Header::default() }, parts });
        }
        let (view, fixed) = (desk.next_view(), desk.session.scale(&desk.request()).predict(0));
        let shares = consumers::fixed_shares(&desk, fixed)
            .into_iter()
            .map(|(name, tokens)| format!("{name}: ~{} tokens\n", thousands(tokens)));
        let mut sections =
            vec![("OpenCode's system prompt and tools, of which only the sizes are kept".to_owned(), shares.collect())];
        let mut checkpoint =
            Some(("checkpoint".to_owned(), view.checkpoint.clone())).filter(|(_, text)| !text.is_empty());
        sections.extend(checkpoint.take_if(|_| view.checkpoint_after.is_none()));
        let sent = view
            .messages(desk.session.live())
            .filter(|(number, entry, _)| entry.message.is_spoken() && !(length..prompt).contains(number));
        for (message, entry, covers) in sent {
            let role = name_of(entry.message.header.role);
            for part in entry.shown(covers) {
                let id = PartId { message, ordinal: part.ordinal };
                let body =
                    part.body().to_owned() + &part.stub.map_or_else(|| media_lines(part.content), |_| String::new());
                match part.content {
                    Content::Call(call) => sections.extend([
                        (format!("{id} call: {}", call.tool), call.input.clone()),
                        (format!("{id} result"), body),
                    ]),
                    Content::Reasoning(_) => sections.push((format!("{id} thinking"), body)),
                    _ => sections.push((format!("{id} {role}"), body)),
                }
            }
            sections.extend(checkpoint.take_if(|_| view.checkpoint_after == Some(message)));
        }
        Ok(sections)
    }

    fn find_protection(self, part: PartId) -> Result<Option<String>> {
        let desk = self.desk()?;
        let content = desk.session.content(part).context("That has not been sent yet, so it cannot be cropped.")?;
        let by_guard =
            Guard::new(&desk.session, &desk.settings).in_bulk(part, content).map(|protection| protection.to_string());
        let newest = content
            .call()
            .filter(|call| cut::is_newest(&desk, part, call))
            .map(|call| format!("the newest result of {}", call.tool));
        let current = (part.message >= desk.session.start_of_newest_turns(1)).then(|| "in the current turn".to_owned());
        Ok(by_guard.or(current).or(newest))
    }
}

/// Each argument on a line of its own, with no escapes.
fn laid_out(arguments: &str) -> String {
    let Ok(serde_json::Value::Object(fields)) = serde_json::from_str(arguments) else { return arguments.to_owned() };
    let line = |(name, value): (&String, &serde_json::Value)| match value.as_str() {
        Some(text) => format!("{name}:{}{text}\n", if text.contains('\n') { "\n" } else { " " }),
        None => format!("{name}: {value}\n"),
    };
    fields.iter().map(line).collect()
}

fn answer<T>(work: impl FnOnce() -> Result<T>) -> Result<T, String> {
    work().map_err(|error| super::driver::sentence(&error))
}

impl Source for Lookups<'_> {
    fn detail(&self, session: &str, part: PartId, is_in_context: bool) -> Result<Detail, String> {
        answer(|| self.find_detail(session, part, is_in_context))
    }

    fn record(&self, session: &str, number: u32) -> Result<String, String> {
        answer(|| {
            let records = State::of(&self.0.store.journal(self.row(session)?.id)?).branching.records;
            Ok(records.into_iter().find(|landed| landed.number == number).context("That record is gone.")?.record.text)
        })
    }

    fn find(&self, session: &str, query: &str) -> Result<Vec<PartId>, String> {
        answer(|| Ok(self.0.store.parts_with(self.row(session)?.id, query)?))
    }

    fn protection(&self, part: PartId) -> Result<Option<String>, String> {
        answer(|| self.find_protection(part))
    }

    fn suggestions(&self) -> Result<Vec<PartId>, String> {
        answer(|| cut::usual_choice(&self.desk()?))
    }

    fn price(&self, marks: &Marks) -> Result<String, String> {
        answer(|| {
            let desk = self.desk()?;
            let preview = desk.preview(Actor::User, &cut::of_marks(&desk, &marks.results, &marks.turns)?)?;
            if preview.saved <= 0 {
                bail!("that would not make the prompt smaller");
            }
            Ok(format!("Saves {} tokens. {}", thousands(preview.saved), apply::effect(&preview)))
        })
    }

    fn consumers(&self) -> Result<Vec<Bucket>, String> {
        answer(|| self.find_consumers())
    }

    fn overview(&self) -> Result<Overview, String> {
        answer(|| {
            let (present, host, family) = self.survey()?.context("This session has sent nothing yet.")?;
            overview::overview(&present, &host, &family)
        })
    }

    fn request(&self) -> Result<Vec<(String, String)>, String> {
        answer(|| self.find_request())
    }
}
