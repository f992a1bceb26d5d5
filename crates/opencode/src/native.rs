//! What is kept of a part, beside its content, to build it again for the host.

use secateur_core::transcript::Part;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Native<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<&'a RawValue>,
    /// On OpenCode 2, a part that only the provider understands, or the result of a call that it ran.
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub sealed: Option<&'a RawValue>,
}

impl<'a> Native<'a> {
    pub fn of(part: &'a Part) -> Native<'a> {
        part.native.as_deref().and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }

    /// `None` if there is nothing to keep.
    pub fn to_raw(&self) -> serde_json::Result<Option<Box<RawValue>>> {
        (self.id.is_some() || self.metadata.is_some() || self.sealed.is_some()).then(|| to_raw_value(self)).transpose()
    }
}
