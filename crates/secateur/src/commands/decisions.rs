//! `decisions`, which lists the records that merges and jumps have left.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use secateur_core::branch::{Landed, RecordKind};
use secateur_core::journal::Action;
use secateur_core::text::inline;
use serde_json::json;

use super::apply::apply;
use super::{Outcome, said};
use crate::desk::Desk;
use crate::format::{local_time, table};
use crate::place::Place;

const EXPORT_NAME: &str = "secateur-decisions.md";

#[derive(clap::Args)]
pub struct DecisionsArgs {
    /// Print the record of this number
    #[arg(conflicts_with_all = ["export", "retire"])]
    number: Option<u32>,
    /// Write the decisions to a Markdown file
    #[arg(long, value_name = "PATH", num_args = 0..=1, default_missing_value = EXPORT_NAME)]
    export: Option<PathBuf>,
    /// Take the record of this number out of the prompt
    #[arg(long, value_name = "N", conflicts_with = "export")]
    retire: Option<u32>,
}

pub fn decisions(place: &Place, desk: &mut Desk, args: &DecisionsArgs) -> Result<Outcome> {
    let records = desk.session.state().branching.records.clone();
    if let Some(number) = args.number.or(args.retire) {
        let landed = records.iter().find(|landed| landed.number == number);
        let landed = landed.with_context(|| format!("this session has no record {number}; `decisions` lists them"))?;
        return match args.retire {
            None => said(&landed.record.text, json!({})),
            Some(_) if landed.retired => bail!("record {number} is out of the prompt already"),
            Some(_) => apply(desk, Action::Retire { number }, &format!("Record {number} is out of the prompt.")),
        };
    }
    if let Some(path) = &args.export {
        return export(&place.directory.join(path), &records);
    }
    let row = |Landed { number, time, record, retired, .. }: &Landed| {
        let mark = if record.kind == RecordKind::Decision { "◆" } else { "≣" };
        let gist = format!("{}{}", if *retired { "(retired) " } else { "" }, inline(record.gist(), 70));
        vec![number.to_string(), local_time(*time), format!("{mark} {}", inline(&record.branch, 30)), gist]
    };
    let listed = records.iter().map(|Landed { number, time, record, retired, .. }| {
        json!({ "number": number, "time": time, "kind": record.kind, "branch": record.branch, "text": record.text, "retired": retired })
    });
    let text = match records.is_empty() {
        true => "No branch has been merged into this session.".to_owned(),
        false => table("rlll", &records.iter().map(row).collect::<Vec<_>>()) + "`decisions N` prints one.",
    };
    said(text, json!({ "decisions": listed.collect::<Vec<_>>() }))
}

fn export(path: &std::path::Path, records: &[Landed]) -> Result<Outcome> {
    let decisions = records.iter().map(|landed| &landed.record).filter(|record| record.kind == RecordKind::Decision);
    let texts: Vec<_> = decisions.map(|record| record.text.as_str()).collect();
    if texts.is_empty() {
        bail!("No branch has been merged into this session, so there is nothing to export.");
    }
    super::export::write(path, "decisions", &texts)
}
