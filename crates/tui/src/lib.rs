//! Secateur's screens: state and keys in, cells and intents out.
//!
//! This crate knows nothing of the host, the store or the terminal. A [`Screen`] shows a [`Tree`], asks its
//! [`Source`] for what is too large to load at once, and answers an input with an [`Intent`] at most.
//!
//! `screen/` holds that state, with all that changes and draws it. The other modules are its parts, and know nothing
//! of it.

pub mod card;
pub mod cells;
mod dialog;
pub mod gauge;
mod inspector;
mod intent;
pub mod keys;
pub mod model;
mod outline;
mod paint;
mod panels;
mod questions;
mod screen;
mod scroll;
mod source;

pub use intent::{Intent, Marks, Move};
pub use model::Tree;
pub use paint::size;
pub use screen::{Input, Mouse, Screen, Start};
pub use source::Source;
