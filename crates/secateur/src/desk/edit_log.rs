//! The history of edits, as a list or as a tree, for the model and the user alike.

use secateur_core::journal::{self, Action, Actor, Operation};
use secateur_core::state;
use secateur_core::text::{inline, name_of};
use serde::Serialize;

use super::Desk;

const MAX_ROWS: usize = 60;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    number: u32,
    parent: Option<u32>,
    time: i64,
    actor: Actor,
    edits: Vec<String>,
    /// It lies between the root and the head, and has not been undone.
    in_force: bool,
    undone: bool,
    head: bool,
    forks: Vec<String>,
    /// How many forks in the graph lie above it.
    depth: usize,
}

/// Oldest first. Without `whole_tree`, only the way to the head.
pub fn nodes(desk: &Desk, whole_tree: bool) -> Vec<Node> {
    let state = desk.session.state();
    let standing = journal::standing_in_order(&desk.journal);
    let path = state::path(&standing, state.head);
    let mut children: std::collections::BTreeMap<Option<u32>, Vec<&Operation>> = Default::default();
    for operation in standing.into_iter().filter(|operation| matches!(operation.action, Action::Edit { .. })) {
        if whole_tree || path.contains(&operation.seq) {
            children.entry(operation.parent).or_default().push(operation);
        }
    }
    let mut nodes = Vec::new();
    // The newest child carries the line on, and its older siblings hang off it.
    let below = |parent: Option<u32>, depth: usize| {
        let siblings = children.get(&parent).into_iter().flatten().rev().enumerate();
        siblings.map(move |(i, operation)| (*operation, depth + usize::from(i > 0)))
    };
    let mut stack: Vec<_> = below(None, 0).collect();
    while let Some((operation, depth)) = stack.pop() {
        let Action::Edit { edits } = &operation.action else { continue };
        let (seq, undone) = (operation.seq, state.undone.contains(&operation.seq));
        nodes.push(Node {
            number: seq,
            parent: operation.parent,
            time: operation.time,
            actor: operation.actor,
            edits: edits.iter().map(|edit| edit.describe()).collect(),
            in_force: path.contains(&seq) && !undone,
            undone,
            head: state.head == Some(seq),
            forks: state.forks.iter().filter(|(_, tip)| **tip == Some(seq)).map(|(name, _)| name.clone()).collect(),
            depth,
        });
        stack.extend(below(Some(seq), depth));
    }
    nodes
}

pub fn text(nodes: &[Node]) -> String {
    if nodes.is_empty() {
        return "No edits.".to_owned();
    }
    let earlier = nodes.len().saturating_sub(MAX_ROWS);
    let rows = nodes[earlier..].iter().map(|node| {
        let actor = name_of(node.actor);
        let states =
            [(node.head, "head"), (node.undone, "undone"), (!node.in_force && !node.undone, "not checked out")];
        let labels: Vec<_> = node
            .forks
            .iter()
            .map(String::as_str)
            .chain(states.into_iter().filter(|(is, _)| *is).map(|(_, label)| label))
            .collect();
        let labels = if labels.is_empty() { String::new() } else { format!(" ({})", labels.join(", ")) };
        format!(
            "{}{} {actor}: {}{labels}\n",
            "| ".repeat(node.depth.min(12)),
            node.number,
            inline(&node.edits.join("; "), 160)
        )
    });
    (earlier > 0).then(|| format!("({earlier} earlier)\n")).into_iter().chain(rows).collect()
}
