//! Types whose samples the tests look into.

releases! {
    shapes {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E {
            Grown { tree: Tree<u8>, sum: Sum },
            Mixed { #[serde(flatten)] op: Op, id: Id, pair: Pair, keys: BTreeMap<u8, [bool; 2]> },
            Ran { #[serde(with = "crate::Seconds")] took: Duration, note: Option<String> },
            Tagged { #[event(since = 2, default = (0..20).collect())] tags: HashSet<u8> },
         }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub struct Tree<T> { value: T, kids: Vec<Tree<T>> }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub enum Sum { Add(Box<Sum>, Box<Sum>), Number(i8) }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        #[serde(tag = "op")]
        pub enum Op { Grow { by: f32 }, Stop }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        #[serde(untagged)]
        pub enum Id { Number(u64), Name(char) }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        #[serde(tag = "t", content = "c")]
        pub enum Pair { Both(u8, ()), Neither }
    }

    foreign {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E {
            Std(Std),
            Jiff { all: (Timestamp, ZonedDateTime, SignedDuration, Span, civil::Date, civil::Time, civil::DateTime) },
            Chrono { all: (NaiveDate, NaiveTime, NaiveDateTime, TimeDelta, chrono::Month, chrono::Weekday) },
            Zones { all: (DateTime<Utc>, DateTime<FixedOffset>, DateTime<Local>) },
            Time { all: (Date, Time, PrimitiveDateTime, OffsetDateTime, UtcDateTime, UtcOffset) },
            Other { all: (time::Duration, time::Month, time::Weekday, uuid::Uuid, rust_decimal::Decimal) },
         }
        #[derive(Debug, Serialize, Deserialize, Immutable)]
        pub struct Std {
            net: (IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6),
            times: (Duration, std::time::SystemTime, std::ops::RangeInclusive<u8>),
            texts: (std::ffi::CString, std::ffi::OsString, serde_json::Number, serde_json::Value),
        }
        use std::net::*;
        use chrono::{DateTime, FixedOffset, Local, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};
        use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime, civil};
        use time::{Date, OffsetDateTime, PrimitiveDateTime, Time, UtcDateTime, UtcOffset};
    }

    opaque {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Moved { #[event(opaque)] to: Point }, Seen { #[event(opaque)] at: Option<Point>, n: Option<u8> } }
        #[derive(PartialEq, Serialize, Deserialize)]
        pub struct Point { x: u8, #[serde(default = "depth")] z: u8 }
        fn depth() -> u8 { 1 }
    } => {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Moved { #[event(opaque)] to: Point }, Seen { #[event(opaque)] at: Option<Point>, n: Option<u8> } }
        #[derive(PartialEq, Serialize, Deserialize)]
        pub struct Point { x: u8, #[serde(default = "depth")] z: u8 }
        fn depth() -> u8 { 2 }
    }

    clock {
        #[derive(EventSourced)] #[event(lock = "samples/empty.lock")]
        pub enum E { Said { #[event(since = 2, default = now())] at: u64 } }
        static NOW: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        fn now() -> u64 { NOW.fetch_add(1, std::sync::atomic::Ordering::Relaxed) }
    }
}
