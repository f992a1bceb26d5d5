//! Finds what would keep Secateur from working in a directory.

use std::path::Path;

use secateur_config::printable;
use serde::Serialize;

use crate::entry::{Entry, PACKAGE_NAME, Target, is_in_npm};
use crate::hooks::{HookSearch, TooMuchSource};
use crate::host::{Host, applying_files, tui_entries};
use crate::host_config::Configs;
use crate::program::Program;
use crate::receipt::Receipt;
use crate::unique::unique;
use crate::{Bundle, Paths, rivals};

const RUN_INSTALL: &str = "Run `secateur install`, then restart OpenCode.";
const PLUGIN_ID: &str = "secateur";
const NO_AUTO_COMPACTION: &str = "OPENCODE_DISABLE_AUTOCOMPACT";

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub level: Level,
    pub message: String,
    pub fix: Option<String>,
}

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Warning,
    Problem,
}

impl Finding {
    fn ok(message: &str) -> Self {
        Self { level: Level::Ok, message: printable(message), fix: None }
    }

    fn warning(message: &str, fix: &str) -> Self {
        Self { level: Level::Warning, message: printable(message), fix: Some(printable(fix)) }
    }

    fn problem(message: &str, fix: &str) -> Self {
        Self { level: Level::Problem, ..Self::warning(message, fix) }
    }
}

/// Checks for both hosts. A finding that holds for only one of them names it. Nothing is written.
pub fn doctor(paths: &Paths, directory: &Path, bundle: &Bundle) -> Vec<Finding> {
    let configs = Configs::read(applying_files(paths, Some(directory)), paths);
    let program = Program::new(paths);
    let [one, two] = Host::ALL.map(|host| {
        let entries = host.entries(paths, Some(directory), &configs);
        View { host, paths, directory, configs: &configs, program: &program, entries }
    });
    let on_both = |check: &dyn Fn(&View) -> Vec<Finding>| combine(check(&one), check(&two));

    let listed_package = one.entries.iter().chain(&two.entries).find(|entry| entry.is_from_npm());
    let mut findings = version(bundle, listed_package);
    findings.extend(on_both(&|view| view.unreadable_configs()));
    findings.extend(on_both(&|view| view.registration()));
    findings.extend(on_both(&|view| view.tui_registration()));
    if one.entries.iter().chain(&two.entries).any(|entry| entry.is_installed_copy(&program)) {
        findings.push(program_files(paths, &program, bundle));
    }
    findings.extend(or_ok(on_both(&|view| view.rivals()), "No other plugin rewrites the context."));
    findings.extend(or_ok(on_both(&|view| view.compaction()), "OpenCode's compaction is on as a backstop."));
    findings
}

/// Whether there is a newer one is not known, since Secateur never asks the network.
fn version(bundle: &Bundle, listed_package: Option<&Entry>) -> Vec<Finding> {
    let steps = match listed_package {
        Some(entry @ Entry { target: Target::Package { .. }, .. }) => {
            format!("list `{PACKAGE_NAME}@VERSION` in {}", entry.origin.display())
        }
        Some(entry) => format!("run `npm install {PACKAGE_NAME}@latest` for {}", entry.describe()),
        None if is_in_npm(bundle.binary) => {
            format!("run `npm install -g {PACKAGE_NAME}@latest`, then `secateur install`")
        }
        None => "repeat your `cargo install` or download a newer binary, then run `secateur install`".to_owned(),
    };
    let running = format!("This is Secateur {}, at {}.", bundle.version, bundle.binary.display());
    vec![Finding::ok(&running), Finding::ok(&format!("To upgrade, {steps}, and restart OpenCode."))]
}

fn combine(one: Vec<Finding>, two: Vec<Finding>) -> Vec<Finding> {
    let label = |finding: Finding| {
        let host = match (one.contains(&finding), two.contains(&finding)) {
            (true, true) => return finding,
            (true, false) => Host::One,
            (false, _) => Host::Two,
        };
        Finding { message: format!("{}: {}", host.name(), finding.message), ..finding }
    };
    unique(one.iter().chain(&two).cloned()).into_iter().map(label).collect()
}

