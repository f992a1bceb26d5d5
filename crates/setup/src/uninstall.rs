//! Takes back what `install` did.

use std::path::PathBuf;

use serde::Serialize;

use crate::entry::{Entry, ListKey};
use crate::host::{Host, applying_files};
use crate::host_config::{Configs, HostConfig};
use crate::program::Program;
use crate::receipt::{Additions, Receipt};
use crate::scope::scope_files;
use crate::unique::unique;
use crate::{Error, Paths, Scope, files};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Uninstalled {
    /// The config files that no longer register the plugin.
    pub unregistered: Vec<PathBuf>,
    /// The program files, and any config file that `install` created and that held nothing else.
    pub removed: Vec<PathBuf>,
    /// Where the installed program is, or may be, registered still. If there is any, its files stay.
    pub still_used_by: Vec<PathBuf>,
}

/// The store and the user's settings stay.
pub fn uninstall(paths: &Paths, scope: Scope) -> Result<Uninstalled, Error> {
    let editable = scope_files(paths, &scope)?.all();
    let mut configs = Configs::read(editable.clone(), paths);
    configs.require(&editable)?;
    let mut receipt = Receipt::read(paths);
    let mut created = Vec::new();
    for config in &mut configs.readable {
        let additions = receipt.configs.remove(&config.file).unwrap_or_default();
        unregister(config, &additions, paths)?;
        created.extend(additions.file.then(|| config.file.clone()));
    }
    configs.require_writable(scope.project())?;

    let mut removed = Vec::new();
    for config in configs.edited() {
        if created.contains(&config.file) && config.is_blank() && !config.file.is_symlink() {
            files::remove(&config.file)?;
            removed.push(config.file.clone());
        } else {
            config.save()?;
        }
    }
    let program = Program::new(paths);
    let still_used_by = users(paths, &program, &receipt);
    if still_used_by.is_empty() {
        files::remove(&Receipt::path(paths))?;
        removed.extend(program.remove()?);
    } else if Receipt::path(paths).exists() {
        receipt.save(paths)?;
    }
    Ok(Uninstalled {
        unregistered: configs.edited().map(|config| config.file.clone()).collect(),
        removed,
        still_used_by,
    })
}

fn unregister(config: &mut HostConfig, additions: &Additions, paths: &Paths) -> Result<(), Error> {
    // From the end, so that the indexes of the rest hold.
    for listing in config.entries(paths).into_iter().rev().filter(Entry::is_secateur).filter_map(|entry| entry.listing)
    {
        config.remove(&listing)?;
    }
    let mut added = ListKey::ALL.into_iter().filter(|key| additions.lists.contains(key.name()));
    added.try_for_each(|key| config.remove_list_if_empty(key))
}

fn users(paths: &Paths, program: &Program, receipt: &Receipt) -> Vec<PathBuf> {
    let configs = Configs::read(applying_files(paths, None).into_iter().chain(receipt.configs.keys().cloned()), paths);
    let loaded = Host::ALL.into_iter().flat_map(|host| host.entries(paths, None, &configs));
    let entries = loaded.chain(configs.readable.iter().flat_map(|config| config.entries(paths)));
    let certain = entries.filter(|entry| entry.is_installed_copy(program)).map(|entry| entry.origin);
    let unknown = configs.unreadable.iter().map(|(file, _)| file).filter(|file| receipt.configs.contains_key(*file));
    unique(certain.chain(unknown.cloned()))
}
