//! Everything that was seen at one place in the lines, without the values themselves.

use std::collections::BTreeSet;

use serde_json::value::RawValue;

use super::hints::Hints;
use super::objects::Objects;
use crate::model::{Id, Type};

#[derive(Clone, Default)]
pub(super) struct Shape {
    pub nulls: bool,
    pub bools: bool,
    pub strings: bool,
    pub numbers: Option<Numbers>,
    /// The items of all arrays, if there were any arrays.
    pub items: Option<Box<Shape>>,
    pub objects: Objects,
    /// The enclosing definitions to which `recursion` has moved objects from here.
    pub recursions: BTreeSet<Id>,
}

/// Where in a line a value stands.
#[derive(Clone, Copy)]
pub(super) struct Position<'a> {
    pub hints: &'a Hints,
    /// The nearest key above the value, or `None` at the top of the line.
    pub holder: Option<&'a str>,
    pub line_len: u64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Numbers {
    /// The range of the integers, widened to include zero.
    min: i128,
    max: u128,
    /// Whether some number is not an integer of at most 128 bits.
    floats: bool,
    /// Whether some number is too large even for an `f64`.
    overflows: bool,
}

impl Numbers {
    fn of(json: &str) -> Self {
        let mut numbers = Self::default();
        match (json.parse(), json.parse()) {
            (Ok(max), _) => numbers.max = max,
            // serde_json reads `-0` as a float.
            (_, Ok(min @ ..0)) => numbers.min = min,
            _ => {
                numbers.floats = true;
                numbers.overflows = !json.parse().is_ok_and(f64::is_finite);
            }
        }
        numbers
    }

    pub(super) fn merge(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            floats: self.floats || other.floats,
            overflows: self.overflows || other.overflows,
        }
    }

    fn integer_type(self) -> Option<&'static str> {
        let fits_i64 = i64::try_from(self.min).is_ok() && i64::try_from(self.max).is_ok();
        match self.min {
            0 if u64::try_from(self.max).is_ok() => Some("u64"),
            0 => Some("u128"),
            _ if fits_i64 => Some("i64"),
            _ => i128::try_from(self.max).is_ok().then_some("i128"),
        }
    }

    /// Whether the numbers must be read straight from their text. serde cannot do that inside a
    /// flattened field or one of its own enums, where it first copies each value to a buffer.
    pub(super) fn need_text(self) -> bool {
        self.overflows || !matches!(self.integer_type(), Some("u64" | "i64"))
    }

    /// The type that holds any JSON with these numbers in it, and rounds no integer.
    pub(super) fn any_type(self) -> Type {
        let is_wide = i64::try_from(self.min).is_err() || u64::try_from(self.max).is_err();
        if self.overflows || is_wide {
            Type::Raw
        } else {
            Type::Any
        }
    }

    pub(super) fn ty(self) -> Type {
        let fits_f64 = self.max.max(self.min.unsigned_abs()) <= 1 << f64::MANTISSA_DIGITS;
        match self.integer_type() {
            Some(name) if !self.floats => Type::Integer(name),
            _ if fits_f64 && !self.overflows => Type::Float,
            _ => self.any_type(),
        }
    }
}

impl Shape {
    /// Adds one value, whose syntax and depth have been checked.
    pub(super) fn add(&mut self, json: &str, position: Position<'_>) -> serde_json::Result<()> {
        match json.as_bytes().first() {
            Some(b'{') => self.objects.add(json, position)?,
            Some(b'[') => {
                let items = self.items.get_or_insert_default();
                for item in serde_json::from_str::<Vec<&RawValue>>(json)? {
                    items.add(item.get(), position)?;
                }
            }
            Some(b'"') => self.strings = true,
            Some(b't' | b'f') => self.bools = true,
            Some(b'n') => self.nulls = true,
            _ => self.add_numbers(Numbers::of(json)),
        }
        Ok(())
    }

    fn add_numbers(&mut self, numbers: Numbers) {
        self.numbers = Some(self.numbers.unwrap_or_default().merge(numbers));
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.nulls |= other.nulls;
        self.bools |= other.bools;
        self.strings |= other.strings;
        if let Some(numbers) = other.numbers {
            self.add_numbers(numbers);
        }
        if let Some(items) = other.items {
            self.items.get_or_insert_default().merge(*items);
        }
        self.objects.merge(other.objects);
        self.recursions.extend(other.recursions);
    }

    pub(super) fn has_objects(&self) -> bool {
        !self.objects.groups.is_empty()
    }

    /// Which of the five JSON types other than null were seen.
    pub(super) fn json_types(&self) -> [bool; 5] {
        [
            self.bools,
            self.numbers.is_some(),
            self.strings,
            self.items.is_some(),
            self.has_objects() || !self.recursions.is_empty(),
        ]
    }

    pub(super) fn json_type_count(&self) -> usize {
        self.json_types().into_iter().filter(|seen| *seen).count()
    }

    /// Whether every value that is not null is an object, and there is one.
    pub(super) fn is_object(&self) -> bool {
        self.has_objects() && self.json_type_count() == 1
    }

    /// This shape, then that of its items, then that of their items, and so on.
    pub(super) fn with_items(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |shape| shape.items.as_deref())
    }

    /// The numbers at any depth.
    pub(super) fn all_numbers(&self) -> Numbers {
        let own = |shape: &Self| {
            let numbers = shape.numbers.unwrap_or_default();
            numbers.merge(shape.objects.all_numbers())
        };
        self.with_items()
            .map(own)
            .fold(Numbers::default(), Numbers::merge)
    }
}
