//! What a screen knows of a session that it shows from a store in memory.

use secateur_core::text::path_prefix;
use secateur_core::transcript::Recording;
use secateur_tui::Tree;

pub struct Copied {
    /// What the screen has to admit about its source.
    caveat: String,
    title: String,
    directory: String,
}

impl Copied {
    pub fn of(recording: &Recording, caveat: &str) -> Copied {
        Copied { title: recording.title.clone(), directory: recording.directory.clone(), caveat: caveat.to_owned() }
    }

    pub(super) fn describe(&self, tree: &mut Tree) {
        tree.caveat = Some(self.caveat.clone());
        if !self.title.trim().is_empty() {
            tree.title.clone_from(&self.title);
        }
        let prefix = path_prefix(&self.directory);
        for call in tree.branches.iter_mut().flat_map(|branch| &mut branch.items).filter(|item| item.is_call()) {
            call.text = call.text.replace(&prefix, "");
        }
    }
}
