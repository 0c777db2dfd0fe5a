//! The events of a chat session.

use foldlog::{EventSourced, Immutable};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, EventSourced)]
pub(crate) enum ChatEvent {
    #[serde(rename = "session.status")]
    StatusChanged { status: Status },

    #[serde(rename = "session.aborted")]
    Aborted,

    #[serde(rename = "message.delta")]
    TextStreamed { text: String },

    #[serde(rename = "message.updated")]
    MessageUpdated {
        role: Role,
        #[event(since = 2, renamed_from = "done")]
        completed: bool,
        error: bool,
        #[event(since = 2, default = Finish::Stop)]
        finish: Finish,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Immutable)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Busy,
    Idle,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Immutable)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Role {
    User,
    Assistant,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Immutable)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Finish {
    Stop,
    ToolCalls,
}
