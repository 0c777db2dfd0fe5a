//! What the chat's interface derives from its events.

use foldlog::Events;
use serde::Serialize;

use super::events::chat_event::{MessageUpdated, StatusChanged};
use super::events::{ChatEvent, Finish, Role, Status};

pub(crate) fn is_busy(_was: bool, event: StatusChanged) -> bool {
    *event.status == Status::Busy
}

/// The user's newest prompt, and what has come of it.
#[derive(Debug, Default, Clone, PartialEq, Serialize)]
pub(crate) struct Turn {
    number: u64,
    reply: String,
    aborted: bool,
}

impl Turn {
    pub(crate) fn step(&mut self, event: &ChatEvent) {
        match event {
            ChatEvent::MessageUpdated {
                role: Role::User, ..
            } => {
                *self = Self {
                    number: self.number + 1,
                    ..Self::default()
                };
            }
            ChatEvent::TextStreamed { text } => self.reply += text,
            ChatEvent::Aborted => self.aborted = true,
            _ => {}
        }
    }
}

/// This has a bug, on purpose: a reply can complete just after the user has stopped it.
pub(crate) fn show_footer(events: &[ChatEvent]) -> bool {
    events
        .of::<MessageUpdated>()
        .rfind(|m| *m.role == Role::Assistant)
        .is_some_and(|m| *m.completed && !*m.error && *m.finish != Finish::ToolCalls)
}

/// Whether the user has pressed stop since their last prompt.
pub(crate) fn was_aborted(events: &[ChatEvent]) -> bool {
    let is_prompt = |event: &ChatEvent| {
        matches!(
            event,
            ChatEvent::MessageUpdated {
                role: Role::User,
                ..
            }
        )
    };
    let mut turn = events.iter().rev().take_while(|event| !is_prompt(event));
    turn.any(|event| *event == ChatEvent::Aborted)
}

/// The bug report, as something that should be true after every event.
pub(crate) fn no_footer_after_abort(events: &[ChatEvent]) -> bool {
    !(was_aborted(events) && show_footer(events))
}
