//! The context panel: budgets, the goal, recent requests, and what can be done about each.

use ratatui::text::Line;
use secateur_core::text::{count, name_of};
use secateur_core::threads::{Status, Thread};
use secateur_core::transcript::PartId;

use super::{Entry, Folds, Listing, action};
use crate::card::{covered, meter, saving};
use crate::dialog::{Dialog, Next, choice};
use crate::intent::{Intent, Marks};
use crate::keys::Command;
use crate::model::{Allowance, Item, Overview, Seen, Tree};
use crate::paint::{ACCENT, GOOD, INFO, MUTED, PLAIN, SPECIAL, WARNING, size, span};
use crate::questions;

const METER_WIDTH: u16 = 64;
const LABEL_WIDTH: usize = 10;
/// A longer section starts closed.
const OPEN_UP_TO: usize = 6;
const SPARKS: [&str; 8] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

fn labelled(label: &str, mut line: Line<'static>) -> Entry {
    line.spans.insert(0, span(format!("{label:LABEL_WIDTH$}"), MUTED));
    line.into()
}

pub(super) fn entries(overview: &Overview, tree: &Tree, folds: &Folds, width: u16) -> Listing {
    let gauge = &overview.gauge;
    let (goal, profiles, chosen) = (overview.goal.clone(), tree.profiles.clone(), tree.profile.clone());
    let set_goal = move || {
        Dialog::line("The session's goal", "", &goal, |goal| {
            if goal.is_empty() { Next::Nothing } else { Intent::run(["objective", "--", &goal]).into() }
        })
    };
    let mut entries = vec![
        Entry {
            actions: vec![action(Command::Go, "change", set_goal)],
            ..labelled("goal", Line::raw(overview.goal.clone()))
        },
        Entry {
            actions: vec![action(Command::Go, "switch", move || questions::profile(&profiles, chosen.as_deref()))],
            ..labelled("profile", Line::raw(format!("{} · {}", overview.profile, overview.mode)))
        },
        Entry {
            actions: vec![action(Command::Go, "resume", questions::resume)],
            ..labelled("session", Line::raw(overview.standing.clone()))
        },
        Entry::default(),
    ];
    let meters = [
        ("prompt", Allowance { used: gauge.tokens, cap: gauge.window }, gauge.band().look().1),
        ("working", overview.working_set, ACCENT),
        ("memory", overview.memory, INFO),
        ("summaries", overview.summaries, SPECIAL),
        ("pins", overview.pins, GOOD),
    ];
    let columns = usize::from(width.min(METER_WIDTH));
    entries.extend(meters.map(|(name, allowance, style)| {
        Entry::from(meter(&format!("{name:LABEL_WIDTH$}"), allowance, style, columns))
    }));
    entries.extend([
        labelled("fixed", Line::raw(format!("~{} of system prompt and tools", size(overview.fixed_tokens)))),
        Entry::default(),
        labelled("requests", sparkline(&overview.requests, usize::from(width).saturating_sub(LABEL_WIDTH))),
        Entry {
            actions: vec![action(Command::Go, "fold now", || Intent::run(["now"]))],
            ..labelled("archive", covered(overview))
        },
    ]);
    entries.extend(saving(overview).map(|line| labelled("bill", line)));

    let sections = [
        ("Archived turns", archived_turns(tree)),
        ("Notices", notices(overview)),
        ("Side threads", overview.threads.iter().map(thread).collect()),
        ("Edits", edits(overview)),
    ];
    entries.push(Entry::default());
    for (name, section) in sections {
        entries.extend(folds.group(name, section.len() <= OPEN_UP_TO).with(section, "  none", Line::default()));
    }
    (format!("Secateur {}", overview.version), entries)
}

