//! `Immutable` for the types of other crates.

use alloc::string::String;

use serde_json::{Map, Number, Value};

use super::{Immutable, leaves};
use crate::shape::{Shape, detailed};

leaves! {
    Number => Shape::Known("number");
    Value => Shape::Json, heap = |value: &Value| match value {
        Value::String(text) => text.heap_size(),
        Value::Array(items) => items.heap_size(),
        Value::Object(entries) => entries.heap_size(),
        Value::Null | Value::Bool(_) | Value::Number(_) => 0,
    };
    Map<String, Value> => Shape::Map(&Shape::Str, &Shape::Json), heap = |map: &Self| {
        let entries = map.iter().map(|(key, value)| key.heap_size() + value.heap_size());
        map.len() * size_of::<(String, Value)>() + entries.sum::<usize>()
    };
}

impl Immutable for serde_json::value::RawValue {
    const SHAPE: &'static Shape = &detailed!(Raw, Shape::Json);

    fn heap_size(&self) -> usize {
        0
    }

    fn same(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

#[cfg(feature = "bytes")]
leaves! {
    bytes::Bytes => Shape::Seq(u8::SHAPE), proven = true, heap = bytes::Bytes::len;
    bytes::BytesMut => Shape::Seq(u8::SHAPE), proven = true, heap = bytes::BytesMut::capacity;
}

#[cfg(feature = "chrono")]
leaves! {
    chrono::NaiveDate => Shape::Known("chrono-date");
    chrono::NaiveTime => Shape::Known("chrono-time");
    chrono::NaiveDateTime => Shape::Known("chrono-datetime");
    chrono::TimeDelta => Shape::Known("chrono-delta");
    chrono::Month => Shape::Known("chrono-month");
    chrono::Weekday => Shape::Known("chrono-weekday");
}

#[cfg(feature = "chrono")]
impl<Tz: chrono::TimeZone> Immutable for chrono::DateTime<Tz> {
    // Reading into another zone changes the date, so `Utc`, `FixedOffset` and `Local` each need
    // their own shape. A constant can tell them apart only by their sizes.
    const SHAPE: &'static Shape = match (size_of::<Tz>(), size_of::<Tz::Offset>()) {
        (0, 0) => &Shape::Known("chrono-timestamp"),
        (0, _) => &Shape::Known("chrono-local-timestamp"),
        _ => &Shape::Known("chrono-offset-timestamp"),
    };

    fn heap_size(&self) -> usize {
        0
    }

    fn same(&self, other: &Self) -> bool {
        self == other
    }
}

#[cfg(feature = "indexmap")]
use super::collections::{maps, pairwise, sequences};

#[cfg(feature = "indexmap")]
maps! {
    [K: Immutable + Eq + core::hash::Hash, V: Immutable, S: core::hash::BuildHasher]
    indexmap::IndexMap<K, V, S> => detailed!(Ordered, Shape::Map(K::SHAPE, V::SHAPE)), Self::capacity;
}

#[cfg(feature = "indexmap")]
sequences! {
    [T: Immutable, S] indexmap::IndexSet<T, S> => detailed!(Ordered, Shape::Set(T::SHAPE)), Self::capacity, pairwise;
}

#[cfg(feature = "jiff")]
leaves! {
    jiff::Timestamp => Shape::Known("jiff-timestamp");
    jiff::ZonedDateTime => Shape::Known("jiff-zoned");
    jiff::SignedDuration => Shape::Known("jiff-duration");
    jiff::civil::Date => Shape::Known("jiff-date");
    jiff::civil::Time => Shape::Known("jiff-time");
    jiff::civil::DateTime => Shape::Known("jiff-datetime");
}

#[cfg(feature = "jiff")]
impl Immutable for jiff::Span {
    const SHAPE: &'static Shape = &Shape::Known("jiff-span");

    fn heap_size(&self) -> usize {
        0
    }

    fn same(&self, other: &Self) -> bool {
        self.fieldwise() == other.fieldwise()
    }
}

#[cfg(feature = "rust_decimal")]
leaves! {
    rust_decimal::Decimal => Shape::Known("decimal");
}

#[cfg(feature = "time")]
leaves! {
    time::Date => Shape::Known("time-date");
    time::Time => Shape::Known("time-time");
    time::PrimitiveDateTime => Shape::Known("time-datetime");
    time::OffsetDateTime => Shape::Known("time-offset-datetime");
    time::UtcDateTime => Shape::Known("time-utc-datetime");
    time::UtcOffset => Shape::Known("time-offset");
    time::Duration => Shape::Known("time-duration");
    time::Month => Shape::Known("time-month");
    time::Weekday => Shape::Known("time-weekday");
}

#[cfg(feature = "uuid")]
leaves! {
    uuid::Uuid => Shape::Known("uuid"), proven = true;
}
