//! `secateur continue`.

use std::io::ErrorKind;
use std::process::Command;

use anyhow::{Result, bail};
use secateur_insights::redact::quote;
use serde_json::json;

use super::rescue::{FOLDER, PROMPT_NAME};
use super::subject::Subject;
use super::{Outcome, said};
use crate::folder::{self, Folder};
use crate::format::local_time;
use crate::place::{self, Place};
use crate::survival::handover::{self, EXPIRY_MINUTES};
use crate::survival::{Brief, summary};

fn hand_over(place: &Place, subject: &Subject) -> Result<(Brief, String)> {
    if subject.is_named()
        && let Some(brief) = subject.brief(place, None)?
    {
        handover::keep(place, &brief)?;
    }
    let brief = handover::offer(place, place::now())?;
    let prompt = summary::continue_prompt(&brief);
    Ok((brief, prompt))
}

/// Leaves starting the session to the user.
pub fn offer(place: &Place, subject: &Subject) -> Result<Outcome> {
    let (brief, prompt) = hand_over(place, subject)?;
    // The command reads this file, so it must not be one that came with the project.
    Folder::in_project(&place.directory)?.subfolder(FOLDER)?.write(PROMPT_NAME, &prompt)?;
    let command = format!("opencode --prompt \"$(cat {}/{FOLDER}/{PROMPT_NAME})\"", folder::NAME);
    let text = format!(
        "The next new session in this project, within {EXPIRY_MINUTES} minutes, carries on from {}, rescued {}.\n\
         Start one with /new in OpenCode, or run:\n  {command}",
        quote(&brief.session, 80),
        local_time(brief.time),
    );
    said(text, json!({ "session": brief.session, "command": command, "prompt": prompt }))
}

pub fn launch(place: &Place, subject: &Subject) -> Result<Outcome> {
    let (_, prompt) = hand_over(place, subject)?;
    match Command::new("opencode").arg("--prompt").arg(prompt).status() {
        Ok(status) if status.success() => said("OpenCode has ended.", json!({})),
        Ok(status) => bail!("OpenCode ended with {status}"),
        Err(error) if error.kind() == ErrorKind::NotFound => offer(place, subject),
        Err(error) => bail!("cannot start opencode: {error}"),
    }
}
