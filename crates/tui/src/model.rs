//! What the screens show. Sizes are in the provider's tokens.

use secateur_core::branch::{Landed, Status};
use secateur_core::journal::{Actor, Reason};
use secateur_core::outline::Kind;
use secateur_core::threads::Thread;
use secateur_core::transcript::{Millis, PartId, Usage};

use crate::gauge::Gauge;

/// From this size on, a result is flagged.
const LARGE_TOKENS: u32 = 10_000;

#[derive(Default)]
pub struct Tree {
    pub title: String,
    /// Says that nothing is saved, where that is so.
    pub caveat: Option<String>,
    /// The trunk comes first, and a parent before its forks. Empty for a session with no messages.
    pub branches: Vec<Branch>,
    pub here: usize,
    pub gauge: Option<Gauge>,
    pub last_rewrite: Option<Reason>,
    /// What `auto`, `base` and the profiles are called.
    pub profiles: Vec<String>,
    /// The one that the user has chosen for this session, unless that is `auto`.
    pub profile: Option<String>,
}

pub struct Branch {
    /// Stays the same when the tree is loaded again.
    pub key: i64,
    pub session: String,
    pub name: String,
    pub parent: Option<usize>,
    /// How many of its messages are its parent's.
    pub shared: u32,
    /// How many of its messages the current session has too.
    pub common: u32,
    pub status: Status,
    /// Why it was closed, or the model that it runs on.
    pub note: String,
    /// Only its own, in order.
    pub items: Vec<Item>,
    /// Inherited ones too.
    pub records: Vec<Landed>,
}

/// A part of a message, or a record that landed before one.
#[derive(Clone)]
pub struct Item {
    pub part: PartId,
    pub turn: u32,
    pub starts_turn: bool,
    pub what: What,
    pub text: String,
    pub tokens: u32,
    /// The provider counted the tokens.
    pub is_exact: bool,
    pub seen: Seen,
    pub label: Option<String>,
    pub usage: Option<Usage>,
    pub time: Option<Millis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum What {
    Part(Kind),
    Decision(u32),
    Summary(u32),
}

/// How the current session's next request has an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    Whole,
    /// It has come since the last request.
    Unsent,
    Pinned(Actor),
    Restored(Actor),
    Stubbed(Actor),
    /// A pointer to this earlier result, which is the same, stands for it.
    Repeated(PartId),
    /// The summary of this number stands for it.
    Summarised(Actor, u32),
    Removed(Actor),
    Folded,
    /// It belongs to another branch, or the user has undone it.
    Outside,
}

impl Seen {
    pub(crate) fn is_covered(self) -> bool {
        matches!(self, Seen::Stubbed(_) | Seen::Repeated(_) | Seen::Summarised(..) | Seen::Removed(_) | Seen::Folded)
    }

    pub(crate) fn is_cropped(self) -> bool {
        matches!(self, Seen::Stubbed(actor) | Seen::Removed(actor) if actor != Actor::Planner)
    }
}

impl Item {
    pub fn is_call(&self) -> bool {
        matches!(self.what, What::Part(Kind::Call | Kind::Failure))
    }

    pub(crate) fn is_record(&self) -> bool {
        !matches!(self.what, What::Part(_))
    }

    /// Whether it is part of a message in the current session's context.
    pub(crate) fn is_said_here(&self) -> bool {
        !self.is_record() && self.seen != Seen::Outside
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.what == What::Part(Kind::Failure)
    }

    pub(crate) fn is_large(&self) -> bool {
        self.tokens >= LARGE_TOKENS
    }

    /// Whether a stub can take its place.
    pub(crate) fn is_croppable(&self) -> bool {
        (self.is_call() || self.what == What::Part(Kind::Attachment))
            && matches!(self.seen, Seen::Whole | Seen::Restored(_))
    }
}

impl Branch {
    pub(crate) fn turns(&self) -> u64 {
        self.items.iter().filter(|item| item.starts_turn).count() as u64
    }
}

