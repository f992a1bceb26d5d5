//! One plugin that a host is asked to load.

use std::fs;
use std::path::{Component, Path, PathBuf, Prefix};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::paths::Paths;
use crate::program::Program;
use crate::project::normalize;

pub(crate) const PACKAGE_NAME: &str = "opencode-secateur";
/// In one config or directory. Each plugin costs reads, and a cloned project can bring any number.
pub(crate) const MAX_PLUGINS: usize = 200;
const MAX_MANIFEST_BYTES: u64 = 256 << 10;

/// The keys under which a config lists plugins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ListKey {
    /// Both hosts read it.
    Shared,
    /// OpenCode 2 reads it after the shared list, and OpenCode 1 ignores it.
    SecondHost,
}

impl ListKey {
    pub const ALL: [Self; 2] = [Self::Shared, Self::SecondHost];

    pub fn name(self) -> &'static str {
        match self {
            Self::Shared => "plugin",
            Self::SecondHost => "plugins",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub target: Target,
    /// The config file that lists it, or the plugin itself if it lies in a `plugins` directory.
    pub origin: PathBuf,
    pub listing: Option<Listing>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Listing {
    pub key: ListKey,
    pub index: usize,
    pub options: Option<Value>,
    /// OpenCode 1 takes `dir` and `dir/` for two plugins.
    pub ends_in_slash: bool,
    /// The target holds a value from the environment.
    pub uses_vars: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Target {
    Path(PathBuf),
    Package {
        name: String,
        spec: String,
    },
    /// OpenCode 2's `-id`, which switches off a plugin listed earlier.
    Removal(String),
}

impl Entry {
    pub fn loose(path: PathBuf) -> Self {
        Self { target: Target::Path(path.clone()), origin: path, listing: None }
    }

    /// Reads `"spec"`, `["spec", options]` or `{"package": "spec", "options": options}`.
    pub fn listed(item: &Value, file: &Path, key: ListKey, index: usize, paths: &Paths) -> Option<Self> {
        let (spec, options) = match item {
            Value::Array(pair) => (pair.first()?, pair.get(1)),
            Value::Object(members) => (members.get("package")?, members.get("options")),
            spec => (spec, None),
        };
        let written = spec.as_str()?;
        let spec = expand_vars(written, paths);
        let target = Target::parse(&spec, file, paths);
        if matches!(&target, Target::Path(path) if is_on_other_share(path, &[file, &paths.data_dir()])) {
            return None;
        }
        let (ends_in_slash, uses_vars) = (spec.ends_with('/'), spec != written);
        let listing = Listing { key, index, options: options.cloned(), ends_in_slash, uses_vars };
        Some(Self { target, origin: file.to_owned(), listing: Some(listing) })
    }

    pub fn is_in(&self, key: ListKey) -> bool {
        self.listing.as_ref().is_some_and(|listing| listing.key == key)
    }

    /// Whether this is any copy of Secateur, or a path where one used to be.
    pub fn is_secateur(&self) -> bool {
        let was_installed = matches!(&self.target, Target::Path(path) if path.ends_with("secateur/plugin"));
        was_installed || self.names().iter().any(|name| name == PACKAGE_NAME || name == "secateur")
    }

    /// Whether this is the copy that `install` keeps up to date.
    pub fn is_installed_copy(&self, program: &Program) -> bool {
        let Target::Path(path) = &self.target else { return false };
        let installed = program.plugin_dir();
        *path == installed || fs::canonicalize(path).is_ok_and(|real| fs::canonicalize(installed).ok() == Some(real))
    }

    /// Whether this is Secateur's npm package, which brings its own binary.
    pub fn is_from_npm(&self) -> bool {
        self.is_secateur() && !matches!(&self.target, Target::Path(path) if !is_in_npm(path))
    }

    /// Whether this is a copy of Secateur that loads, or that will once `install` has copied the program.
    pub fn provides_secateur(&self, program: &Program) -> bool {
        self.is_installed_copy(program) || self.is_secateur() && !self.is_missing()
    }

    pub fn is_missing(&self) -> bool {
        matches!(&self.target, Target::Path(path) if !path.exists())
    }

    /// What the plugin goes by: its package's name, and its file's or directory's.
    pub fn names(&self) -> Vec<String> {
        match &self.target {
            Target::Package { name, .. } => vec![name.clone()],
            Target::Removal(_) => Vec::new(),
            Target::Path(path) => {
                let package_dir = if path.is_file() { path.parent().unwrap_or(path) } else { path };
                let stem = path.file_stem().map(|stem| stem.to_string_lossy().into_owned());
                package_name(package_dir).into_iter().chain(stem).collect()
            }
        }
    }

    /// Never the spec of a package, since its URL may hold a token, nor a variable's value, which may be one.
    pub fn describe(&self) -> String {
        let target = match (&self.target, &self.listing) {
            (_, Some(Listing { uses_vars: true, key, index, .. })) => format!("{}[{index}]", key.name()),
            (Target::Path(path), _) => path.display().to_string(),
            (Target::Package { name, .. }, _) => name.clone(),
            (Target::Removal(id), _) => format!("-{id}"),
        };
        if self.listing.is_some() { format!("{target} (listed in {})", self.origin.display()) } else { target }
    }
}

impl Target {
    fn parse(spec: &str, file: &Path, paths: &Paths) -> Self {
        if let Some(id) = spec.strip_prefix('-') {
            Self::Removal(id.to_owned())
        } else if let Some(path) = spec.strip_prefix("file://") {
            let path = percent_decode_str(path).decode_utf8_lossy();
            // On Windows the slash before the drive letter is no part of the path.
            Self::Path(normalize(Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path })))
        } else if let Some(path) = spec.strip_prefix("~/") {
            Self::Path(normalize(&paths.home().join(path)))
        } else if spec.starts_with('.') || Path::new(spec).is_absolute() {
            Self::Path(normalize(&file.with_file_name("").join(spec)))
        } else {
            Self::Package { name: name_in_spec(spec).to_owned(), spec: spec.to_owned() }
        }
    }
}

pub(crate) fn is_in_npm(path: &Path) -> bool {
    path.iter().any(|folder| folder == "node_modules")
}

/// Merely looking at `\\server\share` makes Windows log in there, so only the shares of `in_use` may be named.
fn is_on_other_share(path: &Path, in_use: &[&Path]) -> bool {
    let Some(Component::Prefix(prefix)) = path.components().next() else { return false };
    !matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_))
        && !in_use.iter().any(|own| own.components().next() == Some(Component::Prefix(prefix)))
}

