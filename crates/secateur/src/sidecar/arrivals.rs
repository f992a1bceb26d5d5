//! What a session takes up from outside before a request: a rescue, the settings' constraints, and an import.

use secateur_core::journal::{Action, Actor};
use secateur_core::memory::{CONSTRAINTS, Memory};
use secateur_core::planner::Budget;
use secateur_core::session::Request;
use secateur_core::text::{count, thousands};
use secateur_store::Store;
use serde_json::{Map, json};

use super::failure::Failure;
use super::tracked::Tracked;
use crate::imported::waiting::Waiting;
use crate::notice::Notice;
use crate::place::Place;
use crate::survival::handover;

pub struct Arrivals<'a> {
    pub place: &'a Place,
    pub store: &'a Store,
    pub request: &'a Request<'a>,
}

impl Arrivals<'_> {
    pub fn take_up(&self, tracked: &mut Tracked) -> Result<Vec<Notice>, Failure> {
        let notices = [self.rescue(tracked)?, self.constraints(tracked)?, self.import(tracked)?];
        Ok(notices.into_iter().flatten().collect())
    }

    fn append(&self, tracked: &mut Tracked, actor: Actor, action: Action) -> Result<(), Failure> {
        Ok(tracked.append(self.store, self.request.now, actor, action, None)?)
    }

    fn rescue(&self, tracked: &mut Tracked) -> Result<Option<Notice>, Failure> {
        let taken = tracked.is_fresh().then(|| handover::take(self.place, self.request.now));
        let Some(brief) = taken.flatten() else { return Ok(None) };
        self.append(tracked, Actor::User, Action::Memory { patch: handover::patch(&brief) })?;
        Ok(Some(Notice::info(format!("This session carries on from {}. `/context undo` drops that.", brief.session))))
    }

    /// From then on they are the session's own, so a fork or a rescue keeps what the user made of them.
    fn constraints(&self, tracked: &mut Tracked) -> Result<Option<Notice>, Failure> {
        let (session, constraints) = (&tracked.session, &self.request.settings.constraints);
        let sets_them = |action: &Action| matches!(action, Action::Memory { patch } if patch.contains_key(CONSTRAINTS));
        if constraints.is_empty()
            || session.traffic().last().is_some()
            || tracked.journal.iter().any(|operation| sets_them(&operation.action))
        {
            return Ok(None);
        }
        let tokens = Memory { constraints: constraints.clone(), ..Memory::default() }.constraint_tokens();
        let cap = Budget::new(self.request, session.scale(self.request)).pins;
        if tokens > cap {
            let [tokens, cap] = [tokens, cap].map(thousands);
            let text = format!("The settings' constraints were left out: they take {tokens} tokens of their {cap}.");
            return Ok(Some(Notice::warning(text)));
        }
        let patch = Map::from_iter([(CONSTRAINTS.to_owned(), json!(constraints))]);
        self.append(tracked, Actor::User, Action::Memory { patch })?;
        Ok(None)
    }

    fn import(&self, tracked: &mut Tracked) -> Result<Option<Notice>, Failure> {
        let Some(waiting) = Waiting::of(&self.place.paths, &tracked.row.alias) else { return Ok(None) };
        let (actions, left_out) = waiting.actions(&tracked.session, &tracked.aliases, self.request.settings);
        for (actor, action) in actions {
            self.append(tracked, actor, action)?;
        }
        let mut text =
            format!("Took up {} from `secateur import`.", count((waiting.pieces.len() - left_out) as u64, "item"));
        if left_out > 0 {
            text +=
                &format!(" Left out {left_out} that it had already, or whose messages are compacted, folded or gone.");
        }
        Ok(Some(match waiting.clear() {
            Ok(()) => Notice::info(text),
            Err(error) => {
                Notice::warning(format!("What was imported cannot be removed from the data directory: {error}"))
            }
        }))
    }
}
