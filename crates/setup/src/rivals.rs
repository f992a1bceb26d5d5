//! Recognises other plugins that rewrite what is sent to the model.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use secateur_config::jsonc;
use walkdir::{DirEntry, WalkDir};

use crate::Paths;
use crate::entry::{Entry, Target};

/// How the name of a package or file ends, and what its users call it.
const KNOWN: [(&str, &str); 10] = [
    ("opencode-dcp", "DCP"),
    ("dynamic-context-pruning", "DCP"),
    ("opencode-acp", "ACP"),
    ("magic-context", "Magic Context"),
    ("mega-smart-context", "mega-smart-context"),
    ("mega-skillstate", "mega-skillstate"),
    ("context-tree", "context-tree"),
    ("opencode-tree", "context-tree"),
    ("contextos", "ContextOS"),
    ("contextos-guard", "ContextOS"),
];
const FIRST_HOST_HOOK: &str = "experimental.chat.messages.transform";
const SCRIPT_EXTENSIONS: [&str; 7] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "tsx"];
/// These bound the search when a plugin's directory is a whole repository.
const MAX_FILES: usize = 5_000;
const MAX_SCRIPT_BYTES: u64 = 32 << 20;

pub(crate) fn known_title(entry: &Entry) -> Option<&'static str> {
    let names: Vec<_> = entry.names().iter().map(|name| name.to_lowercase()).collect();
    KNOWN.iter().find(|(ending, _)| names.iter().any(|name| name.ends_with(ending))).map(|(_, title)| *title)
}

/// The hook by which the plugin's source could rewrite the history, if it names one.
pub(crate) fn rewriting_hook(entry: &Entry, paths: &Paths) -> Option<&'static str> {
    let roots = match &entry.target {
        Target::Path(path) => vec![path.clone()],
        Target::Package { name, spec } => cached_copies(name, spec, paths),
        Target::Removal(_) => Vec::new(),
    };
    let files = roots.into_iter().flat_map(|root| {
        let walk =
            WalkDir::new(root).into_iter().filter_entry(|item| item.depth() == 0 || is_shipped(item.file_name()));
        walk.flatten().take(MAX_FILES).map(DirEntry::into_path)
    });
    files.filter(|file| is_script(file)).find_map(|file| hook_in(&jsonc::decode(&fs::read(file).ok()?)))
}

/// OpenCode 1 keeps `packages/SPEC/node_modules/NAME`, and OpenCode 2 `npm/SPEC/GENERATION/node_modules/NAME`.
fn cached_copies(name: &str, spec: &str, paths: &Paths) -> Vec<PathBuf> {
    let cache = paths.host_cache_dir();
    let spec = if spec == name { format!("{name}@latest") } else { spec.to_owned() };
    let generations =
        fs::read_dir(cache.join("npm").join(&spec)).into_iter().flatten().flatten().map(|item| item.path());
    let prefixes = generations.chain([cache.join("packages").join(&spec), cache]);
    prefixes.map(|prefix| prefix.join("node_modules").join(name)).collect()
}

/// Dependencies, type declarations and tests name hooks that the plugin does not use.
fn is_shipped(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let is_aside = ["node_modules", "test", "tests"].contains(&&*name) || name.starts_with('.');
    !is_aside && ![".d.", ".test.", ".spec."].iter().any(|mark| name.contains(mark))
}

fn is_script(file: &Path) -> bool {
    file.extension().is_some_and(|extension| SCRIPT_EXTENSIONS.iter().any(|known| extension == *known))
        && file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_SCRIPT_BYTES)
}

fn hook_in(source: &str) -> Option<&'static str> {
    let hooks_context = |call: &str| call.trim_start().split(['"', '\'', '`']).take(2).eq(["", "context"]);
    if source.contains(FIRST_HOST_HOOK) {
        Some(FIRST_HOST_HOOK)
    } else {
        source.split("hook(").skip(1).any(hooks_context).then_some("context")
    }
}
