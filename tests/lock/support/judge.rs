//! The `main` of the lock's generated programs: it gives the lock's verdict on pairs of types, and
//! what each of the two reads. It is a library so that it is compiled once.

use std::convert::identity;

use foldlog::__private::lock;
use foldlog::__private::shape::{Enum, Fallback, Shape, Tagging, Variant, Version};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::leak;
use crate::observe::Observe;

/// All that a generated program names.
pub mod prelude {
    pub use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
    pub use std::{net::Ipv4Addr, num::NonZeroU8, time::Duration};

    pub use foldlog::{EventSourced, Immutable, Unknown};
    pub use indexmap::{IndexMap, IndexSet};
    pub use serde::{self, Deserialize};
    pub use serde_json::{Value, value::RawValue};

    pub use super::{answer, reader};
    pub use crate::observe::{Observe, record, variant};
    pub use crate::{impl_observe as observe, never_written};

    /// An array, spelt as the other lists are.
    pub type Pair<T> = [T; 2];
}

/// Implements `Observe` from the arms of a `match`.
#[macro_export]
macro_rules! impl_observe {
    ($ty:ty, $($arms:tt)*) => {
        impl Observe for $ty {
            fn observe(&self) -> Value {
                match self { $($arms)* }
            }
        }
    };
}

/// An event's fields must have `Serialize`. These types are only read, and a derive costs time.
#[macro_export]
macro_rules! never_written {
    ($ty:ty) => {
        impl serde::Serialize for $ty {
            fn serialize<S: serde::Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
                unreachable!()
            }
        }
    };
}

/// A line's value, or the error.
pub type Reading = Result<Value, String>;

/// One generated type.
pub struct Reader {
    shape: &'static Shape,
    read: fn(&str) -> serde_json::Result<Value>,
}

/// The [`Reader`] of `T`.
pub fn reader<T: foldlog::Immutable + DeserializeOwned + Observe>() -> Reader {
    Reader {
        shape: T::SHAPE,
        read: |line| match serde_json::from_str::<T>(line) {
            Ok(value) => Ok(value.observe()),
            Err(error) => Err(error),
        },
    }
}

/// An edit to judge.
#[derive(Serialize, Deserialize)]
pub struct Question {
    /// The indices of the old type and the new.
    pub types: (usize, usize),
    /// What both are to read.
    pub lines: Vec<String>,
}

/// What became of a [`Question`].
#[derive(Serialize, Deserialize)]
pub struct Answer {
    /// Whether the old type's lock accepts the new type.
    pub accepted: bool,
    /// Whether it accepts the old type itself, as this release froze it and as the first did.
    pub accepts_no_edit: bool,
    /// What the old type and the new make of each line.
    pub readings: Vec<(Reading, Reading)>,
}

/// Reads a list of questions from standard input, and prints the list of answers.
pub fn answer(readers: &[Reader]) {
    let questions: Vec<Question> = serde_json::from_reader(std::io::stdin().lock()).unwrap();
    let answer = |Question { types, lines }: &Question| {
        let (old, new) = (&readers[types.0], &readers[types.1]);
        let read = |reader: &Reader, line| (reader.read)(line).map_err(|error| error.to_string());
        let readings = lines.iter().map(|line| (read(old, line), read(new, line)));
        Answer {
            accepted: accepts(old.shape, new.shape, identity),
            accepts_no_edit: [identity, without_order]
                .into_iter()
                .all(|file| accepts(old.shape, old.shape, file)),
            readings: readings.collect(),
        }
    };
    let answers = Vec::from_iter(questions.iter().map(answer));
    print!("{}", serde_json::to_string(&answers).unwrap());
}

/// Freezes `old` as text, parses that as the derive does, and compares `new` with it. The compiler
/// would call the same functions, but takes a second build to tell which constants fail.
fn accepts(old: &'static Shape, new: &'static Shape, file: fn(String) -> String) -> bool {
    let is_event =
        |it: &Shape| matches!(it.resolved(), Shape::Enum(it) if it.version_key.is_some());
    let [old, new] = match is_event(old) && is_event(new) {
        true => [old, new],
        false => [old, new].map(event_holding),
    };
    let kinds = leak::parse(&file(format!(
        "format = 1\n{}",
        lock::describe(old).join("\n")
    )));
    let locked = &Shape::Enum(kinds);
    let kind_fits = |(kind, variant): (usize, &Variant)| {
        (0..variant.versions.len()).all(|version| lock::version_fits(new, locked, kind, version, 0))
    };
    lock::layout_fits(new, locked) && kinds.variants.iter().enumerate().all(kind_fits)
}

/// A lock file as the first release wrote it, which said nothing of order.
fn without_order(file: String) -> String {
    let positions = (0..10).map(|index| format!(" at {index}"));
    let words = positions.chain([" ordered", " unordered"].map(String::from));
    let file = file.replace("unordered list", "set");
    words.fold(file, |file, word| file.replace(&word, ""))
}

/// The shape of an event whose one kind holds `shape` as its content.
fn event_holding(shape: &'static Shape) -> &'static Shape {
    let version = Version {
        shape,
        unit: false,
        later: &[],
        origins: &[],
        adds_keyless: false,
    };
    let kind = Variant {
        name: "Holder",
        aliases: &[],
        versions: vec![version].leak(),
        untagged: false,
        retired: false,
    };
    Box::leak(Box::new(Shape::Enum(Enum {
        tagging: Tagging::Adjacent {
            tag: "type",
            content: "data",
        },
        numeric_tag: false,
        version_key: Some("v"),
        variants: vec![kind].leak(),
        fallback: Fallback::Error,
        denies_unknown: false,
    })))
}
