mod chat {}

#[derive(foldlog::EventSourced)] // error
enum Chat {
    Said { text: String },
    Left,
}

fn main() {}
