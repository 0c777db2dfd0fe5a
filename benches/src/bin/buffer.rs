//! `Buffer::push` with one fold, against a `VecDeque` that pushes, pops and keeps a flag by hand.

#[allow(dead_code)]
#[path = "../../../examples/chat/events.rs"]
mod events;

use std::collections::VecDeque;
use std::hint::black_box;

use foldlog::{Buffer, Fold};
use foldlog_benches::Race;

use self::events::{ChatEvent, Finish, Role, Status, chat_event};

const PUSHES: usize = 4_000_000;
const CAPACITIES: [usize; 2] = [100, 100_000];

/// Mostly text deltas, in a random order.
fn script(text: &str, len: usize) -> Vec<ChatEvent> {
    let mut random = fastrand::Rng::with_seed(7);
    let event = |_| match random.u8(..20) {
        0 => ChatEvent::StatusChanged {
            status: Status::Busy,
        },
        1 => ChatEvent::StatusChanged {
            status: Status::Idle,
        },
        2 | 3 => ChatEvent::MessageUpdated {
            role: Role::Assistant,
            completed: true,
            error: false,
            finish: Finish::Stop,
        },
        _ => ChatEvent::TextStreamed { text: text.into() },
    };
    (0..len).map(event).collect()
}

fn stream(script: &[ChatEvent]) -> impl Iterator<Item = ChatEvent> {
    script.iter().cycle().take(PUSHES).cloned()
}

fn by_hand(script: &[ChatEvent], capacity: usize) -> (bool, usize) {
    let (mut deque, mut busy) = (VecDeque::new(), false);
    for event in stream(script) {
        if let ChatEvent::StatusChanged { status } = event {
            busy = status == Status::Busy;
        }
        deque.push_back(event);
        if deque.len() > capacity {
            deque.pop_front();
        }
    }
    (busy, black_box(&deque).len())
}

fn buffered(script: &[ChatEvent], capacity: usize) -> (bool, usize) {
    let is_busy = |_: bool, event: chat_event::StatusChanged| *event.status == Status::Busy;
    let mut buffer = Buffer::new(capacity).with(Fold::new(false).on(is_busy));
    for event in stream(script) {
        buffer.push(event);
    }
    (*buffer.state(), black_box(&buffer).recent().len())
}

fn main() {
    // The last leaves only the containers to time: nothing is allocated and no branch is missed.
    for (what, text, len) in [
        ("that own text", "a few streamed words ", 20_000),
        ("that own no memory", "", 20_000),
        ("that own no memory and repeat", "", 32),
    ] {
        let script = script(text, len);
        for capacity in CAPACITIES {
            Race::new(format!(
                "{PUSHES} pushes of events {what}, at capacity {capacity}"
            ))
            .with("VecDeque", || by_hand(&script, capacity))
            .with("Buffer", || buffered(&script, capacity))
            .run(9)
            .ratio("Buffer", &["VecDeque"]);
        }
    }
}
