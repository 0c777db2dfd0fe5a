use std::sync::atomic::AtomicU32;
use std::sync::Arc;

use foldlog::{EventSourced, Immutable};
use serde::{Deserialize, Serialize};

#[derive(EventSourced)]
enum Directly {
    Counted { n: AtomicU32 }, // error
}

type Shared = AtomicU32;

#[derive(EventSourced)]
enum BehindAnAlias {
    Counted { n: Shared }, // error
}

#[derive(EventSourced)]
enum InACollection {
    Counted { all: Arc<Vec<AtomicU32>> }, // error
}

#[derive(EventSourced)]
enum TwoStructsDeep {
    Counted { outer: Outer },
}

#[derive(Serialize, Deserialize, Immutable)]
struct Outer {
    inner: Inner,
}

#[derive(Serialize, Deserialize, Immutable)]
struct Inner {
    n: AtomicU32, // error
}

fn main() {}
