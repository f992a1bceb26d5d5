//! Writes `plugin/wire.ts`: the types on the wire, and what the plugin must know before an engine answers.

use secateur_core::settings::Settings;
use secateur_opencode::Host;
use secateur_opencode::model::{CacheCost, Cost, HostModel, Limit, Tier};
use secateur_opencode::patch::{Keep, Patch, PatchEntry};
use secateur_opencode::refusal::LastRequest;
use serde_json::json;
use ts_rs::TS;

use super::wire::*;
use crate::commands::{Fork, prefixes, slash};
use crate::notice::Notice;
use crate::tools::stub_guard;

pub fn source() -> String {
    let config = ts_rs::Config::default();
    macro_rules! declarations {
        ($($name:ty),*) => { [$(format!("export {}\n", <$name>::decl(&config))),*].join("\n") };
    }
    let types = declarations!(
        Host,
        HostModel,
        LastRequest,
        Limit,
        Cost,
        CacheCost,
        Tier,
        Patch,
        PatchEntry,
        Keep,
        Hello,
        Welcome,
        Open,
        Opened,
        Feed,
        Render,
        Rendered,
        Compacted,
        UseTool,
        ToolReply,
        Attachment,
        Notice,
        RunCommand,
        Forget,
        Step,
        Fork,
        ModelChoice
    );
    let screen_types =
        crate::screen::wire::declarations(&config).map(|declaration| format!("export {declaration}\n")).join("\n");
    let scans: Vec<_> =
        slash::SCANS.into_iter().chain(slash::SCANS.into_iter().flat_map(prefixes::old_names)).collect();
    let welcome = json!(Welcome::new(&Settings::default(), Vec::new()));
    format!(
        "// Generated from crates/secateur/src/sidecar/wire.rs by `UPDATE=1 cargo test -p secateur generated`.\n\n{types}
{screen_types}
export type Methods = {{
  hello: [Hello, Welcome]
  open: [Open, Opened]
  feed: [Feed, null]
  render: [Render, Rendered]
  compact: [Render, Compacted]
  tool: [UseTool, ToolReply]
  guard: [UseTool, string | null]
  command: [RunCommand, Step]
  forget: [Forget, null]
  model: [ModelChoice, string | null]
  screen: [ScreenCall, Frame]
  glance: [Glance, Glanced]
}}

export const VERSION = {}
export const STALE = {STALE}
export const ALIASES = {}
export const SCANS = {}
export const SCREEN_VERBS = {}
export const WRITING_TOOLS = {}
export const STUB_OPENING = {}
/** For an engine that does not answer, so that the tools stay as they were. */
export const USUAL_WELCOME: Welcome = {welcome:#}
",
        json!(crate::VERSION),
        json!(slash::ALIASES.map(|(name, description)| json!({ "name": name, "description": description }))),
        json!(scans),
        json!(crate::screen::wire::VERBS),
        json!(stub_guard::WRITING_TOOLS),
        json!(stub_guard::OPENING),
    )
}
