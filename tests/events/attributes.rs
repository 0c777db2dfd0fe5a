//! serde's attributes, and the items that the derive generates.

use foldlog::{EventSourced, Immutable};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::text::{error, one, round_trips};

#[test]
fn names_follow_serdes_rules() {
    #[derive(Debug, PartialEq, EventSourced)]
    #[serde(rename_all = "kebab-case", rename_all_fields = "camelCase")]
    enum Named {
        UserJoined {
            user_id: u8,
            #[serde(rename = "when", alias = "at")]
            joined_at: u8,
        },
        #[serde(
            rename_all = "UPPERCASE",
            rename(serialize = "left"),
            alias = "left",
            alias = "quit"
        )]
        UserLeft { user_id: u8 },
    }
    round_trips(
        &Named::UserJoined {
            user_id: 1,
            joined_at: 2,
        },
        r#"{"type":"user-joined","userId":1,"when":2}"#,
    );
    assert_eq!(
        one::<Named>(r#"{"type":"user-joined","userId":1,"at":2}"#),
        Named::UserJoined {
            user_id: 1,
            joined_at: 2
        }
    );
    round_trips(
        &Named::UserLeft { user_id: 1 },
        r#"{"type":"left","USER_ID":1}"#,
    );
    for name in ["quit", "user-left"] {
        assert_eq!(
            one::<Named>(&format!(r#"{{"type":"{name}","USER_ID":1}}"#)),
            Named::UserLeft { user_id: 1 }
        );
    }
}

#[test]
fn an_old_name_may_be_given_as_in_rust_or_as_on_the_wire() {
    #[derive(Debug, PartialEq, EventSourced)]
    #[serde(rename_all_fields = "camelCase")]
    enum Task {
        Set {
            #[event(since = 2, renamed_from = "is_done")]
            is_complete: bool,
            #[event(since = 2, renamed_from = "due-on")]
            due: u8,
            #[serde(rename = "who")]
            #[event(since = 2, renamed_from = "due_on")]
            owner: u8,
        },
    }
    assert_eq!(
        one::<Task>(r#"{"type":"Set","isDone":true,"due-on":1,"dueOn":2}"#),
        Task::Set {
            is_complete: true,
            due: 1,
            owner: 2
        }
    );
}

mod hex {
    use super::*;

    pub(super) fn serialize<S: Serializer>(n: &u8, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{n:x}"))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u8, D::Error> {
        u8::from_str_radix(&String::deserialize(deserializer)?, 16)
            .map_err(serde::de::Error::custom)
    }
}

#[test]
fn functions_are_found_where_the_enum_stands() {
    fn seven() -> u8 {
        7
    }
    fn swapped<S: Serializer>(a: &u8, b: &bool, serializer: S) -> Result<S::Ok, S::Error> {
        (b, a).serialize(serializer)
    }
    fn unswapped<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(u8, bool), D::Error> {
        Deserialize::deserialize(deserializer).map(|(b, a)| (a, b))
    }
    #[derive(Debug, PartialEq, EventSourced)]
    #[serde(content = "data")]
    enum Custom {
        Field {
            #[serde(with = "hex", default = "seven")]
            n: u8,
        },
        Newtype(#[serde(with = "hex")] u8),
        #[serde(with = "hex")]
        Variant(u8),
        #[serde(serialize_with = "swapped", deserialize_with = "unswapped")]
        Pair {
            a: u8,
            b: bool,
        },
        Tuple(u8, #[serde(default)] u8),
    }
    round_trips(
        &Custom::Field { n: 255 },
        r#"{"type":"Field","data":{"n":"ff"}}"#,
    );
    assert_eq!(
        one::<Custom>(r#"{"type":"Field","data":{}}"#),
        Custom::Field { n: 7 }
    );
    round_trips(&Custom::Newtype(10), r#"{"type":"Newtype","data":"a"}"#);
    round_trips(&Custom::Variant(11), r#"{"type":"Variant","data":"b"}"#);
    round_trips(
        &Custom::Pair { a: 1, b: true },
        r#"{"type":"Pair","data":[true,1]}"#,
    );
    assert_eq!(
        one::<Custom>(r#"{"type":"Tuple","data":[1]}"#),
        Custom::Tuple(1, 0)
    );
}

#[test]
fn a_retyped_field_can_have_had_serde_attributes_of_its_own() {
    #[derive(Debug, PartialEq, EventSourced)]
    enum Colour {
        Set {
            #[event(since = 2, retyped_from = #[serde(with = "hex")] u8, with = u16::from)]
            red: u16,
        },
    }
    assert_eq!(
        one::<Colour>(r#"{"type":"Set","red":"ff"}"#),
        Colour::Set { red: 255 }
    );
}

#[test]
fn a_bound_serves_a_generic_function() {
    fn parsed<'de, T: std::str::FromStr, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<T, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(|_| serde::de::Error::custom("unreadable"))
    }
    #[derive(Debug, PartialEq, EventSourced)]
    #[serde(bound(deserialize = "T: std::str::FromStr, U: Deserialize<'de>"))]
    enum Parsed<T, U> {
        It {
            #[serde(deserialize_with = "parsed")]
            it: T,
            other: U,
        },
    }
    assert_eq!(
        one::<Parsed<u8, bool>>(r#"{"type":"It","it":"5","other":true}"#),
        Parsed::It { it: 5, other: true }
    );
}

#[test]
fn other_takes_every_unknown_kind() {
    #[derive(Debug, PartialEq, EventSourced)]
    enum Lenient {
        Known,
        #[serde(other)]
        Else,
    }
    assert_eq!(
        one::<Lenient>(r#"{"type":"New","v":4,"n":1}"#),
        Lenient::Else
    );
    round_trips(&Lenient::Else, r#"{"type":"Else"}"#);
}

#[test]
fn a_flat_newtype_holds_whatever_serde_allows_there() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, Immutable)]
    enum Inner {
        Deep(u8),
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize, Immutable)]
    #[serde(tag = "op")]
    enum Op {
        Add { n: u8 },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize, Immutable)]
    struct Wrapper(Op);
    #[derive(Debug, PartialEq, Serialize, Deserialize, Immutable)]
    struct Nothing;
    #[derive(Debug, PartialEq, EventSourced)]
    enum Outer {
        External(Inner),
        Wrapped(Box<Wrapper>),
        Unit(Nothing),
        Any(serde_json::Value),
    }
    round_trips(
        &Outer::External(Inner::Deep(1)),
        r#"{"type":"External","Deep":1}"#,
    );
    round_trips(
        &Outer::Wrapped(Wrapper(Op::Add { n: 1 }).into()),
        r#"{"type":"Wrapped","op":"Add","n":1}"#,
    );
    round_trips(&Outer::Unit(Nothing), r#"{"type":"Unit"}"#);
    round_trips(
        &Outer::Any(serde_json::json!({"a": 1})),
        r#"{"type":"Any","a":1}"#,
    );
}

#[test]
fn the_version_key_can_make_way_for_a_field() {
    #[derive(Debug, PartialEq, EventSourced)]
    #[event(version_key = "rev")]
    enum Meter {
        Read {
            v: f64,
            #[event(since = 2, default)]
            amps: f64,
        },
    }
    round_trips(
        &one::<Meter>(r#"{"type":"Read","v":230.5}"#),
        r#"{"type":"Read","rev":2,"v":230.5,"amps":0.0}"#,
    );
}

#[test]
fn expecting_words_the_error() {
    #[derive(Debug, EventSourced)]
    #[serde(tag = "type", content = "data", expecting = "a reading")]
    enum Meter {
        Read { volts: u8 },
    }
    assert!(
        error::<Meter>(r#"{"type":"Read","data":5}"#)
            .to_string()
            .contains("expected a reading")
    );
}

#[test]
fn kinds_know_their_names_and_versions() {
    #[derive(Debug, PartialEq, EventSourced)]
    enum Chat {
        #[serde(rename = "said")]
        Said {
            #[event(since = 2, default)]
            text: String,
        },
        Left,
    }
    let kinds: Vec<_> = chat::Kind::ALL
        .iter()
        .map(|kind| (kind.name(), kind.version()))
        .collect();
    assert_eq!(kinds, [("said", 2), ("Left", 1)]);
    assert_eq!(Chat::Left.kind(), chat::Kind::Left);
    assert_eq!(
        chat::SaidV1.upcast(),
        Ok(chat::SaidV2 {
            text: String::new()
        })
    );
    assert_eq!(
        chat::Versioned::from(chat::SaidV1).upcast(),
        Ok(vec![Chat::Said {
            text: String::new()
        }])
    );
}

#[test]
fn serdes_traits_work_through_buffers_and_readers() {
    #[derive(Debug, PartialEq, EventSourced)]
    #[event(external)]
    enum Step {
        Ran {
            #[event(since = 2, default = 1)]
            tries: u8,
        },
        Done,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(tag = "kind")]
    enum Request {
        Push { steps: Vec<Step> },
    }
    let text = r#"{"steps":[{"Ran":{}},"Done"],"kind":"Push"}"#;
    let expected = Request::Push {
        steps: vec![Step::Ran { tries: 1 }, Step::Done],
    };
    assert_eq!(serde_json::from_str::<Request>(text).unwrap(), expected);
    assert_eq!(
        serde_json::from_reader::<_, Step>(&br#"{"Ran":{}}"#[..]).unwrap(),
        Step::Ran { tries: 1 }
    );
    assert_eq!(
        serde_json::from_value::<Step>(serde_json::to_value(Step::Ran { tries: 3 }).unwrap())
            .unwrap(),
        Step::Ran { tries: 3 }
    );
}
