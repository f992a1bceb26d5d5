//! Builds the next view. When the window is tight, prompts and instructions outrank the tail, and the tail
//! outranks the working set.

use std::ops::RangeInclusive;

use foldhash::{HashSet, HashSetExt};

use super::budget::Budget;
use super::draft::{self, Draft};
use super::working_set;
use crate::checkpoint;
use crate::edits::Claim;
use crate::guard::Protected;
use crate::ledger::Ledger;
use crate::model::ReasoningRule;
use crate::session::{Request, Session};
use crate::settings::{Mode, Settings};
use crate::tokens::Load;
use crate::transcript::{Call, Content, Message, Outcome, PartId, Role, Source, Verb};
use crate::validity::Reasoning;
use crate::view::View;

const RECENT_ANSWERS: usize = 3;

/// Plans over `present`, which is the view with all edits laid over it.
pub fn fold(session: &Session, request: &Request, present: &View, budget: &Budget, size: f64) -> View {
    let (live, ledger, settings) = (session.live(), &session.snapshot().ledger, request.settings);
    let outline = Outline::new(session, present);
    let reserved = checkpoint::reserve(session, request, &budget.checkpoint, [outline.opening, outline.current_prompt]);
    let mut draft = Draft::new(live, present, Reasoning::new(live, request.model.reasoning), reserved);

    // Whatever else is large, the model has to see some of what has just come back.
    let essential = budget.hard - Load { tokens: budget.hard.tokens / 8, ..Load::default() };
    keep_prompts(&mut draft, &outline, essential);
    let has_newest_step = outline.steps.last().is_some_and(|&step| {
        outline.pending().all(|pending| draft.kept.contains_key(&pending))
            && draft.offer(vec![(step, draft.lean(step))], essential)
    });
    keep_held(&mut draft, &outline, session, Claim::UserPin..=Claim::UserRestore, essential);
    keep_instructions(&mut draft, &outline, budget, essential);
    keep_held(&mut draft, &outline, session, Claim::ModelPin..=Claim::ModelPin, essential);
    let unseen = outline.steps.last().copied().filter(|_| has_newest_step).into_iter().chain(outline.pending());
    let unseen: Vec<_> = unseen.flat_map(|number| covered_parts(&draft, number)).collect();
    draft.reveal_or_cut(unseen, budget.hard);
    if has_newest_step {
        keep_tail(&mut draft, &outline, ledger, settings.tail_steps as usize, budget.soft);
        let recent =
            outline.steps.iter().filter(|step| **step >= session.start_of_newest_turns(settings.protect.turns));
        keep_tail(&mut draft, &outline, ledger, recent.count(), budget.soft);
    }
    for part in outline.current_prompt.into_iter().flat_map(|number| covered_parts(&draft, number)).collect::<Vec<_>>()
    {
        draft.reveal(part, budget.soft);
    }
    keep_dialogue(&mut draft, &outline, budget);
    keep_held(&mut draft, &outline, session, Claim::ModelRestore..=Claim::ModelRestore, budget.soft);
    keep_protected(&mut draft, &outline, settings, budget.soft);

    if has_newest_step {
        if settings.mode == Mode::Window {
            // Half of the window, so that it is not rewritten on every step.
            let tokens = budget.soft.tokens.min(reserved.tokens + settings.window_tokens / 2);
            keep_tail(&mut draft, &outline, ledger, outline.steps.len(), Load { tokens, ..budget.soft });
        } else {
            let tokens = budget.soft.tokens.min(draft.load.tokens + (f64::from(budget.working_set) * size) as u32);
            working_set::fill(&mut draft, ledger, size, Load { tokens, ..budget.soft });
        }
        if request.model.reasoning == ReasoningRule::KeepOpenTurn {
            keep_opening_thought(&mut draft, &outline, budget.soft);
        }
    }
    View { upto: session.length(), kept: draft.kept, ..View::default() }
}

/// What is pinned or restored.
fn keep_held(draft: &mut Draft, outline: &Outline, session: &Session, claims: RangeInclusive<Claim>, limit: Load) {
    let edits = &session.state().edits;
    let held = edits.claims().into_iter().filter(|(claim, number, _)| claims.contains(claim) && outline.has(*number));
    for (_, number, whole) in held {
        let mut covers = if whole { draft.full(number) } else { draft.lean(number) };
        covers.retain(|&ordinal, _| !edits.keeps.contains_key(&PartId { message: number, ordinal }));
        let follower = outline.between(number + 1, u32::MAX).next().filter(|_| draft.live[&number].message.is_reply());
        draft.offer(
            std::iter::once((number, covers)).chain(follower.map(|next| (next, draft.lean(next)))).collect(),
            limit,
        );
    }
}

/// The calls that the settings protect, the newest first.
fn keep_protected(draft: &mut Draft, outline: &Outline, settings: &Settings, limit: Load) {
    let protected = Protected::new(settings);
    for &(message, step) in outline.spoken.iter().rev() {
        for (ordinal, _) in step.calls().filter(|(_, call)| protected.holds(call)) {
            draft.reveal(PartId { message, ordinal }, limit);
        }
    }
}

