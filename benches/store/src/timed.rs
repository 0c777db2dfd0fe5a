//! What is timed.

use std::sync::LazyLock;

use crate::race::{Race, Times};
use tokio::runtime::{Builder, Runtime};

use crate::contender::{Contender, Deposit};

const ROUNDS: usize = 21;
const APPENDS: u64 = 100;

/// Runs as the body of `#[tokio::main]` does or, with `ONE_THREAD` set, as its `current_thread`
/// flavor does. There a round trip costs no hand-over between threads.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        let one_thread = std::env::var_os("ONE_THREAD").is_some();
        let mut builder = if one_thread {
            Builder::new_current_thread()
        } else {
            Builder::new_multi_thread()
        };
        builder.enable_all().build().unwrap()
    });
    RUNTIME.block_on(future)
}

pub struct Entry {
    pub name: &'static str,
    contender: Box<dyn Blocking>,
}

impl Entry {
    pub fn new(name: &'static str, contender: impl Contender + 'static) -> Self {
        Self {
            name,
            contender: Box::new(contender),
        }
    }
}

trait Blocking {
    /// Writes a new stream in `batches` appends of `size` events, one after the other.
    fn write(&self, stream: &str, batches: u64, size: u64);
    fn sum(&self, stream: &str) -> u64;
}

impl<C: Contender> Blocking for C {
    fn write(&self, stream: &str, batches: u64, size: u64) {
        block_on(async {
            let mut expected = 0;
            for done in (0..batches).map(|batch| batch * size) {
                let batch = (1..=size).map(|n| Deposit::new(stream, done + n)).collect();
                expected = self.append(stream, expected, batch).await.unwrap();
            }
        });
    }

    fn sum(&self, stream: &str) -> u64 {
        block_on(self.load(stream)).unwrap()
    }
}

fn check(entry: &Entry, stream: &str, events: u64) {
    assert_eq!(
        entry.contender.sum(stream),
        events * (events + 1) / 2,
        "{}",
        entry.name
    );
}

pub fn appends(database: &str, entries: &[Entry], size: u64) -> Times {
    let stream = |round| format!("account-{size}-{round}");
    let mut race = Race::new(format!("{database}: {APPENDS} appends of {size}"));
    for entry in entries {
        let mut round = 0;
        race = race.with(entry.name, move || {
            entry.contender.write(&stream(round), APPENDS, size);
            round += 1;
        });
    }
    let times = race.run(ROUNDS);
    for entry in entries {
        check(entry, &stream(ROUNDS), APPENDS * size);
    }
    times
}

pub fn write(entries: &[Entry], stream: &str, events: u64) {
    for entry in entries {
        entry.contender.write(stream, events / 100, 100);
    }
}

pub fn loads(database: &str, entries: &[Entry], stream: &str, events: u64) -> Times {
    let mut race = Race::new(format!(
        "{database}: load the stream {stream:?} of {events} events"
    ));
    for entry in entries {
        race = race.with(entry.name, move || check(entry, stream, events));
    }
    race.run(ROUNDS)
}
