//! What a value is to the program that has read it, in a form that two types can share.
//!
//! It is not the value's JSON. Fields and variants go by their Rust names, `Some`, boxes and
//! newtypes leave no trace, and a collection says whether it keeps its order.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use indexmap::{IndexMap, IndexSet};
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// A type of the lock's generated programs.
pub trait Observe {
    /// What the value is.
    fn observe(&self) -> Value;
}

/// The fields of a struct or variant.
pub fn record(fields: &[(&str, &dyn Observe)]) -> Value {
    let fields = fields
        .iter()
        .map(|(name, it)| ((*name).into(), it.observe()));
    Value::Object(fields.collect())
}

/// The variant that has this number.
pub fn variant(id: u32, fields: Value) -> Value {
    json!({ "variant": id, "fields": fields })
}

/// The items of a collection that does not keep their order.
pub fn unordered(items: Vec<Value>) -> Value {
    json!({ "unordered": items })
}

/// The pairs of a map.
pub fn entries(pairs: Vec<Value>, is_ordered: bool) -> Value {
    json!({ "entries": if is_ordered { pairs.into() } else { unordered(pairs) } })
}

/// Whether `new` is all that `old` is. It may have more fields, if each `may_be_added`.
pub fn keeps(old: &Value, new: &Value, may_be_added: fn(&Value) -> bool) -> bool {
    let same = |old, new| keeps(old, new, may_be_added);
    if let Value::Array(old) = &old["unordered"] {
        let items = new.as_array().or(new["unordered"].as_array());
        let Some(mut rest) = items.map(Vec::from_iter) else {
            return false;
        };
        let take = |old| {
            let index = rest.iter().position(|new| same(old, new));
            index.map(|index| rest.remove(index)).is_some()
        };
        return old.iter().all(take) && rest.is_empty();
    }
    match (old, new) {
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| same(old, new))
        }
        (Value::Object(old), Value::Object(new)) => {
            let is_kept = |(name, old)| new.get::<String>(name).is_some_and(|new| same(old, new));
            let mut added = new.iter().filter(|(name, _)| !old.contains_key(*name));
            old.iter().all(is_kept) && added.all(|(_, new)| may_be_added(new))
        }
        (Value::Object(old), _) => old.is_empty(),
        _ => old == new,
    }
}

/// Whether there is a map in it that is not empty.
pub fn holds_entries(value: &Value) -> bool {
    let pairs = &value["entries"];
    match pairs.as_array().or(pairs["unordered"].as_array()) {
        Some(pairs) => !pairs.is_empty(),
        None => value
            .as_object()
            .is_some_and(|it| it.values().any(holds_entries)),
    }
}

/// Takes no type parameter, so that it is compiled once and not for each generated type.
fn each(items: &mut dyn Iterator<Item = Value>) -> Vec<Value> {
    items.collect()
}

macro_rules! impls {
    ($(<$($parameter:ident),*> $($ty:ty),+ => |$it:pat_param| $value:expr;)*) => {
        $(impls!(@each [$($parameter),*] [$($ty),+] $it, $value);)*
    };
    (@each $parameters:tt [$($ty:ty),+] $it:pat_param, $value:expr) => {
        $(impls!(@one $parameters $ty, $it, $value);)+
    };
    (@one [$($parameter:ident),*] $ty:ty, $it:pat_param, $value:expr) => {
        impl<$($parameter: Observe),*> Observe for $ty {
            fn observe(&self) -> Value {
                let $it = self;
                $value
            }
        }
    };
}

impls! {
    <> bool, std::num::NonZeroU8, u8, i8, u32, i32, u64, i64, u128 => |it| it.to_string().into();
    <> char, String, std::net::Ipv4Addr => |it| format!("\"{it}\"").into();
    <> std::time::Duration => |it| serde_json::to_string(it).unwrap().into();
    <> f32 => |it| f64::from(*it).observe();
    <> f64 => |it| format!("{it:?}").into();
    <> () => |()| record(&[]);
    <> Value => |it| {
        let mut sorted = it.clone();
        sorted.sort_all_objects();
        json!({ "json": sorted.to_string() })
    };
    <> Box<RawValue> => |it| {
        let mut value = serde_json::from_str::<Value>(it.get()).unwrap().observe();
        value["text"] = it.get().into();
        value
    };
    <T> Box<T> => |it| T::observe(it);
    <T> Option<T> => |it| it.as_ref().map_or(Value::Null, T::observe);
    <A, B> (A, B) => |(a, b)| vec![a.observe(), b.observe()].into();
    <T> Vec<T>, [T; 2], IndexSet<T> => |it| each(&mut it.iter().map(T::observe)).into();
    <T> BTreeSet<T>, BinaryHeap<T> => |it| unordered(each(&mut it.iter().map(T::observe)));
    <K, V> BTreeMap<K, V> => |it| entries(each(&mut it.iter().map(pair)), false);
    <K, V> IndexMap<K, V> => |it| entries(each(&mut it.iter().map(pair)), true);
}

fn pair<K: Observe, V: Observe>((key, value): (&K, &V)) -> Value {
    vec![key.observe(), value.observe()].into()
}
