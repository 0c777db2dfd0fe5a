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
    Idle,
    Thinking,
    Typing,
    /// Only a reply that ran to its end has a footer, which is its count of tokens.
    Finished(usize),
}

pub(crate) fn turn() -> Fold<Event, Turn> {
    Fold::new(Turn::default()).on(step)
}

fn step(turn: &mut Turn, event: &Event) {
    turn.phase = match event {
        Event::Prompted { text } => {
            (turn.prompt, turn.reply, turn.received) = (text.clone(), String::new(), 0);
            Phase::Thinking
        }
        // Text that was on its way when the turn ended must not bring it back to life.
        _ if !turn.is_busy() => return,
        Event::Streamed { text } => {
            turn.reply.push_str(text);
            Phase::Typing
        }
        Event::ToolCalled { .. } | Event::ToolReturned => Phase::Thinking,
        Event::Finished { tokens } => Phase::Finished(*tokens),
        Event::Aborted => Phase::Idle,
    };
    turn.received += usize::from(!matches!(event, Event::Prompted { .. } | Event::Aborted));
}

impl Turn {
    pub(crate) fn is_busy(&self) -> bool {
        matches!(self.phase, Phase::Thinking | Phase::Typing)
    }

    pub(crate) fn screen(&self) -> String {
        let status = match self.phase {
            Phase::Idle => "idle",
            Phase::Thinking => "busy",
            Phase::Typing => "typing",
            Phase::Finished(tokens) => &format!("{tokens} tokens"),
        };
        format!("[{status}] {}", self.reply.trim_end().escape_debug())
    }
}
