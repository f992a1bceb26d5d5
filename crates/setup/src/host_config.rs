//! Reads and edits the plugin lists of OpenCode's config files.

use std::path::{Path, PathBuf};

use jsonc_parser::ast;
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::tokens::TokenAndRange;
use secateur_config::jsonc;
use serde_json::{Value, json};

use crate::entry::{Entry, ListKey, Listing};
use crate::host::{INLINE_CONFIG, TUI_NAMES};
use crate::paths::{leaves_project, unique};
use crate::{Error, Paths, Scope, files, splice};

/// OpenCode 1 would add the `$schema` line itself.
fn new_config(file: &Path) -> String {
    let schema = if TUI_NAMES.iter().any(|name| file.ends_with(name)) { "tui" } else { "config" };
    format!("{{\n  \"$schema\": \"https://opencode.ai/{schema}.json\"\n}}\n")
}

/// Those of a set of config files that exist.
#[derive(Default)]
pub(crate) struct Configs {
    pub readable: Vec<HostConfig>,
    /// Each with the reason.
    pub unreadable: Vec<(PathBuf, String)>,
}

impl Configs {
    pub fn read(files: impl IntoIterator<Item = PathBuf>, paths: &Paths) -> Self {
        let mut configs = Self::default();
        for file in unique(files) {
            match HostConfig::read(&file, paths) {
                Ok(config) => configs.readable.extend(config),
                Err(reason) => configs.unreadable.push((file, reason)),
            }
        }
        configs
    }

    /// Fails if one of `files` exists and cannot be read.
    pub fn require(&self, files: &[PathBuf]) -> Result<(), Error> {
        let broken = self.unreadable.iter().find(|(file, _)| files.contains(file));
        broken.map_or(Ok(()), |(file, reason)| Err(Error::config(file, reason)))
    }

    pub fn get(&self, file: &Path) -> Option<&HostConfig> {
        self.readable.iter().find(|config| config.file == file)
    }

    pub fn get_or_create(&mut self, file: &Path) -> &mut HostConfig {
        let index = self.readable.iter().position(|config| config.file == file).unwrap_or(self.readable.len());
        if index == self.readable.len() {
            let blank = HostConfig { file: file.to_owned(), saved: None, text: new_config(file), value: json!({}) };
            self.readable.push(blank);
        }
        &mut self.readable[index]
    }

    pub fn edited(&self) -> impl Iterator<Item = &HostConfig> {
        self.readable.iter().filter(|config| config.saved.as_ref() != Some(&config.text))
    }

    pub fn require_writable(&self, scope: &Scope) -> Result<(), Error> {
        self.edited().try_for_each(|HostConfig { file, .. }| match scope {
            Scope::Project(directory) if leaves_project(file, directory) => {
                Err(Error::config(file, "a link leads it out of the project"))
            }
            // Replacing a file would succeed even where its owner has made it read-only.
            _ if file.metadata().is_ok_and(|file| file.permissions().readonly()) => {
                Err(Error::config(file, "it is read-only"))
            }
            _ => Ok(()),
        })
    }
}

pub(crate) struct HostConfig {
    pub file: PathBuf,
    /// What is on disk, if anything.
    saved: Option<String>,
    text: String,
    pub value: Value,
}

/// A parsed config, for finding where to edit.
struct Syntax<'a> {
    root: Option<ast::Object<'a>>,
    tokens: Vec<TokenAndRange<'a>>,
}

impl HostConfig {
    fn read(file: &Path, paths: &Paths) -> Result<Option<Self>, String> {
        let bytes = match file.to_str() {
            Some(INLINE_CONFIG) => paths.var(INLINE_CONFIG).map(|text| text.as_encoded_bytes().to_vec()),
            _ => jsonc::read(file).map_err(|error| error.to_string())?,
        };
        let Some(bytes) = bytes else { return Ok(None) };
        // Neither host reads UTF-16, and decoding anything else would change the bytes that we write back.
        let text = String::from_utf8(bytes).map_err(|_| "it is not UTF-8")?;
        let value = Syntax::parse(&text)?.into_value();
        Ok(Some(Self { file: file.to_owned(), saved: Some(text.clone()), text, value }))
    }

    pub fn save(&self) -> Result<(), Error> {
        files::rewrite(&self.file, &self.text)
    }

    pub fn has_list(&self, key: ListKey) -> bool {
        self.value.get(key.name()).is_some()
    }

    pub fn has_shared_list(&self) -> bool {
        self.has_list(ListKey::Shared)
    }

    pub fn compaction(&self, setting: &str) -> Option<bool> {
        self.value["compaction"][setting].as_bool()
    }