fn or_ok(findings: Vec<Finding>, message: &str) -> Vec<Finding> {
    if findings.is_empty() { vec![Finding::ok(message)] } else { findings }
}

fn program_files(paths: &Paths, program: &Program, bundle: &Bundle) -> Finding {
    let drift = match program.drift(bundle) {
        Ok(drift) => drift,
        Err(error) => return Finding::warning(&format!("The install was not checked: {error}."), RUN_INSTALL),
    };
    let data_dir = paths.data_dir();
    let list = |files: Vec<&Path>| {
        let names = files.iter().map(|file| file.strip_prefix(&data_dir).unwrap_or(file).display().to_string());
        names.collect::<Vec<_>>().join(", ")
    };
    let differing = unique(drift.outdated.iter().map(|(file, _)| file).chain(&drift.surplus));
    let (changed, missing): (Vec<_>, Vec<_>) =
        differing.into_iter().map(|file| &**file).partition(|file| file.exists());
    let (dir, version) = (data_dir.display(), bundle.version);
    if !missing.is_empty() {
        Finding::problem(&format!("The install in {dir} lacks {}.", list(missing)), RUN_INSTALL)
    } else if !changed.is_empty() {
        let installed = Receipt::read(paths).version.map(|version| format!(" ({version})")).unwrap_or_default();
        let changed = list(changed);
        let message = format!("The install in {dir}{installed} differs from this Secateur ({version}) in {changed}.");
        Finding::problem(&message, RUN_INSTALL)
    } else {
        Finding::ok(&format!("Version {version} is installed in {dir}."))
    }
}

/// A directory as one host sees it.
struct View<'a> {
    host: Host,
    paths: &'a Paths,
    directory: &'a Path,
    configs: &'a Configs,
    program: &'a Program,
    entries: Vec<Entry>,
}

