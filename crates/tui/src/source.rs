//! What a screen asks of whoever runs it.

use secateur_core::transcript::PartId;

use crate::intent::Marks;
use crate::model::{Bucket, Detail, Overview};

/// An error is shown as it is.
pub type Answer<T> = Result<T, String>;

/// What a screen looks up only when it is needed. What names no session is about the current one.
pub trait Source {
    fn detail(&self, session: &str, part: PartId, is_in_context: bool) -> Answer<Detail>;
    fn record(&self, session: &str, number: u32) -> Answer<String>;
    /// The parts whose whole text holds the words of `query`.
    fn find(&self, session: &str, query: &str) -> Answer<Vec<PartId>>;
    /// Why a result should not be cropped without a second thought, if that is so.
    fn protection(&self, part: PartId) -> Answer<Option<String>>;
    /// The results that are large, old and unprotected.
    fn suggestions(&self) -> Answer<Vec<PartId>>;
    /// What cropping the marks saves and costs.
    fn price(&self, marks: &Marks) -> Answer<String>;
    fn consumers(&self) -> Answer<Vec<Bucket>>;
    fn overview(&self) -> Answer<Overview>;
    /// The next request, as headings and bodies.
    fn request(&self) -> Answer<Vec<(String, String)>>;
}
