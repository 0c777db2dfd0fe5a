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

/// Mostly text deltas. Each event is built in place, which costs less than cloning one would.
#[inline(always)]
fn event(dice: u8, text: &str) -> ChatEvent {
    match dice {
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
    }
}

fn by_hand(script: &[u8], text: &str, capacity: usize) -> (bool, usize) {
    let (mut deque, mut busy) = (VecDeque::new(), false);
    for &dice in script {
        let event = event(dice, text);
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

fn buffered(script: &[u8], text: &str, capacity: usize) -> (bool, usize) {
    let is_busy = |_: bool, event: chat_event::StatusChanged| *event.status == Status::Busy;
    let mut buffer = Buffer::new(capacity).with(Fold::new(false).on(is_busy));
    for &dice in script {
        buffer.push(event(dice, text));
    }
    (*buffer.state(), black_box(&buffer).recent().len())
}

fn main() {
    let mut random = fastrand::Rng::with_seed(7);
    let shuffled: Vec<u8> = (0..PUSHES).map(|_| random.u8(..20)).collect();
    let repeating: Vec<u8> = (0..20).cycle().take(PUSHES).collect();
    // The last leaves only the containers to time: nothing is allocated and no branch is missed.
    let workloads = [
        ("chat events", &shuffled, "a few streamed words "),
        ("events without text", &shuffled, ""),
        ("events without text, in a fixed order", &repeating, ""),
    ];
    for (what, script, text) in workloads {
        for capacity in CAPACITIES {
            Race::new(format!("{PUSHES} pushes of {what}, at capacity {capacity}"))
                .with("VecDeque", || by_hand(script, text, capacity))
                .with("Buffer", || buffered(script, text, capacity))
                .run(9)
                .ratio("Buffer", &["VecDeque"]);
        }
    }
}
