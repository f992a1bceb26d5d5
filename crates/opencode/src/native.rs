//! What is kept of a part, beside its content, to build it again for the host.

use secateur_core::transcript::{Content, Message, Part};
use secateur_core::view::Shown;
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

    /// For one of the `shown` parts. Its metadata refers to the step's reasoning, and is refused without that.
    pub fn among(message: &'a Message, shown: &[Shown], ordinal: u32) -> Native<'a> {
        let part = &message.parts[ordinal as usize];
        let mut reasoning = message.contents().filter(|(_, content)| matches!(content, Content::Reasoning(_)));
        let is_whole = reasoning.all(|(ordinal, _)| shown.iter().any(|part| part.ordinal == ordinal));
        let native = Native::of(part);
        let is_sealed = part.content.call().is_some_and(|call| call.sealed);
        Native { metadata: native.metadata.filter(|_| is_whole || is_sealed), ..native }
    }

    pub fn has_item_id(&self) -> bool {
        self.metadata.is_some_and(|metadata| metadata.get().contains("\"itemId\""))
    }

    /// `None` if there is nothing to keep.
    pub fn to_raw(&self) -> serde_json::Result<Option<Box<RawValue>>> {
        (self.id.is_some() || self.metadata.is_some() || self.sealed.is_some()).then(|| to_raw_value(self)).transpose()
    }
}
