use foldlog::{EventSourced, Immutable};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize, Immutable)]
struct Typed {
    r#type: String,
}

#[derive(EventSourced)]
enum NewtypeHasTheTag {
    Said(Typed), // error
}

#[derive(EventSourced)]
struct Address {
    #[event(since = 2, default)]
    country: String,
}

#[derive(EventSourced)]
enum FlattenedHasAVersion {
    Moved {
        #[serde(flatten)]
        to: Address, // error
    },
}

#[derive(EventSourced)]
enum NewtypeIsNoObject {
    Said(String), // error
}

#[derive(EventSourced)]
enum TupleInAFlatLayout {
    Moved(i32, i32), // error
}

#[derive(EventSourced)]
enum Chat {
    Said { text: String },
}

#[derive(EventSourced)]
struct EnvelopeHasAKeyOfItsEvent {
    text: String, // error
    #[event]
    #[serde(flatten)]
    event: Chat,
}

#[derive(EventSourced)]
struct EnvelopeTakesEveryKey {
    #[serde(flatten)]
    rest: std::collections::BTreeMap<String, u8>, // error
    #[event]
    #[serde(flatten)]
    event: Chat,
}

fn main() {}
