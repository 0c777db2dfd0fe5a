//! Whether a piece of JSON has a shape. Only the decoder knows for sure, so where text is at
//! stake these tests lean towards "no", which gets the text replaced.

use std::net::{IpAddr, SocketAddr};

use serde_json::value::RawValue;

use crate::event::object::{self, Entry};
use crate::shape::{Enum, Shape, Tagging, Variant};

/// Every word that a time, a duration or a number is written with.
const WORDS: &str = "january february march april may june july august september october november december \
    monday tuesday wednesday thursday friday saturday sunday utc gmt pt z dt wt mt yt ago e \
    years yrs months mos weeks wks days hours hrs minutes mins seconds secs \
    milliseconds msecs ms microseconds usecs µs us nanoseconds nsecs ns";

/// The keys inside the library types that are written as objects.
pub(super) const KNOWN_KEYS: [&str; 6] = [
    "secs",
    "nanos",
    "secs_since_epoch",
    "nanos_since_epoch",
    "Unix",
    "Windows",
];

pub(super) fn entries(json: &str) -> Option<Vec<Entry<'_>>> {
    object::entries(json).ok()
}

pub(super) fn items(json: &str) -> Option<Vec<&str>> {
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(items.into_iter().map(RawValue::get).collect())
}

pub(super) fn is_number(json: &str) -> bool {
    json.starts_with(|c: char| c == '-' || c.is_ascii_digit())
}

/// Whether `text` has nothing in it but what a time or a number could have.
pub(super) fn is_typed(text: &str) -> bool {
    let is_zone = |zone: &str| {
        zone.len() <= 40
            && zone
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "/_+-:".contains(c))
    };
    let zoned = text.strip_suffix(']').and_then(|text| text.split_once('['));
    let text = zoned
        .filter(|(time, zone)| starts_with_date(time) && is_zone(zone))
        .map_or(text, |(time, _)| time);
    let is_word = |word: &str| WORDS.split(' ').any(|known| known.starts_with(word));
    let text = text.to_lowercase();
    text.split(|c: char| c.is_ascii_digit() || " +-:.,/".contains(c))
        .all(is_word)
}

/// Whether `text` is a date or a timestamp, judged with no type to go by.
pub(super) fn is_time(text: &str) -> bool {
    starts_with_date(text) && is_typed(text)
}

fn starts_with_date(text: &str) -> bool {
    let matches = |(byte, form): (u8, u8)| {
        if form == b'0' {
            byte.is_ascii_digit()
        } else {
            byte == form
        }
    };
    text.len() >= 10 && text.bytes().zip("0000-00-00".bytes()).all(matches)
}

/// The tagged variant that the JSON string `json` names.
pub(super) fn named<'k>(kinds: &'k Enum, json: &str) -> Option<&'k Variant> {
    let name = object::string(json)?;
    kinds
        .variants
        .iter()
        .find(|variant| !variant.untagged && variant.answers_to(&name))
}

/// The shape of the first untagged variant that fits, which is the one that serde would take.
pub(super) fn untagged(kinds: &Enum, json: &str) -> Option<&'static Shape> {
    let candidates = kinds.variants.iter().filter(|variant| variant.untagged);
    let versions = candidates
        .filter_map(|variant| variant.versions.last())
        .filter(|version| !version.unit);
    versions
        .map(|version| version.shape)
        .find(|shape| fits(shape, json))
}

fn fits(shape: &Shape, json: &str) -> bool {
    let text = || object::string(json);
    match shape.resolved() {
        Shape::Unit => json == "null",
        Shape::Option(inner) => json == "null" || fits(inner, json),
        Shape::With(_, inner) => is_number(json) || fits(inner, json),
        Shape::Bool => matches!(json, "true" | "false"),
        Shape::Int { .. } => json.parse::<i128>().is_ok(),
        Shape::Float { .. } => is_number(json),
        Shape::Char => text().is_some_and(|text| text.chars().count() == 1),
        Shape::Str => text().is_some(),
        Shape::Known(name) => fits_known(name, json),
        Shape::Seq(item) | Shape::Set(item) | Shape::Array(_, item) => {
            items(json).is_some_and(|items| items.iter().all(|json| fits(item, json)))
        }
        Shape::Tuple(shapes) => items(json).is_some_and(|items| {
            items.len() == shapes.len()
                && shapes
                    .iter()
                    .zip(items)
                    .all(|(shape, json)| fits(shape, json))
        }),
        Shape::Map(key, value) => entries(json).is_some_and(|entries| {
            let key_fits =
                |entry: &Entry<'_>| fits(key, entry.raw_key.get()) || fits(key, &entry.key);
            entries
                .iter()
                .all(|entry| key_fits(entry) && fits(value, entry.value.get()))
        }),
        Shape::Struct(record) => entries(json).is_some_and(|entries| {
            let is_known = |entry: &Entry<'_>| !record.denies_unknown || record.has_key(&entry.key);
            entries.iter().all(is_known)
                && record
                    .fields
                    .iter()
                    .filter(|field| !field.flatten)
                    .all(|field| {
                        let entry = entries.iter().find(|entry| field.answers_to(&entry.key));
                        entry.map_or(field.when_absent().is_some(), |entry| {
                            fits(field.shape, entry.value.get())
                        })
                    })
        }),
        Shape::Enum(kinds) => has_tag(kinds, json) || untagged(kinds, json).is_some(),
        Shape::Json | Shape::Opaque(_) | Shape::Named(_) | Shape::Back(_) | Shape::Up(_) => true,
    }
}

fn fits_known(name: &str, json: &str) -> bool {
    let text = object::string(json).unwrap_or_default();
    match name {
        "number" => is_number(json),
        "decimal" => is_number(json) || text.parse::<f64>().is_ok(),
        "uuid" => text.len() == 36,
        "ip" | "ipv4" | "ipv6" => text.parse::<IpAddr>().is_ok(),
        "socket" | "socketv4" | "socketv6" => text.parse::<SocketAddr>().is_ok(),
        "duration" | "system-time" | "os-string" => entries(json).is_some_and(|entries| {
            entries
                .iter()
                .any(|entry| KNOWN_KEYS.contains(&&*entry.key))
        }),
        // Digits alone could be a telephone number.
        _ => {
            is_time(&text)
                || is_typed(&text) && text.contains(|c: char| c == ':' || c.is_alphabetic())
        }
    }
}

fn has_tag(kinds: &Enum, json: &str) -> bool {
    let entries = entries(json).unwrap_or_default();
    let names = |json: &RawValue| named(kinds, json.get()).is_some();
    match kinds.tagging {
        Tagging::Flat { tag } | Tagging::Adjacent { tag, .. } => entries
            .iter()
            .any(|entry| entry.key == tag && names(entry.value)),
        Tagging::External => {
            named(kinds, json).is_some() || entries.iter().any(|entry| names(entry.raw_key))
        }
        Tagging::Bare => !entries.is_empty(),
        Tagging::Untagged => false,
    }
}
