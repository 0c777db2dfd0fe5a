use foldlog::EventSourced;

#[derive(serde::Serialize, serde::Deserialize)]
struct Forgotten(u8);

#[derive(EventSourced)]
enum NoDerive {
    Set { value: Forgotten }, // error
}

#[derive(EventSourced)]
enum Reference {
    Said { text: &'static str }, // error
}

#[derive(EventSourced)]
enum Lifetime<'a> { // error
    Said { text: &'a str },
}

#[derive(foldlog::Immutable)]
union Union { // error
    n: u8,
}

#[derive(EventSourced)]
enum OpaqueWithoutEq {
    Set { #[event(opaque)] value: Forgotten }, // error
}

fn main() {}
