use foldlog::{EventSourced, Events, Fold, jsonl};

#[derive(EventSourced)]
enum Chat {
    Said {
        text: String,
        #[event(since = 2)] // error
        loud: bool,
    },
}

#[derive(EventSourced)]
struct Entry {
    #[event]
    #[serde(flatten)]
    event: Chat,
}

fn main() {
    let events: Vec<Entry> = jsonl::read("chat.jsonl").unwrap();
    events.of::<chat::Said>().any(|said| *said.loud);
    Fold::new(0).on(|n: usize, said: chat::Said| n + said.text.len()).run(&events);
    serde_json::to_string(&events).unwrap();
}
