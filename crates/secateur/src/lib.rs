//! The `secateur` binary: its commands, and the sidecar that the plugin runs.

pub mod commands;
mod config;
pub mod folder;
mod recall;
pub mod sidecar;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
