use std::sync::Mutex;
use std::sync::Arc;

use foldlog::{EventSourced, Immutable};
use serde::{Deserialize, Serialize};

#[derive(EventSourced)]
enum Directly {
    Counted { n: Mutex<u32> }, // error
}

type Shared = Mutex<u32>;

#[derive(EventSourced)]
enum BehindAnAlias {
    Counted { n: Shared }, // error
}

#[derive(EventSourced)]
enum InACollection {
    Counted { all: Arc<Vec<Mutex<u32>>> }, // error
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
    n: Mutex<u32>, // error
}

fn main() {}
