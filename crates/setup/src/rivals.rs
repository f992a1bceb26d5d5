//! Recognises other context managers by their names.

use crate::entry::Entry;

/// How the name of a package or file ends, and what its users call it.
const KNOWN: [(&str, &str); 10] = [
    ("opencode-dcp", "DCP"),
    ("dynamic-context-pruning", "DCP"),
    ("opencode-acp", "ACP"),
    ("magic-context", "Magic Context"),
    ("mega-smart-context", "mega-smart-context"),
    ("mega-skillstate", "mega-skillstate"),
    ("context-tree", "context-tree"),
    ("opencode-tree", "context-tree"),
    ("contextos", "ContextOS"),
    ("contextos-guard", "ContextOS"),
];

pub(crate) fn known_title(entry: &Entry) -> Option<&'static str> {
    let names: Vec<_> = entry.names().iter().map(|name| name.to_lowercase()).collect();
    KNOWN.iter().find(|(ending, _)| names.iter().any(|name| name.ends_with(ending))).map(|(_, title)| *title)
}
