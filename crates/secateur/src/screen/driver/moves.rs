//! A move to another branch or a new one: first the summary, then the fork, then the arrival.

use anyhow::{Context, Result};
use secateur_core::branch::{Record, RecordKind};
use secateur_core::text::terminal_safe;
use secateur_core::transcript::Source;
use secateur_tui::Move;

use super::{Awaited, Driver, Home};
use crate::commands::slash::{self, Caller};
use crate::commands::{Fork, Given, Outcome};
use crate::desk::retrying;
use crate::screen::lookups::Lookups;
use crate::screen::wire::Effect;
use crate::tree::{Family, record};

/// What a move brings to where it leads.
#[derive(Default)]
pub struct Arrival {
    summary: Option<Result<String, String>>,
    prefill: Option<String>,
}

impl Driver {
    pub(super) fn start_move(&mut self, caller: &Caller, to: Move) -> Result<()> {
        let Some(focus) = &to.summary else { return self.go(caller, to, None) };
        let desk = Lookups(caller).desk()?;
        let prompt = record::summary_prompt(&desk, &Lookups(caller).host(), to.leaves_from, &to.leaves_records, focus)?;
        let draft = Effect::Draft { session: desk.row.alias.clone(), prompt, model: desk.model.name.clone() };
        self.wait(caller, format!("summarizing {}", to.leaves), Awaited::Summary(to), draft)
    }

    pub(super) fn go(&mut self, caller: &Caller, to: Move, summary: Option<Result<String, String>>) -> Result<()> {
        let Some(length) = to.fork else {
            return self.arrive(caller, &to.session, Arrival { summary, prefill: None }, "");
        };
        let prompt = to.prefill.then(|| Lookups(caller).message(&to.session, length)).transpose()?;
        let prefill = prompt.map(|prompt| prompt.texts_from(Source::User).collect::<Vec<_>>().join("\n"));
        let model = format!("--model={}", if to.model.is_empty() { "same" } else { &to.model });
        let words = ["branch", &format!("--messages={length}"), &model, "--", &to.name];
        match slash::run_words(&Caller { session: Some(&to.session), ..*caller }, words, Given::default())? {
            Outcome::Fork(fork) => self.fork(caller, fork, Arrival { summary, prefill }),
            outcome => self.follow(caller, outcome),
        }
    }

    pub(super) fn fork(&mut self, caller: &Caller, fork: Fork, arrival: Arrival) -> Result<()> {
        let awaited = Awaited::Fork { session: fork.session.clone(), line: fork.line.clone(), arrival };
        self.wait(caller, format!("forking ⎇ {}", fork.title), awaited, Effect::Fork(fork))
    }

    pub(super) fn forked(
        &mut self,
        caller: &Caller,
        original: &str,
        line: &str,
        fork: &str,
        arrival: Arrival,
    ) -> Result<()> {
        let given = Given { draft: Some(fork), confirmed: false };
        match slash::run(&Caller { session: Some(original), ..*caller }, line, given)? {
            Outcome::Done(reply) => self.arrive(caller, fork, arrival, &reply.text),
            outcome => self.follow(caller, outcome),
        }
    }

    /// A summary that failed, or that cannot land, does not stop the move.
    fn arrive(
        &mut self,
        caller: &Caller,
        session: &str,
        Arrival { summary, prefill }: Arrival,
        said: &str,
    ) -> Result<()> {
        let lookups = Lookups(caller);
        let land = |text: Result<String, String>| {
            let text = Some(text.map_err(anyhow::Error::msg)?)
                .filter(|text| !text.trim().is_empty())
                .context("the model wrote nothing")?;
            let branch = Family::of(caller.store, &lookups.host(), &lookups.desk()?.row)?.current().name.clone();
            let record = Record { kind: RecordKind::Summary, branch, text };
            retrying(|| record::land(&mut lookups.desk_of(session)?, Some(record.clone()), Vec::new()))
        };
        let (sequel, failed) = match summary.map(land) {
            None => (String::new(), false),
            Some(Ok(())) => ("The ≣ summary goes with your next message.".to_owned(), false),
            Some(Err(error)) => (format!("There is no summary: {error}"), true),
        };
        self.enter(caller, session, prefill)?;
        if !said.is_empty() || !sequel.is_empty() {
            self.tell(format!("{said} {sequel}").trim(), failed);
        }
        Ok(())
    }

    pub(super) fn enter(&mut self, caller: &Caller, session: &str, prefill: Option<String>) -> Result<()> {
        self.session = Some(session.to_owned());
        if self.home == Home::Host {
            self.screen = None;
            self.effects
                .push(Effect::Goto { session: session.to_owned(), prefill: prefill.as_deref().map(terminal_safe) });
        }
        self.reload(caller)
    }
}
