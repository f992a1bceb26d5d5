//! Commits an operation of the user's, and says what it does to the prompt and the bill.

use anyhow::Result;
use secateur_core::edits::Edit;
use secateur_core::journal::{Action, Actor};
use secateur_core::text::{count, thousands};
use serde_json::json;

use super::{Outcome, said};
use crate::desk::{Desk, Preview};
use crate::format::amount;

/// Hardly a session goes on for longer.
const MAX_PAYBACK_REQUESTS: f64 = 1_000.0;

/// What an operation does to the prompt and the bill.
pub fn effect(Preview { receipt, saved, is_cold, .. }: &Preview) -> String {
    let sizes = format!(
        "The prompt goes from {} to {} tokens.",
        thousands(receipt.tokens_before),
        thousands(receipt.tokens_after)
    );
    let price = amount(receipt.price, receipt.unit);
    match (receipt.price > 0.0, receipt.saving_per_request * MAX_PAYBACK_REQUESTS >= receipt.price) {
        _ if *saved == 0 => "The prompt stays as it is.".to_owned(),
        (false, _) if *is_cold => format!("{sizes} The cache is cold, so the rewrite is free."),
        (false, _) => format!("{sizes} That costs nothing."),
        (true, true) => format!(
            "{sizes} The rewrite costs {price}, and pays back in {}.",
            count((receipt.price / receipt.saving_per_request).ceil() as i64, "request")
        ),
        (true, false) => format!("{sizes} The rewrite costs {price}."),
    }
}

/// Commits one operation of the user's, unless it would overflow, and reports `deed` with its effect.
pub fn apply(desk: &mut Desk, action: Action, deed: &str) -> Result<Outcome> {
    let preview = desk.checked_preview(Actor::User, &action)?;
    apply_previewed(desk, action, &preview, deed)
}

/// `apply`, for an operation whose preview has shown that it fits.
pub fn apply_previewed(desk: &mut Desk, action: Action, preview: &Preview, deed: &str) -> Result<Outcome> {
    desk.commit(Actor::User, action)?;
    said(format!("{deed}\n{}", effect(preview)), json!({ "applied": true, "rewrite": preview.receipt }))
}

pub fn apply_edit(desk: &mut Desk, edit: Edit, deed: &str) -> Result<Outcome> {
    apply(desk, Action::Edit { edits: vec![edit] }, deed)
}
