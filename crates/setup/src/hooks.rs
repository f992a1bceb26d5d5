//! Searches plugins' source for the hooks that can rewrite what is sent to the model.
//!
//! A cloned project decides where its plugins lie, so the work is bounded and only a hook's name comes out.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use secateur_config::jsonc;
use walkdir::WalkDir;

use crate::Paths;
use crate::entry::{Entry, Target};
use crate::project::normalize;

const FIRST_HOST_HOOK: &str = "experimental.chat.messages.transform";
const SCRIPT_EXTENSIONS: [&str; 7] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "tsx"];
/// For each plugin, whose directory may be a whole repository.
const MAX_FILES: usize = 5_000;
/// For all plugins together.
const MAX_SOURCE_BYTES: u64 = 128 << 20;

pub(crate) struct HookSearch<'a> {
    paths: &'a Paths,
    bytes_left: u64,
}

pub(crate) struct TooMuchSource;

impl<'a> HookSearch<'a> {
    pub fn new(paths: &'a Paths) -> Self {
        Self { paths, bytes_left: MAX_SOURCE_BYTES }
    }

    /// The hook by which the plugin's source could rewrite the history, if it names one.
    pub fn rewriting_hook(&mut self, entry: &Entry) -> Result<Option<&'static str>, TooMuchSource> {
        let scripts = scripts(entry, self.paths);
        let left = scripts.iter().try_fold(self.bytes_left, |left, (_, size)| left.checked_sub(*size));
        self.bytes_left = left.ok_or(TooMuchSource)?;
        Ok(scripts.iter().find_map(|(file, size)| hook_in(&jsonc::decode(&jsonc::read_within(file, *size).ok()??))))
    }
}

/// Each with its size.
fn scripts(entry: &Entry, paths: &Paths) -> Vec<(PathBuf, u64)> {
    let roots = match &entry.target {
        Target::Path(path) => vec![path.clone()],
        Target::Package { name, spec } => cached_copies(name, spec, paths),
        Target::Removal(_) => Vec::new(),
    };
    let walks = roots.into_iter().flat_map(|root| {
        let walk = WalkDir::new(root).sort_by_file_name().into_iter();
        walk.filter_entry(|item| item.depth() == 0 || is_shipped(item.file_name())).take(MAX_FILES)
    });
    let scripts = walks.flatten().filter(|item| is_script(item.path()));
    scripts.filter_map(|item| Some((item.path().to_owned(), item.path().metadata().ok()?.len()))).collect()
}

/// OpenCode 1 keeps `packages/SPEC/node_modules/NAME`, and OpenCode 2 `npm/SPEC/GENERATION/node_modules/NAME`.
fn cached_copies(name: &str, spec: &str, paths: &Paths) -> Vec<PathBuf> {
    let cache = paths.host_cache_dir();
    let spec = if spec == name { format!("{name}@latest") } else { spec.to_owned() };
    // A name or a spec can hold `..`, or be a whole path.
    let in_cache = |path: PathBuf| Some(normalize(&path)).filter(|path| path.starts_with(&cache));
    let listing = in_cache(cache.join("npm").join(&spec)).and_then(|dir| fs::read_dir(dir).ok());
    let generations = listing.into_iter().flatten().flatten().map(|item| item.path());
    let prefixes = generations.chain([cache.join("packages").join(&spec), cache.clone()]);
    prefixes.filter_map(|prefix| in_cache(prefix.join("node_modules").join(name))).collect()
}

/// Dependencies, type declarations and tests name hooks that the plugin does not use.
fn is_shipped(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let is_aside = ["node_modules", "test", "tests"].contains(&&*name) || name.starts_with('.');
    !is_aside && ![".d.", ".test.", ".spec."].iter().any(|mark| name.contains(mark))
}

fn is_script(file: &Path) -> bool {
    file.extension().is_some_and(|extension| SCRIPT_EXTENSIONS.iter().any(|known| extension == *known))
}

fn hook_in(source: &str) -> Option<&'static str> {
    let hooks_context = |call: &str| call.trim_start().split(['"', '\'', '`']).take(2).eq(["", "context"]);
    if source.contains(FIRST_HOST_HOOK) {
        Some(FIRST_HOST_HOOK)
    } else {
        source.split("hook(").skip(1).any(hooks_context).then_some("context")
    }
}
