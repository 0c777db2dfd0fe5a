//! Seeded properties, in each layout.

use std::collections::BTreeMap;

use foldlog::{EventSourced, Immutable};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::text::{one, write};

fn seeded() -> Config {
    Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(0x666f_6c64),
        failure_persistence: None,
        ..Config::default()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
struct Point {
    x: i32,
    label: Option<String>,
}

type Parts = (u8, String, Option<i64>, Vec<u16>, BTreeMap<String, bool>);

/// Any text, with much of what could mislead a scanner. Line separators, which foldlog escapes and
/// serde does not, have a test of their own.
fn text() -> impl Strategy<Value = String> {
    r#"([^\x{85}\x{2028}\x{2029}]|"type":"Unit"|"v":2|[\\"{}\n]){0,6}"#
}

fn parts() -> impl Strategy<Value = Parts> {
    (
        any::<u8>(),
        text(),
        any::<Option<i64>>(),
        any::<Vec<u16>>(),
        prop::collection::btree_map(text(), any::<bool>(), 0..3),
    )
}

macro_rules! same_bytes_as_serde {
    ($test:ident, ours: $(#[$ours:meta])*, serde: $(#[$serde:meta])* $(, $tuple:ident)?) => {
        #[test]
        fn $test() {
            same_bytes_as_serde!(@enum Ours #[derive(EventSourced)] $(#[$ours])*, $($tuple)?);
            same_bytes_as_serde!(@enum Theirs #[derive(Serialize)] $(#[$serde])*, $($tuple)?);
            proptest!(seeded(), |(parts in parts())| {
                let (ours, line) = (Ours::of(parts.clone()), serde_json::to_string(&Theirs::of(parts)).unwrap());
                prop_assert_eq!(&write(&ours).unwrap(), &line);
                prop_assert_eq!(&serde_json::to_string(&ours).unwrap(), &line);
                prop_assert_eq!(one::<Ours>(&line), ours);
            });
        }
    };
    (@enum $name:ident $(#[$attribute:meta])*, $($tuple:ident)?) => {
        #[derive(Debug, PartialEq)]
        $(#[$attribute])*
        #[serde(rename_all_fields = "camelCase")]
        enum $name {
            Unit,
            Empty {},
            #[serde(rename = "named.fields")]
            Named {
                some_text: String,
                #[serde(default, skip_serializing_if = "Option::is_none")]
                maybe: Option<i64>,
                list: Vec<u16>,
                map: BTreeMap<String, bool>,
            },
            Newtype(Point),
            Flattened {
                #[serde(flatten)]
                point: Point,
                list: Vec<u16>,
            },
            $($tuple(String, Option<i64>),)?
        }

        impl $name {
            fn of((choice, text, maybe, list, map): Parts) -> Self {
                let point = Point { x: choice.into(), label: maybe.map(|_| text.clone()) };
                match choice % 6 {
                    0 => Self::Unit,
                    1 => Self::Empty {},
                    2 => Self::Newtype(point),
                    3 => Self::Flattened { point, list },
                    $(4 => Self::$tuple(text, maybe),)?
                    _ => Self::Named { some_text: text, maybe, list, map },
                }
            }
        }
    };
}

same_bytes_as_serde!(flat_version_1_is_serdes_bytes, ours: , serde: #[serde(tag = "type")]);
same_bytes_as_serde!(adjacent_version_1_is_serdes_bytes, ours: #[serde(tag = "t", content = "c")], serde: #[serde(tag = "t", content = "c")], Tuple);
same_bytes_as_serde!(external_version_1_is_serdes_bytes, ours: #[event(external)], serde: , Tuple);

/// An object with the entries in the order that `seed` gives.
fn shuffled(mut entries: Vec<(&str, String)>, seed: u64) -> String {
    fastrand::Rng::with_seed(seed).shuffle(&mut entries);
    let space = [" ", ""][seed as usize % 2];
    let entries: Vec<_> = entries
        .iter()
        .map(|(key, value)| format!("\"{key}\":{space}{value}"))
        .collect();
    format!("{{{}}}", entries.join(&format!(",{space}")))
}

macro_rules! reads_as_its_upcast {
    ($test:ident, $(#[$layout:meta])?, |$fields:ident, $seed:ident| $entries:expr) => {
        #[test]
        fn $test() {
            #[derive(Debug, PartialEq, EventSourced)]
            $(#[$layout])?
            enum Event {
                Unit,
                #[event(since = 5, removed(draft: bool))]
                Said {
                    #[event(since = 3, renamed_from = "body")]
                    text: String,
                    #[event(since = 2, default = 7)]
                    #[event(since = 4, retyped_from = u8, with = |seconds| u32::from(seconds) * 1000)]
                    millis: u32,
                },
            }
            proptest!(seeded(), |(version in 1..=5u32, text in text(), seconds: u8, draft: bool, $seed: u64)| {
                let millis = u32::from(seconds) * 1000;
                let decoy = json!({"type": "Unit", "v": 2, "Unit": null});
                let fields: Vec<(&str, Value)> = [
                    Some((if version < 3 { "body" } else { "text" }, json!(text))),
                    (version >= 2).then(|| ("millis", if version < 4 { json!(seconds) } else { json!(millis) })),
                    (version < 5).then(|| ("draft", json!(draft))),
                    draft.then_some(("extra", decoy)),
                ].into_iter().flatten().collect();
                let $fields: Vec<_> = fields.into_iter().map(|(key, value)| (key, value.to_string())).collect();
                let mut entries: Vec<(&str, String)> = $entries;
                entries.extend((version > 1 || draft).then(|| ("v", version.to_string())));
                let expected = Event::Said { text, millis: if version == 1 { 7000 } else { millis } };
                prop_assert_eq!(one::<Event>(&shuffled(entries, $seed)), expected);
            });
        }
    };
}

reads_as_its_upcast!(flat_versions_read_as_their_upcast_in_any_key_order, , |fields, seed| {
    [fields, vec![("type", "\"Said\"".into())]].concat()
});
reads_as_its_upcast!(adjacent_versions_read_as_their_upcast_in_any_key_order, #[serde(tag = "type", content = "data")], |fields, seed| {
    vec![("type", "\"Said\"".into()), ("data", shuffled(fields, seed))]
});
reads_as_its_upcast!(external_versions_read_as_their_upcast_in_any_key_order, #[event(external)], |fields, seed| {
    vec![("Said", shuffled(fields, seed))]
});
