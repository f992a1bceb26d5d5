//! Reads a session's whole family into the model that the tree shows.

use std::collections::HashMap;

use anyhow::Result;
use secateur_core::branch::{Landed, RecordKind};
use secateur_core::checkpoint::records;
use secateur_core::edits::{Keep, With};
use secateur_core::journal::{self, Action, Actor};
use secateur_core::outline::{self, Kind};
use secateur_core::stand_ins;
use secateur_core::text::path_prefix;
use secateur_core::tokens::estimate;
use secateur_core::transcript::{Header, PartId};
use secateur_core::view::StandIn;
use secateur_store::Outlined;
use secateur_tui::model::{Branch, Item, Seen, Tree, What};

use super::overview::{self, Present};
use crate::desk::Desk;
use crate::tree::{Family, HostRecord, Member};

pub fn tree(present: &Present, host: &HostRecord, family: &Family) -> Result<Tree> {
    let desk = &present.desk;
    let last_rewrite = journal::standing(&desk.journal).find_map(|operation| match operation.action {
        Action::Rewrite(receipt) if receipt.reason != journal::Reason::Edit => Some(receipt.reason),
        _ => None,
    });
    let root = &family.members[0].row.alias;
    let mut tree = Tree {
        title: host.title(root).map_or_else(|| crate::desk::memory::goal(desk), str::to_owned),
        caveat: desk.session.state().off.then(|| "Secateur is off in this session".to_owned()),
        branches: Vec::new(),
        here: family.here,
        gauge: Some(overview::gauge(present, family)?),
        last_rewrite,
        profile: desk.session.state().profile.clone(),
        profiles: desk.base.profile_choices(),
    };
    for (at, member) in family.members.iter().enumerate() {
        let inherited = member.parent.and_then(|parent| {
            tree.history(parent).map(|(_, _, item)| item).take_while(|item| item.part.message < member.shared).last()
        });
        let common = family.in_common(at);
        let items = items(present, host, member, common.min(present.length), inherited.map_or(0, |item| item.turn))?;
        let closure = member.parent.and_then(|parent| family.members[parent].branching.closed.get(&member.row.alias));
        let model = member.branching.opening.as_ref().and_then(|opening| opening.model.clone());
        tree.branches.push(Branch {
            key: member.row.id,
            session: member.row.alias.clone(),
            name: member.name.clone(),
            parent: member.parent,
            shared: member.shared,
            common,
            status: member.status,
            note: closure.map(|closure| closure.closing.note.clone()).or(model).unwrap_or_default(),
            items,
            records: member.branching.records.clone(),
        });
    }
    Ok(tree)
}

