use foldlog::{EventSourced, Live};

#[derive(EventSourced)]
enum Chat {
    Said { text: String },
}

fn bypass(chat: &mut Live<Chat>) {
    let _ = chat.read(|buffer| buffer.push(Chat::Said { text: "hi".into() })); // error
}

fn main() {}
