//! One plugin that a host is asked to load.

use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::paths::Paths;
use crate::program::Program;
use crate::project::normalize;

pub(crate) const PACKAGE_NAME: &str = "opencode-secateur";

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
        let spec = expand_vars(spec.as_str()?, paths);
        let listing = Listing { key, index, options: options.cloned(), ends_in_slash: spec.ends_with('/') };
        Some(Self { target: Target::parse(&spec, file, paths), origin: file.to_owned(), listing: Some(listing) })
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

    /// Never the spec of a package, since its URL may hold a token.
    pub fn describe(&self) -> String {
        let target = match &self.target {
            Target::Path(path) => path.display().to_string(),
            Target::Package { name, .. } => name.clone(),
            Target::Removal(id) => format!("-{id}"),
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

/// The name in `@scope/name@1.0`, or the repository in `github:owner/name#main`.
fn name_in_spec(spec: &str) -> &str {
    let spec = spec.split(['#', '?']).next().unwrap_or(spec);
    let name = if spec.contains(':') { spec.rsplit(['/', ':']).next().unwrap_or(spec) } else { spec };
    let name = name.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.is_empty()).unwrap_or(name);
    name.trim_end_matches(".git")
}

fn package_name(dir: &Path) -> Option<String> {
    let bytes = secateur_config::jsonc::read(&dir.join("package.json")).ok()??;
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
