//! A fold whose code depends on the variables that it was built with.

use std::sync::OnceLock;

use foldlog::{Buffer, Checkpoints, EventSourced, Fold, Immutable, Live, Log};
use serde::{Deserialize, Serialize};

/// It holds pointers, so it lies outside the read-only segments.
static RATES: [(&str, u64); 2] = [
    ("step", digit(env!("STEP_RATE"))),
    ("upcast", digit(env!("UPCAST_RATE"))),
];

/// Another library's `rate`, to use in place of this one's.
pub static BORROWED: OnceLock<extern "C" fn() -> u64> = OnceLock::new();

const fn digit(text: &str) -> u64 {
    (text.as_bytes()[0] - b'0') as u64
}

#[derive(EventSourced)]
enum Meter {
    Used {
        #[event(since = 2, retyped_from = u64, with = |old: u64| old * RATES[1].1)]
        units: u64,
    },
}

#[derive(Clone, Default, Serialize, Deserialize, Immutable)]
struct Bill {
    total: u64,
    #[cfg(wider_state)]
    #[serde(skip_serializing_if = "Option::is_none")]
    last: Option<u64>,
}

#[unsafe(no_mangle)]
pub extern "C" fn rate() -> u64 {
    RATES[0].1
}

fn charge(mut bill: Bill, used: meter::Used) -> Bill {
    bill.total += used.units * BORROWED.get().map_or(RATES[0].1, |rate| rate());
    bill
}

/// Prints the total and the position that it was resumed at, and leaves a checkpoint.
#[unsafe(no_mangle)]
pub extern "C" fn report() -> u64 {
    let checkpoints =
        std::env::var("PIN").map_or(Checkpoints::new(), |pin| Checkpoints::new().pin(pin));
    let buffer = Buffer::<Meter>::new(1).with(Fold::new(Bill::default()).on(charge));
    let live = Live::resume(Log::open("chat.jsonl").unwrap(), buffer, checkpoints).unwrap();
    live.checkpoint().unwrap();
    print!("{} from {}", live.state().unwrap().total, live.resumed_at());
    std::io::Write::flush(&mut std::io::stdout()).unwrap();
    live.position()
}
