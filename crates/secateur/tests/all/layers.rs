//! A crate's `lib.rs` lists its modules in groups, and each group may use only those above it.

use std::path::Path;

fn sources(path: &Path) -> Vec<String> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![std::fs::read_to_string(path.with_extension("rs")).unwrap()],
    }
}

/// The modules that a text names after `crate::`, alone or in braces.
fn modules_used(text: &str) -> impl Iterator<Item = &str> {
    let is_outside_name = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    text.split("crate::").skip(1).flat_map(move |path| {
        let names = path.strip_prefix('{').and_then(|list| list.split('}').next());
        let names = names.map_or(vec![path], |list| list.split(',').map(str::trim).collect());
        names.into_iter().filter_map(move |name| name.split(is_outside_name).next())
    })
}

#[test]
fn modules_depend_one_way() {
    for name in ["core", "secateur"] {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src");
        let lib = std::fs::read_to_string(root.join("lib.rs")).unwrap();
        let declared = |line: &'_ str| Some(line.split_once("mod ")?.1.strip_suffix(';')?.to_owned());
        let groups: Vec<Vec<_>> = lib.split("\n\n").map(|group| group.lines().filter_map(declared).collect()).collect();
        let level = |module: &str| groups.iter().position(|group| group.iter().any(|other| other == module));
        assert!(groups.concat().len() > 10);
        for module in groups.concat() {
            for text in sources(&root.join(&module)) {
                let upward = modules_used(&text).find(|used| *used != module && level(used) >= level(&module));
                assert_eq!(upward, None, "{name}::{module} uses a module that is not above it in lib.rs");
            }
        }
    }
}
