//! How much of a request each kind of content may take. All of it scales down with the window.

use crate::meter::Scale;
use crate::purse::CheckpointBudget;
use crate::session::Request;
use crate::tokens::Load;

/// With less room than this the host's own prompt fills the window, and cutting more would not help.
const MIN_ROOM: u32 = 1_500;
/// What is not essential stays within this share, so that a rewrite leaves space to grow.
const SOFT_SHARE: f64 = 0.6;

/// In estimated tokens of history.
pub struct Budget {
    /// No request exceeds this.
    pub hard: Load,
    pub soft: Load,
    /// A history below this is left alone.
    pub floor: u32,
    pub checkpoint: CheckpointBudget,
    /// For final answers before the newest, with the prompts that follow them.
    pub dialogue: u32,
    /// The most that the working set takes at its usual size.
    pub working_set: u32,
    pub pins: u32,
}

impl Budget {
    pub fn new(request: &Request, scale: Scale) -> Budget {
        let settings = request.settings;
        let room = scale.room(request.model.ceiling()).max(MIN_ROOM);
        let bytes = settings.max_request_bytes.min(request.model.max_bytes.unwrap_or(u64::MAX));
        let hard = Load { tokens: room, media: settings.max_images, bytes };
        Budget {
            hard,
            soft: hard.scaled(SOFT_SHARE),
            floor: ((f64::from(settings.min_history_tokens) / scale.slope) as u32).min(room),
            checkpoint: CheckpointBudget {
                ledger: 2_000.min(room / 10),
                memory: settings.memory_tokens.min(room / 8),
                summaries: settings.summary_tokens.min(room / 8),
                host_summary: 3_000.min(room / 10),
                words: room / 5,
                word_chars: settings.user_words_chars as usize,
            },
            dialogue: 1_500.min(room / 20),
            working_set: 20_000,
            pins: settings.pin_tokens.min(room / 4),
        }
    }
}
