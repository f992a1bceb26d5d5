//! context-tree, which keeps a journal of JSON lines for each tree of sessions.

use std::collections::BTreeMap;
use std::path::Path;

use secateur_core::branch::{Closing, Opening, Record, RecordKind, Status};
use secateur_core::text::count;
use serde::Deserialize;

use crate::search::{Search, files_in};
use crate::settings::Becomes::{Elsewhere, Key, Nothing};
use crate::settings::{self, Rule};
use crate::{Branch, Carried, Piece};

const RULES: &[Rule] = &[
    ("keybinds.*", "", Key("keys.*")),
    ("jumpSummary", "\"ask\"", Key("jumpSummary")),
    // Both places are read.
    ("storage", "", Elsewhere),
    ("hardCrop", "false", Nothing("Secateur never changes OpenCode's transcript")),
];

#[derive(Deserialize)]
struct Line {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    data: Data,
}

/// The fields of every kind of line.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    #[serde(rename = "sessionID")]
    session: String,
    #[serde(rename = "parentSessionID")]
    parent: String,
    #[serde(rename = "forkSessionID")]
    fork: String,
    #[serde(rename = "messageID")]
    message: String,
    #[serde(rename = "cropID")]
    crop: String,
    name: Option<String>,
    branch_name: String,
    branch_model: Option<String>,
    trunk_model: String,
    status: String,
    note: String,
    text: Option<String>,
    label: Option<String>,
    mode: String,
    targets: Vec<Data>,
    tool: String,
}

/// What a journal adds up to. Each list is in the journal's order.
#[derive(Default)]
struct Tree {
    branches: Vec<Branch>,
    /// Each with whether it stands.
    decisions: Vec<(Data, bool)>,
    labels: BTreeMap<(String, String), String>,
    crops: Vec<(String, Data)>,
}

pub fn read(search: &mut Search) {
    for entry in search.entries() {
        let layer = search.layer_of(&entry.origin);
        settings::map(search, &entry.origin, &layer, &entry.options.clone().unwrap_or_default(), RULES);
    }
    let local = search.project.iter().map(|directory| directory.join(".opencode").join("context-tree"));
    let global = search.paths.host_state_dir().join("plugins").join("opencode-context-tree");
    for file in local.chain([global]).flat_map(|folder| files_in(&folder, "jsonl")).collect::<Vec<_>>() {
        let Some(text) = search.text(&file) else { continue };
        let (mut tree, mut damaged) = (Tree::default(), 0u32);
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            serde_json::from_str(line).map_or_else(|_| damaged += 1, |line| tree.follow(line));
        }
        if damaged > 0 {
            search.leave_out(&file, count(damaged, "line"), "they are damaged");
        }
        tree.hand_over(search, &file);
    }
    search.keep_prefixes(&["ctree"]);
}

impl Tree {
    fn follow(&mut self, Line { id, kind, data }: Line) {
        let branch = self.branches.iter_mut().find(|branch| branch.session == data.session);
        match (kind.as_str(), branch) {
            // Its undo opens a closed branch again, and takes the record back.
            ("branch.opened", Some(branch)) if branch.closing.is_some() => {
                branch.closing = None;
                let own = self.decisions.iter_mut().filter(|(decision, _)| decision.fork == data.session);
                own.for_each(|(_, stands)| *stands = false);
            }
            ("branch.opened", None) => {
                let opening =
                    data.name.map(|name| Opening { name, model: data.branch_model, parent_model: data.trunk_model });
                self.branches.push(Branch { parent: data.parent, session: data.session, opening, closing: None });
            }
            ("branch.closed", Some(branch)) => {
                let status = match data.status.as_str() {
                    "squashed" => Status::Squashed,
                    "abandoned" => Status::Abandoned,
                    _ => Status::Rejected,
                };
                branch.closing = Some(Closing { session: data.session, status, note: data.note });
            }
            ("decision.recorded", _) => self.decisions.push((data, true)),
            ("label.set", _) => drop(self.labels.insert((data.session, data.message), data.label.unwrap_or_default())),
            ("crop.applied", _) => self.crops.push((id, data)),
            ("crop.restored", _) => self.crops.retain(|(id, _)| *id != data.crop),
            _ => {}
        }
    }

    fn hand_over(self, search: &mut Search, file: &Path) {
        self.branches.into_iter().for_each(|branch| search.add(file, Piece::Branch(branch)));
        for (Data { session, message, branch_name, text, .. }, stands) in self.decisions {
            if stands && text.is_none() {
                search.leave_out(
                    file,
                    format!("the decision on {branch_name}"),
                    "it stays a message of the transcript",
                );
                continue;
            }
            let record =
                text.filter(|_| stands).map(|text| Record { kind: RecordKind::Decision, branch: branch_name, text });
            search.carry(file, &session, Carried::Decision { message, record });
        }
        // It labels the start of each branch by itself, and our tree draws those anyway.
        for ((session, message), text) in
            self.labels.into_iter().filter(|(_, text)| !text.is_empty() && !text.starts_with('⎇'))
        {
            search.carry(file, &session, Carried::Label { message, text });
        }
        let mut results: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (_, Data { session, mode, targets, .. }) in self.crops {
            if mode == "turn" {
                let turn = targets.into_iter().next().map(|first| Carried::CroppedTurn { message: first.message });
                turn.into_iter().for_each(|turn| search.carry(file, &session, turn));
            } else {
                targets
                    .into_iter()
                    .for_each(|part| results.entry((session.clone(), part.message)).or_default().push(part.tool));
            }
        }
        for ((session, message), tools) in results {
            search.carry(file, &session, Carried::CroppedResults { message, tools });
        }
    }
}
