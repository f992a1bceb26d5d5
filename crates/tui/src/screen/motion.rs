//! Moving through the outline, and folding it.

use super::Screen;
use crate::keys::Command;
use crate::outline::{Row, RowKind, Spot};

impl Screen {
    /// Says whether the command is one that moves or folds.
    pub(super) fn navigate(&mut self, command: Command) -> bool {
        let from = self.scroll.cursor;
        let starts_turn = |row: &Row| row.item(&self.tree).is_some_and(|item| item.starts_turn);
        let forward = matches!(command, Command::NextTurn | Command::NextBranch | Command::NextFold);
        match command {
            Command::PrevTurn | Command::NextTurn => self.scroll.seek(&self.rows, forward, starts_turn),
            Command::PrevBranch | Command::NextBranch => self.scroll.seek(&self.rows, forward, Row::is_branch),
            Command::PrevFold | Command::NextFold => self.scroll.seek(&self.rows, forward, Row::is_closed_turn),
            Command::SearchPrev | Command::SearchNext => self.next_match(command == Command::SearchNext),
            Command::FoldToggle => self.fold_turn(|is_open| !is_open),
            Command::FoldOpen | Command::FoldClose => self.fold_turn(|_| command == Command::FoldOpen),
            Command::FoldOpenAll | Command::FoldCloseAll => {
                self.rearrange(|screen| {
                    screen.outline.all_open = Some(command == Command::FoldOpenAll);
                    screen.outline.open_turns.clear();
                });
            }
            Command::Unfold | Command::Toggle if self.row().is_some_and(Row::is_closed_turn) => {
                self.fold_turn(|_| true)
            }
            Command::Unfold => self.fold_branch(|_| true),
            Command::Fold => self.fold_branch(|_| false),
            Command::Toggle => self.fold_branch(|is_open| !is_open),
            _ if self.scroll.steer(command) => self.settle(self.scroll.cursor >= from),
            _ => return false,
        }
        true
    }

    /// Moves off a row that takes no cursor.
    pub(super) fn settle(&mut self, forward: bool) {
        for forward in [forward, !forward] {
            if self.row().is_some_and(|row| !row.takes_cursor()) {
                self.scroll.seek(&self.rows, forward, Row::takes_cursor);
            }
        }
    }

    /// While a search holds, every item that is shown is a match.
    fn next_match(&mut self, forward: bool) {
        if self.outline.query.is_none() {
            return self.say("There is no search to repeat.");
        }
        let (cursor, length) = (self.scroll.cursor, self.rows.len());
        let mut around = (1..=length).map(|step| (cursor + if forward { step } else { length - step }) % length);
        self.scroll.cursor = around.find(|at| self.rows[*at].place().is_some()).unwrap_or(cursor);
    }

    /// From a step, that is the turn which owns it.
    fn fold_turn(&mut self, opens: impl Fn(bool) -> bool) {
        let Some((branch, place)) = self.row().and_then(|row| Some((row.branch, row.place()?))) else { return };
        let owner = self.rows[..=self.scroll.cursor].iter().rev().find_map(|row| match &row.kind {
            RowKind::Turn { items, is_open, .. } if row.branch == branch && items.contains(&place) => {
                Some((row, *is_open))
            }
            _ => None,
        });
        let Some((row, is_open)) = owner else { return };
        let (spot, turn) = (row.spot(&self.tree), row.item(&self.tree).map_or(0, |item| item.turn));
        self.outline.open_turns.insert((spot.branch, turn), opens(is_open));
        self.lay_out(if opens(is_open) { self.spot() } else { Some(spot) });
    }

    /// From a row within a branch, that is the branch.
    fn fold_branch(&mut self, opens: impl Fn(bool) -> bool) {
        let Some(row) = self.row().filter(|row| row.kind != RowKind::Ancestor) else { return };
        let (branch, is_open) = (&self.tree.branches[row.branch], row.kind != RowKind::Header { is_open: false });
        if branch.parent.is_some() && opens(is_open) != is_open {
            self.outline.open_branches.insert(branch.key, !is_open);
            self.lay_out(Some(Spot { branch: branch.key, item: None, is_ancestor: false }));
        }
    }
}
