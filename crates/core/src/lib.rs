//! Secateur's engine: transcript + journal -> view.
//!
//! This crate does no I/O, reads no clock, and knows nothing of OpenCode or terminals.

pub mod branch;
pub mod bullets;
pub mod checkpoint;
pub mod edits;
pub mod journal;
pub mod ledger;
pub mod limits;
pub mod memory;
pub mod meter;
pub mod model;
pub mod names;
pub mod outline;
pub mod planner;
pub mod prompts;
pub mod recall;
pub mod retraction;
pub mod savings;
pub mod session;
pub mod settings;
pub mod state;
pub mod text;
pub mod threads;
pub mod tokens;
pub mod tools;
pub mod transcript;
pub mod validity;
pub mod view;
