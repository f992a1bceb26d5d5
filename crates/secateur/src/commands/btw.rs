//! `btw`: a side question that leaves no trace.

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::side_call::transcript;
use super::{Given, Outcome, said};
use crate::desk::Desk;

pub fn btw(desk: &Desk, question: &str, given: Given) -> Result<Outcome> {
    let question = Some(question.trim())
        .filter(|question| !question.is_empty())
        .context("ask a question, as in /btw which port did we pick?")?;
    match given.draft {
        Some(answer) if answer.trim().is_empty() => bail!("The model gave no answer."),
        Some(answer) => said(answer.trim(), json!({})),
        None => {
            let prompt = desk
                .settings
                .prompts
                .fill("btw", &[("transcript", transcript(desk, 0..u32::MAX, true).as_str()), ("question", question)]);
            // A side question deserves the model that the user chose.
            Ok(Outcome::Draft { prompt, model: desk.model.name.clone(), line: format!("btw -- {question}") })
        }
    }
}
