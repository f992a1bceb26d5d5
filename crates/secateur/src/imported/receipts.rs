//! The hashes of the pieces that have been brought over. Each comes once, so a repeat restores nothing that was removed.

use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;
use secateur_import::Piece;
use secateur_setup::Paths;

use super::{FOLDER, own_folder};

const NAME: &str = "receipts.txt";

pub struct Receipts(BTreeSet<String>);

fn hash(piece: &Piece) -> String {
    blake3::hash(serde_json::json!(piece).to_string().as_bytes()).to_hex()[..32].to_owned()
}

impl Receipts {
    pub fn read(paths: &Paths) -> Receipts {
        let text = fs::read_to_string(paths.data_dir().join(FOLDER).join(NAME)).unwrap_or_default();
        Receipts(text.lines().map(str::to_owned).collect())
    }

    pub fn has(&self, piece: &Piece) -> bool {
        self.0.contains(&hash(piece))
    }

    pub fn add(&mut self, piece: &Piece) {
        self.0.insert(hash(piece));
    }

    pub fn save(&self, paths: &Paths) -> Result<()> {
        own_folder(paths)?.write(NAME, self.0.iter().map(|hash| format!("{hash}\n")).collect::<String>()).map(drop)
    }
}
