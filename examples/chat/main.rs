//! Should the reply's footer show? Four flags, and the one function that replaces them.
//!
//! `cargo run --example chat [FILE]`

mod events;

use std::process::ExitCode;

use foldlog::{Events, Fold, jsonl};

use crate::events::chat_event::{MessageUpdated, StatusChanged};
use crate::events::{ChatEvent, Finish, Role, Status};

/// The footer shows when the newest assistant message completed, without an error, and not with
/// tool calls.
fn show_footer(events: &[ChatEvent]) -> bool {
    events
        .of::<MessageUpdated>()
        .rfind(|m| *m.role == Role::Assistant)
        .is_some_and(|m| *m.completed && !*m.error && *m.finish != Finish::ToolCalls)
}

/// The usual way to answer the same question. Every handler must keep every flag right, and
/// after a restart they are gone.
#[derive(Default)]
struct Flags {
    has_reply: bool,
    completed: bool,
    failed: bool,
    calls_tools: bool,
}

impl Flags {
    fn handle(&mut self, event: &ChatEvent) {
        if let ChatEvent::MessageUpdated {
            role: Role::Assistant,
            completed,
            error,
            finish,
        } = event
        {
            self.has_reply = true;
            self.completed = *completed;
            self.failed = *error;
            self.calls_tools = *finish == Finish::ToolCalls;
        }
    }

    fn show_footer(&self) -> bool {
        self.has_reply && self.completed && !self.failed && !self.calls_tools
    }
}

fn is_busy(_was: bool, event: StatusChanged) -> bool {
    *event.status == Status::Busy
}

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/chat/session.jsonl");

fn main() -> ExitCode {
    let path = std::env::args_os().nth(1).unwrap_or(FIXTURE.into());
    let events: Vec<ChatEvent> = match jsonl::read(path) {
        Ok(events) => events,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    };

    println!("busy   flags  footer  after");
    let (mut busy, mut flags) = (Fold::new(false).on(is_busy), Flags::default());
    for (seen, event) in events.iter().enumerate() {
        busy.push(event);
        flags.handle(event);
        let footer = show_footer(&events[..=seen]);
        println!(
            "{:6} {:6} {footer:7} {event:?}",
            busy.state(),
            flags.show_footer()
        );
    }
    println!("\nshow the footer: {}", show_footer(&events));
    ExitCode::SUCCESS
}

#[test]
fn the_footer_shows_after_each_finished_reply_of_either_version() {
    let events: Vec<ChatEvent> = jsonl::read(FIXTURE).unwrap();
    let mut flags = Flags::default();
    let shown = (1..=events.len()).filter(|&line| {
        flags.handle(&events[line - 1]);
        assert_eq!(flags.show_footer(), show_footer(&events[..line]));
        flags.show_footer()
    });
    assert_eq!(Vec::from_iter(shown), [5, 6, 7, 8, 18, 19]);
}
