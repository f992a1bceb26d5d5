//! Where a jump or a branch from the cursor's row leads, and what it leaves behind.

use secateur_core::branch::Landed;
use secateur_core::tokens::estimate;

use super::Screen;
use crate::dialog::Dialog;
use crate::intent::{Intent, Move};
use crate::model::{Item, Seen};
use crate::paint::{counts, size};
use crate::questions::{self, NO_ROW};
use crate::source::Answer;

impl Screen {
    /// Where going to the cursor's row leads, and what that is called. `None` at the current branch's end.
    pub(super) fn destination(&self) -> Option<(Move, String)> {
        let (row, tree) = (self.row()?, &self.tree);
        let branch = &tree.branches[row.branch];
        let last_said = branch.items.iter().rfind(|item| !item.is_record());
        let is_last = |item: &Item| last_said.is_none_or(|last| last.part.message <= item.part.message);
        let (fork, name, what) = match row.item(tree) {
            Some(item) if item.starts_turn => {
                (Some(item.part.message), format!("redo T{}", item.turn), "fork & prefill this turn".to_owned())
            }
            Some(item) if !is_last(item) => {
                (Some(item.part.message + 1), format!("from T{}", item.turn), "fork after this step".to_owned())
            }
            _ if row.branch == tree.here => return None,
            _ => (None, String::new(), format!("switch to {}", branch.name)),
        };
        let leaves_from = branch.common.min(fork.unwrap_or(u32::MAX));
        let prefill = row.item(tree).is_some_and(|item| item.starts_turn);
        Some((Move { session: branch.session.clone(), fork, name, prefill, leaves_from, ..Move::default() }, what))
    }

    /// The host forks only what its undo has left, so only the first undone prompt can be gone back to.
    fn check_not_undone(&self, forks_before: bool) -> Answer<()> {
        let is_undone = |item: &Item| item.seen == Seen::Outside && !item.is_record();
        let Some(row) = self.row().filter(|row| row.branch == self.tree.here) else { return Ok(()) };
        let copied = row.place().map_or(0, |place| place + usize::from(!forks_before));
        let last = self.tree.branches[row.branch].items[..copied].last();
        match last.is_some_and(is_undone) {
            true => Err("OpenCode's /undo has taken that back. Use /redo there first.".into()),
            false => Ok(()),
        }
    }

    /// The records in this branch's context that a move does not find where it leads.
    fn records_left(&self, to: &Move) -> Vec<&Landed> {
        let theirs = self.row().map_or(&[][..], |row| &self.tree.branches[row.branch].records);
        let theirs = || theirs.iter().filter(|landed| landed.anchor <= to.fork.unwrap_or(u32::MAX));
        let is_there = |ours: &Landed| theirs().any(|landed| landed.record == ours.record);
        self.tree.records().iter().filter(|ours| !ours.retired && !is_there(ours)).collect()
    }

    pub(super) fn go(&mut self) -> Answer<Option<Intent>> {
        let Some((mut to, what)) = self.destination() else { return Ok(Some(Intent::Close)) };
        self.check_not_undone(to.prefill)?;
        let is_left = |item: &&Item| item.part.message >= to.leaves_from && item.is_said_here();
        let said: Vec<_> = self.tree.current_history().filter(is_left).collect();
        let records = self.records_left(&to);
        if said.is_empty() && records.is_empty() {
            return Ok(Some(Intent::Move(to)));
        }
        let kinds = counts(&[(said.chunk_by(|a, b| a.turn == b.turn).count(), "turn"), (records.len(), "record")]);
        let sizes = said.iter().map(|item| item.tokens);
        let tokens = size(sizes.chain(records.iter().map(|landed| estimate(&landed.record.text))).sum());
        to.leaves_records = records.iter().map(|landed| landed.number).collect();
        to.leaves = format!("{} · ~{tokens}", kinds.join(" and "));
        let from = &self.tree.branches[self.tree.here].name;
        self.dialog = Some(questions::jump(to, &what, from, self.asks_for_summary));
        Ok(None)
    }

    pub(super) fn branch_dialog(&self) -> Answer<Dialog> {
        self.check_not_undone(false)?;
        let row = self.row().ok_or(NO_ROW)?;
        let branch = &self.tree.branches[row.branch];
        // A branch that ends in a prompt would leave it unanswered, so a turn's row stands for the whole turn.
        let turn = row.item(&self.tree).filter(|item| item.starts_turn).map(|item| item.turn);
        let last = turn
            .and_then(|turn| branch.items.iter().rfind(|item| item.turn == turn && !item.is_record()))
            .or(row.item(&self.tree));
        let fork = Some(last.map_or(u32::MAX, |item| item.part.message + u32::from(!item.is_record())));
        let lead = match last {
            Some(item) => format!("A copy of {} up to this point in T{}.", branch.name, item.turn),
            None => format!("A copy of all of {}.", branch.name),
        };
        Ok(questions::branch(Move { session: branch.session.clone(), fork, ..Move::default() }, &lead))
    }
}