impl Tree {
    pub(crate) fn current(&self) -> Option<&Branch> {
        self.branches.get(self.here)
    }

    /// The items of the current branch's whole history.
    pub(crate) fn current_history(&self) -> impl Iterator<Item = &Item> {
        self.history(self.here).map(|(_, _, item)| item)
    }

    /// The current session's.
    pub(crate) fn records(&self) -> &[Landed] {
        self.current().map_or(&[], |here| &here.records)
    }

    /// A branch and its ancestors, trunk first, each with the number of the first message that is off that path.
    pub(crate) fn path(&self, branch: usize) -> Vec<(usize, u32)> {
        let up = |&(at, end): &(usize, u32)| Some((self.branches[at].parent?, end.min(self.branches[at].shared)));
        let mut path: Vec<_> =
            std::iter::successors(self.branches.get(branch).map(|_| (branch, u32::MAX)), up).collect();
        path.reverse();
        path
    }

    /// The items of a branch's whole history, with the branch that each belongs to and its place there.
    pub fn history(&self, branch: usize) -> impl Iterator<Item = (usize, usize, &Item)> {
        self.path(branch).into_iter().flat_map(|(at, end)| {
            let items = self.branches[at].items.iter().enumerate();
            items.take_while(move |(_, item)| item.part.message < end).map(move |(place, item)| (at, place, item))
        })
    }

    /// The size of a branch and of all that was forked from it.
    pub(crate) fn subtree_tokens(&self, root: usize) -> u32 {
        let is_within = |branch: &usize| self.path(*branch).iter().any(|(ancestor, _)| *ancestor == root);
        let items = (0..self.branches.len()).filter(is_within).flat_map(|branch| &self.branches[branch].items);
        items.fold(0, |sum, item| sum.saturating_add(item.tokens))
    }

    pub(crate) fn open_siblings(&self) -> usize {
        let Some(here) = self.current().filter(|here| here.parent.is_some()) else { return 0 };
        let is_rival =
            |other: &&Branch| (other.parent, other.shared, other.status) == (here.parent, here.shared, Status::Open);
        self.branches.iter().filter(is_rival).filter(|other| other.key != here.key).count()
    }
}

/// The whole of one part.
#[derive(Default)]
pub struct Detail {
    /// A call's arguments, laid out for reading.
    pub arguments: String,
    pub body: String,
    /// What the model is sent in the body's place, or with it if that is whole.
    pub stand_in: Option<String>,
}

/// A share of the prompt, with what makes it up.
pub struct Bucket {
    pub name: String,
    pub tokens: u32,
    pub part: Option<PartId>,
    pub within: Vec<Bucket>,
}

/// What the sidebar card and the context panel show.
#[derive(Default)]
pub struct Overview {
    pub version: String,
    pub gauge: Gauge,
    /// `open · from "…"`, or `trunk · 2 branches`.
    pub standing: String,
    pub mode: String,
    pub profile: String,
    pub goal: String,
    pub memory: Allowance,
    pub working_set: Allowance,
    pub summaries: Allowance,
    pub pins: Allowance,
    pub fixed_tokens: u32,
    pub covered_tokens: u32,
    pub folded_steps: u32,
    pub crops: u32,
    /// An estimate, with its unit, and the share of the bill that it is.
    pub saving: Option<(String, f64)>,
    /// The newest prompts' sizes, and whether each was rewritten.
    pub requests: Vec<(u32, bool)>,
    pub decisions: Vec<String>,
    /// The host's reminders that outlive folds.
    pub notices: Vec<(PartId, String)>,
    pub threads: Vec<Thread>,
    /// Newest first, each with whether it is in force.
    pub edits: Vec<(String, bool)>,
    pub undo: Option<String>,
    pub redo: Option<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Allowance {
    pub used: u32,
    pub cap: u32,
}
