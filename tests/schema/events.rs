//! An event type for each layout and envelope, with lines in each of its versions and spellings.

use std::collections::BTreeMap;

use foldlog::{EventSourced, Immutable, Log, Unknown};
use serde::{Deserialize, Serialize};

use crate::stream::Stream;

/// What happens in a chat.
#[derive(EventSourced)]
#[serde(rename_all = "snake_case")]
#[event(retired(Pinged { count: u8 }, with = |_| Some(chat::LeftV1.into())))]
pub(crate) enum Chat {
    /// Somebody spoke.
    ///
    /// It may be empty.
    Said {
        /// As it was typed.
        #[serde(alias = "body")]
        text: String,
        #[event(since = 2, default)]
        tags: Vec<String>,
    },
    #[serde(alias = "quit")]
    Left,
}

#[derive(EventSourced)]
#[serde(tag = "kind", deny_unknown_fields)]
enum Flat {
    Unit,
    Strict {
        #[event(since = 2, renamed_from = "old")]
        new: u8,
        #[serde(rename(serialize = "out", deserialize = "in"), alias = "out")]
        turned: bool,
    },
    Payload(Payload),
    Nested(Shape),
    Shared(Price),
    Counts(BTreeMap<String, u8>),
    Batch {
        events: Vec<Flat>,
    },
    #[event(unknown)]
    Other(Unknown),
}

#[derive(Serialize, Deserialize, Immutable)]
#[serde(deny_unknown_fields)]
struct Payload {
    id: u8,
}

#[derive(Serialize, Deserialize, Immutable)]
#[serde(tag = "shape")]
enum Shape {
    Dot,
    Circle { radius: u8 },
}

#[derive(EventSourced)]
#[event(version_key = "rev")]
struct Price {
    cents: u8,
    #[event(since = 2, default)]
    currency: String,
}

#[derive(EventSourced)]
#[serde(tag = "type", content = "data")]
enum Adjacent {
    Unit,
    Grown {
        #[event(since = 2, default)]
        size: u8,
    },
    Maybe(Option<u8>),
    Pair(u8, String),
    Priced(Price),
    #[serde(other)]
    Other,
}

#[derive(EventSourced)]
#[event(external)]
enum External {
    #[serde(alias = "Nothing")]
    Unit,
    Grown {
        #[event(since = 2, default)]
        size: u8,
    },
    Count(u8),
}

#[derive(EventSourced)]
#[event(external)]
#[serde(deny_unknown_fields)]
enum Open {
    Add {
        size: u8,
    },
    #[event(unknown)]
    Other(Unknown),
}

#[derive(EventSourced)]
struct Beside<E: EventSourced> {
    at: u8,
    #[event]
    #[serde(flatten)]
    event: E,
}

#[derive(EventSourced)]
struct Outer {
    actor: Option<String>,
    #[event]
    #[serde(alias = "inner")]
    entry: Beside<Chat>,
}

const CHAT: &str = r#"
    {"type":"said","text":"hi"}
    {"type":"said","v":1,"body":"hi","undeclared":[1]}
    {"type":"said","v":2,"text":"hi","tags":["a"]}
    {"type":"left"}
    {"type":"quit"}
    {"type":"pinged","count":1}"#;

const FLAT: &str = r#"
    {"kind":"Unit"}
    {"kind":"Strict","old":1,"in":true}
    {"kind":"Strict","v":2,"new":1,"out":true}
    {"kind":"Payload","id":1}
    {"kind":"Nested","shape":"Dot"}
    {"kind":"Nested","shape":"Circle","radius":1}
    {"kind":"Shared","cents":1}
    {"kind":"Shared","rev":2,"cents":1,"currency":"EUR"}
    {"kind":"Counts","a":1}
    {"kind":"Batch","events":[{"kind":"Batch","events":[{"kind":"Payload","id":1}]}]}
    {"kind":"Novel","v":9,"id":"any"}"#;

