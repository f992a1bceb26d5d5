//! What the user can do to a row, and the questions that come first.

use secateur_core::branch::{Landed, Status};
use secateur_core::text::count;
use secateur_core::tokens::estimate;

use crate::dialog::{Dialog, Next, choice};
use crate::intent::{Answer, Intent, Move, Source};
use crate::model::{Item, Seen, Tree, What};
use crate::outline::FILTERS;
use crate::paint::size;
use crate::screen::Screen;

const PROMISE: &str = "No transcript is rewritten, and undo takes it back.";
const NO_ROW: &str = "There is no message here.";

impl Screen {
    /// Where going to the cursor's row leads, and what that is called. `None` at the current branch's end.
    pub(crate) fn destination(&self) -> Option<(Move, String)> {
        let (row, tree) = (self.row()?, &self.tree);
        let branch = &tree.branches[row.branch];
        let is_last = |item: &Item| {
            branch
                .items
                .iter()
                .rfind(|last| !last.is_record())
                .is_none_or(|last| last.part.message <= item.part.message)
        };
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

    pub(crate) fn go(&mut self) -> Answer<Option<Intent>> {
        let Some((mut to, what)) = self.destination() else { return Ok(Some(Intent::Close)) };
        self.check_not_undone(to.prefill)?;
        let history = self.tree.history(self.tree.here).map(|(_, _, item)| item);
        let said: Vec<_> = history
            .filter(|item| item.part.message >= to.leaves_from && item.seen != Seen::Outside && !item.is_record())
            .collect();
        let records = self.records_left(&to);
        if said.is_empty() && records.is_empty() {
            return Ok(Some(Intent::Move(to)));
        }
        let kinds = [(said.chunk_by(|a, b| a.turn == b.turn).count(), "turn"), (records.len(), "record")];
        let kinds = kinds.into_iter().filter(|(n, _)| *n > 0).map(|(n, kind)| count(n as u64, kind));
        let sizes = said.iter().map(|item| item.tokens);
        let tokens = size(sizes.chain(records.iter().map(|landed| estimate(&landed.record.text))).sum());
        to.leaves_records = records.iter().map(|landed| landed.number).collect();
        to.leaves = format!("{} · ~{tokens}", kinds.collect::<Vec<_>>().join(" and "));
        let title = what[..1].to_uppercase() + &what[1..];
        let lead = format!("{} stay behind on {}.", to.leaves, self.tree.branches[self.tree.here].name);
        let with = |summary: Option<String>| Intent::Move(Move { summary, ..to.clone() });
        self.dialog = Some(if self.asks_for_summary {
            let all = if to.fork.is_some() {
                "Summarize everything below this point"
            } else {
                "Summarize what you are leaving"
            };
            let chosen = to.clone();
            let focus = Dialog::line("What should the summary focus on?", "", "", move |focus| {
                Intent::Move(Move { summary: Some(focus), ..chosen }).into()
            });
            let options = vec![
                choice("No summary", format!("drop the {}", to.leaves), with(None)),
                choice(all, "one model call", with(Some(String::new()))),
                choice("Summarize with a custom prompt", "you name the focus", focus),
            ];
            Dialog::menu(title, lead, options)
        } else {
            Dialog::confirm(title, lead, "Go", with(None))
        });
        Ok(None)
    }

    pub(crate) fn branch_dialog(&self) -> Answer<Dialog> {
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
        let to = Move { session: branch.session.clone(), fork, ..Move::default() };
        Ok(Dialog::line("Name the branch", &lead, "", move |name| {
            if name.is_empty() {
                return Next::Nothing;
            }
            let lead = "provider/model, or nothing to keep the current one.";
            Dialog::line("Model for this branch", lead, "", move |model| {
                Intent::Move(Move { name, model, ..to }).into()
            })
            .into()
        }))
    }

    pub(crate) fn merge_dialog(&self) -> Answer<Dialog> {
        let here = self.tree.branches.get(self.tree.here).ok_or(NO_ROW)?;
        let parent =
            &self.tree.branches[here.parent.ok_or("This session is a trunk, so it has nothing to merge into.")?];
        if matches!(here.status, Status::Squashed | Status::Rejected) {
            return Err(format!("This branch is already {}. Undo opens it again.", here.status));
        }
        let note = Dialog::line("Why is it rejected?", "The note stays in the tree, and may be empty.", "", |note| {
            Intent::run(["merge", &format!("--discard={note}")]).into()
        });
        let mut options = vec![
            choice("Squash", "a model drafts a ◆ record, and you confirm it", Intent::run(["merge"])),
            choice("Squash without a model", "you write the record", Intent::WriteRecord),
            choice("Discard", "rejected; nothing lands", note),
        ];
        let rivals = self.tree.open_siblings() as u64;
        let about = format!("keep this one, and reject {}", count(rivals, "sibling"));
        options.extend((rivals > 0).then(|| choice("Tournament", about, Intent::run(["merge", "--tournament"]))));
        Ok(Dialog::menu(format!("Merge ⎇ {} into {}", here.name, parent.name), PROMISE, options))
    }

    pub(crate) fn label_dialog(&self) -> Answer<Dialog> {
        let (row, item) = self.row().zip(self.item().filter(|item| !item.is_record())).ok_or(NO_ROW)?;
        self.label_dialog_for(row.branch, item)
    }

    /// For the newest message in this branch's context, whatever row is last.
    pub(crate) fn newest_label_dialog(&self) -> Answer<Dialog> {
        let history = self.tree.history(self.tree.here);
        let said = history.filter(|(_, _, item)| !item.is_record() && item.seen != Seen::Outside);
        let (branch, _, item) = said.last().ok_or(NO_ROW)?;
        self.label_dialog_for(branch, item)
    }

    fn label_dialog_for(&self, branch: usize, item: &Item) -> Answer<Dialog> {
        let branch = &self.tree.branches[branch];
        let (session, message) = (branch.session.clone(), item.part.message);
        let label = branch.items.iter().filter(|item| item.part.message == message).find_map(|item| item.label.clone());
        let had_one = label.is_some();
        Ok(Dialog::line("Label this message", "An empty label removes it.", &label.unwrap_or_default(), move |text| {
            if text.is_empty() && !had_one { Next::Nothing } else { Intent::Label { session, message, text }.into() }
        }))
    }

    pub(crate) fn filter_dialog(&self) -> Dialog {
        let options = FILTERS.map(|(filter, name, about)| choice(name, about, Next::Filter(filter)));
        Dialog::menu("Filter", "", options.into()).starting_at(self.outline.filter as usize)
    }

    /// The cursor's row as a target of `pin` and `restore`. A closed turn is the whole turn.
    fn target(&self) -> Answer<(String, &Item)> {
        let (row, item) = self.row().zip(self.item()).ok_or(NO_ROW)?;
        match item.seen {
            _ if item.is_record() => Err("A record outlives every fold as it is.".into()),
            Seen::Outside => Err("That is not in this branch's context.".into()),
            Seen::Unsent => Err("That has not been sent yet, so it goes whole with the next request.".into()),
            _ if row.is_closed_turn() => Ok((format!("t{}", item.turn), item)),
            _ => Ok((item.part.to_string(), item)),
        }
    }

    pub(crate) fn pin(&self) -> Answer<Intent> {
        let (target, item) = self.target()?;
        Ok(Intent::run([if matches!(item.seen, Seen::Pinned(_)) { "unpin" } else { "pin" }, &target]))
    }

    pub(crate) fn restore(&self) -> Answer<Intent> {
        let (target, _) = self.target()?;
        let items = self.row().map_or(&[][..], |row| &self.tree.branches[row.branch].items[row.span()]);
        match items.iter().any(|item| item.seen.is_covered()) {
            true => Ok(Intent::run(["restore", &target])),
            false => Err("That is in the prompt already.".into()),
        }
    }

    pub(crate) fn copy(&self, source: &dyn Source) -> Answer<Intent> {
        let branch = &self.tree.branches[self.row().ok_or(NO_ROW)?.branch];
        Ok(Intent::Copy(match self.item().map(|item| (item.what, item.part)) {
            Some((What::Part(_), part)) => source.detail(&branch.session, part, false)?.body,
            Some((What::Decision(number) | What::Summary(number), _)) => source.record(&branch.session, number)?,
            None => branch.session.clone(),
        }))
    }
}

pub fn review_dialog(record: &str, problem: Option<&str>, has_editor: bool, is_tournament: bool) -> Dialog {
    let mut options = Vec::new();
    options.extend(problem.is_none().then(|| choice("Land this record", PROMISE, Intent::Approve)));
    options.push(match has_editor {
        true => choice("Edit it", "in $EDITOR", Intent::Revise),
        false => choice("Write my own", "set $EDITOR to edit a draft", outcome_dialog(is_tournament)),
    });
    options.push(choice("Cancel", "the branch stays open", Next::Nothing));
    Dialog::menu(
        "◆ Decision record",
        problem.map_or(record.to_owned(), |problem| format!("{problem}\n\n{record}")),
        options,
    )
}

pub fn outcome_dialog(is_tournament: bool) -> Dialog {
    Dialog::line("Outcome", "What did the branch conclude?", "", move |outcome| {
        if outcome.is_empty() {
            return Next::Nothing;
        }
        let merge = move |why: String| {
            let mut words = vec!["merge".to_owned(), format!("--outcome={outcome}"), format!("--why={why}")];
            words.extend(is_tournament.then(|| "--tournament".to_owned()));
            Intent::Run(words).into()
        };
        Dialog::line("Why", PROMISE, "", merge).into()
    })
}

pub fn retire_dialog(number: u32) -> Dialog {
    let (lead, intent) = (
        "The model stops seeing it. Undo brings it back.",
        Intent::run(["decisions", "--retire", &number.to_string()]),
    );
    Dialog::confirm("Take this record out of the prompt?", lead, "Retire it", intent)
}

pub fn profile_dialog(profiles: &[String], chosen: Option<&str>) -> Dialog {
    let option = |name: &String| {
        let about = match name.as_str() {
            "auto" => "the model's profile, or else the default",
            secateur_core::settings::BASE_PROFILE => "the settings as they are",
            _ => "",
        };
        choice(name, about, Intent::run(["profile", "--", name]))
    };
    Dialog::menu("Profile for this session", "", profiles.iter().map(option).collect())
        .starting_at(profiles.iter().position(|name| Some(name.as_str()) == chosen).unwrap_or(0))
}

pub fn resume_dialog() -> Dialog {
    Dialog::confirm("Resume?", "The agent carries on, with no message from you.", "Resume", Intent::run(["resume"]))
}

pub fn purge_turn_dialog(turn: u32) -> Dialog {
    let lead = "It leaves the prompt, your words included. Undo brings it back.";
    Dialog::confirm(format!("Purge T{turn}?"), lead, "Purge it", Intent::run(["purge", &turn.to_string()]))
}

pub fn purge_dialog(tree: &Tree) -> Answer<Dialog> {
    let prompts =
        tree.history(tree.here).map(|(_, _, item)| item).filter(|item| item.starts_turn && item.seen != Seen::Outside);
    let prompts: Vec<_> = prompts.collect();
    let finished = prompts.iter().rev().skip(1).filter(|item| !matches!(item.seen, Seen::Removed(_)));
    let options: Vec<_> =
        finished.map(|item| choice(format!("T{}", item.turn), &item.text, purge_turn_dialog(item.turn))).collect();
    if options.is_empty() {
        Err("There is no finished turn to purge.".into())
    } else {
        Ok(Dialog::menu("Purge a turn", "", options))
    }
}
