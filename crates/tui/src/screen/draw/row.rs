//! The outline's rows.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use secateur_core::branch::Status;
use secateur_core::journal::Actor;
use secateur_core::outline::Kind;
use secateur_core::text::count;

use super::{beside_cursor, key_hint, select};
use crate::keys::Command;
use crate::model::{Item, Seen, What};
use crate::outline::{Filter, Row, RowKind};
use crate::paint::{
    ACCENT, BAD, GOOD, INFO, INVERTED, KEY, MUTED, PLAIN, SPECIAL, STRONG, WARNING, put, size, span, spread,
};
use crate::screen::Screen;

const MAX_INDENT: u16 = 6;
const LEAST_TEXT_WIDTH: usize = 20;
/// From these widths on, the column of states has words, and then who chose each.
const WORDS_FROM: u16 = 74;
const ACTORS_FROM: u16 = 110;

/// A glyph, a word, a colour and who chose it.
fn state(seen: Seen) -> (&'static str, &'static str, Style, Option<Actor>) {
    match seen {
        Seen::Whole => ("·", "whole", MUTED, None),
        Seen::Unsent => ("·", "unsent", MUTED, None),
        Seen::Pinned(actor) => ("⚑", "pinned", GOOD, Some(actor)),
        Seen::Restored(actor) => ("⚑", "restored", GOOD, Some(actor)),
        Seen::Stubbed(Actor::Planner) => ("✂", "stubbed", MUTED, Some(Actor::Planner)),
        Seen::Stubbed(actor) => ("✂", "stubbed", WARNING, Some(actor)),
        Seen::Repeated(_) => ("=", "repeated", MUTED, None),
        Seen::Removed(actor) => ("✂", "removed", WARNING, Some(actor)),
        Seen::Summarised(actor, _) => ("≣", "summarised", SPECIAL, Some(actor)),
        Seen::Folded => ("▹", "folded", MUTED, Some(Actor::Planner)),
        Seen::Outside => (" ", "", MUTED, None),
    }
}

fn state_column(seen: Seen, is_partial: bool, width: u16) -> Span<'static> {
    let (glyph, word, style, actor) = state(seen);
    let who = actor.map_or("", |actor| match actor {
        Actor::User => " by you",
        Actor::Model => " by model",
        Actor::Planner | Actor::Host => " by planner",
    });
    let text = match width {
        ACTORS_FROM.. if is_partial => format!("{glyph} {:19}", format!("partly {word}")),
        ACTORS_FROM.. => format!("{glyph} {:19}", format!("{word}{who}")),
        WORDS_FROM.. => format!("{glyph} {:10}", if is_partial { "in part" } else { word }),
        _ => glyph.to_owned(),
    };
    span(text, style)
}

fn token_column(tokens: u32, is_exact: bool, style: Style) -> Span<'static> {
    span(format!("{:>6}", format!("{}{}", if is_exact { "" } else { "~" }, size(tokens))), style)
}

/// What most of a closed turn's tokens have become, and whether that is not all of them.
fn prevailing(items: &[Item]) -> (Seen, bool) {
    let tokens = |seen: Seen| items.iter().filter(|item| item.seen == seen).map(|item| item.tokens).sum::<u32>();
    let mut states: Vec<Seen> = Vec::new();
    for item in items.iter().filter(|item| !matches!(item.seen, Seen::Whole | Seen::Unsent)) {
        if !states.contains(&item.seen) {
            states.push(item.seen);
        }
    }
    let seen = states.into_iter().max_by_key(|seen| tokens(*seen)).unwrap_or(items[0].seen);
    let is_other_call =
        |item: &Item| item.is_call() && item.seen != seen && !(item.seen.is_covered() && seen.is_covered());
    (seen, !matches!(seen, Seen::Whole | Seen::Unsent) && items.iter().any(is_other_call))
}

