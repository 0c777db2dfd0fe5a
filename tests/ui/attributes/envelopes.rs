use foldlog::EventSourced;

#[derive(EventSourced)]
enum Chat {
    Left,
}

#[derive(EventSourced)]
struct TwoEvents {
    #[event]
    first: Chat,
    #[event] // error
    second: Chat,
}

#[derive(EventSourced)]
struct WithVersions {
    #[event(since = 2, default)] // error
    at: u64,
    #[event]
    event: Chat,
}

#[derive(EventSourced)]
struct OwnSerializer {
    #[event]
    #[serde(with = "custom")] // error
    event: Chat,
}

#[derive(EventSourced)]
#[serde(deny_unknown_fields)]
struct StrictAndFlat {
    #[event]
    #[serde(flatten)]
    event: Chat, // error
}

fn main() {}
