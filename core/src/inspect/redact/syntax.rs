//! Small questions about a piece of JSON and its shape.

use serde_json::value::RawValue;

use super::fields::Role;
use super::text::Form;
use crate::event::object::{self, Entry};
use crate::shape::{Enum, Shape, Variant};

/// A list of fixed length or of no known type is replaced whole only if it is this long, which
/// leaves room for millions of distinct stand-ins.
const MIN_WHOLE_LIST: usize = 4;

const CALENDAR_NAMES: &str = "january february march april may june july august september \
    october november december monday tuesday wednesday thursday friday saturday sunday";

pub(super) fn entries(json: &str) -> Option<Vec<Entry<'_>>> {
    json.starts_with('{').then(|| object::entries(json).ok())?
}

pub(super) fn items(json: &str) -> Option<Vec<&str>> {
    let items: Vec<&RawValue> = json
        .starts_with('[')
        .then(|| serde_json::from_str(json).ok())??;
    Some(items.into_iter().map(RawValue::get).collect())
}

pub(super) fn is_number(json: &str) -> bool {
    json.starts_with(|c: char| c == '-' || c.is_ascii_digit())
}

/// The tagged variant that `json`, the value of a tag, names.
pub(super) fn variant_named<'k>(kinds: &'k Enum, json: &str) -> Option<&'k Variant> {
    let name = if kinds.numeric_tag {
        json.into()
    } else {
        object::string(json)?
    };
    let mut variants = kinds.variants.iter();
    variants.find(|variant| !variant.untagged && variant.answers_to(&name))
}

/// Whether the library type `name` is an enum of months or weekdays, and `json` is a value of one.
pub(super) fn is_calendar_name(name: &str, json: &str) -> bool {
    let is_name = |text: &str| {
        let mut names = CALENDAR_NAMES.split(' ');
        names.any(|name| name.eq_ignore_ascii_case(text) || name[..3].eq_ignore_ascii_case(text))
    };
    (name.contains("-month") || name.contains("-weekday"))
        && (matches!(json.parse(), Ok(1..=12)) || is_name(json.trim_matches('"')))
}

/// The width of an integer type.
pub(super) fn bits(shape: &Shape) -> Option<u32> {
    match *shape.resolved() {
        Shape::Int { bits, .. } => Some(bits),
        _ => None,
    }
}

/// How to replace a list that may spell text. Stand-ins for its items would only encipher that.
pub(super) fn whole_list(shape: &Shape, items: &[&str]) -> Option<(Role, Form)> {
    let fixed = (items.len() >= MIN_WHOLE_LIST).then_some(Form::Bytes(Some(items.len())));
    let role_of = |item| match bits(item)? {
        8 => Some(Role::Text),
        16 => Some(Role::Quantity),
        _ => None,
    };
    match *shape {
        Shape::Seq(item) if matches!(item.resolved(), Shape::Char) => {
            Some((Role::Text, Form::Chars))
        }
        Shape::Seq(item) => Some((role_of(item)?, Form::Bytes(None))),
        Shape::Array(_, item) => Some((role_of(item)?, fixed?)),
        Shape::Known("os-string" | "c-string") => Some((Role::Text, Form::Bytes(None))),
        Shape::Json | Shape::Opaque(_) | Shape::Known("uuid") => {
            let is_small = |item: &&str| item.parse::<u16>().is_ok();
            items.iter().all(is_small).then_some((Role::Text, fixed?))
        }
        _ => None,
    }
}

/// The usual spelling of a UUID that is spelt in any way.
pub(super) fn hyphenated(uuid: &str) -> String {
    let mut text = uuid.trim_start_matches("urn:uuid:").to_ascii_lowercase();
    text.retain(|c| !"{-}".contains(c));
    if text.len() == 32 && text.is_ascii() {
        [20, 16, 12, 8]
            .into_iter()
            .for_each(|at| text.insert(at, '-'));
    }
    text
}