/// The name in `@scope/name@1.0`, or the repository in `github:owner/name#main`.
fn name_in_spec(spec: &str) -> &str {
    let spec = spec.split(['#', '?']).next().unwrap_or(spec);
    let name = if spec.contains(':') { spec.rsplit(['/', ':']).next().unwrap_or(spec) } else { spec };
    let name = name.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.is_empty()).unwrap_or(name);
    name.trim_end_matches(".git")
}

fn package_name(dir: &Path) -> Option<String> {
    let bytes = secateur_config::jsonc::read_within(&dir.join("package.json"), MAX_MANIFEST_BYTES).ok()??;
    Some(serde_json::from_slice::<Value>(&bytes).ok()?["name"].as_str()?.to_owned())
}

/// Fills in `{env:NAME}`, as both hosts do.
fn expand_vars(spec: &str, paths: &Paths) -> String {
    let mut pieces = spec.split("{env:");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |expanded, piece| match piece.split_once('}') {
        Some((name, rest)) => format!("{expanded}{}{rest}", paths.var(name).unwrap_or_default().display()),
        None => format!("{expanded}{{env:{piece}"),
    })
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn only_disks_and_shares_in_use_are_looked_at() {
        let is_other = |path: &str| is_on_other_share(Path::new(path), &[Path::new(r"\\home\me\opencode.json")]);
        let paths = [r"D:\plugin", r"\\home\me\plugin", r"\\other\me\plugin", r"\\?\UNC\other\me\plugin"];
        assert_eq!(paths.map(is_other), [false, false, true, true]);
    }
}
