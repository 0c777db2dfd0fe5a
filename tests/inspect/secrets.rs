//! Events with text in every position that a type can offer, in each layout.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CString, OsString};
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use foldlog::{EventSourced, Fold, Immutable, Unknown};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Flat {
    Texts(Box<Texts>),
    Typed(Box<Typed>),
    Renamed {
        #[event(since = 2, renamed_from = "old")]
        new: String,
    },
    Coded {
        #[event(opaque)]
        code: Code,
    },
    Boom {
        text: String,
    },
    #[event(unknown)]
    Other(Unknown),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
pub(crate) struct Texts {
    #[serde(alias = "body")]
    text: String,
    maybe: Option<String>,
    list: Vec<String>,
    set: BTreeSet<String>,
    pair: (String, u8),
    map: BTreeMap<String, String>,
    path: PathBuf,
    any: Value,
    bytes: Vec<u8>,
    chars: Vec<char>,
    letter: char,
    os: OsString,
    c: CString,
    colours: Vec<Colour>,
    shapes: Vec<Shape>,
    loose: Vec<Loose>,
    tree: Tree<String>,
    versioned: Vec<Name>,
    #[event(opaque)]
    foreign: Foreign,
    #[serde(deserialize_with = "length")]
    length: usize,
    #[serde(flatten)]
    rest: BTreeMap<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
pub(crate) struct Typed {
    at: jiff::Timestamp,
    zoned: jiff::ZonedDateTime,
    span: jiff::SignedDuration,
    system: SystemTime,
    took: Duration,
    by_number: BTreeMap<u32, bool>,
    by_colour: BTreeMap<Colour, u8>,
    big: u128,
    id: uuid::Uuid,
    same_id: String,
    ip: IpAddr,
    peer: SocketAddr,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Immutable)]
enum Colour {
    Red,
    #[serde(other)]
    Other,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
enum Shape {
    Dot,
    Label(String),
    Frame { title: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
#[serde(untagged)]
enum Loose {
    At(jiff::Timestamp),
    Linked { id: uuid::Uuid, took: Duration },
    Counted { count: u32 },
    Titled { count: String },
    Text(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
struct Tree<T> {
    leaf: T,
    branches: Vec<Tree<T>>,
}

#[derive(Debug, Clone, PartialEq, EventSourced)]
struct Name {
    #[event(since = 2, renamed_from = "nick")]
    name: String,
}

/// As from another crate: foldlog knows nothing of its shape.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Foreign {
    owner: String,
    level: u8,
    shape: Shape,
}

/// No stand-in is a valid one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Code(String);

impl TryFrom<String> for Code {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.starts_with("ISO-")
            .then_some(Self(text))
            .ok_or("not a code")
    }
}

/// The field's type says "number", and the wire has text.
fn length<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    Ok(String::deserialize(deserializer)?.len())
}

#[derive(Debug, Clone, PartialEq, EventSourced)]
struct Nested {
    actor: String,
    #[event]
    event: Adjacent,
}

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[serde(tag = "kind", content = "data", rename_all = "lowercase")]
enum Adjacent {
    Said(String),
    Boom {
        text: String,
    },
    #[event(unknown)]
    Other(Unknown),
}

#[derive(Debug, Clone, PartialEq, EventSourced)]
struct Beside {
    actor: String,
    #[event]
    #[serde(flatten)]
    event: External,
}

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[event(external)]
#[serde(rename_all = "lowercase")]
enum External {
    Said(String, u8),
    Boom {
        text: String,
    },
    #[event(unknown)]
    Other(Unknown),
}

/// Puts every event's text into a state and, at the first `boom` after five others, a panic.
/// No event can then be shrunk away.
fn inspect<E: EventSourced + std::fmt::Debug>() -> ExitCode {
    let step = |mut seen: Vec<String>, event: &E| {
        seen.push(format!("{event:?}"));
        assert!(
            seen.len() < 6 || event.kind().to_string() != "boom",
            "{seen:?}"
        );
        seen
    };
    foldlog::inspector!(E {
        seen: Fold::new(Vec::new()).on(step),
    })
    .main()
}

pub(crate) fn flat() -> ExitCode {
    inspect::<Flat>()
}

pub(crate) fn adjacent() -> ExitCode {
    inspect::<Nested>()
}

pub(crate) fn external() -> ExitCode {
    inspect::<Beside>()
}
