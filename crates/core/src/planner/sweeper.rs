//! Acts on the marks whose turn has come.

use crate::edits::{Edit, MarkKind, With};
use crate::session::Session;

/// The covers that are due. Like the model's own, they wait for the next rewrite.
pub fn sweep(session: &Session) -> Vec<Edit> {
    let due = session.state().edits.marks.iter().filter(|(_, mark)| mark.due <= session.turns());
    let covers = due.filter_map(|(part, mark)| {
        let with = match mark.kind {
            MarkKind::Ephemeral if !mark.reason.is_empty() => With::Text(mark.reason.clone()),
            MarkKind::Ephemeral | MarkKind::Discardable => With::Stub,
            MarkKind::SideThread => return None,
        };
        Some(Edit::Cover { parts: vec![*part], with })
    });
    covers.collect()
}
