//! Secateur's engine: transcript + journal -> view.
//!
//! This crate does no I/O, reads no clock, and knows nothing of OpenCode or terminals.

pub mod journal;
pub mod ledger;
pub mod meter;
pub mod model;
pub mod names;
pub mod planner;
pub mod recall;
pub mod savings;
pub mod session;
pub mod settings;
pub mod text;
pub mod tokens;
pub mod transcript;
pub mod validity;
pub mod view;
