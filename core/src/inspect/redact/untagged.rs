//! Which variant of an untagged enum serde would take for a piece of JSON.
//!
//! Only the decoder knows for sure. A wrong choice keeps no text: at worst the line does not load,
//! or an answer changes, and both are checked.

use std::net::{IpAddr, SocketAddr};

use super::syntax::{entries, is_calendar_name, is_number, items, variant_named};
use super::{number, time};
use crate::event::object::{self, Entry};
use crate::shape::{Enum, Fallback, Shape, Struct, Tagging, Variant};

/// The shape of the first untagged variant that accepts `json`.
pub(super) fn variant(kinds: &Enum, json: &str) -> Option<&'static Shape> {
    let candidates = kinds.variants.iter().filter(|variant| variant.untagged);
    candidates
        .filter_map(|variant| variant.versions.last())
        .filter(|version| !version.unit)
        .map(|version| version.shape)
        .find(|shape| accepts(shape, json))
}

fn accepts(shape: &Shape, json: &str) -> bool {
    let text = || object::string(json);
    match *shape.resolved() {
        Shape::Unit => json == "null",
        Shape::Option(inner) => json == "null" || accepts(inner, json),
        Shape::With(_, inner) => is_number(json) || accepts(inner, json),
        Shape::Bool => matches!(json, "true" | "false"),
        Shape::Int {
            signed: true, bits, ..
        } => (json.parse::<i128>()).is_ok_and(|number| matches!(number >> (bits - 1), -1 | 0)),
        Shape::Int { bits, .. } => {
            (json.parse::<u128>()).is_ok_and(|number| number.unbounded_shr(bits) == 0)
        }
        Shape::Float { .. } => is_number(json),
        Shape::Char => text().is_some_and(|text| text.chars().count() == 1),
        Shape::Str => text().is_some(),
        Shape::Known(name) => known_accepts(name, json),
        Shape::Seq(item) | Shape::Set(item) | Shape::Array(_, item) => {
            items(json).is_some_and(|items| items.iter().all(|json| accepts(item, json)))
        }
        Shape::Tuple(shapes) => items(json).is_some_and(|items| {
            items.len() == shapes.len()
                && (shapes.iter().zip(items)).all(|(shape, json)| accepts(shape, json))
        }),
        Shape::Map(key, value) => entries(json).is_some_and(|entries| {
            entries.iter().all(|entry| {
                (accepts(key, entry.raw_key.get()) || accepts(key, &entry.key))
                    && accepts(value, entry.value.get())
            })
        }),
        Shape::Struct(record) => entries(json).is_some_and(|entries| {
            let is_declared = |entry: &Entry<'_>| record.has_key(&entry.key);
            (!record.denies_unknown || entries.iter().all(is_declared))
                && has_fields(&record, &entries)
        }),
        Shape::Enum(kinds) => tagged_accepts(&kinds, json) || variant(&kinds, json).is_some(),
        Shape::Json | Shape::Opaque(_) | Shape::Named(_) | Shape::Back(_) | Shape::Up(_) => true,
    }
}

fn has_fields(record: &Struct, entries: &[Entry<'_>]) -> bool {
    let mut fields = record.fields.iter().filter(|field| !field.flatten);
    fields.all(
        |field| match entries.iter().find(|entry| field.answers_to(&entry.key)) {
            // There is no telling what a function takes, so the other fields decide.
            Some(entry) => {
                matches!(field.shape, Shape::With(..)) || accepts(field.shape, entry.value.get())
            }
            None => field.when_absent().is_some(),
        },
    )
}

fn known_accepts(name: &'static str, json: &str) -> bool {
    let text = object::string(json).unwrap_or_default();
    match name {
        "number" => is_number(json),
        "decimal" => number::parse(&Shape::Known(name), json).is_some(),
        "uuid" => text.len() == 36,
        "ip" | "ipv4" | "ipv6" => text.parse::<IpAddr>().is_ok(),
        "socket" | "socketv4" | "socketv6" => text.parse::<SocketAddr>().is_ok(),
        "os-string" => json.starts_with('{'),
        "c-string" => json.starts_with(['"', '[']),
        _ => is_calendar_name(name, json) || time::parse(name, json).is_some(),
    }
}

fn tagged_accepts(kinds: &Enum, json: &str) -> bool {
    let entries = entries(json).unwrap_or_default();
    let value_of = |key: &str| {
        let entry = entries.iter().find(|entry| entry.key == key);
        entry.map(|entry| entry.value.get())
    };
    let (tag, payload) = match (kinds.tagging, entries.first()) {
        (Tagging::Untagged, _) => return false,
        (Tagging::Bare, _) => return !entries.is_empty(),
        (Tagging::Flat { tag }, _) => (value_of(tag), Some(json)),
        (Tagging::Adjacent { tag, content }, _) => (value_of(tag), value_of(content)),
        (Tagging::External, Some(entry)) => (Some(entry.raw_key.get()), Some(entry.value.get())),
        (Tagging::External, None) => (Some(json), None),
    };
    let accepts_payload = |variant: &Variant| {
        variant
            .versions
            .iter()
            .any(|version| match (version.shape.resolved(), kinds.tagging) {
                _ if version.unit => true,
                // The tag is among the entries, and is not an unknown field.
                (Shape::Struct(record), Tagging::Flat { .. }) => has_fields(record, &entries),
                (shape, _) => accepts(shape, payload.unwrap_or("null")),
            })
    };
    let takes_any_tag = !matches!(kinds.fallback, Fallback::Error);
    tag.filter(|tag| {
        if kinds.numeric_tag {
            is_number(tag)
        } else {
            tag.starts_with('"')
        }
    })
    .is_some_and(|tag| variant_named(kinds, tag).map_or(takes_any_tag, accepts_payload))
}