impl View<'_> {
    fn unreadable_configs(&self) -> Vec<Finding> {
        let applying = self.host.all_files(self.paths, Some(self.directory));
        let broken = self.configs.unreadable.iter().filter(|(file, _)| applying.contains(file));
        let finding = |file: &Path, reason| {
            Finding::problem(&format!("Cannot read {}: {reason}.", file.display()), "Mend it, and check again.")
        };
        broken.map(|(file, reason)| finding(file, reason)).collect()
    }

    fn registration(&self) -> Vec<Finding> {
        let (missing, copies): (Vec<_>, Vec<_>) = self
            .distinct()
            .into_iter()
            .filter(|entry| entry.is_secateur())
            // The check of the program files speaks for the installed copy.
            .partition(|entry| entry.is_missing() && !entry.is_installed_copy(self.program));
        let stale = missing.iter().map(|entry| {
            let message = format!("Secateur is registered at a path that does not exist: {}.", entry.describe());
            Finding::problem(&message, "Remove that entry, then run `secateur install`.")
        });
        let state = match (&copies[..], self.switched_off_by()) {
            ([], _) => Finding::problem("Secateur is not installed for this directory.", RUN_INSTALL),
            (_, Some(removal)) => {
                Finding::problem(&format!("Secateur is switched off by {}.", removal.describe()), "Remove that entry.")
            }
            ([only], None) if only.is_installed_copy(self.program) || only.is_from_npm() => {
                Finding::ok(&format!("Secateur is registered in {}.", only.origin.display()))
            }
            ([only], None) => Finding::warning(
                &format!("Secateur loads from {}, which is not the installed copy.", only.describe()),
                "Unless you meant that, remove it and run `secateur install`.",
            ),
            (several, None) => {
                let places = several.iter().map(|entry| entry.describe()).collect::<Vec<_>>().join(" and ");
                let fix = format!("Keep only the entry for {}.", self.program.plugin_dir().display());
                Finding::problem(&format!("Secateur is installed more than once: {places}."), &fix)
            }
        };
        stale.chain([state]).collect()
    }

    /// Where the server half is missing too, that finding says it all.
    fn tui_registration(&self) -> Vec<Finding> {
        let provides = |entries: &[Entry]| entries.iter().any(|entry| entry.provides_secateur(self.program));
        let tui = tui_entries(self.paths, Some(self.directory), self.configs);
        if self.host == Host::Two || !provides(&self.entries) || provides(&tui) {
            return Vec::new();
        }
        vec![Finding::warning("No tui.json or tui.jsonc lists Secateur, so its TUI half does not load.", RUN_INSTALL)]
    }

    fn switched_off_by(&self) -> Option<&Entry> {
        let mut later = self.entries.iter().rev().take_while(|entry| !entry.is_secateur());
        let removes_us = |entry: &&Entry| matches!(&entry.target, Target::Removal(id) if id == PLUGIN_ID || id == "*");
        later.find(removes_us).filter(|_| self.host == Host::Two)
    }

    fn rivals(&self) -> Vec<Finding> {
        let others = self.distinct().into_iter().filter(|entry| !entry.is_secateur() && !entry.is_missing());
        let mut search = HookSearch::new(self.paths);
        let finding = |entry: &Entry| {
            if let Some(title) = rivals::known_title(entry) {
                let message = format!("{title} also manages the context: {}.", entry.describe());
                return Some(Finding::problem(&message, "Remove it. Two managers undo each other's work."));
            }
            let verdict = match search.rewriting_hook(entry).transpose()? {
                Ok(hook) => format!("uses the `{hook}` hook, so it may rewrite the context"),
                Err(TooMuchSource) => "was not searched for hooks, since the plugins have too much source".to_owned(),
            };
            let message = format!("{} {verdict}.", entry.describe());
            Some(Finding::warning(&message, "Remove it if it changes or drops earlier messages."))
        };
        others.filter_map(finding).collect()
    }

    fn compaction(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        let no_backstop = |cause: &str, fix: &str| {
            let message = format!("Automatic compaction is switched off by {cause}, so an overflow ends the turn.");
            Finding::problem(&message, fix)
        };
        if self.host == Host::One && self.paths.is_on(NO_AUTO_COMPACTION) {
            findings.push(no_backstop(NO_AUTO_COMPACTION, "Unset that variable."));
        }
        if let Some((false, file)) = self.compaction_setting("auto") {
            findings.push(no_backstop(&file, "Remove `compaction.auto` from it."));
        }
        let can_prune = self.host == Host::One && !self.paths.is_on("OPENCODE_DISABLE_PRUNE");
        if let Some((true, file)) = self.compaction_setting("prune").filter(|_| can_prune) {
            let message = format!("Pruning is switched on by {file}. It edits old messages, which breaks the cache.");
            findings.push(Finding::warning(&message, "Remove `compaction.prune` from it."));
        }
        findings
    }

    /// The value that wins, and the file that sets it.
    fn compaction_setting(&self, name: &str) -> Option<(bool, String)> {
        let mut files = self.host.config_files(self.paths, Some(self.directory)).into_iter().rev();
        files.find_map(|file| Some((self.configs.get(&file)?.compaction(name)?, file.display().to_string())))
    }

    /// A host loads a path or package once, from its last entry.
    fn distinct(&self) -> Vec<&Entry> {
        let has_slash = |entry: &Entry| entry.listing.as_ref().is_some_and(|listing| listing.ends_in_slash);
        let same = |a: &Entry, b: &Entry| match (&a.target, &b.target) {
            (Target::Package { name: a, .. }, Target::Package { name: b, .. }) => a == b,
            _ => a.target == b.target && (self.host == Host::Two || has_slash(a) == has_slash(b)),
        };
        let is_last =
            |(index, entry): &(usize, &Entry)| !self.entries[index + 1..].iter().any(|later| same(entry, later));
        self.entries.iter().enumerate().filter(is_last).map(|(_, entry)| entry).collect()
    }
}
