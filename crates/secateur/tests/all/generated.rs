//! Committed files that are made from the code. `UPDATE=1 cargo test -p secateur generated` writes them again.

use std::path::{Path, PathBuf};

use secateur_core::settings::Settings;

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
    check("plugin/wire.ts", &secateur::sidecar::wire::typescript());
}

#[test]
fn settings_schema_is_current() {
    check("secateur.schema.json", &secateur_config::schema::<Settings>());
}

#[test]
fn the_binary_embeds_every_plugin_file() {
    let entries = std::fs::read_dir(in_repository("plugin")).unwrap();
    let mut on_disk: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    on_disk.retain(|name| !name.ends_with(".d.ts"));
    on_disk.sort();
    assert_eq!(secateur::commands::PLUGIN_FILES.iter().map(|(name, _)| *name).collect::<Vec<_>>(), on_disk);
}
