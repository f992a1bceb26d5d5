//! Reads and edits the plugin lists of OpenCode's config files.

use std::path::{Path, PathBuf};

use jsonc_parser::ast;
use jsonc_parser::common::{Range, Ranged};
use secateur_config::jsonc;
use serde_json::{Value, json};

use crate::entry::{Entry, ListKey, Listing, MAX_PLUGINS};
use crate::splice::{self, Syntax};
use crate::unique::unique;
use crate::{Error, Paths, files};

/// Where OpenCode 1 looks for the TUI half of a plugin. Lowest priority first.
pub(crate) const TUI_NAMES: [&str; 2] = ["tui.json", "tui.jsonc"];
/// A variable that holds a whole config. It stands among the files under this name.
pub(crate) const INLINE_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
const LOST_ENTRY: &str = "the plugin's entry is not where it was read";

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

    pub fn require_writable(&self, project: Option<&Path>) -> Result<(), Error> {
        self.edited().try_for_each(|HostConfig { file, .. }| {
            project.map_or(Ok(()), |directory| files::require_in_project(file, directory))?;
            files::require_writable(file)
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

impl HostConfig {
    fn read(file: &Path, paths: &Paths) -> Result<Option<Self>, String> {
        let bytes = match file.to_str() {
            Some(INLINE_CONFIG) => paths.var(INLINE_CONFIG).map(|text| text.as_encoded_bytes().to_vec()),
            _ => jsonc::read(file).map_err(|error| error.to_string())?,
        };
        let Some(bytes) = bytes else { return Ok(None) };
        let text = files::editable_text(bytes)?;
        let value = Syntax::parse(&text)?.into_value();
        if ListKey::ALL.iter().filter_map(|key| value[key.name()].as_array()).flatten().count() > MAX_PLUGINS {
            return Err(format!("it lists over {MAX_PLUGINS} plugins"));
        }
        Ok(Some(Self { file: file.to_owned(), saved: Some(text.clone()), text, value }))
    }

    pub fn save(&self) -> Result<(), Error> {
        files::rewrite(&self.file, &self.text)
    }

    pub fn has_list(&self, key: ListKey) -> bool {
        self.value.get(key.name()).is_some()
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
            && Syntax::parse(&self.text).is_ok_and(|syntax| !syntax.has_comment(everything))
    }

    pub fn add(&mut self, key: ListKey, spec: &str, options: Option<&Value>) -> Result<(), Error> {
        let item = match (options, key) {
            (None, _) => json!(spec),
            (Some(options), ListKey::Shared) => json!([spec, options]),
            (Some(options), ListKey::SecondHost) => json!({ "package": spec, "options": options }),
        };
        self.edit(|syntax| match (syntax.property(key.name()).map(|property| &property.value), &syntax.root) {
            (Some(ast::Value::Array(list)), _) => Ok(syntax.with_item(list, &item.to_string())),
            (Some(_), _) => Err(format!("\"{}\" is not a list", key.name())),
            (None, Some(root)) => Ok(syntax.with_property(root, key.name(), &format!("[{item}]"))),
            (None, None) => Ok(syntax.with_root(key.name(), &format!("[{item}]"))),
        })
    }

    /// Points an entry somewhere else, and keeps its options.
    pub fn repoint(&mut self, listing: &Listing, spec: &str) -> Result<(), Error> {
        self.edit(|syntax| {
            let old = match item(syntax, listing) {
                Some(ast::Value::Array(pair)) => pair.elements.first(),
                Some(ast::Value::Object(members)) => splice::property(members, "package").map(|package| &package.value),
                plain => plain,
            };
            Ok(syntax.with_replacement(old.ok_or(LOST_ENTRY)?.range(), &json!(spec).to_string()))
        })
    }

    pub fn remove(&mut self, listing: &Listing) -> Result<(), Error> {
        self.edit(|syntax| Ok(syntax.without(item(syntax, listing).ok_or(LOST_ENTRY)?.range())))
    }

    /// A list with a comment in it stays.
    pub fn remove_list_if_empty(&mut self, key: ListKey) -> Result<(), Error> {
        self.edit(|syntax| {
            let empty = syntax.property(key.name()).filter(|property| {
                property.value.as_array().is_some_and(|list| list.elements.is_empty())
                    && !syntax.has_comment(property.range())
            });
            Ok(empty.map_or(syntax.text.to_owned(), |property| syntax.without(property.range())))
        })
    }

    /// An edit is taken only if the result parses.
    fn edit(&mut self, change: impl FnOnce(&Syntax) -> Result<String, String>) -> Result<(), Error> {
        let refuse = |reason| Error::config(&self.file, reason);
        let text = Syntax::parse(&self.text).and_then(|syntax| change(&syntax)).map_err(refuse)?;
        self.value = Syntax::parse(&text).map_err(refuse)?.into_value();
        self.text = text;
        Ok(())
    }
}

fn item<'s, 'a>(syntax: &'s Syntax<'a>, listing: &Listing) -> Option<&'s ast::Value<'a>> {
    syntax.property(listing.key.name())?.value.as_array()?.elements.get(listing.index)
}
