//! A type that lacks several traits, in several places, is one mistake.

use foldlog::{EventSourced, Events, Immutable, jsonl};
use serde::{Deserialize, Serialize};

struct Bare;

#[derive(EventSourced)]
enum Everywhere {
    Said {
        role: Bare, // error
        #[event(since = 2, default)]
        tokens: u8,
    },
    Listed { all: Vec<Bare>, first: Option<Bare> },
    Keyed { names: std::collections::BTreeMap<Bare, String>, pair: (Bare, u8) },
    Wrapped(Bare),
}

#[derive(Immutable)]
struct Nested {
    all: Vec<Bare>, // error
    first: Bare,
}

#[derive(Immutable)]
struct NoSerde;

#[derive(Deserialize, Immutable)]
struct OnlyRead;

#[derive(Serialize, Deserialize, Immutable)]
struct Plain;

#[derive(EventSourced)]
enum TwoMistakes {
    Set { value: NoSerde }, // error
    Listed { values: [u8; 64] }, // error
}

#[derive(EventSourced)]
struct Unwritable {
    value: OnlyRead, // error
}

#[derive(EventSourced)]
enum Foreign {
    Timed { #[event(opaque)] at: std::time::Instant }, // error
}

#[derive(EventSourced)]
enum NoDefault {
    First { #[serde(default)] value: Plain }, // error
    Second { #[event(since = 2, default)] value: Plain },
}

#[derive(EventSourced)]
enum Generic<T> {
    Set { value: T, role: Bare }, // error
}

#[derive(EventSourced)]
struct HoldsNoEvent {
    #[event]
    event: Bare, // error
}

#[derive(EventSourced)]
struct Entry {
    actor: Plain, // error
    #[event]
    event: Everywhere,
}

struct Unknown;

#[derive(EventSourced)]
enum Open {
    #[event(unknown)]
    Other(Unknown), // error
}

fn is_zero(n: &u8) -> bool {
    *n == 0
}

#[derive(EventSourced)]
enum WrongTest {
    Said { #[serde(default, skip_serializing_if = "is_zero")] text: String }, // error
}

#[derive(EventSourced)]
struct WrongTestInAStruct {
    #[serde(default, skip_serializing_if = "is_zero")] // error
    text: String,
}

fn main() {
    let entries: Vec<Entry> = jsonl::read("entries.jsonl").unwrap();
    assert_eq!(entries.of::<everywhere::Said>().map(|said| said.tokens).sum::<u8>(), 0);
}
