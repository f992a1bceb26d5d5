//! What the plugin shows the user. The model sees none of it.

use secateur_core::text::terminal_safe;
use serde::Serialize;
use ts_rs::TS;

/// A warning is shown once, however often it comes.
#[derive(Serialize, TS)]
pub struct Notice {
    pub text: String,
    pub warning: bool,
}

impl Notice {
    pub fn warning(text: String) -> Notice {
        Notice { text: terminal_safe(&text), warning: true }
    }

    pub fn info(text: String) -> Notice {
        Notice { warning: false, ..Notice::warning(text) }
    }
}