    pub fn entries(&self, paths: &Paths) -> Vec<Entry> {
        let listed = |key: ListKey| {
            let items = self.value[key.name()].as_array().into_iter().flatten().enumerate();
            items.filter_map(move |(index, item)| Entry::listed(item, &self.file, key, index, paths))
        };
        ListKey::ALL.into_iter().flat_map(listed).collect()
    }

    /// Whether the file says nothing beyond where its schema is, not even in a comment.
    pub fn is_blank(&self) -> bool {
        let everything = Range::new(0, self.text.len());
        self.value.as_object().is_some_and(|members| members.keys().all(|name| name == "$schema"))
            && Syntax::parse(&self.text).is_ok_and(|syntax| !splice::has_comment(&syntax.tokens, everything))
    }

    pub fn add(&mut self, key: ListKey, spec: &str, options: Option<&Value>) -> Result<(), Error> {
        let item = match (options, key) {
            (None, _) => json!(spec),
            (Some(options), ListKey::Shared) => json!([spec, options]),
            (Some(options), ListKey::SecondHost) => json!({ "package": spec, "options": options }),
        };
        let property = format!("\"{}\": [{item}]", key.name());
        self.edit(|text, syntax| match (&syntax.root, syntax.property(key).map(|property| &property.value)) {
            (_, Some(ast::Value::Array(list))) => {
                let last = list.elements.last().map(Ranged::range);
                Ok(splice::append(text, &syntax.tokens, list.range, last, &item.to_string()))
            }
            (_, Some(_)) => Err(format!("\"{}\" is not a list", key.name())),
            (Some(root), None) => {
                let last = root.properties.last().map(Ranged::range);
                Ok(splice::append(text, &syntax.tokens, root.range, last, &property))
            }
            (None, None) => {
                let newline = splice::newline(text);
                let gap = if syntax.tokens.is_empty() || text.ends_with('\n') { "" } else { newline };
                Ok(format!("{text}{gap}{{{newline}  {property}{newline}}}{newline}"))
            }
        })
    }

    /// Points an entry somewhere else, and keeps its options.
    pub fn repoint(&mut self, listing: &Listing, spec: &str) -> Result<(), Error> {
        self.edit(|text, syntax| {
            let old = match syntax.item(listing) {
                Some(ast::Value::Array(pair)) => pair.elements.first(),
                Some(ast::Value::Object(members)) => members.get("package").map(|package| &package.value),
                plain => plain,
            };
            let old = old.ok_or(LOST_ENTRY)?.range();
            Ok(format!("{}{}{}", &text[..old.start], json!(spec), &text[old.end..]))
        })
    }

    pub fn remove(&mut self, listing: &Listing) -> Result<(), Error> {
        self.edit(|text, syntax| {
            Ok(splice::remove(text, &syntax.tokens, syntax.item(listing).ok_or(LOST_ENTRY)?.range()))
        })
    }

    /// A list with a comment in it stays.
    pub fn remove_list_if_empty(&mut self, key: ListKey) -> Result<(), Error> {
        self.edit(|text, syntax| {
            let empty = syntax.property(key).filter(|property| {
                property.value.as_array().is_some_and(|list| list.elements.is_empty())
                    && !splice::has_comment(&syntax.tokens, property.range())
            });
            Ok(empty.map_or(text.to_owned(), |property| splice::remove(text, &syntax.tokens, property.range())))
        })
    }

    /// An edit is taken only if the result parses.
    fn edit(&mut self, change: impl FnOnce(&str, &Syntax) -> Result<String, String>) -> Result<(), Error> {
        let refuse = |reason| Error::config(&self.file, reason);
        let text = Syntax::parse(&self.text).and_then(|syntax| change(&self.text, &syntax)).map_err(refuse)?;
        self.value = Syntax::parse(&text).map_err(refuse)?.into_value();
        self.text = text;
        Ok(())
    }
}

const LOST_ENTRY: &str = "the plugin's entry is not where it was read";

impl<'a> Syntax<'a> {
    fn parse(text: &'a str) -> Result<Self, String> {
        let parsed = jsonc::parse(text).map_err(|error| error.to_string())?;
        let tokens = parsed.tokens.unwrap_or_default();
        match parsed.value {
            None => Ok(Self { root: None, tokens }),
            Some(ast::Value::Object(root)) => Ok(Self { root: Some(root), tokens }),
            Some(_) => Err("it does not hold a JSON object".to_owned()),
        }
    }

    fn into_value(self) -> Value {
        self.root.map_or(json!({}), |root| ast::Value::Object(root).into())
    }

    /// The last of repeated keys is the one that the hosts read.
    fn property(&self, key: ListKey) -> Option<&ast::ObjectProp<'a>> {
        self.root.as_ref()?.properties.iter().rfind(|property| property.name.as_str() == key.name())
    }

    fn item(&self, listing: &Listing) -> Option<&ast::Value<'a>> {
        self.property(listing.key)?.value.as_array()?.elements.get(listing.index)
    }
}