/// A member's own items. Those before message `in_context` are the current session's too.
fn items(present: &Present, host: &HostRecord, member: &Member, in_context: u32, mut turn: u32) -> Result<Vec<Item>> {
    let (desk, row) = (&present.desk, &member.row);
    let mut messages = desk.store.outlines(row.id, member.shared..u32::MAX)?;
    let unsent = host.end(desk.store, row)?.unsent.into_iter().filter(|(number, _)| *number >= member.shared);
    messages.extend(unsent.map(|(number, message)| Outlined {
        number,
        starts_turn: message.is_prompt(),
        lines: outline::of(&message),
        header: message.header,
    }));
    // OpenCode 2 tells no times, but each step began with its request.
    let is_untimed = messages.iter().any(|message| message.header.time.is_none());
    let requested: HashMap<_, _> =
        if is_untimed { desk.store.request_times(row.id)?.into_iter().collect() } else { HashMap::new() };

    let slope = desk.session.scale(&desk.request()).slope;
    let pointers = stand_ins::pointers(&desk.session, &present.view).collect();
    let prefix = path_prefix(&desk.row.directory);
    let mut records = member.own_records().peekable();
    let record = |landed: &Landed, message: u32, turn: u32| record_item(desk, landed, message, turn);
    let mut items = Vec::with_capacity(messages.len() * 2);
    for Outlined { number, starts_turn, header: Header { usage, time, .. }, mut lines } in messages {
        while let Some(landed) = records.next_if(|landed| starts_turn && landed.anchor <= number) {
            items.push(record(landed, number, turn));
        }
        turn += u32::from(starts_turn);
        // The user's words head their turn, whatever the host puts before them.
        lines.sort_by_key(|line| line.kind != Kind::User);
        let reply_tokens = usage
            .map(|usage| usage.output)
            .filter(|output| *output > 0 && lines.len() == 1 && lines[0].kind == Kind::Assistant);
        let mut label = member.branching.labels.get(&number).cloned();
        let labelled = lines.iter().position(|line| !matches!(line.kind, Kind::Thought | Kind::Host)).unwrap_or(0);
        for (place, line) in lines.into_iter().enumerate() {
            let part = PartId { message: number, ordinal: line.ordinal };
            items.push(Item {
                part,
                turn,
                starts_turn: starts_turn && place == 0,
                what: What::Part(line.kind),
                text: if matches!(line.kind, Kind::Call | Kind::Failure) {
                    line.text.replace(&prefix, "")
                } else {
                    line.text
                },
                tokens: reply_tokens.unwrap_or((f64::from(line.tokens) * slope).round() as u32),
                is_exact: reply_tokens.is_some(),
                seen: if number < in_context { seen(present, &pointers, part) } else { Seen::Outside },
                label: label.take_if(|_| place == labelled),
                usage,
                time: time.or_else(|| requested.get(&number).copied()),
            });
        }
    }
    let end = items.last().map_or(member.shared, |last| last.part.message + 1);
    items.extend(records.map(|landed| record(landed, end, turn)));
    Ok(items)
}

fn record_item(desk: &Desk, landed: &Landed, message: u32, turn: u32) -> Item {
    let (record, number) = (&landed.record, landed.number);
    let ours =
        desk.session.state().branching.records.iter().find(|ours| ours.time == landed.time && ours.record == *record);
    let (what, heading) = match record.kind {
        RecordKind::Decision => (What::Decision(number), "Decision:"),
        RecordKind::Summary => (What::Summary(number), "Left behind on"),
    };
    Item {
        part: PartId { message, ordinal: 0 },
        turn,
        starts_turn: false,
        what,
        text: format!("{heading} {} · {}", record.branch, secateur_core::text::head(record.gist(), 240)),
        tokens: desk.tokens(estimate(&records::text(record))),
        is_exact: false,
        seen: ours.map_or(Seen::Outside, |ours| if ours.retired { Seen::Removed(Actor::User) } else { Seen::Whole }),
        label: None,
        usage: None,
        time: Some(landed.time),
    }
}

fn seen(present: &Present, pointers: &HashMap<PartId, PartId>, part: PartId) -> Seen {
    let (session, state) = (&present.desk.session, present.desk.session.state());
    let stand_in = present.view.covers(part.message).map(|covers| covers.get(&part.ordinal));
    if state.off || stand_ins::shows_whole(session, &present.view, part) {
        return match state.edits.keeps.get(&part) {
            _ if part.message >= present.sent => Seen::Unsent,
            Some((Keep::Pinned, actor)) => Seen::Pinned(*actor),
            Some((Keep::Restored, actor)) => Seen::Restored(*actor),
            None => Seen::Whole,
        };
    }
    if let Some(drop) = state.edits.drops_of(part.message).next() {
        return drop.number.map_or(Seen::Removed(drop.actor), |number| Seen::Summarised(drop.actor, number));
    }
    if let Some(twin) = pointers.get(&part) {
        return Seen::Repeated(*twin);
    }
    let coverer =
        state.edits.covers.get(&part).filter(|(with, _)| !matches!(with, With::Note(_))).map(|(_, actor)| *actor);
    match (stand_in, coverer) {
        (Some(Some(StandIn::Stub(_))), _) => Seen::Stubbed(coverer.unwrap_or(Actor::Planner)),
        (_, Some(actor)) => Seen::Removed(actor),
        _ => Seen::Folded,
    }
}
