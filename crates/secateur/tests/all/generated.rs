//! Committed files that are made from the code. `UPDATE=1 cargo test -p secateur generated` writes them again.

use std::path::{Path, PathBuf};

use secateur_core::settings::Settings;

use crate::references;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn check(path: &str, expected: &str) {
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(in_repository(path), expected).unwrap();
    }
    let committed = std::fs::read_to_string(in_repository(path)).unwrap();
    assert!(committed == expected, "{path} is stale; run `UPDATE=1 cargo test -p secateur generated`");
}

#[test]
fn wire_types_are_current() {
    check("plugin/wire.ts", &secateur::sidecar::typescript::source());
}

#[test]
fn settings_schema_is_current() {
    check("secateur.schema.json", &secateur_config::schema::<Settings>());
}

/// The page is written by hand down to its mark.
fn check_page(path: &str, generated: &str) {
    let page = std::fs::read_to_string(in_repository(path)).unwrap();
    let (written, _) = page.split_once(references::MARK).unwrap();
    check(path, &format!("{written}{}{generated}", references::MARK));
}

#[test]
fn the_references_are_current() {
    check_page("docs/reference.md", &references::commands(secateur::shell::grammar()));
    let schema = serde_json::from_str(&secateur_config::schema::<Settings>()).unwrap();
    check_page("docs/settings.md", &references::settings(&schema));
}

#[test]
fn the_binary_embeds_every_plugin_file() {
    let entries = std::fs::read_dir(in_repository("plugin")).unwrap();
    let mut on_disk: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    on_disk.retain(|name| !name.ends_with(".d.ts"));
    on_disk.sort();
    assert_eq!(secateur::shell::PLUGIN_FILES.iter().map(|(name, _)| *name).collect::<Vec<_>>(), on_disk);
}

#[test]
fn key_reference_is_current() {
    use secateur_tui::keys::{Group, TABLE};
    let mut page = String::from(
        "<!-- Generated from crates/tui/src/keys/table.rs by `UPDATE=1 cargo test -p secateur generated`. -->
# Keys

These are the keys of [the tree](tree.md). `keys` in the [settings](settings.md) changes them by name, and the footer, the row hints and the help follow.

```jsonc
{ \"keys\": { \"open\": \"ctrl+t\", \"up\": \"k,up\", \"consumers\": \"g c\", \"copy\": \"none\" } }
```

A comma separates choices, and `gg` or `g g` is a sequence. The modifiers are `ctrl`, `alt` and `shift`. Your key takes the place of any default that it meets. In a dialog, Enter, Escape and the arrows always work.
",
    );
    for group in [Group::Act, Group::Views, Group::Move, Group::Fold] {
        page += &format!("\n## {group:?}\n\n| Name | Keys | Does |\n|---|---|---|\n");
        for entry in TABLE.iter().filter(|entry| entry.group == group) {
            let about = if entry.about.is_empty() { String::new() } else { format!(": {}", entry.about) };
            page += &format!("| `{}` | `{}` | {}{about} |\n", entry.name, entry.keys.replace(',', "` `"), entry.verb);
        }
    }
    check("docs/keys.md", &page);
}
