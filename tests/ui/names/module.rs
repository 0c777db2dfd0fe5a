mod chat {}

// rustc reports the clash, and the one import that fails says what to do.
#[derive(foldlog::EventSourced)] // error, // error
enum Chat {
    Said { text: String },
    Left,
}

fn main() {}
