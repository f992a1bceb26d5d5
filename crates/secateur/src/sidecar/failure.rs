//! Why a call gets an error for its answer.

use secateur_core::text::terminal_safe;

use super::wire;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the session has to be opened again")]
    Stale,
    #[error("Secateur is switched off, or was not greeted")]
    NotServing,
    #[error("the plugin sent what the engine cannot read: {0}")]
    Protocol(#[from] serde_json::Error),
    #[error(transparent)]
    Store(#[from] secateur_store::Error),
    #[error("a fold was rejected because {0}")]
    Invalid(#[from] secateur_core::validity::Violation),
    /// A tool or a command said no.
    #[error("{}", terminal_safe(&.0.to_string()))]
    Refused(anyhow::Error),
}

impl Failure {
    pub fn code(&self) -> i32 {
        match self {
            Failure::Stale | Failure::Store(secateur_store::Error::Conflict) => wire::STALE,
            Failure::Protocol(_) => -32602,
            _ => -32000,
        }
    }
}
