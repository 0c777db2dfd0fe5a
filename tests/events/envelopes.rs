//! Shared fields around an event, or beside it.

use foldlog::{ErrorKind, EventSourced, Events, Fold, Immutable, Unknown, jsonl};
use serde::{Deserialize, Serialize};

use crate::text::{error, one, read, round_trips, write};

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[event(retired(Twice { n: u128 }, with = twice))]
#[serde(deny_unknown_fields)]
enum Count {
    Add {
        n: u128,
        #[event(since = 2, default)]
        by: String,
    },
    Reset,
    #[event(unknown)]
    Other(Unknown),
}

fn twice(old: count::TwiceV1) -> [count::Versioned; 2] {
    [
        count::AddV1 { n: old.n }.into(),
        count::AddV1 { n: old.n }.into(),
    ]
}

fn add(n: u128) -> Count {
    Count::Add {
        n,
        by: String::new(),
    }
}

#[derive(Debug, PartialEq, EventSourced)]
struct Nested {
    at: u64,
    #[event]
    #[serde(alias = "payload")]
    event: Count,
    #[serde(default)]
    r#type: String,
}

#[derive(Debug, PartialEq, EventSourced)]
#[serde(rename_all = "camelCase")]
struct Beside {
    sent_at: u64,
    #[event]
    #[serde(flatten)]
    event: Count,
    #[serde(flatten)]
    trace: Trace,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, Immutable)]
struct Trace {
    span: Option<u8>,
}

#[test]
fn a_nested_event_is_read_and_upcast_in_place() {
    let entry = one::<Nested>(r#"{"type":"Reset","v":2,"payload":{"n":1,"type":"Add"},"at":5}"#);
    assert_eq!(
        entry,
        Nested {
            at: 5,
            event: add(1),
            r#type: "Reset".into()
        }
    );
    round_trips(
        &entry,
        r#"{"at":5,"event":{"type":"Add","v":2,"n":1,"by":""},"type":"Reset"}"#,
    );
}

#[test]
fn a_flattened_event_shares_the_object_without_buffering() {
    let entry = one::<Beside>(&format!(
        r#"{{"n":{},"span":3,"sentAt":5,"type":"Add"}}"#,
        u128::MAX
    ));
    assert_eq!(
        entry,
        Beside {
            sent_at: 5,
            event: add(u128::MAX),
            trace: Trace { span: Some(3) }
        }
    );
    round_trips(
        &entry,
        &format!(
            r#"{{"sentAt":5,"type":"Add","v":2,"n":{},"by":"","span":3}}"#,
            u128::MAX
        ),
    );
}

#[test]
fn errors_name_the_path_through_the_envelope() {
    assert_eq!(
        error::<Nested>(r#"{"at":5,"event":{"type":"Add","n":"x"}}"#).field(),
        Some("event.n")
    );
    assert_eq!(
        error::<Nested>(r#"{"event":{"type":"Reset"}}"#).field(),
        Some("at")
    );
    assert_eq!(error::<Nested>(r#"{"at":5}"#).field(), Some("event"));
    assert_eq!(
        error::<Nested>(r#"{"at":5,"event":{"type":"Reset"},"payload":{"type":"Reset"}}"#).field(),
        Some("payload")
    );
    assert_eq!(
        error::<Nested>(r#"{"at":5,"event":{"type":"Reset","v":2}}"#).kind(),
        ErrorKind::NewerVersion
    );
    assert_eq!(
        error::<Beside>(r#"{"sentAt":"x","type":"Reset"}"#).field(),
        Some("sentAt")
    );
    assert_eq!(
        error::<Beside>(r#"{"type":"Reset"}"#).field(),
        Some("sentAt")
    );
}

#[test]
fn an_unknown_event_keeps_its_own_fields_and_not_the_envelopes() {
    let entry = one::<Beside>(r#"{"sentAt":5, "type":"New", "span":1, "x":1.50}"#);
    assert!(
        matches!(&entry.event, Count::Other(other) if other.json() == r#"{"type":"New", "x":1.50}"#),
        "{entry:?}"
    );
    assert_eq!(
        write(&entry).unwrap(),
        r#"{"sentAt":5,"type":"New","x":1.50,"span":1}"#
    );
    let line = r#"{"at":5,"event":{"x":1.50,"type":"New"},"type":""}"#;
    assert_eq!(write(&one::<Nested>(line)).unwrap(), line);
}

#[test]
fn the_envelope_is_cloned_when_its_event_splits() {
    let entries = read::<Nested>(r#"{"at":5,"event":{"type":"Twice","n":1}}"#).unwrap();
    assert_eq!(
        Vec::from_iter(entries.into_iter().map(|entry| (entry.at, entry.event))),
        [(5, add(1)), (5, add(1))]
    );
}

#[test]
fn projections_take_the_enums_views_with_or_without_the_envelope() {
    let text = "{\"at\":5,\"event\":{\"type\":\"Add\",\"n\":2}}\n{\"at\":9,\"event\":{\"type\":\"Reset\"}}";
    let folds = || {
        (
            Fold::new(0).on(|_: u64, entry: &Nested| entry.at),
            Fold::new(0).on(|sum: u128, add: count::Add| sum + add.n),
            Fold::new(0).on(|_: u64, _: count::Add, entry: &Nested| entry.at),
        )
    };
    assert_eq!(
        jsonl::from_reader::<Nested, _>(text.as_bytes())
            .fold(folds())
            .unwrap(),
        (9, 2, 5)
    );
    assert_eq!(
        jsonl::from_reader::<Nested, _>(text.as_bytes())
            .fold(folds().2)
            .unwrap(),
        5
    );
    let entries = read::<Nested>(text).unwrap();
    assert_eq!(entries.of::<count::Add>().count(), 1);
    assert_eq!(entries[1].kind(), count::Kind::Reset);
}

#[test]
fn envelopes_can_be_generic_and_can_hold_each_other() {
    #[derive(Debug, PartialEq, EventSourced)]
    #[event(external)]
    enum Door {
        Opened,
        Locked { code: u8 },
    }
    #[derive(Debug, PartialEq, EventSourced)]
    struct Stamped<E> {
        at: u8,
        #[event]
        event: E,
    }
    #[derive(Debug, PartialEq, EventSourced)]
    struct Signed<E, S> {
        by: S,
        #[event]
        #[serde(flatten)]
        event: E,
    }
    round_trips(
        &Stamped {
            at: 1,
            event: Door::Opened,
        },
        r#"{"at":1,"event":"Opened"}"#,
    );
    round_trips(
        &Signed {
            by: 'a',
            event: Door::Opened,
        },
        r#"{"by":"a","Opened":null}"#,
    );
    let both = Signed {
        by: 2u8,
        event: Stamped {
            at: 1,
            event: Door::Locked { code: 3 },
        },
    };
    round_trips(&both, r#"{"by":2,"at":1,"event":{"Locked":{"code":3}}}"#);
    assert_eq!(
        [both].latest::<door::Locked>().map(|locked| *locked.code),
        Some(3)
    );
}
