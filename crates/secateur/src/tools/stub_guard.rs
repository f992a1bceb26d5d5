//! Keeps the model from writing one of our stubs into a file in place of what it stands for.

use anyhow::Result;
use secateur_core::journal;
use secateur_core::view::StandIn;
use secateur_store::Store;
use serde_json::Value;

/// The plugin asks only about a call of one of these tools that holds this opening.
pub const WRITING_TOOLS: [&str; 5] = ["write", "edit", "multiedit", "patch", "apply_patch"];
pub const OPENING: &str = "[secateur: ";

/// Why the call must not run, if it must not. A lookalike that this session was never shown passes.
pub fn refusal(store: &Store, session: &str, arguments: &Value) -> Result<Option<String>> {
    let Some(row) = store.session(session)? else { return Ok(None) };
    let Some(rewrite) = journal::current_rewrite(&store.journal(row.id)?).map(|rewrite| rewrite.seq) else {
        return Ok(None);
    };
    let view = store.snapshot(row.id, rewrite)?.view;
    let stubs = view.kept.values().flat_map(|covers| covers.values()).filter_map(|stand_in| match stand_in {
        StandIn::Stub(stub) => Some(stub.as_str()),
        StandIn::Nothing => None,
    });
    let shown = stubs.chain([view.checkpoint.as_str()]).flat_map(|shown| {
        shown
            .match_indices(OPENING)
            .filter_map(move |(start, _)| Some(&shown[start..=start + shown[start..].find(']')?]))
    });
    // `multiedit` has a list of what `edit` takes.
    let edits = || std::iter::once(arguments).chain(arguments["edits"].as_array().into_iter().flatten());
    let mut copied = shown.filter(|stub| edits().any(|edit| writes(edit, stub)));
    Ok(copied.next().map(|stub| format!("Nothing was written: {stub} is a placeholder in your context, not content. Get the real text with recall or by reading the file, then try again.")))
}

/// Editing around a stub that is in the file already is fine.
fn writes(edit: &Value, stub: &str) -> bool {
    let text = |name: &str| edit[name].as_str().unwrap_or("");
    let added = text("patchText").lines().filter(|line| line.starts_with('+'));
    let mut written = [text("content"), text("newString")].into_iter().chain(added);
    written.any(|text| text.contains(stub)) && !text("oldString").contains(stub)
}
