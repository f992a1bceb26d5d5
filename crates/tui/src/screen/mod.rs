//! All that the screen remembers while it is open. The modules under this one change it and draw it.

mod act;
mod crop;
mod draw;
mod input;
mod jump;
mod motion;
mod mouse;
mod panel;
#[cfg(test)]
mod tests;

use ratatui::layout::Rect;
use secateur_core::transcript::Millis;

use crate::dialog::Dialog;
use crate::inspector::Inspector;
use crate::keys::{Keymap, Pending};
use crate::model::{Item, Seen, Tree};
use crate::outline::{Outline, Row, RowKind, Spot};
use crate::panels::{Panel, PanelKind};
use crate::questions;
use crate::scroll::Scroll;
use crate::source::{Answer, Source};
use crop::Cropping;
use draw::Lanes;
use mouse::Zones;

pub use input::Input;
pub use mouse::Mouse;

pub struct Screen {
    tree: Tree,
    keymap: Keymap,
    asks_for_summary: bool,
    outline: Outline,
    rows: Vec<Row>,
    scroll: Scroll,
    pending: Pending,
    /// The search, while it is being typed.
    search: Option<tui_input::Input>,
    search_text: String,
    cropping: Option<Cropping>,
    lanes: Option<Lanes>,
    inspector: Option<Inspector>,
    help: Option<Scroll>,
    panel: Option<Panel>,
    dialog: Option<Dialog>,
    /// It was opened for one dialog or panel, and closes with that.
    is_errand: bool,
    /// The reply to the last action.
    message: Option<Answer<String>>,
    work: Option<Work>,
    zones: Zones,
}

/// Something that the host is doing for us.
struct Work {
    what: String,
    since: Millis,
    draft: String,
    can_cancel: bool,
}

/// What a screen opens with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Tree,
    /// Nothing but the progress of a command.
    Progress,
    Decisions,
    Panel,
    Branch,
    Merge,
    Label,
    Profile,
    Resume,
    Purge,
}

impl Screen {
    pub fn new(tree: Tree, keymap: Keymap, asks_for_summary: bool, size: Rect) -> Screen {
        let mut screen = Screen {
            tree,
            keymap,
            asks_for_summary,
            outline: Outline::default(),
            rows: Vec::new(),
            scroll: Scroll::default(),
            pending: Pending::default(),
            search: None,
            search_text: String::new(),
            cropping: None,
            lanes: None,
            inspector: None,
            help: None,
            panel: None,
            dialog: None,
            is_errand: false,
            message: None,
            work: None,
            zones: Zones { screen: size, ..Zones::default() },
        };
        screen.lay_out(None);
        screen
    }

    /// Fails where there is nothing to open, as with a merge on a trunk.
    pub fn start(&mut self, start: Start, source: &dyn Source) -> Answer<()> {
        self.is_errand = start != Start::Tree;
        match start {
            Start::Tree | Start::Progress => {}
            Start::Decisions => self.open_panel(PanelKind::Decisions, source)?,
            Start::Panel => self.open_panel(PanelKind::Context, source)?,
            _ if self.tree.branches.is_empty() => return Err("There are no messages yet. Send a prompt first.".into()),
            Start::Branch => self.dialog = Some(self.branch_dialog()?),
            Start::Merge => self.dialog = Some(questions::merge(&self.tree)?),
            Start::Label => self.dialog = Some(questions::newest_label(&self.tree)?),
            Start::Profile => self.dialog = Some(questions::profile(&self.tree.profiles, self.tree.profile.as_deref())),
            Start::Resume => self.dialog = Some(questions::resume()),
            Start::Purge => self.dialog = Some(questions::purge(&self.tree)?),
        }
        Ok(())
    }

    /// Whether it was opened for a dialog that is now gone.
    pub fn has_run_its_errand(&self) -> bool {
        self.is_errand && self.dialog.is_none() && self.panel.is_none() && self.work.is_none()
    }

