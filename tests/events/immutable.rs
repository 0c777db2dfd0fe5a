//! The types that can be part of an event.

use std::borrow::Cow;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::Arc;

use foldlog::{EventSourced, Immutable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::text::{one, refused, write};

#[derive(Debug, EventSourced)]
enum Holds<T> {
    It { it: T },
}

/// `value` is stored and comes back, and is told apart from `other`.
#[track_caller]
fn stores<T: Immutable + Serialize + DeserializeOwned + Debug + 'static>(value: T, other: T) {
    let event = Holds::It { it: value };
    let back = one::<Holds<T>>(&write(&event).unwrap());
    assert!(back.same(&event), "{back:?}");
    assert!(!back.same(&Holds::It { it: other }));
}

#[test]
fn standard_types() {
    stores(
        (1u8, 'a', "b".to_owned(), (), true),
        (1, 'a', "c".to_owned(), (), true),
    );
    stores([Some(1i16), None], [None, Some(1)]);
    stores::<Arc<[Box<str>]>>(["a".into()].into(), [].into());
    stores(
        std::rc::Rc::new(Cow::Borrowed("a")),
        std::rc::Rc::new("b".into()),
    );
    stores(HashMap::from([(1u8, 0.0)]), HashMap::from([(1, -0.0)]));
    stores(HashSet::from([1u8, 2, 3]), HashSet::from([1, 2, 4]));
    stores(BTreeSet::from([1u8]), BTreeSet::new());
    stores(BinaryHeap::from([1u8, 3, 2]), BinaryHeap::from([1, 3, 3]));
    stores(
        (VecDeque::from([1u8]), LinkedList::from([2u8])),
        (VecDeque::from([1]), LinkedList::new()),
    );
    stores(Ok::<u8, u8>(1), Err(1));
    stores((1u8..2, 1u8..=2), (1..2, 1..=3));
    stores(std::ops::Bound::Included(1u8), std::ops::Bound::Excluded(1));
    stores(std::num::NonZeroU8::MIN, std::num::NonZeroU8::MAX);
    stores(std::path::PathBuf::from("a/b"), "a".into());
    stores(
        std::time::Duration::from_millis(1500),
        std::time::Duration::ZERO,
    );
    stores(std::time::SystemTime::now(), std::time::UNIX_EPOCH);
    stores(std::net::IpAddr::from([127, 0, 0, 1]), [0; 4].into());
}

#[test]
fn types_behind_features() {
    stores(uuid::Uuid::max(), uuid::Uuid::nil());
    stores(jiff::Timestamp::MAX, jiff::Timestamp::MIN);
    stores(
        jiff::civil::date(2020, 2, 29),
        jiff::civil::date(2020, 3, 1),
    );
    stores(
        chrono::DateTime::UNIX_EPOCH,
        chrono::DateTime::from_timestamp_nanos(1),
    );
    stores(
        time::OffsetDateTime::now_utc(),
        time::OffsetDateTime::UNIX_EPOCH,
    );
    stores(rust_decimal::Decimal::MAX, rust_decimal::Decimal::ONE);
    stores(bytes::Bytes::from_static(b"\xff\0"), bytes::Bytes::new());
    stores(
        indexmap::IndexMap::<u8, u8>::from([(2, 1), (1, 2)]),
        indexmap::IndexMap::new(),
    );
    stores(indexmap::IndexSet::<u8>::from([2, 1]), [1, 2].into());
}

#[test]
fn recursive_generic_and_mutually_recursive_types() {
    #[derive(Debug, Serialize, Deserialize, Immutable)]
    struct Tree<T> {
        value: T,
        children: Vec<Tree<T>>,
    }
    #[derive(Debug, Serialize, Deserialize, Immutable)]
    enum Expr {
        Block(Tree<Statement>),
        Nothing,
    }
    #[derive(Debug, Serialize, Deserialize, Immutable)]
    struct Statement(Box<Expr>);
    #[derive(Debug, Serialize, Deserialize, Immutable)]
    struct Id<T>(u8, #[serde(skip)] PhantomData<T>);

    let leaf = || Tree {
        value: Statement(Box::new(Expr::Nothing)),
        children: Vec::new(),
    };
    stores(
        Expr::Block(Tree {
            children: vec![leaf()],
            ..leaf()
        }),
        Expr::Block(leaf()),
    );
    stores(
        Id::<std::cell::Cell<u8>>(1, PhantomData),
        Id(2, PhantomData),
    );
}

#[test]
fn an_opaque_field_is_still_compared_and_measured() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Foreign(String, Option<f64>);
    #[derive(Debug, EventSourced)]
    enum Event {
        Compared(#[event(opaque)] std::collections::BTreeMap<String, Foreign>),
    }
    let compared = |float| Event::Compared([("a".into(), Foreign("x".repeat(1000), float))].into());
    assert!(write(&compared(None)).is_ok());
    refused(&compared(Some(f64::NAN)));
    assert!((1000..1500).contains(&compared(None).heap_size()));
}

#[test]
fn heap_size_counts_every_level() {
    let text = || String::from_iter(['x'; 1000]);
    let event = Holds::It {
        it: (
            Arc::new(vec![text(), text()]),
            Some(serde_json::json!({ "a": [text()] })),
        ),
    };
    assert!(
        (3000..3500).contains(&event.heap_size()),
        "{}",
        event.heap_size()
    );
    assert_eq!(Holds::It { it: [1u64; 8] }.heap_size(), 0);
}

#[test]
fn the_lock_tells_chronos_time_zones_apart() {
    use chrono::{DateTime, FixedOffset, Utc};
    use foldlog::__private::shape::Shape::Known;

    let shapes = (DateTime::<Utc>::SHAPE, DateTime::<FixedOffset>::SHAPE);
    assert!(matches!(shapes, (Known(utc), Known(offset)) if utc != offset));
}
