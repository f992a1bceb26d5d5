//! The `secateur` binary: its commands, and the sidecar that the plugin runs.

pub mod commands;
mod config;
mod desk;
mod edit_log;
pub mod folder;
mod scratch;
pub mod sidecar;
mod survival;
mod tools;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
