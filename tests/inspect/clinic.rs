//! Events with a number or a time in every position that a type can offer.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU8;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use foldlog::{EventSourced, Fold, Immutable, Unknown};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::clinic::{Charged, Joined, Stayed};

#[derive(Debug, Clone, PartialEq, EventSourced)]
struct Entry {
    clerk: String,
    desk: u64,
    #[event]
    #[serde(flatten)]
    event: Clinic,
}

#[derive(Debug, Clone, PartialEq, EventSourced)]
#[serde(rename_all = "lowercase")]
#[event(retired(Faxed { number: u64, sender: String }, with = |_| Vec::new()))]
enum Clinic {
    Numbers(Box<Numbers>),
    Times(Box<Times>),
    Joined {
        card: u64,
    },
    Charged {
        card: u64,
        cents: u64,
    },
    Stayed {
        from: jiff::Timestamp,
        to: jiff::Timestamp,
        born: jiff::Timestamp,
    },
    Seen {
        ip: Ipv4Addr,
        letter: char,
        tag: [u8; 4],
    },
    Noted {
        #[event(opaque)]
        note: Note,
    },
    Said {
        content: Content,
    },
    Verified {
        #[event(opaque)]
        card: CheckedCard,
    },
    Boom,
    #[event(unknown)]
    Other(Unknown),
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, Immutable)]
#[serde(default)]
struct Numbers {
    card: u64,
    debt: i64,
    huge: u128,
    tiny: i128,
    age: Option<NonZeroU8>,
    weight: f32,
    latitude: f64,
    price: rust_decimal::Decimal,
    by_phone: BTreeMap<u64, bool>,
    utf16: Vec<u16>,
    fixed: [u16; 6],
    signed_bytes: Vec<i8>,
    ids: Vec<u64>,
    peer: Option<SocketAddr>,
    any: Value,
    #[event(opaque)]
    foreign: Option<Foreign>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
struct Times {
    instant: jiff::Timestamp,
    zoned: jiff::ZonedDateTime,
    civil: (jiff::civil::Date, jiff::civil::Time, jiff::civil::DateTime),
    signed: jiff::SignedDuration,
    system: SystemTime,
    took: Option<Duration>,
    by_day: BTreeMap<chrono::NaiveDate, bool>,
    chrono: chrono::DateTime<chrono::FixedOffset>,
    naive: (chrono::NaiveTime, chrono::NaiveDateTime),
    delta: chrono::TimeDelta,
    time: time::OffsetDateTime,
    parts: (time::Date, time::Time, time::PrimitiveDateTime),
    offset: time::UtcOffset,
    lasted: time::Duration,
    #[event(opaque)]
    opaque: jiff::Timestamp,
}

/// These three are as from another crate: foldlog knows nothing of their shapes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Foreign {
    account: u64,
    floor: i8,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Note(String);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u64")]
struct CheckedCard(u64);

impl TryFrom<u64> for CheckedCard {
    type Error = &'static str;

    fn try_from(number: u64) -> Result<Self, Self::Error> {
        let is_card = number.to_string().len() == 16;
        is_card.then_some(Self(number)).ok_or("not a card")
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
#[serde(untagged)]
enum Content {
    Text(String),
    Blocks(Vec<Block>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Immutable)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Block {
    Text {
        text: String,
    },
    #[serde(other)]
    Other,
}

/// Answers that add numbers, match them, subtract times and read text.
pub(crate) fn with_answers() -> ExitCode {
    type Owed = BTreeMap<u64, u64>;
    foldlog::inspector!(Clinic {
        owed: Fold::new(Owed::new())
            .on(|mut owed: Owed, joined: Joined| {
                owed.insert(*joined.card, 0);
                owed
            })
            .on(|mut owed: Owed, charged: Charged| {
                owed.entry(*charged.card)
                    .and_modify(|sum| *sum += charged.cents);
                owed
            }),
        hours: Fold::new(0).on(|hours: i64, stay: Stayed| {
            hours + stay.to.duration_since(*stay.from).as_hours()
        }),
        born_first: Fold::new(true).on(|all: bool, stay: Stayed| all && stay.born < stay.from),
        old_notes: Fold::new(0).on(|count: u64, noted: clinic::Noted| {
            count + u64::from(noted.note.0.starts_with("1985"))
        }),
    })
    .main()
}

/// An answer that shows every event, and a panic that shows them again and needs ten of them.
pub(crate) fn in_envelope() -> ExitCode {
    let step = |mut seen: Vec<String>, entry: &Entry| {
        seen.push(format!("{entry:?}"));
        assert!(seen.len() < 10 || entry.event != Clinic::Boom, "{seen:?}");
        seen
    };
    foldlog::inspector!(Entry {
        seen: Fold::new(Vec::new()).on(step),
    })
    .main()
}
