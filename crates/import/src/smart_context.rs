//! mega-smart-context, whose sessions lie in OpenCode 2's table of plugin storage.

use std::path::Path;

use secateur_core::memory::KEYS;
use secateur_core::settings::BASE_PROFILE;
use secateur_core::text::count;
use secateur_setup::Layer;
use serde_json::{Map, Value, json};

use crate::Carried;
use crate::search::Search;
use crate::settings::Becomes::{Converted, Key, Nothing};
use crate::settings::{self, Rule};

const ARCHIVE: settings::Becomes = Nothing("Secateur's archive keeps everything");
const NO_CUT: settings::Becomes = Nothing("results are folded whole, and recalled in pages");

const RULES: &[Rule] = &[
    ("enabled", "true", Nothing("it switches off only that tool")),
    // Even the default is needed, for the memories that were written under it.
    ("memoryTokens", "", Key("memoryTokens")),
    ("workingTokens", "20000", Key("windowTokens")),
    ("parentArchive", "true", Key("parentArchive")),
    ("subagents", "true", Key("subagents")),
    ("loopGuard", "true", Converted("loopGuard", |on| (on == false).then(|| json!(0)))),
    ("sidebar", "true", Key("sidebar")),
    ("debug", "false", Key("debug")),
    ("defaultProfile", "\"\"", Key("defaultProfile")),
    ("modelProfiles.*", "", Key("models.*.profile")),
    ("profiles.*.memoryTokens", "", Key("profiles.*.memoryTokens")),
    ("profiles.*.workingTokens", "", Key("profiles.*.windowTokens")),
    ("profiles.*.parentArchive", "", Key("profiles.*.parentArchive")),
    ("autoArchive", "true", ARCHIVE),
    ("evictionLead", "1", ARCHIVE),
    ("archiveMaxTurns", "200", ARCHIVE),
    ("archiveMaxChars", "400000", ARCHIVE),
    ("maxResultChars", "4000", NO_CUT),
    ("expandDigestChars", "4000", NO_CUT),
    ("charsPerToken", "4", Nothing("tokens are measured against the provider's counts")),
    ("refs", "true", Nothing("references cost nothing until one is made")),
    ("updateCheck", "true", Nothing("Secateur never uses the network")),
    ("manualCommand", "true", Nothing("commands cost nothing, so they are always on")),
];

pub fn read(search: &mut Search) {
    // Its own file wins over the plugin's options, and the first value for a key is the one that stays.
    let file = search.paths.host_config_dir().join("mega-smart-context.json");
    let own = search.settings(&file).map(|theirs| (file, theirs));
    let options = search.entries().filter_map(|entry| Some((entry.origin.clone(), entry.options.clone()?)));
    for (source, theirs) in own.into_iter().chain(options) {
        let layer = search.layer_of(&source);
        read_settings(search, &source, &layer, theirs);
    }

    // A key holds the plugin's id as UTF-16 in hex. No other plugin's rows are read.
    let id: String = "smart-context".encode_utf16().map(|unit| format!("{unit:04x}")).collect();
    let query =
        format!("SELECT key, CAST(value AS TEXT) FROM kv WHERE key LIKE 'plugin:%{id}%:session/%' ORDER BY key");
    for (database, (key, record)) in
        search.rows("kv", &query, |row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?)))
    {
        let session = key.rsplit('/').next().unwrap_or_default();
        match serde_json::from_str(&record) {
            Ok(record) => read_session(search, &database, session, &record),
            Err(error) => search.leave_out(&database, format!("the memory of {session}"), error),
        }
    }
}

fn read_settings(search: &mut Search, source: &Path, layer: &Layer, theirs: Value) {
    settings::map(search, source, layer, &theirs, RULES);
    // A model may name a profile of which no key has a counterpart.
    for name in theirs["profiles"].as_object().into_iter().flat_map(Map::keys) {
        let key = vec!["profiles".to_owned(), name.clone()];
        if ["memoryTokens", "workingTokens", "parentArchive"]
            .iter()
            .all(|key| theirs["profiles"][name].get(key).is_none())
        {
            search.add(source, crate::Piece::Setting { layer: layer.clone(), key, value: json!({}) });
        }
    }
}

fn read_session(search: &mut Search, database: &Path, session: &str, record: &Value) {
    let memory = &record["memory"];
    let mut patch: Map<_, _> = KEYS.iter().map(|key| ((*key).to_owned(), memory[key].clone())).collect();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let reference =
        |entry: &Value| format!("{}#{}: {}", text(&entry["page"]), text(&entry["section"]), text(&entry["gist"]));
    patch["refs"] = memory["refs"].as_array().into_iter().flatten().map(reference).collect();
    patch.retain(|_, value| ![json!(null), json!(""), json!([]), json!({})].contains(value));
    if !patch.is_empty() {
        search.carry(database, session, Carried::Memory(patch));
    }
    let pin = &record["profile"];
    if let Some(name) = if pin["mode"] == "base" { Some(BASE_PROFILE) } else { pin["name"].as_str() } {
        search.carry(database, session, Carried::Profile(name.to_owned()));
    }
    let kept_elsewhere = [
        (&record["archive"], "archived turn", "Secateur archives them anew from OpenCode's transcript"),
        (&memory["directives"], "captured instruction", "your messages stay in the prompt word for word"),
    ];
    for (entries, noun, why) in kept_elsewhere {
        if let Some(entries) = entries.as_array().filter(|entries| !entries.is_empty()) {
            search.leave_out(database, format!("{} of {session}", count(entries.len() as u64, noun)), why);
        }
    }
}
