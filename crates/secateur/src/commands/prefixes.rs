//! Other tools' slash commands, as words of ours.

use secateur_core::settings::Alias;
use secateur_core::text::name_of;

/// Those that are commands of their own, each with ours.
const RENAMED: [(Alias, &str, &str); 14] = [
    (Alias::Contextos, "budget-check", "budget"),
    (Alias::Contextos, "continue-contextos", "continue"),
    (Alias::Contextos, "guard-refresh", "guard"),
    (Alias::Contextos, "heartbeat-lite", "heartbeat"),
    (Alias::Contextos, "intake-gate", "intake"),
    (Alias::Contextos, "render-insights", "insights --render"),
    (Alias::Contextos, "rescue-latest", "rescue"),
    (Alias::Contextos, "rescue-session", "rescue"),
    (Alias::Contextos, "snapshot-guard", "guard --snapshot"),
    (Alias::Frankencode, "classify", "classify"),
    (Alias::Frankencode, "deref", "deref"),
    (Alias::Frankencode, "focus-rewrite-history", "focus --rewrite"),
    (Alias::Frankencode, "history", "history"),
    (Alias::Frankencode, "reset-context", "reset"),
];

/// The slash commands that a tool had, with their descriptions.
pub fn slash_commands(tool: Alias) -> Vec<(String, String)> {
    if matches!(tool, Alias::Acp | Alias::Dcp | Alias::Ctree) {
        return vec![(name_of(tool), "/context, with this tool's old subcommands".to_owned())];
    }
    let own = RENAMED.iter().filter(|(owner, ..)| *owner == tool);
    own.map(|(_, theirs, ours)| ((*theirs).to_owned(), format!("/context {ours}"))).collect()
}

/// The old names of one of our commands.
pub fn old_names(verb: &str) -> impl Iterator<Item = &'static str> {
    RENAMED.iter().filter(move |(_, _, ours)| ours.split(' ').next() == Some(verb)).map(|(_, theirs, _)| *theirs)
}

/// Anything that has the same spelling in both passes through.
pub fn translate(words: Vec<&str>) -> Vec<&str> {
    match words.as_slice() {
        ["acp" | "dcp"] => vec!["help"],
        ["acp" | "dcp", "context"] => vec!["status"],
        ["acp" | "dcp", "manual"] => vec!["manual", "toggle"],
        ["acp" | "dcp", "export", path @ ..] => [&["summaries", "--export"], path].concat(),
        ["acp" | "dcp", verb @ ("decompress" | "recompress"), block] => vec![verb, block.trim_start_matches('b')],
        ["acp" | "dcp" | "ctree", same @ ..] => same.to_vec(),
        [first, rest @ ..] => {
            let ours = RENAMED.iter().find(|(_, theirs, _)| theirs == first).map_or(*first, |(_, _, ours)| ours);
            ours.split(' ').chain(rest.iter().copied()).collect()
        }
        [] => words,
    }
}