    /// Shows the tree as it is now, with the cursor where it was. One at the end follows what is new.
    pub fn reload(&mut self, tree: Tree, source: &dyn Source) {
        let key = |tree: &Tree| tree.current().map(|here| here.key);
        let is_in_use = self.dialog.is_some() || self.inspector.is_some() || self.cropping.is_some();
        let follows = !is_in_use && self.end() == Some(self.scroll.cursor);
        let is_same_branch = key(&tree) == key(&self.tree);
        let spot = self.spot().filter(|_| !follows && is_same_branch);
        // On another branch, the marks' numbers name other parts.
        self.cropping.take_if(|_| !is_same_branch);
        self.price_marks(source);
        self.tree = tree;
        self.lay_out(spot);
        self.inspector.iter_mut().for_each(Inspector::forget);
        if let Err(error) = self.refresh_panel(source) {
            self.fail(error);
        }
    }

    pub fn say(&mut self, message: impl Into<String>) {
        self.message = Some(Ok(message.into()));
    }

    pub fn fail(&mut self, message: impl Into<String>) {
        self.message = Some(Err(message.into()));
    }

    /// Shows progress, and takes no key but the one that cancels, until `rest`.
    pub fn wait(&mut self, what: String, can_cancel: bool, now: Millis) {
        let since = self.work.as_ref().map_or(now, |work| work.since);
        self.work = Some(Work { what, since, draft: String::new(), can_cancel });
    }

    /// Takes in more of the draft that is under way.
    pub fn progress(&mut self, more: &str) {
        self.work.iter_mut().for_each(|work| work.draft.push_str(more));
    }

    pub fn rest(&mut self) {
        self.work = None;
    }

    /// `problem` says why the record did not land as it is.
    pub fn review(&mut self, record: &str, problem: Option<&str>, has_editor: bool, is_tournament: bool) {
        self.dialog = Some(questions::review(record, problem, has_editor, is_tournament));
    }

    /// For a merge without a model, where there is no editor.
    pub fn ask_for_record(&mut self) {
        self.dialog = Some(questions::outcome(false));
    }

    fn row(&self) -> Option<&Row> {
        self.rows.get(self.scroll.cursor)
    }

    fn item(&self) -> Option<&Item> {
        self.row()?.item(&self.tree)
    }

    fn spot(&self) -> Option<Spot> {
        Some(self.row()?.spot(&self.tree))
    }

    fn inspector_fills(&self) -> bool {
        self.inspector.as_ref().is_some_and(|inspector| inspector.fills(self.zones.screen.width))
    }

    /// The current branch's last row.
    fn end(&self) -> Option<usize> {
        let is_undone = |row: &Row| row.item(&self.tree).is_some_and(|item| item.seen == Seen::Outside);
        self.rows.iter().rposition(|row| row.branch == self.tree.here && row.takes_cursor() && !is_undone(row))
    }

    /// Lays the rows out again, and keeps the cursor on its row.
    fn rearrange(&mut self, change: impl FnOnce(&mut Screen)) {
        let spot = self.spot();
        change(self);
        self.lay_out(spot);
    }

    /// The cursor goes to `spot`, to the nearest row before it in its branch, or else to the current branch's end.
    fn lay_out(&mut self, spot: Option<Spot>) {
        self.rows = self.outline.rows(&self.tree, self.cropping.is_some());
        let first = || self.rows.iter().position(Row::takes_cursor);
        let cursor = spot.and_then(|spot| self.nearest(spot)).or_else(|| self.end()).or_else(first);
        self.scroll.keep_in_place(cursor.unwrap_or(0), self.rows.len());
    }

    fn nearest(&self, spot: Spot) -> Option<usize> {
        let tree = &self.tree;
        let is_own = |row: &Row| row.takes_cursor() && tree.branches[row.branch].key == spot.branch;
        let part = spot.item.map(|(part, _)| part);
        let is_before = |row: &Row| row.kind != RowKind::Ancestor && row.item(tree).map(|item| item.part) <= part;
        let exact = self.rows.iter().position(|row| is_own(row) && row.spot(tree) == spot);
        let before = || self.rows.iter().rposition(|row| is_own(row) && is_before(row));
        exact.or_else(before).or_else(|| self.rows.iter().position(is_own))
    }
}
