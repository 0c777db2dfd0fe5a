//! What the derived impls of `Immutable` call.
//!
//! A derive cannot see which traits a type has, so it calls a method on `&Probe(x)` and lets method
//! lookup choose. That finds `ByDebug`, `ByJson` or `ByTrial` if `x` has the traits that they need,
//! and falls back to `Otherwise` if not.

#![allow(missing_docs)]

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Debug;
use core::sync::atomic::{AtomicBool, Ordering};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::Immutable;
use crate::shape::Shape;

/// Compares with `==`. In generated code that operator could raise a lint in the user's crate, such
/// as the one on comparing function pointers.
pub fn equal<T: PartialEq + ?Sized>(a: &T, b: &T) -> bool {
    a == b
}

/// The value of a field that a function converts or may skip on its way to JSON.
#[derive(Clone, Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InMemory {
    pub(crate) field: String,
    /// The value as its own type would write it.
    pub(crate) json: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) debug: Option<String>,
}

impl InMemory {
    pub fn add(found: &mut Vec<Self>, field: &str, json: Option<Value>, debug: Option<String>) {
        let field = field.into();
        found.extend(json.map(|json| Self { field, json, debug }));
    }
}

pub struct Probe<'a, T: ?Sized>(pub &'a T);

pub trait ByDebug {
    fn debug(&self) -> Option<String>;
}

impl<T: Debug + ?Sized> ByDebug for Probe<'_, T> {
    fn debug(&self) -> Option<String> {
        Some(format!("{:?}", self.0))
    }
}

/// Measures an opaque field by the JSON that it writes.
pub trait ByJson {
    fn json(&self) -> Option<Value>;
}

impl<T: Serialize + ?Sized> ByJson for Probe<'_, T> {
    fn json(&self) -> Option<Value> {
        serde_json::to_value(self.0).ok()
    }
}

/// Shows that a variant of a fieldless enum reads back the same, by trying it once and remembering
/// the result.
///
/// Every other derived type is read back on each write, because its serde impls may be written by
/// hand.
pub trait ByTrial {
    fn passed(&self, before: &AtomicBool) -> bool;
}

impl<T: Immutable + Serialize + DeserializeOwned> ByTrial for Probe<'_, T> {
    #[inline]
    fn passed(&self, before: &AtomicBool) -> bool {
        before.load(Ordering::Relaxed) || trial(self.0, before)
    }
}

#[cold]
fn trial<T: Immutable + Serialize + DeserializeOwned>(value: &T, passed: &AtomicBool) -> bool {
    // Reading an `Option` also proves that the variant is not written as `null`.
    let back =
        serde_json::to_string(value).and_then(|text| serde_json::from_str::<Option<T>>(&text));
    let same = matches!(back, Ok(Some(back)) if value.same(&back));
    passed.store(same, Ordering::Relaxed);
    same
}

pub trait Otherwise {
    fn debug(&self) -> Option<String> {
        None
    }

    fn json(&self) -> Option<Value> {
        None
    }

    fn passed(&self, _: &AtomicBool) -> bool {
        false
    }
}

impl<T: ?Sized> Otherwise for &Probe<'_, T> {}

/// Stands for a generic type inside its own shape, which would otherwise be a cycle of constants.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, serde::Deserialize,
)]
pub struct Recur<const ID: u64>;

impl<const ID: u64> Immutable for Recur<ID> {
    const SHAPE: &'static Shape = &Shape::Back(ID);

    fn heap_size(&self) -> usize {
        0
    }

    fn same(&self, _: &Self) -> bool {
        true
    }
}

/// `Maybe::<T>::SHAPE` is `T`'s shape if it has one. An inherent constant wins over a trait's.
pub struct Maybe<T>(T);

impl<T: Immutable> Maybe<T> {
    pub const SHAPE: Option<&'static Shape> = Some(T::SHAPE);
}

pub trait Shapeless {
    const SHAPE: Option<&'static Shape> = None;
}

impl<T> Shapeless for Maybe<T> {}
