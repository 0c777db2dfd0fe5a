//! Every way to change an event.

use foldlog::{ErrorKind, EventSourced, Immutable, jsonl};
use serde::{Deserialize, Serialize};

use crate::text::{error, one, read, round_trips};

#[test]
fn one_field_is_added_renamed_retyped_and_removed_and_its_name_used_again() {
    #[derive(Debug, PartialEq, EventSourced)]
    enum Note {
        #[event(since = 5, removed(
            #[event(since = 2, default_with = |old: &note::SavedV1| old.text.len() as u8)]
            #[event(since = 3, renamed_from = "len")]
            #[event(since = 4, retyped_from = u8, with = u64::from)]
            size: u64
        ))]
        Saved {
            text: String,
            #[event(since = 6, default = "none".into())]
            size: String,
        },
    }
    let v4 = note::SavedV1 { text: "abc".into() }
        .upcast()
        .unwrap()
        .upcast()
        .unwrap()
        .upcast()
        .unwrap();
    assert_eq!(
        v4,
        note::SavedV4 {
            text: "abc".into(),
            size: 3
        }
    );
    let today = Note::Saved {
        text: "abc".into(),
        size: "none".into(),
    };
    assert_eq!(
        one::<Note>(r#"{"type":"Saved","v":4,"text":"abc","size":3}"#),
        today
    );
    assert!(
        error::<Note>(r#"{"type":"Saved","v":5,"text":"abc","size":"big"}"#)
            .to_string()
            .contains("since = 6")
    );
}

#[test]
fn two_fields_can_swap_names() {
    #[derive(Debug, PartialEq, EventSourced)]
    enum Move {
        By {
            #[event(since = 2, renamed_from = "y")]
            x: i8,
            #[event(since = 2, renamed_from = "x")]
            y: i8,
        },
    }
    assert_eq!(
        one::<Move>(r#"{"type":"By","x":1,"y":2}"#),
        Move::By { x: 2, y: 1 }
    );
}

#[test]
fn a_unit_variant_gains_fields_and_a_struct_variant_loses_them() {
    macro_rules! both_ways {
        ($name:ident, #[$layout:meta]) => {
            #[derive(Debug, PartialEq, EventSourced)]
            #[$layout]
            enum $name {
                Grew {
                    #[event(since = 2, default = 1)]
                    n: u8,
                },
                #[event(since = 2, removed(n: u8))]
                Shrank,
            }
        };
    }
    both_ways!(Adjacent, #[serde(tag = "t", content = "c")]);
    both_ways!(External, #[event(external)]);
    assert_eq!(one::<Adjacent>(r#"{"t":"Grew"}"#), Adjacent::Grew { n: 1 });
    round_trips(
        &one::<Adjacent>(r#"{"t":"Shrank","c":{"n":1}}"#),
        r#"{"t":"Shrank","v":2}"#,
    );
    round_trips(&one::<External>(r#""Grew""#), r#"{"Grew":{"n":1},"v":2}"#);
    round_trips(
        &one::<External>(r#"{"Shrank":{"n":1}}"#),
        r#"{"Shrank":null,"v":2}"#,
    );
}

#[test]
fn newtype_and_tuple_variants_change_too() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, Immutable)]
    struct OldUser {
        name: String,
    }
    #[derive(Debug, PartialEq, EventSourced)]
    #[serde(tag = "t", content = "c")]
    enum User {
        #[event(since = 2, was(OldUser), with = |old| user::JoinedV2(old.0.name))]
        Joined(String),
        Scored(
            #[event(since = 2, default)] bool,
            #[event(since = 3, retyped_from = u8, with = f64::from)] f64,
        ),
    }
    assert_eq!(
        one::<User>(r#"{"t":"Joined","c":{"name":"a"}}"#),
        User::Joined("a".into())
    );
    assert_eq!(
        one::<User>(r#"{"t":"Scored","c":3}"#),
        User::Scored(false, 3.0)
    );
    assert_eq!(
        one::<User>(r#"{"t":"Scored","v":2,"c":[true,3]}"#),
        User::Scored(true, 3.0)
    );
}

#[derive(Debug, PartialEq, EventSourced)]
#[event(retired(Pinged, with = |_| None))]
#[event(retired(Credited { n: i8 }, with = |old| ledger::Versioned::from(ledger::MovedV1 { n: old.n })))]
#[event(retired(Debited { n: i8 }, with = debit))]
#[event(retired(Refunded { all: Vec<i8> }, with = |old| old.all.into_iter().map(|n| ledger::DebitedV1 { n }.into())))]
#[event(retired(Looped, with = |old| [old.into()]))]
enum Ledger {
    #[serde(alias = "Changed")]
    Moved {
        #[event(since = 2, retyped_from = i8, with = i64::from)]
        n: i64,
    },
    Noted {
        #[event(since = 2, retyped_from = String, with = |text| text.parse::<u8>())]
        page: u8,
    },
}

fn debit(old: ledger::DebitedV1) -> Result<Vec<ledger::Versioned>, &'static str> {
    Ok(vec![
        ledger::MovedV1 {
            n: old.n.checked_neg().ok_or("too large")?,
        }
        .into(),
    ])
}

#[test]
fn kinds_are_renamed_merged_and_dropped() {
    let text = r#"{"type":"Changed","n":1}
        {"type":"Pinged"}
        {"type":"Credited","n":2}
        {"type":"Debited","n":3}
        {"type":"Refunded","all":[4,5]}"#;
    assert_eq!(
        read::<Ledger>(text).unwrap(),
        [1, 2, -3, -4, -5].map(|n| Ledger::Moved { n })
    );
}

#[test]
fn a_failed_upcast_is_a_located_error() {
    for (line, kind, cause) in [
        (r#"{"type":"Noted","page":"x"}"#, "Noted", "invalid digit"),
        (
            r#"{"type":"Refunded","all":[1,-128]}"#,
            "Refunded",
            "version 1 of `Debited` failed: too large",
        ),
        (r#"{"type":"Looped"}"#, "Looped", "without end"),
    ] {
        let text = format!("{{\"type\":\"Pinged\"}}\n{line}");
        let error = jsonl::from_reader::<Ledger, _>(text.as_bytes())
            .next()
            .unwrap()
            .unwrap_err();
        assert_eq!(
            (
                error.kind(),
                error.line(),
                error.event_kind(),
                error.version()
            ),
            (ErrorKind::Upcast, Some(2), Some(kind), Some(1))
        );
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn deserialize_needs_exactly_one_event() {
    assert_eq!(
        serde_json::from_str::<Ledger>(r#"{"type":"Debited","n":3}"#).unwrap(),
        Ledger::Moved { n: -3 }
    );
    assert!(
        serde_json::from_str::<Ledger>(r#"{"type":"Pinged"}"#)
            .unwrap_err()
            .to_string()
            .contains("0 events")
    );
}

#[derive(Debug, PartialEq, Default, EventSourced)]
#[serde(default)]
struct Address {
    #[event(since = 2, renamed_from = "town")]
    city: String,
    #[event(since = 2, default = "NL".into())]
    country: String,
    forward_to: Option<Box<Address>>,
}

#[derive(Debug, PartialEq, EventSourced)]
enum Parcel {
    Sent { to: Vec<Address> },
}

#[test]
fn a_shared_type_carries_its_own_version() {
    let parcel = one::<Parcel>(r#"{"type":"Sent","to":[{"town":"Ede"},{"country":"BE","v":2}]}"#);
    let today = r#"{"type":"Sent","to":[{"v":2,"city":"Ede","country":"NL","forward_to":null},{"v":2,"city":"","country":"BE","forward_to":null}]}"#;
    round_trips(&parcel, today);
}

#[test]
fn an_error_inside_a_shared_type_keeps_its_kind_and_its_place() {
    let newer = error::<Parcel>(r#"{"type":"Sent","to":[{},{"forward_to":{"v":3}}]}"#);
    assert_eq!(
        (newer.kind(), newer.field()),
        (ErrorKind::NewerVersion, Some("to[1]"))
    );
    let wrong = error::<Parcel>(r#"{"type":"Sent","to":[{"town":5}]}"#);
    assert!(
        wrong.kind() == ErrorKind::WrongShape && wrong.to_string().contains("field `town`"),
        "{wrong}"
    );
}

#[test]
fn an_error_deep_inside_a_recursive_type_takes_no_doubling_work() {
    let deep = r#"{"forward_to":"#.repeat(100) + "5" + &"}".repeat(100);
    assert_eq!(error::<Address>(&deep).kind(), ErrorKind::WrongShape);
}
