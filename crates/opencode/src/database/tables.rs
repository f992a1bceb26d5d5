//! Where each host keeps its sessions. Both use one file.

use crate::Host;

pub struct Tables {
    pub sessions: &'static str,
    /// The id of the session that one was copied from.
    pub original: &'static str,
    pub messages: &'static str,
    /// A message's type, where its JSON does not hold it.
    pub kind: &'static str,
    /// The columns that put messages in order.
    pub order: &'static str,
    pub parts: &'static str,
    part_id: &'static str,
    part_order: &'static str,
}

impl Tables {
    pub fn of(host: Host) -> Tables {
        match host {
            Host::V1 => Tables {
                sessions: "session",
                original: "NULL",
                messages: "message",
                kind: "''",
                order: "time_created, id",
                parts: "part",
                part_id: "id",
                part_order: "id",
            },
            Host::V2 => Tables {
                sessions: "session_v2",
                original: "fork_session_id",
                messages: "session_message",
                kind: "type",
                order: "seq",
                parts: "session_part",
                part_id: "''",
                part_order: "ordinal",
            },
        }
    }

    /// Selects the messages of the session `?1` that meet a condition.
    pub fn messages_where(&self, condition: &str) -> String {
        let Tables { messages, kind, order, .. } = self;
        format!("SELECT id, {kind}, data FROM {messages} WHERE session_id = ?1 AND {condition} ORDER BY {order}")
    }

    /// Selects the parts of the message `?1`.
    pub fn parts_of_message(&self) -> String {
        let Tables { parts, part_id, part_order, .. } = self;
        format!("SELECT {part_id}, '', data FROM {parts} WHERE message_id = ?1 ORDER BY {part_order}")
    }
}
