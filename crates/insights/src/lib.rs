//! Looks back on recorded sessions. It knows nothing of terminals or of OpenCode.
//!
//! Each recording is reduced to a [`digest::Digest`], so that a history never has to fit in memory. Digests add up to
//! [`report::Insights`] and to [`risk::Risk`]s, which [`page`] renders.

mod cue;
pub mod digest;
pub mod figures;
pub mod instructions;
pub mod intake;
pub mod page;
mod paths;
mod prices;
pub mod redact;
pub mod replay;
pub mod report;
pub mod risk;
pub mod sample;