impl Screen {
    pub(super) fn draw_rows(&mut self, buffer: &mut Buffer, area: Rect) {
        self.zones.rows = area;
        let shown = self.scroll.window(area.height, self.rows.len());
        if self.rows.is_empty() {
            let has_items = self.tree.branches.iter().any(|branch| !branch.items.is_empty());
            let text =
                if has_items { "  No row matches." } else { "  No messages yet. Send a prompt, and it shows here." };
            put(buffer, area, &Line::styled(text, MUTED));
        }
        for (line, at) in area.rows().zip(shown) {
            let (row, is_cursor) = (&self.rows[at], at == self.scroll.cursor);
            let mut left = Line::from(span("│ ".repeat(row.depth.min(MAX_INDENT).into()), MUTED));
            let mut right = Line::default();
            if let Some((key, verb)) = self.hint(row).filter(|_| is_cursor && area.width >= WORDS_FROM) {
                right.extend(key_hint(key, verb));
            }
            match (&row.kind, row.item(&self.tree)) {
                (_, Some(item)) => {
                    self.item_text(row, item, &mut left);
                    self.item_figures(row, item, area.width, &mut right);
                }
                (RowKind::Divider, _) => left.push_span(span("── not in this branch's context ──", MUTED)),
                (RowKind::JustBranched, _) => left.push_span(span("just branched, nothing here yet", MUTED)),
                _ => self.branch_row(row, &mut left, &mut right),
            }
            spread(buffer, beside_cursor(line), &left, &right, LEAST_TEXT_WIDTH);
            if is_cursor {
                select(buffer, line);
            }
            let cropping = self.cropping.as_ref();
            if cropping.zip(row.item(&self.tree)).is_some_and(|(cropping, item)| cropping.has_marked(item)) {
                put(buffer, Rect { width: 1, ..line }, &Line::styled("✂", WARNING.patch(INVERTED)));
            }
        }
    }

    /// The key for the one thing that a row most likely needs.
    fn hint(&self, row: &Row) -> Option<(String, &'static str)> {
        let (item, by_turn) = (row.item(&self.tree), self.cropping.as_ref().map(|cropping| cropping.by_turn));
        let (command, verb) = match row.kind {
            _ if by_turn.is_some_and(|by_turn| item.is_some_and(|item| by_turn || item.is_croppable())) => {
                (Command::Mark, "mark")
            }
            _ if by_turn.is_some() => return None,
            RowKind::Turn { is_open, .. } => (Command::FoldToggle, if is_open { "fold" } else { "open" }),
            RowKind::Header { is_open: false } => (Command::Unfold, "expand"),
            _ if row.is_branch() && row.branch != self.tree.here => (Command::Go, "switch"),
            _ if item?.seen.is_covered() && !item?.is_record() => (Command::Restore, "restore"),
            _ if matches!(item?.seen, Seen::Pinned(_)) => (Command::Pin, "unpin"),
            _ if item?.is_croppable() => (Command::Mark, "crop"),
            _ => return None,
        };
        Some((self.keymap.label(command)?, verb))
    }

