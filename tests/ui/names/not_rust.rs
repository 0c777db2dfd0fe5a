//! What rustc reports in the user's own item is not reported again in the generated code.

use foldlog::{EventSourced, Events};

#[derive(EventSourced)]
enum Borrowed {
    Said { text: &str }, // error
}

#[derive(EventSourced)]
enum Undeclared {
    Said { text: std::borrow::Cow<'a, str> }, // error
}

#[derive(EventSourced)]
enum Variants {
    Said { text: String },
    Said, // error
}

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

fn main() {
    let events: Vec<Variants> = foldlog::jsonl::read("events.jsonl").unwrap();
    assert!(events.of::<variants::Said>().all(|said| said.text.is_empty()));
}