const ADJACENT: &str = r#"
    {"type":"Unit"}
    {"type":"Unit","data":null}
    {"type":"Unit","data":{}}
    {"type":"Grown"}
    {"type":"Grown","v":2,"data":{"size":1}}
    {"type":"Maybe"}
    {"type":"Maybe","data":1}
    {"type":"Pair","data":[1,"a"]}
    {"type":"Priced","data":{"rev":2,"cents":1,"currency":"EUR"}}
    {"type":"Other"}"#;

const EXTERNAL: &str = r#"
    {"Unit":null}
    {"Nothing":{}}
    {"Grown":null}
    {"Grown":{"size":1},"v":2}
    {"Count":1}"#;

const OPEN: &str = r#"
    {"Add":{"size":1}}
    {"Novel":{"size":"any"},"v":3}"#;

pub(crate) fn chat() -> Stream {
    Stream::of::<Chat>("Chat", CHAT)
}

pub(crate) fn flat() -> Stream {
    Stream::of::<Flat>("Flat", FLAT)
}

pub(crate) fn open() -> Stream {
    Stream::of::<Open>("Open", &format!("{OPEN}\n\"Novel\""))
}

#[derive(EventSourced)]
#[serde(tag = "type", content = "payload")]
enum Twice {
    #[event(untagged)]
    Header {
        id: String,
        #[event(since = 2, default)]
        depth: u8,
    },
    #[event(nested)]
    Chat(Chat),
    #[event(nested)]
    Frame(Numbered),
}

#[derive(EventSourced)]
#[event(numeric_tag)]
enum Numbered {
    #[serde(rename = "3", alias = "-3")]
    Moved { x: u8 },
    #[event(untagged)]
    Hello { name: String },
    #[event(unknown)]
    Other(Unknown),
}

const TWICE: &str = r#"
    {"id":"a"}
    {"v":2,"id":"a","depth":1}
    {"type":"Chat","payload":{"type":"said","text":"hi"}}
    {"type":"Frame","payload":{"type":-3,"x":1}}
    {"type":"Frame","payload":{"type":7}}
    {"type":"Frame","payload":{"name":"a"}}"#;

/// The other layouts, and each of them in an envelope.
pub(crate) fn layouts() -> Vec<Stream> {
    let beside = |lines: &str| lines.replace("\n    {", "\n{\"at\":1,");
    let outer = r#"{"entry":{"at":1,"type":"left"}}
        {"actor":"a","inner":{"at":1,"type":"said","text":"hi"}}"#;
    vec![
        Stream::of::<Adjacent>("Adjacent", ADJACENT),
        Stream::of::<External>("External", &format!("{EXTERNAL}\n\"Nothing\"\n\"Grown\"")),
        Stream::of::<Price>("Price", r#"{"cents":1}"#),
        Stream::of::<Beside<Flat>>("Beside", &beside(FLAT)),
        Stream::of::<Beside<Adjacent>>("Beside", &beside(ADJACENT)),
        Stream::of::<Beside<External>>("Beside", &beside(EXTERNAL)),
        Stream::of::<Beside<Open>>("Beside", &beside(OPEN)),
        Stream::of::<Outer>("Outer", outer),
        Stream::of::<Twice>("Twice", TWICE),
        Stream::of::<Beside<Twice>>("Beside", &beside(TWICE)),
    ]
}

/// Lines that a log wrote, of types that take no other undeclared key than its own.
pub(crate) fn logs() -> [Stream; 3] {
    fn logged<E: EventSourced>(name: &'static str, event: E) -> Stream {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.jsonl");
        Log::<E>::open(&path).unwrap().append(&event).unwrap();
        let text = std::fs::read_to_string(path).unwrap();
        assert!(text.contains("\"_log\":"));
        Stream::of::<E>(name, &text)
    }
    [
        logged("Flat", Flat::Counts(BTreeMap::from([("a".into(), 1)]))),
        logged("Open", Open::Add { size: 1 }),
        logged("External", External::Unit),
    ]
}