    fn item_text<'a>(&self, row: &Row, item: &'a Item, left: &mut Line<'a>) {
        let items = row.items(&self.tree);
        let is_faint = item.seen == Seen::Outside || item.seen.is_covered() && !item.starts_turn;
        let toned = |style: Style| if is_faint { MUTED } else { style };
        let (glyph, glyph_style, text_style) = match item.what {
            What::Part(_) if item.starts_turn => ("● ", ACCENT, STRONG),
            What::Part(Kind::User) => ("  ● ", ACCENT, PLAIN),
            What::Part(Kind::Assistant) => ("  ○ ", PLAIN, PLAIN),
            What::Part(Kind::Call | Kind::Failure) => ("  ⚙ ", MUTED, PLAIN),
            What::Part(Kind::Thought) => ("  ∴ ", MUTED, MUTED),
            What::Part(Kind::Attachment) => ("  + ", INFO, PLAIN),
            What::Part(Kind::Host) => ("  § ", MUTED, MUTED),
            What::Part(Kind::Compaction) => ("  ◇ compacted: ", WARNING, MUTED),
            What::Decision(_) => ("◆ ", INFO, INFO),
            What::Summary(_) => ("≣ ", SPECIAL, SPECIAL),
        };
        // Without its prompt's row above it, a step has to name its turn.
        let is_adrift =
            self.outline.query.is_some() || matches!(self.outline.filter, Filter::ToolsOnly | Filter::Labeled);
        left.push_span(span(glyph, toned(glyph_style)));
        if let RowKind::Turn { steps, is_open: false, .. } = row.kind {
            left.push_span(span(format!("▸{steps} "), toned(ACCENT)));
        }
        left.extend((item.starts_turn || is_adrift).then(|| span(format!("T{} ", item.turn), MUTED)));
        left.extend(
            items.iter().find_map(|item| item.label.as_ref()).map(|label| span(format!("[{label}] "), SPECIAL)),
        );
        let pieces = match item.text.split_once(' ').filter(|_| item.is_call()) {
            Some((tool, _)) => {
                let (call, result) = item.text.split_at(item.text.find(" → ").unwrap_or(item.text.len()));
                vec![(tool, toned(INFO)), (&call[tool.len()..], toned(PLAIN)), (result, MUTED)]
            }
            None => vec![(item.text.as_str(), toned(text_style))],
        };
        for (text, style) in pieces {
            let mut shown = 0;
            for found in self.outline.query.iter().flat_map(|query| query.find_iter(text)) {
                left.extend([span(&text[shown..found.start()], style), span(found.as_str(), WARNING.patch(INVERTED))]);
                shown = found.end();
            }
            left.push_span(span(&text[shown..], style));
        }
    }

    fn item_figures(&self, row: &Row, item: &Item, width: u16, right: &mut Line) {
        let items = row.items(&self.tree);
        let tally = |holds: fn(&Item) -> bool| items.iter().filter(|item| holds(item)).count();
        let cropped = tally(|item| item.seen.is_cropped());
        for (how_many, glyph, style) in
            [(tally(Item::has_failed), "✗", BAD), (tally(Item::is_large), "⚠", WARNING), (cropped, "✂", WARNING)]
        {
            match how_many {
                0 => {}
                n if row.is_closed_turn() => right.push_span(span(format!("{n}{glyph} "), style)),
                // A step's own state says that it is cropped.
                _ => right.extend((glyph != "✂").then(|| span(format!("{glyph} "), style))),
            }
        }
        let (seen, is_partial) = prevailing(items);
        let tokens = items.iter().filter(|other| other.is_record() == item.is_record()).map(|item| item.tokens).sum();
        let style = if seen == Seen::Outside || seen.is_covered() && !is_partial { MUTED } else { PLAIN };
        right.extend([
            span(" ", PLAIN),
            state_column(seen, is_partial, width),
            token_column(tokens, item.is_exact && items.len() == 1, style),
        ]);
    }

    fn branch_row<'a>(&'a self, row: &Row, left: &mut Line<'a>, right: &mut Line<'a>) {
        let (tree, branch) = (&self.tree, &self.tree.branches[row.branch]);
        let style = match branch.status {
            Status::Open => GOOD,
            Status::Squashed => INFO,
            Status::Rejected => BAD,
            Status::Abandoned => MUTED,
        };
        let turns = count(branch.turns(), "turn");
        let (rail, about) = match row.kind {
            RowKind::Header { is_open } => {
                ("╰", format!("  {} {} · {turns}", if is_open { "▾" } else { "▸" }, branch.status))
            }
            _ => ("┆", format!("  {turns}")),
        };
        left.extend([span(rail, MUTED), span(format!("⎇ {}", branch.name), style.patch(STRONG)), span(about, MUTED)]);
        left.extend((row.branch == tree.here).then(|| span("  ← here", KEY)));
        left.extend((!branch.note.is_empty()).then(|| span(format!("  {}", branch.note), MUTED)));
        right.push_span(token_column(tree.subtree_tokens(row.branch), false, MUTED));
    }
}