/// The landmarks among the messages at hand.
struct Outline<'a> {
    spoken: Vec<(u32, &'a Message)>,
    steps: Vec<u32>,
    /// The session's first prompt.
    opening: Option<u32>,
    current_prompt: Option<u32>,
    newest_compaction: Option<u32>,
}

impl<'a> Outline<'a> {
    fn new(session: &'a Session, present: &View) -> Outline<'a> {
        let messages = || session.live().iter().map(|(&number, entry)| (number, &entry.message));
        let spoken: Vec<_> = messages().filter(|(number, _)| present.kept.contains_key(number)).collect();
        let prompts = || spoken.iter().filter(|(_, message)| message.is_prompt()).map(|(number, _)| *number);
        Outline {
            steps: spoken.iter().filter(|(_, message)| message.is_step()).map(|(number, _)| *number).collect(),
            opening: session.turn(1).map(|turn| turn.start),
            current_prompt: prompts().next_back(),
            newest_compaction: messages().rfind(|(_, message)| message.header.compaction).map(|(number, _)| number),
            spoken,
        }
    }

    fn has(&self, number: u32) -> bool {
        self.spoken.binary_search_by_key(&number, |(number, _)| *number).is_ok()
    }

    /// The messages after the newest step, which the model has not seen.
    fn pending(&self) -> impl Iterator<Item = u32> {
        let from = self.steps.last().map_or(0, |step| step + 1);
        self.between(from, u32::MAX)
    }

    fn between(&self, from: u32, to: u32) -> impl Iterator<Item = u32> {
        let start = self.spoken.partition_point(|(number, _)| *number < from);
        let range = self.spoken[start..].iter().take_while(move |(number, _)| *number < to);
        range.filter(|(number, message)| !self.is_spent(*number, message)).map(|(number, _)| *number)
    }

    /// A host that has compacted has moved its earlier system messages into its system prompt.
    fn is_spent(&self, number: u32, message: &Message) -> bool {
        message.header.role == Role::System && self.newest_compaction.is_some_and(|compaction| number < compaction)
    }
}

fn covered_parts(draft: &Draft, message: u32) -> Vec<PartId> {
    let stubbed = draft.kept.get(&message).into_iter().flat_map(|covers| covers.keys());
    let is_reasoning =
        |ordinal: u32| matches!(draft.live[&message].message.parts[ordinal as usize].content, Content::Reasoning(_));
    stubbed.filter(|ordinal| !is_reasoning(**ordinal)).map(|&ordinal| PartId { message, ordinal }).collect()
}

/// The first and the current prompt, and the messages that the model has yet to answer.
fn keep_prompts(draft: &mut Draft, outline: &Outline, limit: Load) {
    // OpenCode 1 hangs its plan reminder on the newest message in the user's role, whoever wrote that.
    let in_role = |message: &Message| message.header.role == Role::User && !message.header.compaction;
    let newest_in_role = outline.spoken.iter().rfind(|(_, message)| in_role(message));
    let landmarks = [outline.current_prompt, outline.opening, newest_in_role.map(|(number, _)| *number)];
    let mut numbers: Vec<_> = landmarks.into_iter().flatten().filter(|n| outline.has(*n)).collect();
    numbers.extend(outline.pending());
    let mut too_large = Vec::new();
    for number in numbers {
        if draft.kept.contains_key(&number) || draft.offer(vec![(number, draft.lean(number))], limit) {
            continue;
        }
        let entry = &draft.live[&number];
        let words = entry.message.contents().filter(|(_, content)| content.text_from(Source::User).is_some());
        let words: Vec<_> = words.map(|(ordinal, _)| PartId { message: number, ordinal }).collect();
        let mut covers = draft.lean(number);
        covers.extend(words.iter().map(|&part| (part.ordinal, draft::stub(part, entry, ""))));
        if draft.offer(vec![(number, covers)], limit) {
            too_large.extend(words);
        }
    }
    let spare = (limit - draft.load).scaled(0.7);
    draft.reveal_or_cut(too_large, draft.load + spare);
}

/// The mode, the open todo list, rule files, skills and answered questions, the newest first.
fn keep_instructions(draft: &mut Draft, outline: &Outline, budget: &Budget, limit: Load) {
    let mut seen = HashSet::new();
    let (mut has_mode, mut has_todos) = (false, false);
    let mut question_chars = 0;
    let mut wanted = Vec::new();
    for &(number, message) in
        outline.spoken.iter().rev().filter(|(number, message)| !outline.is_spent(*number, message))
    {
        for (ordinal, content) in message.contents().rev() {
            let part = PartId { message: number, ordinal };
            let rank = match content {
                Content::Text(Source::Mode, _) if !std::mem::replace(&mut has_mode, true) => Instruction::Mode,
                Content::Text(Source::Instruction, text) if seen.insert(text.as_str()) => Instruction::Text,
                // It ends in the host's only copy of the newest steps, until there are newer ones.
                Content::Text(Source::Summary, _) if outline.steps.iter().rev().nth(4) < Some(&number) => {
                    Instruction::Text
                }
                Content::Call(call) if call.outcome == Outcome::Done => match (call.verb, call.rules_from) {
                    (_, Some(from)) if seen.insert(&call.result[from..]) => Instruction::RulesFrom(from),
                    (Verb::Skill, _) if seen.insert(&call.result) => Instruction::Text,
                    (Verb::OpenTodos, _) if !std::mem::replace(&mut has_todos, true) => Instruction::Todos,
                    (Verb::CloseTodos, _) => {
                        has_todos = true;
                        continue;
                    }
                    (Verb::Question, _) if question_chars < budget.checkpoint.word_chars => {
                        question_chars += call.result.chars().count();
                        Instruction::Text
                    }
                    _ => continue,
                },
                _ => continue,
            };
            wanted.push((rank, part));
        }
    }
    wanted.sort_by_key(|(rank, _)| !matches!(rank, Instruction::Mode | Instruction::Todos));
    for (instruction, part) in wanted {
        let entry = &draft.live[&part.message];
        let covers = match instruction {
            Instruction::Mode | Instruction::Text => draft.revealing(part),
            // The list is in the arguments; the result only repeats it.
            Instruction::Todos => draft.lean(part.message),
            Instruction::RulesFrom(from) => {
                let mut covers = draft.lean(part.message);
                let rules = &entry.message.parts[part.ordinal as usize].content.body()[from..];
                covers.insert(part.ordinal, draft::stub(part, entry, rules));
                covers
            }
        };
        draft.offer(vec![(part.message, covers)], limit);
    }
}

enum Instruction {
    Mode,
    Todos,
    Text,
    RulesFrom(usize),
}

/// The steps before the newest, each with what followed it. Under pressure their results go first.
fn keep_tail(draft: &mut Draft, outline: &Outline, ledger: &Ledger, steps: usize, limit: Load) {
    // A step that silently looks something up, or repeats itself, is only a run-up to the next one.
    let live = draft.live;
    let is_run_up = |step: u32| {
        live[&step].message.contents().all(|(_, content)| {
            let earlier = || live.range(..step).rev().take(200).flat_map(|(_, entry)| entry.message.calls());
            let repeats = |call: &Call| ledger.has_twin_of(call) || earlier().any(|(_, other)| other == call);
            content.call().is_some_and(|call| call.reads() || call.verb == Verb::Recall || repeats(call))
        })
    };
    let mut counted = 0;
    for pair in outline.steps.windows(2).rev().take((2 * steps).saturating_sub(1)) {
        counted += usize::from(!is_run_up(pair[1]));
        if counted >= steps {
            break;
        }
        let numbers: Vec<_> = outline.between(pair[0], pair[1]).collect();
        let fits = draft.offer(numbers.iter().map(|&n| (n, draft.full(n))).collect(), limit)
            || draft.offer(numbers.iter().map(|&n| (n, draft.lean(n))).collect(), limit);
        if !fits {
            break;
        }
    }
}

/// The last few final answers, each with the message that replied to it, since that message may lean on it.
fn keep_dialogue(draft: &mut Draft, outline: &Outline, budget: &Budget) {
    let is_answer = |message: &Message| message.has_text_from(Source::Assistant) && message.calls().next().is_none();
    let exchanges = outline.spoken.windows(2).rev().filter(|pair| is_answer(pair[0].1) && !pair[1].1.is_step());
    let mut limit = budget.soft;
    for (i, pair) in exchanges.take(RECENT_ANSWERS).enumerate() {
        let answer = pair[0].0;
        let next_step = outline.steps.iter().find(|step| **step > answer).copied().unwrap_or(u32::MAX);
        let forms: Vec<_> = outline.between(answer, next_step).map(|n| (n, draft.lean(n))).collect();
        if forms.len() < 2 || !draft.offer(forms, limit) {
            break;
        }
        if i == 0 {
            limit.tokens = limit.tokens.min(draft.load.tokens + budget.dialogue);
        }
    }
}

/// Claude stops thinking for the rest of a turn whose first step in the request has no thinking.
fn keep_opening_thought(draft: &mut Draft, outline: &Outline, limit: Load) {
    let live = draft.live;
    let thinks =
        |step: &u32| live[step].message.contents().any(|(_, content)| matches!(content, Content::Reasoning(_)));
    let mut turn = outline.steps.iter().copied().filter(|step| Some(*step) > outline.current_prompt);
    let first_kept = turn.clone().find(|step| draft.kept.contains_key(step));
    let Some(first) = turn.next().filter(|first| thinks(first) && live[first].message.calls().next().is_some()) else {
        return;
    };
    if first_kept.is_some_and(|step| !thinks(&step)) {
        draft.offer(vec![(first, draft.lean(first))], limit);
    }
}
