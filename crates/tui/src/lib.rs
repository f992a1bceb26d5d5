//! Secateur's screens: state and keys in, cells and intents out.
//!
//! This crate knows nothing of the host, the store or the terminal. A [`Screen`] shows a [`Tree`], asks its
//! [`Source`] for what is too large to load at once, and answers an input with an [`Intent`] at most.

mod act;
pub mod card;
pub mod cells;
mod crop;
mod dialog;
mod draw;
pub mod gauge;
mod help;
mod input;
mod inspector;
mod intent;
pub mod keys;
mod list;
pub mod model;
mod motion;
mod outline;
mod paint;
mod panels;
mod screen;

pub use input::{Input, Mouse};
pub use intent::{Intent, Marks, Move, Source};
pub use model::Tree;
pub use paint::size;
pub use screen::{Screen, Start};
