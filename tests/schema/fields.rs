//! Events with every sort of field.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::ffi::{CString, OsString};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use std::num::NonZero;
use std::ops::{Bound, RangeInclusive};
use std::time::{Duration, SystemTime};

use foldlog::{EventSourced, Immutable};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::stream::Stream;

/// A schema can say exactly which of these load.
#[derive(EventSourced)]
pub(crate) enum Exact {
    Scalars {
        unit: (),
        flag: bool,
        small: i8,
        big: u128,
        positive: NonZero<u8>,
        signed: NonZero<i16>,
        ratio: f32,
        letter: char,
        json: Value,
    },
    Lists {
        list: Vec<Option<u8>>,
        set: BTreeSet<u8>,
        heap: BinaryHeap<u8>,
        pair: [u8; 2],
        long: [bool; 9],
        tuple: (u8, String),
        padded: Padded,
    },
    Maps {
        texts: indexmap::IndexMap<String, u8>,
        numbers: BTreeMap<i64, u8>,
        flags: BTreeMap<bool, u8>,
        roles: BTreeMap<Role, u8>,
    },
    Standard {
        result: Result<u8, String>,
        bound: Bound<u8>,
        range: RangeInclusive<u8>,
        id: Id,
        converted: Converted,
    },
    Enums {
        role: Role,
        external: Vec<Outside>,
        adjacent: Vec<Apart>,
        untagged: Vec<Either>,
        mixed: Vec<Mixed>,
    },
    Flattened {
        inner: Inner,
        strict: Strict,
    },
    Recursive {
        branch: Branch,
        first: Tree<u8>,
        again: Tree<u8>,
        nested: Tree<Tree<bool>>,
        page: Page<Role>,
    },
}

#[derive(Serialize, Deserialize, Immutable)]
pub(crate) struct Padded(u8, #[serde(default)] u8);

#[derive(Serialize, Deserialize, Immutable)]
pub(crate) struct Id(u8);

#[derive(Clone, Serialize, Deserialize, Immutable)]
#[serde(from = "String", into = "String")]
pub(crate) struct Converted {
    letters: Vec<char>,
}

impl From<String> for Converted {
    fn from(text: String) -> Self {
        Self {
            letters: text.chars().collect(),
        }
    }
}

impl From<Converted> for String {
    fn from(converted: Converted) -> Self {
        converted.letters.into_iter().collect()
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Immutable)]
pub(crate) enum Role {
    /// A person.
    #[serde(alias = "Human")]
    User,
    Assistant,
}

#[derive(Serialize, Deserialize, Immutable)]
pub(crate) enum Outside {
    Unit,
    /// Two numbers.
    Pair(u8, u8),
    Named {
        n: u8,
    },
}

#[derive(Serialize, Deserialize, Immutable)]
#[serde(tag = "t", content = "c", deny_unknown_fields)]
pub(crate) enum Apart {
    Unit,
    Maybe(Option<u8>),
    Named { n: u8 },
}

#[derive(Serialize, Deserialize, Immutable)]
#[serde(untagged)]
pub(crate) enum Either {
    Nothing,
    Text(String),
    Several(Vec<Either>),
    Named { n: u8 },
}

#[derive(Serialize, Deserialize, Immutable)]
#[serde(tag = "t")]
pub(crate) enum Mixed {
    Named {
        n: u8,
    },
    #[serde(untagged)]
    Flag(bool),
}

#[derive(Serialize, Deserialize, Immutable)]
pub(crate) struct Inner {
    #[serde(default)]
    own: bool,
    #[serde(flatten)]
    page: Page<u8>,
    #[serde(flatten)]
    rest: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize, Immutable)]
#[serde(deny_unknown_fields)]
pub(crate) struct Strict {
    own: bool,
    #[serde(flatten)]
    one: Outside,
    #[serde(flatten)]
    other: Result<u8, String>,
}

#[derive(Serialize, Deserialize, Immutable)]
pub(crate) struct Branch {
    nodes: Vec<Node>,
}

#[derive(Serialize, Deserialize, Immutable)]
#[serde(tag = "t")]
enum Node {
    Leaf,
    Branch(Branch),
}

#[derive(Serialize, Deserialize, Immutable)]
pub(crate) struct Tree<T> {
    value: T,
    children: Vec<Tree<T>>,
}

#[derive(Serialize, Deserialize, Immutable)]
pub(crate) struct Page<T> {
    items: Vec<T>,
}

pub(crate) fn exact() -> Stream {
    let lines = r#"
        {"type":"Scalars","unit":null,"flag":true,"small":-128,"big":1,"positive":1,"signed":-1,"ratio":0.5,"letter":"😀","json":{"a":[1]}}
        {"type":"Lists","list":[1,null],"set":[1,1],"heap":[1,1],"pair":[1,2],"long":[true,true,true,true,true,true,true,true,true],"tuple":[1,"a"],"padded":[1]}
        {"type":"Maps","texts":{"a":1},"numbers":{"-1":1},"flags":{"true":1},"roles":{"Human":1}}
        {"type":"Standard","result":{"Ok":1},"bound":"Unbounded","range":{"start":1,"end":2},"id":1,"converted":"a"}
        {"type":"Enums","role":"Human","external":["Unit",{"Pair":[1,2]},{"Named":{"n":1}}],"adjacent":[{"t":"Unit"},{"t":"Maybe"},{"t":"Named","c":{"n":1}}],"untagged":[null,"a",[{"n":1}]],"mixed":[{"t":"Named","n":1},true]}
        {"type":"Flattened","inner":{"own":true,"items":[1],"more":"a"},"strict":{"own":true,"Unit":null,"Err":"a"}}
        {"type":"Recursive","branch":{"nodes":[{"t":"Branch","nodes":[{"t":"Leaf"}]}]},"first":{"value":1,"children":[{"value":2,"children":[]}]},"again":{"value":1,"children":[]},"nested":{"value":{"value":true,"children":[]},"children":[{"value":{"value":true,"children":[]},"children":[]}]},"page":{"items":["User"]}}"#;
    Stream::of::<Exact>("Exact", lines)
}

