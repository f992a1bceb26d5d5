//! The checkpoint's list of files, under their folders so that no folder is spelt out twice.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::FileRecord;
use super::render::Item;
use crate::purse::Purse;
use crate::text::{count, inline};
use crate::transcript::{PartId, Verb};
use crate::view::Shown;

pub struct FileList<'a> {
    root: &'a str,
    /// For each file, the newest part of the request that holds all of it, or else the oldest that holds some.
    copies: HashMap<&'a str, PartId>,
    folders: HashSet<&'a str>,
    pub items: Vec<(&'a str, Item<'a>)>,
}

impl<'a> FileList<'a> {
    pub fn new(root: &'a str, shown: &[(PartId, Shown<'a>)]) -> Self {
        let mut copies = HashMap::default();
        for (id, part) in shown {
            let Some(call) =
                part.content.call().filter(|call| call.changes_files() || call.reads() && part.stub.is_none())
            else {
                continue;
            };
            for file in &call.files {
                let copy = copies.entry(file.as_str()).or_insert(*id);
                if matches!(call.verb, Verb::Read | Verb::Write) {
                    *copy = *id;
                }
            }
        }
        FileList { root, copies, folders: HashSet::default(), items: Vec::new() }
    }

    /// Takes files until the purse is empty, and says how many are left over.
    pub fn take(&mut self, files: Vec<(&'a str, &'a FileRecord)>, purse: &mut Purse) -> u32 {
        for (i, &(path, file)) in files.iter().enumerate() {
            let Some(last_touch) = file.last_touch() else { continue };
            let (folder, name) = path.split_at(folder_end(path));
            let item = Item::new(last_touch, inline(name, 120) + &self.history(path, file), &file.names);
            let mut cost = item.line(" ");
            if !self.folders.contains(folder) {
                cost += &self.folder_line(folder);
            }
            if self.items.is_empty() {
                cost += &self.root_line();
            }
            if !purse.pay(&cost) {
                return (files.len() - i) as u32;
            }
            self.folders.insert(folder);
            self.items.push((folder, item));
        }
        0
    }

    /// The last change, and the last call that held the whole file.
    fn history(&self, path: &str, file: &FileRecord) -> String {
        let [read, written, edited] = [(file.read, "read"), (file.written, "written"), (file.edited, "edited")];
        let mut events = vec![read.max(written), written.max(edited)];
        events.sort();
        events.dedup();
        let mut text: String = events.into_iter().filter_map(|(id, verb)| Some(format!(" {verb} {}", id?))).collect();
        if self.copies.get(path).is_some_and(|copy| Some(*copy) < file.last_change()) {
            text += " (so what is shown of it below is out of date)";
        }
        text
    }

    fn root_line(&self) -> String {
        if self.root.is_empty() { String::new() } else { format!("These folders are in {}\n", inline(self.root, 300)) }
    }

    fn folder_line(&self, folder: &str) -> String {
        match folder.strip_prefix(self.root).unwrap_or(folder) {
            "" => "./\n".to_owned(),
            relative => inline(relative, 300) + "\n",
        }
    }

    pub fn text(&self, changed_left_out: u32) -> String {
        let mut by_folder: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for (folder, item) in &self.items {
            by_folder.entry(self.folder_line(folder)).or_default().push(item.line(" "));
        }
        let mut out = if self.items.is_empty() { String::new() } else { self.root_line() };
        for (heading, mut lines) in by_folder {
            lines.sort();
            out += &(heading + &lines.concat());
        }
        if changed_left_out > 0 {
            out += &format!("({} in the archive)\n", count(changed_left_out, "more changed file"));
        }
        out
    }
}

fn folder_end(path: &str) -> usize {
    path.trim_end_matches(['/', '\\']).rfind(['/', '\\']).map_or(0, |at| at + 1)
}

/// The project's folder if it holds most of the paths, or else the deepest one that does.
pub fn common_folder<'a>(paths: impl ExactSizeIterator<Item = &'a str>, project: &'a str) -> &'a str {
    let total = paths.len();
    let mut files_under: HashMap<&str, usize> = HashMap::default();
    for path in paths {
        for (at, _) in path.match_indices(['/', '\\']) {
            *files_under.entry(&path[..=at]).or_default() += 1;
        }
    }
    let shared = files_under.into_iter().filter(|(_, files)| *files > 1 && files * 10 >= total * 8);
    shared.map(|(folder, _)| folder).max_by_key(|folder| (*folder == project, folder.len())).unwrap_or("")
}
