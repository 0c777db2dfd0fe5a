#[derive(foldlog::EventSourced)]
#[event(crate = events)] // error
enum Chat {
    Said { text: String },
}

fn main() {
    foldlog::jsonl::write("chat.jsonl", &[Chat::Said { text: "hi".into() }]).unwrap();
}
