//! The dialogs that come before an action, and what each answer leads to.

use secateur_core::branch::Status;
use secateur_core::settings::BASE_PROFILE;
use secateur_core::text::{capitalised, count};

use crate::dialog::{Dialog, Next, choice};
use crate::intent::{Intent, Move};
use crate::model::{Branch, Item, Seen, Tree};
use crate::outline::{FILTERS, Filter};
use crate::source::Answer;

pub const NO_ROW: &str = "There is no message here.";
const PROMISE: &str = "No transcript is rewritten, and undo takes it back.";

/// Before a move that leaves something behind on the branch called `from`.
pub fn jump(to: Move, what: &str, from: &str, offers_summary: bool) -> Dialog {
    let title = capitalised(what);
    let lead = format!("{} stay behind on {from}.", to.leaves);
    if !offers_summary {
        return Dialog::confirm(title, lead, "Go", Intent::Move(to));
    }
    let all =
        if to.fork.is_some() { "Summarize everything below this point" } else { "Summarize what you are leaving" };
    let loss = format!("drop the {}", to.leaves);
    let with = move |summary: Option<String>| Intent::Move(Move { summary, ..to.clone() });
    let mut options =
        vec![choice("No summary", loss, with(None)), choice(all, "one model call", with(Some(String::new())))];
    let focus = Dialog::line("What should the summary focus on?", "", "", move |focus| with(Some(focus)).into());
    options.push(choice("Summarize with a custom prompt", "you name the focus", focus));
    Dialog::menu(title, lead, options)
}

pub fn branch(to: Move, lead: &str) -> Dialog {
    Dialog::line("Name the branch", lead, "", move |name| {
        if name.is_empty() {
            return Next::Nothing;
        }
        let lead = "provider/model, or nothing to keep the current one.";
        Dialog::line("Model for this branch", lead, "", move |model| Intent::Move(Move { name, model, ..to }).into())
            .into()
    })
}

pub fn merge(tree: &Tree) -> Answer<Dialog> {
    let here = tree.current().ok_or(NO_ROW)?;
    let parent = &tree.branches[here.parent.ok_or("This session is a trunk, so it has nothing to merge into.")?];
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
    let rivals = tree.open_siblings() as u64;
    let about = format!("keep this one, and reject {}", count(rivals, "sibling"));
    options.extend((rivals > 0).then(|| choice("Tournament", about, Intent::run(["merge", "--tournament"]))));
    Ok(Dialog::menu(format!("Merge ⎇ {} into {}", here.name, parent.name), PROMISE, options))
}

/// For the newest message in this branch's context, whatever row is last.
pub fn newest_label(tree: &Tree) -> Answer<Dialog> {
    let history = tree.history(tree.here);
    let said = history.filter(|(_, _, item)| item.is_said_here());
    let (branch, _, item) = said.last().ok_or(NO_ROW)?;
    Ok(label(&tree.branches[branch], item))
}

pub fn label(branch: &Branch, item: &Item) -> Dialog {
    let (session, message) = (branch.session.clone(), item.part.message);
    let label = branch.items.iter().filter(|item| item.part.message == message).find_map(|item| item.label.clone());
    let had_one = label.is_some();
    Dialog::line("Label this message", "An empty label removes it.", &label.unwrap_or_default(), move |text| {
        if text.is_empty() && !had_one { Next::Nothing } else { Intent::Label { session, message, text }.into() }
    })
}

pub fn filter(chosen: Filter) -> Dialog {
    let options = FILTERS.map(|(filter, name, about)| choice(name, about, Next::Filter(filter)));
    Dialog::menu("Filter", "", options.into()).starting_at(chosen as usize)
}

pub fn review(record: &str, problem: Option<&str>, has_editor: bool, is_tournament: bool) -> Dialog {
    let mut options = Vec::new();
    options.extend(problem.is_none().then(|| choice("Land this record", PROMISE, Intent::Approve)));
    options.push(match has_editor {
        true => choice("Edit it", "in $EDITOR", Intent::Revise),
        false => choice("Write my own", "set $EDITOR to edit a draft", outcome(is_tournament)),
    });
    options.push(choice("Cancel", "the branch stays open", Next::Nothing));
    let lead = problem.map_or(record.to_owned(), |problem| format!("{problem}\n\n{record}"));
    Dialog::menu("◆ Decision record", lead, options)
}

pub fn outcome(is_tournament: bool) -> Dialog {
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

pub fn retire(number: u32) -> Dialog {
    let lead = "The model stops seeing it. Undo brings it back.";
    let intent = Intent::run(["decisions", "--retire", &number.to_string()]);
    Dialog::confirm("Take this record out of the prompt?", lead, "Retire it", intent)
}

pub fn profile(profiles: &[String], chosen: Option<&str>) -> Dialog {
    let option = |name: &String| {
        let about = match name.as_str() {
            "auto" => "the model's profile, or else the default",
            BASE_PROFILE => "the settings as they are",
            _ => "",
        };
        choice(name, about, Intent::run(["profile", "--", name]))
    };
    Dialog::menu("Profile for this session", "", profiles.iter().map(option).collect())
        .starting_at(profiles.iter().position(|name| Some(name.as_str()) == chosen).unwrap_or(0))
}

pub fn resume() -> Dialog {
    Dialog::confirm("Resume?", "The agent carries on, with no message from you.", "Resume", Intent::run(["resume"]))
}

pub fn purge_turn(turn: u32) -> Dialog {
    let lead = "It leaves the prompt, your words included. Undo brings it back.";
    Dialog::confirm(format!("Purge T{turn}?"), lead, "Purge it", Intent::run(["purge", &turn.to_string()]))
}

pub fn purge(tree: &Tree) -> Answer<Dialog> {
    let prompts = tree.current_history().filter(|item| item.starts_turn && item.seen != Seen::Outside);
    let prompts: Vec<_> = prompts.collect();
    let finished = prompts.iter().rev().skip(1).filter(|item| !matches!(item.seen, Seen::Removed(_)));
    let options: Vec<_> =
        finished.map(|item| choice(format!("T{}", item.turn), &item.text, purge_turn(item.turn))).collect();
    if options.is_empty() {
        Err("There is no finished turn to purge.".into())
    } else {
        Ok(Dialog::menu("Purge a turn", "", options))
    }
}
