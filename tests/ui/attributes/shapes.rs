use foldlog::EventSourced;

#[derive(EventSourced)]
enum Empty {} // error

#[derive(EventSourced)]
struct Tuple(u8); // error

#[derive(EventSourced)]
enum UnknownWithFields {
    #[event(unknown)] // error
    Other { json: String },
}

#[derive(EventSourced)]
enum UnknownOfAnotherType {
    #[event(unknown)] // error
    Other(String),
}

#[derive(EventSourced)]
enum TwoFallbacks {
    #[event(unknown)]
    Other(foldlog::Unknown),
    #[serde(other)]
    Else, // error
}

fn main() {}
