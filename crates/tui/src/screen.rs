//! All that the screen remembers while it is open.

use ratatui::layout::Rect;
use secateur_core::transcript::Millis;

use crate::crop::Cropping;
use crate::dialog::Dialog;
use crate::draw::Lanes;
use crate::inspector::Inspector;
use crate::intent::{Answer, Intent, Source};
use crate::keys::{Command, Keymap, Pending};
use crate::list::Scroll;
use crate::model::{Item, Seen, Tree};
use crate::outline::{Outline, Row, RowKind, Spot};
use crate::panels::{Panel, PanelKind};

pub struct Screen {
    pub(crate) tree: Tree,
    pub(crate) keymap: Keymap,
    pub(crate) asks_for_summary: bool,
    pub(crate) outline: Outline,
    pub(crate) rows: Vec<Row>,
    pub(crate) scroll: Scroll,
    pub(crate) pending: Pending,
    /// The search, while it is being typed.
    pub(crate) search: Option<tui_input::Input>,
    pub(crate) search_text: String,
    pub(crate) cropping: Option<Cropping>,
    pub(crate) lanes: Option<Lanes>,
    pub(crate) inspector: Option<Inspector>,
    pub(crate) help: Option<Scroll>,
    pub(crate) panel: Option<Panel>,
    pub(crate) dialog: Option<Dialog>,
    /// It was opened for one dialog or panel, and closes with that.
    pub(crate) is_errand: bool,
    /// The reply to the last action, and whether it is an error.
    pub(crate) message: Option<(String, bool)>,
    pub(crate) work: Option<Work>,
    pub(crate) zones: Zones,
}

/// Something that the host is doing for us.
pub(crate) struct Work {
    pub what: String,
    pub since: Millis,
    pub draft: String,
    pub can_cancel: bool,
}

/// Where things were last drawn, for the mouse.
#[derive(Default)]
pub(crate) struct Zones {
    pub screen: Rect,
    pub rows: Rect,
    pub inspector: Rect,
    pub help: Rect,
    pub options: Rect,
    pub buttons: Vec<(Rect, Command)>,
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
            Start::Merge => self.dialog = Some(self.merge_dialog()?),
            Start::Label => self.dialog = Some(self.newest_label_dialog()?),
            Start::Profile => {
                self.dialog = Some(crate::act::profile_dialog(&self.tree.profiles, self.tree.profile.as_deref()))
            }
            Start::Resume => self.dialog = Some(crate::act::resume_dialog()),
            Start::Purge => self.dialog = Some(crate::act::purge_dialog(&self.tree)?),
        }
        Ok(())
    }

    /// Whether it was opened for a dialog that is now gone.
    pub fn has_run_its_errand(&self) -> bool {
        self.is_errand && self.dialog.is_none() && self.panel.is_none() && self.work.is_none()
    }

    /// Shows the tree as it is now, with the cursor where it was. One at the end follows what is new.
    pub fn reload(&mut self, tree: Tree, source: &dyn Source) {
        let key = |tree: &Tree| tree.branches.get(tree.here).map(|here| here.key);
        let is_in_use = self.dialog.is_some() || self.inspector.is_some() || self.cropping.is_some();
        let follows = !is_in_use && self.end() == Some(self.scroll.cursor);
        let spot = self.spot().filter(|_| !follows && key(&tree) == key(&self.tree));
        self.tree = tree;
        self.lay_out(spot);
        self.inspector.iter_mut().for_each(Inspector::forget);
        if let Err(error) = self.refresh_panel(source) {
            self.fail(error);
        }
    }

    pub fn say(&mut self, message: impl Into<String>) {
        self.message = Some((message.into(), false));
    }

    pub fn fail(&mut self, message: impl Into<String>) {
        self.message = Some((message.into(), true));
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
        self.dialog = Some(crate::act::review_dialog(record, problem, has_editor, is_tournament));
    }

    /// For a merge without a model, where there is no editor.
    pub fn ask_for_record(&mut self) {
        self.dialog = Some(crate::act::outcome_dialog(false));
    }

    pub(crate) fn row(&self) -> Option<&Row> {
        self.rows.get(self.scroll.cursor)
    }

    pub(crate) fn item(&self) -> Option<&Item> {
        self.row()?.item(&self.tree)
    }

    pub(crate) fn spot(&self) -> Option<Spot> {
        Some(self.row()?.spot(&self.tree))
    }

    /// The current branch's last row.
    fn end(&self) -> Option<usize> {
        let is_undone = |row: &Row| row.item(&self.tree).is_some_and(|item| item.seen == Seen::Outside);
        self.rows.iter().rposition(|row| row.branch == self.tree.here && row.takes_cursor() && !is_undone(row))
    }

    /// Lays the rows out again, and keeps the cursor on its row.
    pub(crate) fn rearrange(&mut self, change: impl FnOnce(&mut Screen)) -> Option<Intent> {
        let spot = self.spot();
        change(self);
        self.lay_out(spot);
        None
    }

    /// The cursor goes to `spot`, to the nearest row before it in its branch, or else to the current branch's end.
    pub(crate) fn lay_out(&mut self, spot: Option<Spot>) {
        self.rows = self.outline.rows(&self.tree, self.cropping.is_some());
        let (tree, rows) = (&self.tree, &self.rows);
        let nearest = |spot: Spot| {
            let own = || {
                rows.iter()
                    .enumerate()
                    .filter(|(_, row)| row.takes_cursor() && tree.branches[row.branch].key == spot.branch)
            };
            let part = |row: &Row| row.item(tree).map(|item| item.part);
            let exact = own().find(|(_, row)| row.spot(tree) == spot);
            let before = || {
                own().rfind(|(_, row)| row.kind != RowKind::Ancestor && part(row) <= spot.item.map(|(part, _)| part))
            };
            exact.or_else(before).or_else(|| own().next()).map(|(at, _)| at)
        };
        let end = || self.end();
        let cursor =
            spot.and_then(nearest).or_else(end).or_else(|| rows.iter().position(Row::takes_cursor)).unwrap_or(0);
        self.scroll.keep_in_place(cursor, rows.len());
    }
}
