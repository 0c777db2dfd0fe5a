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

/// As `stores`, in an enum that names the type, since the derive generates other code for those.
macro_rules! each_stores {
    ($($ty:ty: $value:expr, $other:expr;)*) => {$({
        #[derive(Debug, EventSourced)]
        enum Names {
            It { it: $ty },
        }
        let event = Names::It { it: $value };
        let back = one::<Names>(&write(&event).unwrap());
        assert!(back.same(&event), "{back:?}");
        assert!(!back.same(&Names::It { it: $other }), "{back:?}");
    })*};
}

fn parse<T: std::str::FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

#[test]
fn jiffs_types() {
    use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime, civil};
    each_stores! {
        Timestamp: Timestamp::MAX, Timestamp::MIN;
        ZonedDateTime: parse("2024-03-09T14:25+02:00[+02:00]"), ZonedDateTime::default();
        SignedDuration: SignedDuration::MIN, SignedDuration::ZERO;
        Span: parse("P1Y2DT90M"), parse("P1Y2DT1H30M");
        civil::Date: civil::date(2020, 2, 29), civil::date(2020, 3, 1);
        civil::Time: civil::Time::MAX, civil::Time::MIN;
        civil::DateTime: civil::DateTime::MAX, civil::DateTime::MIN;
    }
}

#[test]
fn chronos_types() {
    use chrono::{
        DateTime, FixedOffset, Local, Month, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc,
        Weekday,
    };
    each_stores! {
        DateTime<Utc>: DateTime::from_timestamp_nanos(1), DateTime::UNIX_EPOCH;
        DateTime<FixedOffset>: parse("2024-03-09T14:25:00+02:00"), parse("2024-03-09T14:25:00Z");
        DateTime<Local>: Local::now(), DateTime::default();
        NaiveDate: NaiveDate::MAX, NaiveDate::MIN;
        NaiveTime: parse("14:25:36.789"), NaiveTime::MIN;
        NaiveDateTime: NaiveDateTime::MAX, NaiveDateTime::MIN;
        TimeDelta: TimeDelta::milliseconds(-1500), TimeDelta::zero();
        Month: Month::March, Month::May;
        Weekday: Weekday::Sat, Weekday::Sun;
    }
}

#[test]
fn times_types() {
    use time::{
        Date, Duration, Month, OffsetDateTime, PrimitiveDateTime, Time, UtcDateTime, UtcOffset,
        Weekday,
    };
    each_stores! {
        Date: Date::MAX, Date::MIN;
        Time: Time::MAX, Time::MIDNIGHT;
        PrimitiveDateTime: PrimitiveDateTime::MAX, PrimitiveDateTime::MIN;
        OffsetDateTime: OffsetDateTime::now_utc(), OffsetDateTime::UNIX_EPOCH;
        UtcDateTime: UtcDateTime::MAX, UtcDateTime::UNIX_EPOCH;
        UtcOffset: UtcOffset::from_hms(-2, -30, 0).unwrap(), UtcOffset::UTC;
        Duration: Duration::milliseconds(-1500), Duration::ZERO;
        Month: Month::March, Month::May;
        Weekday: Weekday::Saturday, Weekday::Sunday;
    }
}

#[test]
fn the_types_of_the_other_crates() {
    use bytes::{Bytes, BytesMut};
    use indexmap::{IndexMap, IndexSet};
    use rust_decimal::Decimal;
    use serde_json::{Map, Number, Value, value::RawValue};
    each_stores! {
        uuid::Uuid: uuid::Uuid::max(), uuid::Uuid::nil();
        Decimal: Decimal::MAX, Decimal::ONE;
        Bytes: Bytes::from_static(b"\xff\0"), Bytes::new();
        BytesMut: BytesMut::zeroed(2), BytesMut::new();
        IndexMap<u8, u8>: [(2, 1), (1, 2)].into(), IndexMap::new();
        IndexSet<u8>: [2, 1].into(), [1, 2].into();
        Number: parse("1.5"), parse("2");
        Value: parse("[1,{}]"), Value::Null;
        Map<String, Value>: parse(r#"{"a":1}"#), Map::new();
        Box<RawValue>: RawValue::from_string("1.50".into()).unwrap(), RawValue::NULL.to_owned();
    }
}

/// Berlin was at +01:00 on that day. The line stands for one that was written under other rules.
#[test]
fn a_zoned_time_loads_as_its_instant_whatever_the_zone_database_says() {
    #[derive(Debug, Serialize, Deserialize, Immutable)]
    #[serde(tag = "is")]
    enum Due {
        At { time: jiff::ZonedDateTime },
    }
    #[derive(Debug, EventSourced)]
    enum Diary {
        Planned { note: String, due: Vec<Due> },
    }

    let instant: jiff::Timestamp = parse("2024-03-09T09:25:00Z");
    for zone in ["Europe/Berlin", r"Europe\/Berlin", "No/Such_Zone", "UTC"] {
        let stored = format!(r#""2024-03-09T14:25:00+05:00[{zone}]""#);
        assert!(serde_json::from_str::<jiff::ZonedDateTime>(&stored).is_err());
        let due = format!(r#"{{"is":"At","time":{stored}}}"#);
        let line = format!(r#"{{"type":"Planned","note":{stored},"due":[{due},{due}]}}"#);
        let Diary::Planned { note, due } = one(&line);
        assert_eq!(note, serde_json::from_str::<String>(&stored).unwrap());
        assert_eq!(due.len(), 2);
        for Due::At { time } in due {
            assert_eq!(time.timestamp(), instant);
            let known = jiff::tz::TimeZone::get(&zone.replace('\\', ""));
            let fixed = jiff::tz::TimeZone::fixed(jiff::tz::offset(5));
            assert_eq!(*time.time_zone(), known.unwrap_or(fixed));
        }

        let broken = line.replace(r#""note""#, r#""other""#);
        let mut reader = foldlog::jsonl::from_reader::<Diary, _>(broken.as_bytes());
        let error = reader.next().unwrap().unwrap_err().to_string();
        assert!(error.contains("missing field `note`"), "{error}");
    }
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
