//! Turns the tree into rows: branches at their fork points, turns folded, and the rest filtered.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use regex::{Regex, RegexBuilder};
use secateur_core::outline::Kind;
use secateur_core::transcript::PartId;

use crate::model::{Branch, Item, Tree, What};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    #[default]
    Default,
    NoTools,
    ToolsOnly,
    UserOnly,
    Labeled,
    All,
}

/// Each with its name and what it shows, in the enum's order.
pub const FILTERS: [(Filter, &str, &str); 6] = [
    (Filter::Default, "default", "prompts, answers and calls"),
    (Filter::NoTools, "no-tools", "prompts and answers"),
    (Filter::ToolsOnly, "tools-only", "what was run"),
    (Filter::UserOnly, "user-only", "what you asked"),
    (Filter::Labeled, "labeled", "the messages that you have named"),
    (Filter::All, "all", "thinking, rule files and reminders too"),
];

impl Filter {
    pub fn name(self) -> &'static str {
        FILTERS[self as usize].1
    }

    pub fn previous(self) -> Filter {
        FILTERS[(self as usize + FILTERS.len() - 1) % FILTERS.len()].0
    }

    pub fn shows(self, item: &Item) -> bool {
        let is_backstage = matches!(item.what, What::Part(Kind::Thought | Kind::Host));
        match self {
            Filter::Default => !is_backstage,
            Filter::NoTools => !is_backstage && !item.is_call(),
            Filter::ToolsOnly => item.is_call(),
            Filter::UserOnly => item.starts_turn,
            Filter::Labeled => item.label.is_some(),
            Filter::All => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub branch: usize,
    pub depth: u16,
    pub kind: RowKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RowKind {
    Item(usize),
    /// A prompt with steps to show. `items` are the turn's, and `steps` counts those that the filter lets through.
    Turn {
        items: Range<usize>,
        steps: u32,
        is_open: bool,
    },
    Header {
        is_open: bool,
    },
    /// The way back to a branch that this one came from.
    Ancestor,
    /// What follows is not in the current branch's context.
    Divider,
    JustBranched,
}

impl Row {
    pub fn place(&self) -> Option<usize> {
        match &self.kind {
            RowKind::Item(place) | RowKind::Turn { items: Range { start: place, .. }, .. } => Some(*place),
            _ => None,
        }
    }

    pub fn item<'a>(&self, tree: &'a Tree) -> Option<&'a Item> {
        Some(&tree.branches[self.branch].items[self.place()?])
    }

    /// The places of the items that it stands for: a closed turn's are all of the turn's.
    pub fn span(&self) -> Range<usize> {
        match &self.kind {
            RowKind::Turn { items, is_open: false, .. } => items.clone(),
            _ => self.place().map_or(0..0, |place| place..place + 1),
        }
    }

    pub fn items<'a>(&self, tree: &'a Tree) -> &'a [Item] {
        &tree.branches[self.branch].items[self.span()]
    }

    pub fn is_branch(&self) -> bool {
        matches!(self.kind, RowKind::Header { .. } | RowKind::Ancestor)
    }

    pub fn is_closed_turn(&self) -> bool {
        matches!(self.kind, RowKind::Turn { is_open: false, .. })
    }

    pub fn takes_cursor(&self) -> bool {
        !matches!(self.kind, RowKind::Divider | RowKind::JustBranched)
    }

    pub fn spot(&self, tree: &Tree) -> Spot {
        let item = self.item(tree).map(|item| (item.part, item.what));
        Spot { branch: tree.branches[self.branch].key, item, is_ancestor: self.kind == RowKind::Ancestor }
    }
}

/// Names a row across changes to the tree and to the outline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    pub branch: i64,
    pub item: Option<(PartId, What)>,
    /// A branch can have a row that leads back to it, as well as its header.
    pub is_ancestor: bool,
}

/// The user's choices of what to see.
#[derive(Default)]
pub struct Outline {
    pub filter: Filter,
    pub query: Option<Regex>,
    /// The parts that hold the query further in than their row shows, by branch key.
    pub found: HashSet<(i64, PartId)>,
    /// Whether all turns are open, after `zr` or `zm`.
    pub all_open: Option<bool>,
    /// By branch key, and for a turn by its number too.
    pub open_turns: HashMap<(i64, u32), bool>,
    pub open_branches: HashMap<i64, bool>,
}

pub fn query(text: &str) -> Option<Regex> {
    let literal = Some(regex::escape(text.trim())).filter(|literal| !literal.is_empty())?;
    RegexBuilder::new(&literal).case_insensitive(true).build().ok()
}

