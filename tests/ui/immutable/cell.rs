use std::cell::Cell;
use std::sync::Arc;

use foldlog::{EventSourced, Immutable};
use serde::{Deserialize, Serialize};

#[derive(EventSourced)]
enum Directly {
    Counted { n: Cell<u32> }, // error
}

type Shared = Cell<u32>;

#[derive(EventSourced)]
enum BehindAnAlias {
    Counted { n: Shared }, // error
}

#[derive(EventSourced)]
enum InACollection {
    Counted { all: Arc<Vec<Cell<u32>>> }, // error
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
    n: Cell<u32>, // error
}

fn main() {}