/// A rewritten request stands out.
fn sparkline(requests: &[(u32, bool)], width: usize) -> Line<'static> {
    let Some(peak) = requests.iter().map(|(tokens, _)| *tokens).max() else { return Line::styled("none yet", MUTED) };
    let rewrites = requests.iter().filter(|(_, rewritten)| *rewritten).count();
    let legend = format!("  peak {} · {}", size(peak), count(rewrites as u64, "rewrite"));
    let shown = &requests[requests.len().saturating_sub(width.saturating_sub(legend.chars().count()))..];
    let spark = |&(tokens, rewritten): &(u32, bool)| {
        let height = u64::from(tokens) * (SPARKS.len() as u64 - 1) / u64::from(peak.max(1));
        span(SPARKS[height as usize], if rewritten { WARNING } else { ACCENT })
    };
    shown.iter().map(spark).chain([span(legend, MUTED)]).collect()
}

/// The turns of which a call or the prompt is covered, newest first.
fn archived_turns(tree: &Tree) -> Vec<Entry> {
    let items: Vec<&Item> = tree.current_history().filter(|item| !item.is_record()).collect();
    let is_out = |item: &Item| item.seen.is_covered() && !matches!(item.seen, Seen::Repeated(_));
    let is_archived = |turn: &&[&Item]| turn.iter().any(|item| (item.is_call() || item.starts_turn) && is_out(item));
    let entry = |items: &[&Item]| {
        let (turn, tokens) = (items[0].turn, items.iter().map(|item| item.tokens).sum());
        let prompt = items.iter().find(|item| item.starts_turn).unwrap_or(&items[0]);
        Entry {
            line: Line::from(vec![span(format!("  T{turn} "), MUTED), span(prompt.text.clone(), PLAIN)]),
            right: Line::styled(format!("~{}", size(tokens)), MUTED),
            actions: vec![
                action(Command::Go, "purge", move || questions::purge_turn(turn)),
                action(Command::Restore, "restore", move || Intent::run(["restore", &format!("t{turn}")])),
            ],
            ..Entry::default()
        }
    };
    items.chunk_by(|a, b| a.turn == b.turn).rev().filter(is_archived).map(entry).collect()
}

/// The newest one is the live instruction, so it cannot be retired.
fn notices(overview: &Overview) -> Vec<Entry> {
    let entry = |(age, (part, text)): (usize, &(PartId, String))| {
        let crop = Intent::Crop(Marks { results: [*part].into(), ..Default::default() });
        let lead = text.clone();
        let retire = action(Command::Go, "retire", move || {
            Dialog::confirm("Retire this notice?", &lead, "Retire it", crop.clone())
        });
        Entry { actions: (age > 0).then_some(retire).into_iter().collect(), ..Line::raw(format!("  {text}")).into() }
    };
    overview.notices.iter().rev().enumerate().map(entry).collect()
}

fn thread(thread: &Thread) -> Entry {
    let (id, title, description, now) =
        (thread.id.to_string(), thread.title.clone(), thread.description.clone(), thread.status);
    let pick = move || {
        let statuses = [Status::Parked, Status::Investigating, Status::Resolved, Status::Deferred];
        let options =
            statuses.map(|status| choice(name_of(status), "", Intent::run(["threads", &id, &name_of(status)])));
        Dialog::menu(&title, &description, options.into()).starting_at(now as usize)
    };
    Entry {
        line: Line::styled(format!("  {}", thread.title), if now == Status::Resolved { MUTED } else { PLAIN }),
        right: Line::styled(format!("{} · {}", name_of(now), name_of(thread.priority)), MUTED),
        actions: vec![action(Command::Go, "set status", pick)],
        ..Entry::default()
    }
}

fn edits(overview: &Overview) -> Vec<Entry> {
    let next = [("undo", &overview.undo), ("redo", &overview.redo)].into_iter().filter_map(|(verb, what)| {
        let line = Line::from(vec![span(format!("  to {verb}: "), MUTED), span(what.clone()?, PLAIN)]);
        Some(Entry { actions: vec![action(Command::Go, verb, move || Intent::run([verb]))], ..line.into() })
    });
    let past = overview.edits.iter().map(|(text, in_force)| Entry {
        right: Line::styled(if *in_force { "" } else { "undone" }, MUTED),
        ..Line::styled(format!("  {text}"), if *in_force { PLAIN } else { MUTED }).into()
    });
    next.chain(past).collect()
}