impl Outline {
    fn shows(&self, branch: &Branch, item: &Item) -> bool {
        let holds = |query: &Regex| {
            query.is_match(&item.text)
                || self.found.contains(&(branch.key, item.part)) && !item.is_record()
                || item.label.as_ref().is_some_and(|label| query.is_match(label))
        };
        self.filter.shows(item) && self.query.as_ref().is_none_or(holds)
    }

    /// Whether the rows are picked out from all over the tree, so that no fold may hide one.
    fn is_sifting(&self) -> bool {
        self.query.is_some() || self.filter == Filter::Labeled
    }

    /// With `unfolded`, every turn is open whatever the user chose.
    pub fn rows(&self, tree: &Tree, unfolded: bool) -> Vec<Row> {
        let mut layout = Layout { outline: self, tree, path: tree.path(tree.here), unfolded, rows: Vec::new() };
        if !tree.branches.is_empty() {
            layout.branch(0, 0);
        }
        let Layout { mut rows, path, .. } = layout;
        let ancestors = path.iter().rev().skip(1).filter(|_| self.query.is_none());
        rows.extend(ancestors.map(|&(branch, _)| Row { branch, depth: 0, kind: RowKind::Ancestor }));
        rows
    }
}

struct Layout<'a> {
    outline: &'a Outline,
    tree: &'a Tree,
    path: Vec<(usize, u32)>,
    unfolded: bool,
    rows: Vec<Row>,
}

impl Layout<'_> {
    fn branch(&mut self, branch: usize, depth: u16) {
        let (tree, outline) = (self.tree, self.outline);
        let items = &tree.branches[branch].items;
        let mut forks: Vec<_> =
            (0..tree.branches.len()).filter(|fork| tree.branches[*fork].parent == Some(branch)).collect();
        forks.sort_by_key(|fork| tree.branches[*fork].shared);
        let mut forks = forks.into_iter().peekable();
        let mut path_ends = self.path.iter().find(|(on_path, _)| *on_path == branch).map(|(_, end)| *end);
        let mut hidden_until = 0;
        for (place, item) in items.iter().enumerate() {
            while let Some(fork) = forks.next_if(|fork| tree.branches[*fork].shared <= item.part.message) {
                self.fork(fork, depth);
            }
            if place < hidden_until && !item.is_record() || !outline.shows(&tree.branches[branch], item) {
                continue;
            }
            if path_ends.take_if(|end| *end <= item.part.message).is_some() {
                self.rows.push(Row { branch, depth, kind: RowKind::Divider });
            }
            let kind = self.turn(branch, place, path_ends.unwrap_or(u32::MAX)).unwrap_or(RowKind::Item(place));
            if let RowKind::Turn { items, is_open: false, .. } = &kind {
                hidden_until = items.end;
            }
            self.rows.push(Row { branch, depth, kind });
        }
        forks.for_each(|fork| self.fork(fork, depth));
    }

    /// It ends early where the current branch leaves it, at message `limit`.
    fn turn(&self, branch: usize, start: usize, limit: u32) -> Option<RowKind> {
        let (outline, items) = (self.outline, &self.tree.branches[branch].items);
        if !items[start].starts_turn || outline.is_sifting() {
            return None;
        }
        let rest = items[start + 1..].iter().take_while(|item| !item.starts_turn && item.part.message < limit);
        let end = start + 1 + rest.clone().count();
        let steps = rest.filter(|item| !item.is_record() && outline.filter.shows(item)).count() as u32;
        let chosen = outline.open_turns.get(&(self.tree.branches[branch].key, items[start].turn)).copied();
        let is_current = branch == self.tree.here && end == items.len();
        let is_open = self.unfolded || chosen.or(outline.all_open).unwrap_or(is_current);
        (steps > 0).then_some(RowKind::Turn { items: start..end, steps, is_open })
    }

    fn fork(&mut self, branch: usize, depth: u16) {
        let is_sifting = self.outline.is_sifting();
        let fork = &self.tree.branches[branch];
        let chosen = self.outline.open_branches.get(&fork.key).copied();
        let is_open = is_sifting || chosen.unwrap_or(self.path.iter().any(|(on_path, _)| *on_path == branch));
        let header = self.rows.len();
        self.rows.push(Row { branch, depth, kind: RowKind::Header { is_open } });
        if is_open {
            self.branch(branch, depth + 1);
        }
        let is_bare = self.rows.len() == header + 1;
        if is_sifting && is_bare && !self.outline.query.as_ref().is_some_and(|query| query.is_match(&fork.name)) {
            self.rows.pop();
        } else if is_open && !is_sifting && fork.items.is_empty() {
            self.rows.insert(header + 1, Row { branch, depth: depth + 1, kind: RowKind::JustBranched });
        }
    }
}
