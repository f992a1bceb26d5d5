//! When a stored message began and ended, which both hosts tell in one shape.

use serde::Deserialize;

#[derive(Default, Deserialize)]
pub struct Time {
    pub created: Option<f64>,
    pub completed: Option<f64>,
}
