use foldlog::{Buffer, EventSourced};

#[derive(EventSourced)]
enum Chat {
    Said { text: String },
}

fn main() {
    let mut chat = Buffer::<Chat>::new(10);
    chat.push(Chat::Said { text: "hi".into() });

    chat.recent()[0] = Chat::Said { text: "bye".into() }; // error
    chat.events().unwrap().reverse(); // error
    chat.since(|_| true).unwrap().reverse(); // error
    *chat.rfind(|_| true).unwrap().unwrap() = Chat::Said { text: "bye".into() }; // error
    chat.latest::<chat::Said>().unwrap().text.clear(); // error
}
