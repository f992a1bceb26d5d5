//! Looks back on recorded sessions. It knows nothing of terminals or of OpenCode.

pub mod replay;
pub mod sample;
