//! These are apart from `not_rust.rs`, as rustc stops after a name that it cannot resolve.

use foldlog::EventSourced;

#[derive(EventSourced)]
enum Fields {
    Said { text: String, text: String }, // error
}

#[derive(EventSourced)]
enum Text {
    Said { text: str }, // error
}

#[derive(EventSourced)]
enum Slice {
    Sent([u8]), // error
}

#[derive(EventSourced)]
enum Object {
    Failed { cause: dyn std::error::Error + Send }, // error
}

#[derive(EventSourced)]
enum Inferred {
    Said { words: Vec<_> }, // error
}

#[derive(EventSourced)]
enum Opaque {
    Said { text: impl ToString }, // error
}

#[derive(EventSourced)]
enum UnusedType<T> { // error
    Said { text: String },
}

#[derive(EventSourced)]
enum UnusedLifetime<'a> { // error
    Said { text: String },
}

fn main() {}
