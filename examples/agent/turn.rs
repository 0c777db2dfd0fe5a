//! The events of a conversation, and all that the screen derives from them.

use foldlog::{EventSourced, Fold};

#[derive(Debug, EventSourced)]
pub(crate) enum Event {
    Prompted { text: String },
    Streamed { text: String },
    ToolCalled { name: String },
    ToolReturned,
    Finished { tokens: usize },
    Aborted,
}

/// The newest prompt, and what has come of it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Turn {
    pub prompt: String,
    pub reply: String,
    /// How many events the model has sent for this prompt.
    pub received: usize,
    phase: Phase,
}

#[derive(Debug, Clone, Default, PartialEq)]
enum Phase {
    #[default]
    Unprompted,
    Thinking,
    Typing,
    UsingTool,
    Finished {
        tokens: usize,
    },
    Aborted,
}

pub(crate) fn turn() -> Fold<Event, Turn> {
    Fold::new(Turn::default()).on(step)
}

fn step(mut turn: Turn, event: &Event) -> Turn {
    turn.phase = match event {
        Event::Prompted { text } => {
            return Turn {
                prompt: text.clone(),
                phase: Phase::Thinking,
                ..Turn::default()
            };
        }
        // Text that was on its way when the turn ended must not bring it back to life.
        _ if turn.is_idle() => return turn,
        Event::Aborted => {
            return Turn {
                phase: Phase::Aborted,
                ..turn
            };
        }
        Event::Streamed { text } => {
            turn.reply.push_str(text);
            Phase::Typing
        }
        Event::ToolCalled { .. } => Phase::UsingTool,
        Event::ToolReturned => Phase::Thinking,
        Event::Finished { tokens } => Phase::Finished { tokens: *tokens },
    };
    turn.received += 1;
    turn
}

impl Turn {
    pub(crate) fn is_busy(&self) -> bool {
        matches!(
            self.phase,
            Phase::Thinking | Phase::Typing | Phase::UsingTool
        )
    }

    pub(crate) fn is_idle(&self) -> bool {
        !self.is_busy()
    }

    pub(crate) fn is_typing(&self) -> bool {
        self.phase == Phase::Typing
    }

    /// Only a reply that ran to its end has one.
    pub(crate) fn footer(&self) -> Option<String> {
        match self.phase {
            Phase::Finished { tokens } => Some(format!("{tokens} tokens")),
            _ => None,
        }
    }

    pub(crate) fn screen(&self) -> String {
        let status = match self.footer() {
            Some(footer) => footer,
            None if self.is_typing() => "typing".into(),
            None if self.is_busy() => "busy".into(),
            None => "idle".into(),
        };
        format!("[{status}] {}", self.reply.trim_end().escape_debug())
    }
}
