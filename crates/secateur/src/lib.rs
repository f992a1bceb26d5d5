//! The `secateur` binary: its commands, and the sidecar that the plugin runs.
//!
//! Each group of modules uses only the groups above it.

// The machine, and text for people.
mod config;
mod folder;
mod format;
mod notice;
mod patch_files;
mod place;
mod quote;

// A stored session, opened for work.
mod desk;

// What is done to sessions.
mod imported;
mod survival;
mod tools;
mod tree;

// What spans all of those.
mod deletion;

// The grammar that a shell and OpenCode share.
mod commands;

// The tree and the gauge, which run commands.
mod screen;

// What the plugin talks to.
pub mod sidecar;

// The command line, which starts all of the above.
pub mod shell;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
