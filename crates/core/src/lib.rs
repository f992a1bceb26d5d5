//! Secateur's engine: transcript + journal -> view.
//!
//! This crate does no I/O, reads no clock, and knows nothing of OpenCode or terminals. Each group of modules uses
//! only the groups above it.

// Plain data, and text.
pub mod actor;
pub mod bullets;
pub mod globs;
pub mod meter;
pub mod names;
pub mod prompts;
pub mod text;
pub mod transcript;

// Sizes, choices, and what users and models write.
pub mod branch;
pub mod recall;
pub mod settings;
pub mod threads;
pub mod tokens;

// What is measured in those sizes.
pub mod memory;
pub mod model;
pub mod outline;
pub mod purse;
pub mod tools;
pub mod view;

// Changes to a view, and the check on them.
pub mod edits;
pub mod validity;

// The record of what is folded.
pub mod ledger;

// The record of what was done.
pub mod journal;

// What the journal says of forks.
pub mod branching;

// What it says of everything.
pub mod state;

// One session between requests.
pub mod retraction;
pub mod session;

// What is worked out from a session.
pub mod checkpoint;
pub mod guard;
pub mod savings;
pub mod stand_ins;

// How the model and the user point at parts.
pub mod select;

// What is sent next.
pub mod planner;
