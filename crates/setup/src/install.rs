//! Copies the program and registers it with both hosts.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Serialize;
use serde_json::Value;

use crate::entry::{Entry, ListKey};
use crate::host::{CONFIG_NAMES, Host, applying_files, files_in, tui_entries, tui_files_in, winning_global_list};
use crate::host_config::{Configs, HostConfig};
use crate::paths::{SETTINGS_FILE, SETTINGS_FILES};
use crate::program::Program;
use crate::project::project_root;
use crate::receipt::Receipt;
use crate::scope::scope_files;
use crate::{Bundle, Error, Paths, Scope, files};

const UNSAFE_IN_URL: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'%').add(b'?').add(b'\\');

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Installed {
    pub version: String,
    pub binary: PathBuf,
    pub plugin_dir: PathBuf,
    /// The program files that were new or different.
    pub written: Vec<PathBuf>,
    /// Files of an earlier version.
    pub removed: Vec<PathBuf>,
    /// Where the plugin is registered. For a project, this is a global file if that already covers it.
    pub registrations: Vec<Registration>,
    /// The starter settings file, if this run wrote it.
    pub starter: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Registration {
    pub file: PathBuf,
    pub change: RegistrationChange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum RegistrationChange {
    Added,
    /// The file listed another copy of Secateur, and now lists the installed one.
    Repointed,
    /// The file already registered Secateur.
    Kept,
}

/// Everything is planned before anything is written, so a config that cannot be edited leaves no trace.
pub fn install(paths: &Paths, scope: Scope, bundle: &Bundle) -> Result<Installed, Error> {
    let mut plan = Plan::read(paths, &scope)?;
    plan.repoint_other_copies()?;
    for host in Host::ALL {
        plan.register_with(host)?;
    }
    plan.register_tui()?;
    plan.configs.require_writable(scope.project())?;

    let (written, removed) = plan.program.update(bundle)?;
    plan.receipt.version = Some(bundle.version.to_owned());
    plan.receipt.save(paths)?;
    plan.configs.edited().try_for_each(HostConfig::save)?;
    let starter = if scope == Scope::Global { write_starter(paths, &plan.program)? } else { None };
    Ok(Installed {
        version: bundle.version.to_owned(),
        binary: plan.program.binary(),
        plugin_dir: plan.program.plugin_dir(),
        written,
        removed,
        registrations: plan.registrations,
        starter,
    })
}

/// Edits to the configs, held in memory.
struct Plan<'a> {
    paths: &'a Paths,
    /// `None` for a global install.
    project: Option<&'a Path>,
    program: Program,
    /// How a config names the installed plugin.
    spec: String,
    editable: Vec<PathBuf>,
    /// Those of `editable` that are not the TUI's.
    server_files: Vec<PathBuf>,
    configs: Configs,
    receipt: Receipt,
    registrations: Vec<Registration>,
}

impl<'a> Plan<'a> {
    fn read(paths: &'a Paths, scope: &'a Scope) -> Result<Self, Error> {
        let (project, program) = (scope.project(), Program::new(paths));
        let spec = program.plugin_dir().into_os_string().into_string().map_err(|dir| Error::NotUnicode(dir.into()))?;
        let files = scope_files(paths, scope)?;
        let (editable, server_files) = (files.all(), files.server);
        let configs = Configs::read(editable.iter().cloned().chain(applying_files(paths, project)), paths);
        configs.require(&editable)?;
        let receipt = Receipt::read(paths);
        Ok(Self { paths, project, program, spec, editable, server_files, configs, receipt, registrations: Vec::new() })
    }

    /// A second entry beside one for a checkout or an old data directory would run twice, or fail at every start.
    fn repoint_other_copies(&mut self) -> Result<(), Error> {
        let others: Vec<_> = self.secateur_entries().filter(|entry| !entry.is_installed_copy(&self.program)).collect();
        for Entry { origin, listing, .. } in others {
            if let Some(listing) = listing.filter(|_| self.editable.contains(&origin)) {
                self.configs.get_or_create(&origin).repoint(&listing, &self.spec)?;
                self.report(origin, RegistrationChange::Repointed);
            }
        }
        Ok(())
    }

    /// Adds an entry only where the host has none: a later entry would discard the options of an earlier one.
    fn register_with(&mut self, host: Host) -> Result<(), Error> {
        if self.keep_one_of(host.entries(self.paths, self.project, &self.configs)) {
            return Ok(());
        }
        // OpenCode 1 goes first and takes the shared list, which OpenCode 2 reads too unless it skips that file.
        let (file, key) = match host {
            Host::One => (self.winning_list().unwrap_or_else(|| self.main_file()), ListKey::Shared),
            Host::Two => (self.main_file(), ListKey::SecondHost),
        };
        let tui_files = Host::ALL.map(|host| host.tui_files(self.paths, self.project)).concat();
        let for_server = self.secateur_entries().filter(|entry| !tui_files.contains(&entry.origin));
        let options = for_server.filter_map(|entry| entry.listing?.options).last();
        self.add(file, key, options.as_ref())
    }

    /// OpenCode 1 loads the TUI half only from a TUI config.
    fn register_tui(&mut self) -> Result<(), Error> {
        if self.keep_one_of(tui_entries(self.paths, self.project, &self.configs)) {
            return Ok(());
        }
        // Beside a project's entry, so that both halves cover the same directories.
        let mut registered = self.registrations.iter().map(|registration| &registration.file);
        let in_project = registered.find(|file| self.project.is_some() && self.server_files.contains(file));
        let beside = in_project.cloned().unwrap_or_else(|| self.main_file());
        let [json, jsonc] = tui_files_in(&beside.with_file_name(""));
        // A new `tui.json` would keep OpenCode 1 from moving an old theme and keybinds into one, and OpenCode 2
        // would copy it.
        let only_json = self.configs.get(&json).is_some() && self.configs.get(&jsonc).is_none();
        self.add(if only_json { json } else { jsonc }, ListKey::Shared, None)
    }

    /// Reports the entry that already provides Secateur, and tells whether there is one.
    fn keep_one_of(&mut self, entries: Vec<Entry>) -> bool {
        let kept = entries.into_iter().rfind(|entry| entry.provides_secateur(&self.program));
        kept.map(|entry| self.report(entry.origin, RegistrationChange::Kept)).is_some()
    }

    fn add(&mut self, file: PathBuf, key: ListKey, options: Option<&Value>) -> Result<(), Error> {
        let config = self.configs.get_or_create(&file);
        let additions = self.receipt.note(&file);
        additions.file |= file.symlink_metadata().is_err();
        if !config.has_list(key) {
            additions.lists.insert(key.name().to_owned());
        }
        config.add(key, &self.spec, options)?;
        self.report(file, RegistrationChange::Added);
        Ok(())
    }

    /// A list in any other global file would hide this one from OpenCode 1, or be hidden by it.
    fn winning_list(&self) -> Option<PathBuf> {
        let applies = self.project.is_none() && self.paths.shared_config_dir() == self.paths.host_config_dir();
        winning_global_list(self.paths, &self.configs).filter(|_| applies)
    }

    /// A file that both hosts read: the nearest that exists, or else a new one.
    fn main_file(&self) -> PathBuf {
        let (candidates, dir) = match self.project {
            Some(directory) => (self.server_files.clone(), project_root(directory)),
            None => (files_in(&self.paths.shared_config_dir()), self.paths.shared_config_dir()),
        };
        let existing = candidates.into_iter().rfind(|file| self.configs.get(file).is_some());
        existing.unwrap_or_else(|| dir.join(CONFIG_NAMES[0]))
    }

    fn secateur_entries(&self) -> impl Iterator<Item = Entry> {
        self.configs.readable.iter().flat_map(|config| config.entries(self.paths)).filter(Entry::is_secateur)
    }

    fn report(&mut self, file: PathBuf, change: RegistrationChange) {
        if self.editable.contains(&file) {
            self.receipt.note(&file);
        }
        if self.registrations.iter().all(|known| known.file != file) {
            self.registrations.push(Registration { file, change });
        }
    }
}

fn write_starter(paths: &Paths, program: &Program) -> Result<Option<PathBuf>, Error> {
    let dir = paths.shared_config_dir();
    if SETTINGS_FILES.iter().any(|name| dir.join(name).symlink_metadata().is_ok()) {
        return Ok(None);
    }
    let schema = program.schema().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let schema = utf8_percent_encode(schema.trim_start_matches('/'), UNSAFE_IN_URL);
    let text = format!(
        "// Settings for Secateur. Every key is optional, and an editor lists them from the schema.\n\
         // A project can override them in a secateur.jsonc of its own. Restart OpenCode after a change.\n\
         {{\n  \"$schema\": \"file:///{schema}\"\n}}\n"
    );
    let file = dir.join(SETTINGS_FILE);
    files::rewrite(&file, &text)?;
    Ok(Some(file))
}
