use std::cell::RefCell;
use std::sync::Arc;

use foldlog::{EventSourced, Immutable};
use serde::{Deserialize, Serialize};

#[derive(EventSourced)]
enum Directly {
    Counted { n: RefCell<String> }, // error
}

type Shared = RefCell<String>;

#[derive(EventSourced)]
enum BehindAnAlias {
    Counted { n: Shared }, // error
}

#[derive(EventSourced)]
enum InACollection {
    Counted { all: Arc<Vec<RefCell<String>>> }, // error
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
    n: RefCell<String>, // error
}

fn main() {}
