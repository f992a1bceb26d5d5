//! ACP, and DCP, from which it was forked. They differ only in their names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use secateur_core::prompts::Prompts;
use secateur_core::text::count;
use secateur_setup::Layer;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::search::{Search, files_in};
use crate::settings::Becomes::{Converted, Elsewhere, Key, Nothing};
use crate::settings::{self, Rule};
use crate::{Carried, Piece};

const SUMMARY_HEADER: &str = "[Compressed conversation section]";
const DEFAULT_PROTECTED_TURNS: u32 = 4;

const RULES: &[Rule] = &[
    ("enabled", "true", Nothing("it switches off only that tool")),
    ("autoUpdate", "true", Nothing("Secateur never updates itself")),
    ("debug", "false", Key("debug")),
    ("pruneNotification", "\"detailed\"", Key("notices")),
    ("pruneNotificationType", "\"chat\"", Nothing("notices are always toasts")),
    ("qualityGate.enabled", "false", Converted("edits.minSummaryShare", |on| (on == true).then(|| json!(0.01)))),
    ("commands.enabled", "true", Nothing("commands cost nothing, so they are always on")),
    ("commands.protectedTools", "", Key("protect.tools")),
    ("manualMode.enabled", "false", Converted("mode", |on| (on == true).then(|| json!("manual")))),
    ("manualMode.automaticStrategies", "true", Elsewhere),
    ("turnProtection.*", "", Elsewhere),
    ("experimental.allowSubAgents", "false", Key("subagents")),
    ("experimental.customPrompts", "", Elsewhere),
    ("protectedFilePatterns", "", Key("protect.files")),
    ("compress.mode", "\"range\"", Nothing("the model can always summarise one message or a range")),
    ("compress.permission", "\"allow\"", Key("edits.permission")),
    ("compress.showCompression", "true", Nothing("summaries are shown only if `notices` is `detailed`")),
    ("compress.summaryBuffer", "true", Nothing("summaries have a budget of their own, `summaryTokens`")),
    ("compress.maxContextLimit", "\"55%\"", Key("nudges.max")),
    ("compress.minContextLimit", "\"45%\"", Key("nudges.min")),
    ("compress.modelMaxLimits.*", "", Key("models.*.nudgeMax")),
    ("compress.modelMinLimits.*", "", Key("models.*.nudgeMin")),
    ("compress.nudgeFrequency", "5", Key("nudges.frequency")),
    ("compress.iterationNudgeThreshold", "15", Key("nudges.iterations")),
    ("compress.nudgeForce", "\"soft\"", Key("nudges.force")),
    ("compress.protectedTools", "", Key("protect.tools")),
    ("compress.protectTags", "false", Nothing("`<protect>` tags always hold")),
    ("compress.protectUserMessages", "false", Nothing("no summary replaces your messages")),
    ("strategies.deduplication.enabled", "true", Key("duplicates.enabled")),
    ("strategies.deduplication.protectedTools", "", Key("duplicates.protectedTools")),
    ("strategies.purgeErrors.enabled", "true", Key("failures.enabled")),
    ("strategies.purgeErrors.turns", "4", Key("failures.afterSteps")),
    ("strategies.purgeErrors.protectedTools", "", Key("failures.protectedTools")),
];

/// Each of our prompts, and those of theirs that go before it. Ours has to follow, to name our tools and format.
const PROMPTS: [(&str, &[&str]); 4] = [
    ("context-help", &["system"]),
    ("compress", &["compress-range", "compress-message"]),
    ("nudge", &["turn-nudge", "iteration-nudge"]),
    ("nudge-strong", &["context-limit-nudge"]),
];

#[derive(Deserialize)]
struct State {
    prune: Prune,
}

