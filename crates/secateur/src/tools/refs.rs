//! The `memory` tool's pointers into the project's documents.

use std::path::Path;

use anyhow::{Result, bail};
use secateur_config::jsonc;
use secateur_core::journal::Actor;
use secateur_core::text::thousands;
use secateur_core::tokens::estimate;
use secateur_setup::leaves_project;
use serde::Deserialize;
use serde_json::{Map, json};

use crate::desk::{Desk, memory};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Pointer {
    page: String,
    section: Option<String>,
    gist: String,
}

pub fn add(desk: &mut Desk, Pointer { page, section, gist }: Pointer) -> Result<String> {
    if page.trim().is_empty() || gist.trim().is_empty() {
        bail!("Give data a page (a path) and a gist of what it says.");
    }
    let section = section.filter(|section| !section.trim().is_empty());
    let place = section.as_ref().map_or_else(|| format!("{page}: "), |section| format!("{page}#{section}: "));
    let mut refs = desk.session.state().memory.refs.clone();
    refs.retain(|earlier| !earlier.starts_with(&place));
    let entry = place + &gist;
    let verdict = compared(Path::new(&desk.row.directory), &page, section.as_deref(), estimate(&entry));
    refs.push(entry);
    let saved = memory::patch(desk, Actor::Model, &Map::from_iter([("refs".to_owned(), json!(refs))]))?;
    Ok(format!("{saved} {verdict}"))
}

/// What the pointer saves over a copy. OpenCode asks before a read outside the project, so none is made here.
fn compared(directory: &Path, page: &str, section: Option<&str>, tokens: u32) -> String {
    let path = directory.join(page);
    if leaves_project(&path, directory) || !path.starts_with(directory) {
        return "That page is outside the project, so it was not checked.".to_owned();
    }
    let text = match jsonc::read(&path) {
        Ok(Some(bytes)) => jsonc::decode(&bytes),
        Ok(None) => return "That page does not exist yet.".to_owned(),
        Err(error) => return format!("That page was not checked: {error}."),
    };
    let Some(whole) = section.map_or(Some(text.as_str()), |title| section_of(&text, title)).map(estimate) else {
        return "That page has no heading of that name.".to_owned();
    };
    let advice = if tokens >= whole { ", so a fact would do better" } else { "" };
    format!("The ref takes {} tokens, and the text that it points to {}{advice}.", thousands(tokens), thousands(whole))
}

/// From the Markdown heading that `title` names, by its words or its anchor, to the next one that is no deeper.
fn section_of<'a>(page: &'a str, title: &str) -> Option<&'a str> {
    let plain = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let (mut offset, mut in_code) = (0, false);
    let mut headings = page.split_inclusive('\n').filter_map(|line| {
        let start = offset;
        offset += line.len();
        in_code ^= line.starts_with("```");
        let depth = line.len() - line.trim_start_matches('#').len();
        (depth > 0 && !in_code).then_some((start, depth, line))
    });
    let (start, depth, _) = headings.find(|(_, _, line)| plain(line) == plain(title))?;
    let end = headings.find(|(_, next, _)| *next <= depth).map_or(page.len(), |(end, ..)| end);
    Some(&page[start..end])
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_section_holds_its_code_and_its_subsections() {
        let section = "## Rate limits\n```sh\n# ten\n```\n### Burst\nTwo.\n";
        let page = format!("# API\nIntro.\n{section}## Errors\nNone.");
        for title in ["Rate limits", "rate-limits", "## Rate Limits"] {
            assert_eq!(super::section_of(&page, title), Some(section));
        }
        assert_eq!(["Errors", "ten"].map(|title| super::section_of(&page, title)), [Some("## Errors\nNone."), None]);
    }
}
