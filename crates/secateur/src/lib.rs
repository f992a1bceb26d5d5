//! The `secateur` binary: its commands, and the sidecar that the plugin runs.

pub mod commands;
mod config;
mod deletion;
mod desk;
mod edit_log;
pub mod folder;
mod imported;
mod quote;
mod scratch;
mod screen;
pub mod sidecar;
mod survival;
mod tools;
mod tree;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