#[derive(Deserialize)]
struct Prune {
    #[serde(default)]
    tools: BTreeMap<String, Value>,
    messages: Option<Messages>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Messages {
    #[serde(default)]
    blocks_by_id: BTreeMap<u32, Block>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Block {
    #[serde(default)]
    topic: String,
    summary: String,
    effective_message_ids: Vec<String>,
    #[serde(default)]
    deactivated_by_user: bool,
}

pub fn read_acp(search: &mut Search) {
    read(search, "acp", None);
    search.keep_prefixes(&["acp", "dcp"]);
}

pub fn read_dcp(search: &mut Search) {
    read(search, "dcp", Some("acp"));
    search.keep_prefixes(&["dcp"]);
}

/// ACP copies DCP's files when it first starts, so where the `heir` has a file, that one is the newer.
fn read(search: &mut Search, name: &str, heir: Option<&str>) {
    let is_inherited = |path: &dyn Fn(&str) -> Option<PathBuf>| heir.and_then(path).is_some_and(|path| path.exists());
    let (mut uses_prompts, mut turns) = (false, json!(DEFAULT_PROTECTED_TURNS));
    for layer in search.layers() {
        let config = |name: &str| {
            ["jsonc", "json"]
                .map(|kind| layer.dir().join(format!("{name}.{kind}")))
                .into_iter()
                .find(|file| file.exists())
        };
        let Some(file) = config(name).filter(|_| !is_inherited(&config)) else { continue };
        let Some(theirs) = search.settings(&file) else { continue };
        settings::map(search, &file, &layer, &theirs, RULES);
        uses_prompts = theirs["experimental"]["customPrompts"].as_bool().unwrap_or(uses_prompts);
        turns = theirs["turnProtection"].get("turns").cloned().unwrap_or(turns);
        if theirs["manualMode"]["automaticStrategies"] == false {
            stop_strategies(search, &file, &layer, theirs["manualMode"]["enabled"] == true);
        }
        if theirs["turnProtection"]["enabled"] == true {
            // What they call a turn is a step.
            search.add(&file, Piece::Setting { layer, key: vec!["tailSteps".to_owned()], value: turns.clone() });
        }
    }
    for layer in search.layers() {
        let overrides = |name: &str| Some(layer.dir().join(format!("{name}-prompts")).join("overrides"));
        if let Some(folder) = overrides(name).filter(|_| !is_inherited(&overrides)) {
            read_prompts(search, &folder, &layer, uses_prompts);
        }
    }
    let states = search.paths.host_data_dir().join("storage").join("plugin");
    for file in files_in(&states.join(name), "json") {
        if !is_inherited(&|heir| Some(states.join(heir).join(file.file_name()?))) {
            read_summaries(search, &file);
        }
    }
}

/// Ours run in every mode, so they are switched off only for a user who stays in manual mode.
fn stop_strategies(search: &mut Search, file: &Path, layer: &Layer, is_manual: bool) {
    if !is_manual {
        let why = "`duplicates.enabled` and `failures.enabled` hold in every mode";
        return search.leave_out(file, "manualMode.automaticStrategies", why);
    }
    for strategy in ["duplicates", "failures"] {
        let key = vec![strategy.to_owned(), "enabled".to_owned()];
        search.add(file, Piece::Setting { layer: layer.clone(), key, value: json!(false) });
    }
}

fn read_prompts(search: &mut Search, folder: &Path, layer: &Layer, in_use: bool) {
    let file_of = |name: &&str| folder.join(format!("{name}.md"));
    for file in files_in(folder, "md") {
        if !in_use {
            search.leave_out(&file, "the prompt", "it was not in use, since `experimental.customPrompts` is off");
        } else if !PROMPTS.iter().flat_map(|(_, theirs)| *theirs).any(|name| file_of(name) == file) {
            search.leave_out(&file, "the prompt", "Secateur has no such prompt");
        }
    }
    for (name, theirs) in PROMPTS.into_iter().filter(|_| in_use) {
        let texts: Vec<_> = theirs.iter().filter_map(|name| search.prose(&file_of(name))).collect();
        let own = texts.iter().map(|text| text.trim()).filter(|text| !text.is_empty());
        let own: String = own.map(|text| format!("{text}\n\n")).collect();
        if !own.is_empty() {
            let text = format!("{own}{}\n", Prompts::default().get(name));
            search.add(folder, Piece::Prompt { layer: layer.clone(), name, text });
        }
    }
}

fn read_summaries(search: &mut Search, file: &Path) {
    let Some(text) = search.text(file) else { return };
    let Some(State { prune }) = search.or_note(file, serde_json::from_str(&text)) else { return };
    let session = file.file_stem().unwrap_or_default().to_string_lossy();
    if !prune.tools.is_empty() {
        search.leave_out(file, count(prune.tools.len() as u64, "pruned result"), "the planner folds those by itself");
    }
    let Some(messages) = prune.messages else {
        return search.leave_out(file, "its summaries", "they are in the format of DCP 2 or earlier");
    };
    // A block has a higher number than those that it encloses.
    for (number, block) in messages.blocks_by_id {
        let text = unwrapped(&block.summary).to_owned();
        match () {
            _ if block.deactivated_by_user => {
                search.leave_out(file, format!("summary b{number}"), "you decompressed it")
            }
            _ if text.is_empty() => search.leave_out(file, format!("summary b{number}"), "it is empty"),
            _ => {
                let summary = Carried::Summary { messages: block.effective_message_ids, topic: block.topic, text };
                search.carry(file, &session, summary);
            }
        }
    }
}

/// Without its header, and without the tag of its id, which a model would copy.
fn unwrapped(summary: &str) -> &str {
    let body = summary.trim().trim_start_matches(SUMMARY_HEADER);
    let (text, last_line) = body.rsplit_once('\n').unwrap_or_default();
    if last_line.starts_with('<') && last_line.ends_with("message-id>") { text } else { body }.trim()
}
