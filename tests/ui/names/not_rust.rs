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

fn main() {
    let events: Vec<Variants> = foldlog::jsonl::read("events.jsonl").unwrap();
    assert!(events.of::<variants::Said>().all(|said| said.text.is_empty()));
}