/// Only the user's code, or serde's leniency, decides which of these load.
#[derive(EventSourced)]
pub(crate) enum Loose {
    Custom {
        #[serde(serialize_with = "to_text", deserialize_with = "from_text")]
        number: u8,
        #[event(opaque)]
        hidden: Option<Hidden>,
    },
    Optional {
        #[serde(flatten)]
        page: Option<Page<u8>>,
    },
    Open {
        finish: Finish,
        block: Block,
    },
    #[event(unknown)]
    Other(foldlog::Unknown),
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Hidden(u8);

#[derive(Serialize, Deserialize, Immutable)]
pub(crate) enum Finish {
    Stop,
    #[serde(other)]
    Other,
}

#[derive(Serialize, Deserialize, Immutable)]
#[serde(tag = "t")]
pub(crate) enum Block {
    Text {
        text: String,
    },
    #[serde(other)]
    Other,
}

fn to_text<S: Serializer>(number: &u8, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(number)
}

fn from_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u8, D::Error> {
    String::deserialize(deserializer)?
        .parse()
        .map_err(serde::de::Error::custom)
}

pub(crate) fn loose() -> Stream {
    let lines = r#"
        {"type":"Custom","number":"7"}
        {"type":"Custom","number":"7","hidden":1}
        {"type":"Optional"}
        {"type":"Optional","items":[1]}
        {"type":"Optional","items":"serde reads None"}
        {"type":"Open","finish":"Stop","block":{"t":"Text","text":"a"}}
        {"type":"Open","finish":"Length","block":{"t":"Novel","text":1}}
        {"type":"Novel"}"#;
    Stream::of::<Loose>("Loose", lines)
}

macro_rules! foreign {
    ($($name:ident: $ty:ty = $value:expr,)*) => {
        #[derive(EventSourced)]
        pub(crate) struct Foreign { $($name: $ty),* }

        pub(crate) fn foreign() -> Stream {
            let line = serde_json::to_string(&Foreign { $($name: $value),* }).unwrap();
            Stream::of::<Foreign>("Foreign", &line)
        }
    };
}

fn parsed<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

foreign! {
    number: serde_json::Number = 1.into(),
    duration: Duration = Duration::from_millis(1500),
    system_time: SystemTime = SystemTime::UNIX_EPOCH,
    os_string: OsString = "a".into(),
    c_string: CString = c"a".into(),
    ip: IpAddr = Ipv6Addr::LOCALHOST.into(),
    ipv4: Ipv4Addr = Ipv4Addr::LOCALHOST,
    ipv6: Ipv6Addr = Ipv6Addr::LOCALHOST,
    socket: SocketAddr = parsed("127.0.0.1:80"),
    socket_v4: SocketAddrV4 = parsed("127.0.0.1:80"),
    socket_v6: SocketAddrV6 = parsed("[::1]:80"),
    bytes: bytes::Bytes = "a".into(),
    uuid: uuid::Uuid = uuid::Uuid::max(),
    decimal: rust_decimal::Decimal = parsed("1.50"),
    chrono_date: chrono::NaiveDate = Default::default(),
    chrono_time: chrono::NaiveTime = Default::default(),
    chrono_civil: chrono::NaiveDateTime = Default::default(),
    chrono_utc: chrono::DateTime<chrono::Utc> = Default::default(),
    chrono_offset: chrono::DateTime<chrono::FixedOffset> = parsed("2026-01-04T10:00:00+01:00"),
    chrono_delta: chrono::TimeDelta = chrono::TimeDelta::milliseconds(-1500),
    chrono_month: chrono::Month = chrono::Month::May,
    chrono_weekday: chrono::Weekday = chrono::Weekday::Mon,
    jiff_timestamp: jiff::Timestamp = Default::default(),
    jiff_zoned: jiff::ZonedDateTime = parsed("2026-01-04T10:00:00+00:00[UTC]"),
    jiff_duration: jiff::SignedDuration = Default::default(),
    jiff_date: jiff::civil::Date = Default::default(),
    jiff_time: jiff::civil::Time = Default::default(),
    jiff_civil: jiff::civil::DateTime = Default::default(),
    time_date: time::Date = time::Date::MIN,
    time_time: time::Time = time::Time::MIDNIGHT,
    time_civil: time::PrimitiveDateTime = time::PrimitiveDateTime::MIN,
    time_zoned: time::OffsetDateTime = time::OffsetDateTime::UNIX_EPOCH,
    time_utc: time::UtcDateTime = time::UtcDateTime::UNIX_EPOCH,
    time_offset: time::UtcOffset = time::UtcOffset::UTC,
    time_duration: time::Duration = time::Duration::SECOND,
    time_month: time::Month = time::Month::May,
    time_weekday: time::Weekday = time::Weekday::Monday,
}
