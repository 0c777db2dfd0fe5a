//! What is accepted for writing reads back equal.
//!
//! This whole suite is run again with the feature `serde-json-extras`.

use std::collections::BTreeMap;

use foldlog::{EventSourced, Immutable, Unknown};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use crate::text::{one, refused, round_trips, write};

/// An event with one field of any type.
#[derive(Debug, PartialEq, EventSourced)]
enum Holds<T> {
    It { it: T },
}

fn holds<T>(it: T) -> Holds<T> {
    Holds::It { it }
}

#[test]
fn wide_integers_and_integer_keys_are_exact_wherever_the_tag_is() {
    #[derive(Debug, PartialEq, EventSourced)]
    enum Wide {
        Fields {
            max: u128,
            min: i128,
            flags: BTreeMap<u32, bool>,
        },
        Flags(BTreeMap<u32, bool>),
    }
    let flags = BTreeMap::from([(7, true)]);
    let event = Wide::Fields {
        max: u128::MAX,
        min: i128::MIN,
        flags: flags.clone(),
    };
    let fields = format!(
        r#""max":{},"min":{},"flags":{{"7":true}}"#,
        u128::MAX,
        i128::MIN
    );
    round_trips(&event, &format!(r#"{{"type":"Fields",{fields}}}"#));
    assert_eq!(
        one::<Wide>(&format!(r#"{{{fields},"type":"Fields"}}"#)),
        event
    );
    round_trips(&Wide::Flags(flags), r#"{"type":"Flags","7":true}"#);
}

#[test]
fn inside_one_of_serdes_tagged_enums_they_are_refused() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, Immutable)]
    #[serde(tag = "t")]
    enum Nested {
        Big { n: u128 },
    }
    refused(&holds(Nested::Big { n: u128::MAX }));
}

#[test]
fn inside_a_type_with_versions_they_are_exact() {
    let event = holds(holds(u128::MAX));
    assert_eq!(one::<Holds<Holds<u128>>>(&write(&event).unwrap()), event);
}

#[test]
fn floats_keep_their_bits() {
    for float in [
        0.403_893_750_000_000_05,
        -0.0,
        5e-324,
        2.225_073_858_507_201e-308,
        f64::MAX,
    ] {
        let Holds::<f64>::It { it } = one(&write(&holds(float)).unwrap());
        assert_eq!(it.to_bits(), float.to_bits());
    }
    for float in [7.038_531e-26, -0.0, 1e-45, f32::MAX] {
        let Holds::<f32>::It { it } = one(&write(&holds(float)).unwrap());
        assert_eq!(it.to_bits(), float.to_bits());
    }
}

#[test]
fn values_that_json_cannot_tell_from_null_are_refused() {
    assert!(refused(&holds(f64::NAN)).contains("NaN"));
    refused(&holds(f32::INFINITY));
    refused(&holds(vec![Some(f64::NAN)]));
    refused(&holds(Some(None::<u8>)));
    refused(&holds(Some(Box::new(None::<u8>))));
    refused(&holds(Some(())));
    refused(&holds(Some(Value::Null)));
    round_trips(&holds(Some(Some(1u8))), r#"{"type":"It","it":1}"#);
    round_trips(
        &holds(Some(json!({"a": [1.5, null]}))),
        r#"{"type":"It","it":{"a":[1.5,null]}}"#,
    );
}

#[test]
fn an_exhausted_range_is_refused() {
    for mut range in [1..=3u8, 254..=255] {
        range.by_ref().for_each(drop);
        refused(&holds(range));
    }
    round_trips(&holds(3..=3), r#"{"type":"It","it":{"start":3,"end":3}}"#);
}

#[test]
fn an_untagged_variant_that_an_earlier_one_matches_is_refused() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, Immutable)]
    #[serde(untagged)]
    enum Id {
        Name(String),
        Path(String),
        None,
        Nothing,
    }
    round_trips(&holds(Id::Name("a".into())), r#"{"type":"It","it":"a"}"#);
    refused(&holds(Id::Path("a".into())));
    refused(&holds(Id::Nothing));
}

#[test]
fn a_skipped_value_that_would_not_come_back_is_refused() {
    #[derive(Debug, PartialEq, EventSourced)]
    enum Tagged {
        Bare {
            #[serde(skip_serializing_if = "Vec::is_empty")]
            tags: Vec<u8>,
        },
        Defaulted {
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            tags: Vec<u8>,
        },
    }
    assert!(refused(&Tagged::Bare { tags: vec![] }).contains("`tags`"));
    round_trips(
        &Tagged::Bare { tags: vec![1] },
        r#"{"type":"Bare","tags":[1]}"#,
    );
    round_trips(
        &Tagged::Defaulted { tags: vec![] },
        r#"{"type":"Defaulted"}"#,
    );
}

#[test]
fn a_serializer_that_its_deserializer_rejects_is_refused() {
    fn as_text<S: Serializer>(n: &u8, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(n)
    }
    #[derive(EventSourced)]
    enum Counted {
        It {
            #[serde(serialize_with = "as_text")]
            n: u8,
        },
    }
    refused(&Counted::It { n: 1 });
}

#[test]
fn hand_written_impls_are_checked_too() {
    #[derive(Debug, PartialEq, Immutable)]
    enum Switch {
        On,
        Off,
    }
    impl Serialize for Switch {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.serialize_bool(true)
        }
    }
    impl<'de> Deserialize<'de> for Switch {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            bool::deserialize(deserializer).map(|on| if on { Self::On } else { Self::Off })
        }
    }
    for _ in 0..2 {
        round_trips(&holds(Switch::On), r#"{"type":"It","it":true}"#);
        refused(&holds(Switch::Off));
    }
}

#[test]
fn what_is_past_the_readers_limits_is_refused() {
    #[derive(EventSourced)]
    enum Chain {
        Link { next: Option<Box<Chain>> },
    }
    let chain = |links| {
        (1..links).fold(Chain::Link { next: None }, |next, _| Chain::Link {
            next: Some(next.into()),
        })
    };
    assert!(crate::text::read::<Chain>(&write(&chain(127)).unwrap()).is_ok());
    refused(&chain(128));
    refused(&holds((0..127).fold(json!(0), |inner, _| json!([inner]))));
    refused(&holds("x".repeat(64 << 20)));
    refused(&holds(BTreeMap::from([((1u8, 2u8), 3u8)])));
}

#[test]
fn a_reserved_key_that_only_the_value_shows_is_refused() {
    #[derive(Debug, PartialEq, EventSourced)]
    enum Loose {
        Map(BTreeMap<String, u8>),
        Rest {
            n: u8,
            #[serde(flatten)]
            rest: BTreeMap<String, u8>,
        },
    }
    let map = |key: &str| BTreeMap::from([(key.to_owned(), 1)]);
    for key in ["type", "v", "_log"] {
        refused(&Loose::Map(map(key)));
        refused(&Loose::Rest {
            n: 0,
            rest: map(key),
        });
    }
    refused(&Loose::Rest {
        n: 0,
        rest: map("n"),
    });
    round_trips(
        &Loose::Rest {
            n: 0,
            rest: map("x"),
        },
        r#"{"type":"Rest","n":0,"x":1}"#,
    );
}

#[test]
#[cfg(feature = "serde-json-extras")]
fn this_run_has_serde_jsons_other_features() {
    let line = r#"{"type":"It","it":{"b":0.10000000000000000000001,"a":1}}"#;
    assert_eq!(write(&one::<Holds<Value>>(line)).unwrap(), line);
}

macro_rules! open {
    ($name:ident $(#[$layout:meta])?) => {
        #[derive(Debug, PartialEq, EventSourced)]
        $(#[$layout])?
        enum $name {
            Known,
            #[event(unknown)]
            Other(Unknown),
        }
    };
}

#[test]
fn an_unknown_event_is_written_back_byte_for_byte() {
    open!(Flat);
    open!(Adjacent #[serde(tag = "t", content = "c")]);
    open!(External #[event(external)]);
    let line = r#"{ "z": 1.50, "type":"New", "v":7, "a":"\u00e9\ud83d", "big":1e999,"z":[ ] }"#;
    assert_eq!(write(&one::<Flat>(line)).unwrap(), line);
    let line = r#"{"c":[1.0, 2],"t":"New","v":"beta"}"#;
    assert_eq!(write(&one::<Adjacent>(line)).unwrap(), line);
    for line in [r#"{"New":{"b":1,"a":2},"v":2}"#, r#""New""#] {
        assert_eq!(write(&one::<External>(line)).unwrap(), line);
    }
}

#[test]
fn an_unknown_event_cannot_pose_as_a_known_one() {
    #[derive(Debug, EventSourced)]
    enum Older {
        #[event(unknown)]
        Other(Unknown),
    }
    open!(Newer);
    let Older::Other(unknown) = one(r#"{"type":"Known"}"#);
    refused(&Newer::Other(unknown));
}

#[test]
fn an_unknown_event_from_pretty_json_is_written_on_one_line() {
    open!(Flat);
    let event: Flat = serde_json::from_str("{\n\"type\":\"New\",\r\n\"a\":[\n]}").unwrap();
    round_trips(&event, r#"{ "type":"New",  "a":[ ]}"#);
}
