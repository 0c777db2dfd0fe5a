use std::sync::Arc;

use foldlog::{EventSourced, Immutable};

#[derive(EventSourced)]
enum Directly {
    Counted { #[serde(with = "lenient")] n: &'static mut u32 }, // error
}

type Shared = &'static mut u32;

#[derive(EventSourced)]
enum BehindAnAlias {
    Counted { #[serde(with = "lenient")] n: Shared }, // error
}

#[derive(EventSourced)]
enum InACollection {
    Counted { #[serde(with = "lenient")] all: Arc<Vec<&'static mut u32>> }, // error
}

#[derive(EventSourced)]
enum TwoStructsDeep {
    Counted { #[serde(with = "lenient")] outer: Outer },
}

#[derive(Immutable)]
struct Outer {
    inner: Inner,
}

#[derive(Immutable)]
struct Inner {
    n: &'static mut u32, // error
}

/// serde has no impls for this type, and would refuse it too.
mod lenient {
    pub fn serialize<T, S: serde::Serializer>(_: &T, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit()
    }

    pub fn deserialize<'de, T, D: serde::Deserializer<'de>>(_: D) -> Result<T, D::Error> {
        Err(serde::de::Error::custom("unreadable"))
    }
}

fn main() {}
