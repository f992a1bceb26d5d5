//! `secateur install`, `uninstall`, `doctor` and `completions`.

use std::path::Path;

use anyhow::Result;
use secateur_config::printable;
use secateur_core::journal::{self, Action, Reason};
use secateur_core::settings::Settings;
use secateur_core::text::thousands;
use secateur_setup::{Bundle, Finding, Installed, Level, RegistrationChange, Scope};
use serde::Serialize;

use crate::commands::{Outcome, Report, said};
use crate::format::table;
use crate::place::Place;
use crate::{VERSION, config};

macro_rules! plugin_files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../../../plugin/", $name)))),*] };
}

pub const PLUGIN_FILES: &[(&str, &str)] = plugin_files![
    "arguments.ts",
    "canvas.ts",
    "commands.ts",
    "engine.ts",
    "errands1.ts",
    "fallback.ts",
    "glances.ts",
    "host1.ts",
    "host2.ts",
    "messages1.ts",
    "messages2.ts",
    "notices.ts",
    "overlay.ts",
    "package.json",
    "page.ts",
    "patch.ts",
    "screens.ts",
    "server.ts",
    "sessions.ts",
    "terminal.ts",
    "tui.ts",
    "tui1.ts",
    "tui2.ts",
    "wire.ts"
];

#[derive(clap::Args)]
pub struct Where {
    /// Only for the project in this directory
    #[arg(long)]
    project: bool,
}

impl Where {
    fn scope(&self, place: &Place) -> Scope {
        if self.project { Scope::Project(place.directory.clone()) } else { Scope::Global }
    }
}

fn with_bundle<T>(work: impl FnOnce(&Bundle) -> Result<T>) -> Result<T> {
    let schema = secateur_config::schema::<Settings>();
    work(&Bundle { version: VERSION, binary: &std::env::current_exe()?, plugin: PLUGIN_FILES, schema: &schema })
}

fn shown(path: &Path) -> String {
    printable(&path.display().to_string())
}

pub fn install(place: &Place, scope: &Where) -> Result<Installed> {
    with_bundle(|bundle| Ok(secateur_setup::install(&place.paths, scope.scope(place), bundle)?))
}

impl Report for Installed {
    fn text(&self) -> String {
        let mut out = format!(
            "Installed Secateur {} in {}\n",
            self.version,
            shown(self.plugin_dir.parent().unwrap_or(&self.plugin_dir))
        );
        for registration in &self.registrations {
            let change = match registration.change {
                RegistrationChange::Added => "Registered it in",
                RegistrationChange::Repointed => "Replaced another copy in",
                RegistrationChange::Kept => "It was already registered in",
            };
            out += &format!("{change} {}\n", shown(&registration.file));
        }
        if let Some(starter) = &self.starter {
            out += &format!("Settings, if you want any, go in {}\n", shown(starter));
        }
        out + "\nRestart OpenCode to start using it. On OpenCode 2, run `opencode service stop` first."
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Uninstalled {
    #[serde(flatten)]
    files: secateur_setup::Uninstalled,
    too_large: Vec<TooLarge>,
}

#[derive(Serialize)]
struct TooLarge {
    session: String,
    directory: String,
    tokens: u32,
    window: u32,
}

pub fn uninstall(place: &Place, scope: &Where) -> Result<Uninstalled> {
    let files = secateur_setup::uninstall(&place.paths, scope.scope(place))?;
    let mut too_large = too_large(place).unwrap_or_else(|error| {
        eprintln!("secateur: cannot tell which sessions are too large, because {error}");
        Vec::new()
    });
    too_large.retain(|session| !scope.project || Path::new(&session.directory).starts_with(&place.directory));
    Ok(Uninstalled { files, too_large })
}

/// The sessions whose history since the host last compacted it is larger than their model's window.
fn too_large(place: &Place) -> Result<Vec<TooLarge>> {
    let Some(store) = place.store()? else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for row in store.sessions()?.into_iter().filter(|row| row.parent.is_none()) {
        let Some(last) = row.traffic.recent().last().filter(|last| last.unmanaged > last.window) else { continue };
        let journal = store.journal(row.id)?;
        let is_compaction =
            |action: &Action| matches!(action, Action::Rewrite(receipt) if receipt.reason == Reason::Compaction);
        let compaction = journal::standing(&journal).find(|operation| is_compaction(&operation.action));
        let then = store
            .requests(row.id)?
            .into_iter()
            .rfind(|sent| Some(sent.length) == compaction.map(|operation| operation.anchor));
        let tokens =
            last.unmanaged - then.map_or(0, |then| then.unmanaged.saturating_sub(then.predicted).min(last.unmanaged));
        if tokens > last.window {
            found.push(TooLarge {
                session: row.alias.clone(),
                directory: row.directory.clone(),
                tokens,
                window: last.window,
            });
        }
    }
    Ok(found)
}

impl Report for Uninstalled {
    fn text(&self) -> String {
        let secateur_setup::Uninstalled { unregistered, removed, still_used_by } = &self.files;
        let mut out: String =
            unregistered.iter().map(|file| format!("Removed Secateur from {}\n", shown(file))).collect();
        out.extend(
            still_used_by.iter().map(|file| format!("The program stays, because {} may still use it\n", shown(file))),
        );
        out += match (unregistered.is_empty(), removed.is_empty()) {
            (true, true) => "Secateur was not installed here.\n",
            _ => "Your archive and settings are untouched. Restart OpenCode to finish.\n",
        };
        if !self.too_large.is_empty() {
            out += "\nThese sessions are too large without Secateur. OpenCode has to compact them before they can go on,\n";
            out += "and that works best with Secateur still installed (/compact):\n";
            let row = |session: &TooLarge| {
                let size = format!("{} of {} tokens", thousands(session.tokens), thousands(session.window));
                vec![printable(&session.session), size, printable(&session.directory)]
            };
            out += &table("lrl", &self.too_large.iter().map(row).collect::<Vec<_>>());
        }
        out
    }
}

#[derive(Serialize)]
pub struct Diagnosis {
    findings: Vec<Finding>,
}

pub fn doctor(place: &Place) -> Result<Diagnosis> {
    let mut findings = with_bundle(|bundle| Ok(secateur_setup::doctor(&place.paths, &place.directory, bundle)))?;
    let problem = |message: String| Finding { level: Level::Problem, message, fix: None };
    let settings = config::load(&place.paths, &place.directory, None);
    findings.extend(settings.problems.iter().cloned().map(problem));
    if settings.problems.is_empty() {
        findings.push(Finding { level: Level::Ok, message: "The settings are valid.".to_owned(), fix: None });
    }
    findings.extend(super::upkeep::findings(place));
    Ok(Diagnosis { findings })
}

impl Report for Diagnosis {
    fn succeeded(&self) -> bool {
        self.findings.iter().all(|finding| finding.level != Level::Problem)
    }

    fn text(&self) -> String {
        let lines = self.findings.iter().map(|Finding { level, message, fix }| {
            let level = match level {
                Level::Ok => "ok",
                Level::Warning => "warning",
                Level::Problem => "problem",
            };
            let fix = fix.as_ref().map_or(String::new(), |fix| format!("{:9}{}\n", "", printable(fix)));
            format!("{level:9}{}\n{fix}", printable(message))
        });
        lines.collect()
    }
}

pub fn completions(shell: clap_complete::Shell) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::grammar(), "secateur", &mut script);
    said(String::from_utf8(script)?, serde_json::json!({}))
}
