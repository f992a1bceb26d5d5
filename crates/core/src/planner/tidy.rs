//! The light plan: everything stays but duplicate results and old failed steps.

use foldhash::HashSet;

use super::draft;
use crate::globs::globs;
use crate::guard::Guard;
use crate::session::Session;
use crate::settings::{Settings, Strategy};
use crate::transcript::{Call, Content, Outcome, PartId, Verb};
use crate::view::{StandIn, View};

/// Steps that an edit has dropped stay at hand for this many messages, so that an undo can bring them back.
const UNDO_HORIZON: u32 = 300;

pub fn tidy(session: &Session, settings: &Settings) -> View {
    let (live, edits, last) = (session.live(), &session.state().edits, &session.snapshot().plan);
    let guard = Guard::new(session, settings);
    let [duplicates, failures] = [&settings.duplicates, &settings.failures].map(|strategy: &Strategy| {
        let protected = globs(&strategy.protected_tools);
        move |call: &Call, age: u32| strategy.enabled && age >= strategy.after_steps && !protected.is_match(&call.tool)
    });
    let mut plan = View { upto: session.length(), ..View::default() };
    let mut later_calls = HashSet::default();
    let mut age = 0;
    for (number, entry, covers) in last.messages(live).rev().filter(|(_, entry, _)| entry.message.is_spoken()) {
        let mut covers = covers.clone();
        let is_free = |ordinal: u32, content: &Content| {
            number < guard.tail_start && guard.in_bulk(PartId { message: number, ordinal }, content).is_none()
        };
        let is_long_dropped = number + UNDO_HORIZON < plan.upto
            && edits.drops(number)
            && session.snapshot().view.covers(number).is_none();
        let calls = || entry.message.calls();
        let only_failed = calls().next().is_some()
            && calls().all(|(_, call)| call.outcome == Outcome::Failed && failures(call, age))
            && entry.message.contents().all(|(ordinal, content)| is_free(ordinal, content));
        for (ordinal, call) in calls().rev().filter(|(_, call)| is_repeatable(call)) {
            let part = PartId { message: number, ordinal };
            let signature = (&call.tool, signature(call));
            let is_repeated = later_calls.contains(&signature);
            if is_repeated
                && duplicates(call, age)
                && is_free(ordinal, &entry.message.parts[ordinal as usize].content)
                && draft::is_bulky(entry, ordinal)
            {
                covers.entry(ordinal).or_insert_with(|| {
                    StandIn::Stub(format!("[secateur: a later call repeats this one; recall {part}]"))
                });
            }
            if call.outcome != Outcome::Failed && !covers.contains_key(&ordinal) && !edits.hides(part) {
                later_calls.insert(signature);
            }
        }
        age += u32::from(entry.message.is_step());
        if !only_failed && !is_long_dropped {
            plan.kept.insert(number, covers);
        }
    }
    plan
}

/// A second call to any other tool may well have a result of its own.
pub(super) fn is_repeatable(call: &Call) -> bool {
    !call.sealed
        && matches!(
            call.verb,
            Verb::Read | Verb::ReadPart | Verb::Run | Verb::Search | Verb::Fetch | Verb::Recall | Verb::Other
        )
}

/// The arguments, in any order and without nulls or a command's description.
fn signature(call: &Call) -> String {
    let Ok(serde_json::Value::Object(mut arguments)) = serde_json::from_str(&call.input) else {
        return call.input.clone();
    };
    arguments.retain(|name, value| !value.is_null() && (call.verb != Verb::Run || name != "description"));
    arguments.sort_keys();
    serde_json::Value::Object(arguments).to_string()
}
