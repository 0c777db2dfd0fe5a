//! `Immutable` for the standard types that hold others.

use alloc::borrow::{Cow, ToOwned};
use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, BinaryHeap, LinkedList, VecDeque};
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::mem::discriminant;
use core::num::{Saturating, Wrapping};
use core::ops::{Bound, Range, RangeBounds, RangeInclusive};

use super::Immutable;
use super::derived::InMemory;
use crate::shape::{Enum, Fallback, Field, Shape, Struct, Tagging, Variant, Version, detailed};

macro_rules! wrappers {
    ($([$($params:tt)*] $ty:ty, |$this:ident| $inner:expr, $own:expr;)*) => {$(
        impl<$($params)*> Immutable for $ty {
            const SHAPE: &'static Shape = T::SHAPE;

            fn heap_size(&self) -> usize {
                let $this = self;
                $own + T::heap_size($inner)
            }

            fn same(&self, other: &Self) -> bool {
                T::same({ let $this = self; $inner }, { let $this = other; $inner })
            }

            fn in_memory(&self, found: &mut Vec<InMemory>) {
                let $this = self;
                T::in_memory($inner, found);
            }

            fn proven(&self) -> bool {
                let $this = self;
                T::proven($inner)
            }
        }
    )*};
}

wrappers! {
    [T: Immutable + ?Sized] Box<T>, |it| it, size_of_val::<T>(it);
    [T: Immutable + ?Sized] alloc::rc::Rc<T>, |it| it, 2 * size_of::<usize>() + size_of_val::<T>(it);
    [T: Immutable + ToOwned + ?Sized] Cow<'_, T>, |it| it, size_of_val::<T>(it);
    [T: Immutable] Reverse<T>, |it| &it.0, 0;
    [T: Immutable] Saturating<T>, |it| &it.0, 0;
    [T: Immutable] Wrapping<T>, |it| &it.0, 0;
}

#[cfg(target_has_atomic = "ptr")]
wrappers! {
    [T: Immutable + ?Sized] alloc::sync::Arc<T>, |it| it, 2 * size_of::<usize>() + size_of_val::<T>(it);
}

/// `$slots` is how many items the collection has allocated room for.
macro_rules! sequences {
    ($([$($params:tt)*] $ty:ty => $shape:expr, $slots:expr, $same:expr;)*) => {$(
        impl<$($params)*> Immutable for $ty {
            const SHAPE: &'static Shape = &$shape;

            fn heap_size(&self) -> usize {
                $slots(self) * size_of::<T>() + self.iter().map(T::heap_size).sum::<usize>()
            }

            fn same(&self, other: &Self) -> bool {
                self.len() == other.len() && $same(self, other)
            }

            fn in_memory(&self, found: &mut alloc::vec::Vec<$crate::immutable::derived::InMemory>) {
                self.iter().for_each(|item| item.in_memory(found));
            }

            fn proven(&self) -> bool {
                self.iter().all(T::proven)
            }
        }
    )*};
}
#[cfg(feature = "indexmap")]
pub(super) use sequences;

pub(super) fn pairwise<'a, T: Immutable + 'a, I: IntoIterator<Item = &'a T>>(a: I, b: I) -> bool {
    a.into_iter().zip(b).all(|(a, b)| a.same(b))
}

fn sorted<T: Ord>(heap: &BinaryHeap<T>) -> Vec<&T> {
    let mut items: Vec<&T> = heap.iter().collect();
    items.sort();
    items
}

sequences! {
    [T: Immutable] [T] => Shape::Seq(T::SHAPE), |_| 0, pairwise;
    [T: Immutable, const N: usize] [T; N] => Shape::Array(N, T::SHAPE), |_| 0, pairwise;
    [T: Immutable] Vec<T> => Shape::Seq(T::SHAPE), Vec::capacity, pairwise;
    [T: Immutable] VecDeque<T> => Shape::Seq(T::SHAPE), VecDeque::capacity, pairwise;
    [T: Immutable] LinkedList<T> => Shape::Seq(T::SHAPE), LinkedList::len, pairwise;
    [T: Immutable] BTreeSet<T> => Shape::Set(T::SHAPE), BTreeSet::len, pairwise;
    [T: Immutable + Ord] BinaryHeap<T> => detailed!(Unordered, Shape::Seq(T::SHAPE)), BinaryHeap::capacity,
        |a, b| pairwise(sorted(a), sorted(b));
}

#[cfg(feature = "std")]
sequences! {
    [T: Immutable + Eq + core::hash::Hash, S: core::hash::BuildHasher]
    std::collections::HashSet<T, S> => Shape::Set(T::SHAPE), Self::capacity,
        |a: &Self, b: &Self| a.iter().all(|item| b.get(item).is_some_and(|found| item.same(found)));
}

macro_rules! maps {
    ($([$($params:tt)*] $ty:ty => $shape:expr, $slots:expr;)*) => {$(
        impl<$($params)*> Immutable for $ty {
            const SHAPE: &'static Shape = &$shape;

            fn heap_size(&self) -> usize {
                let entries = self.iter().map(|(key, value)| key.heap_size() + value.heap_size());
                $slots(self) * size_of::<(K, V)>() + entries.sum::<usize>()
            }

            fn same(&self, other: &Self) -> bool {
                self.len() == other.len()
                    && self.iter().all(|(key, value)| {
                        other.get_key_value(key).is_some_and(|(k, v)| key.same(k) && value.same(v))
                    })
            }

            fn in_memory(&self, found: &mut alloc::vec::Vec<$crate::immutable::derived::InMemory>) {
                for (key, value) in self {
                    key.in_memory(found);
                    value.in_memory(found);
                }
            }

            fn proven(&self) -> bool {
                matches!(K::SHAPE, Shape::Str | Shape::Char | Shape::Bool | Shape::Int { .. })
                    && self.iter().all(|(key, value)| key.proven() && value.proven())
            }
        }
    )*};
}
#[cfg(feature = "indexmap")]
pub(super) use maps;

maps! {
    [K: Immutable + Ord, V: Immutable] BTreeMap<K, V> => Shape::Map(K::SHAPE, V::SHAPE), BTreeMap::len;
}

#[cfg(feature = "std")]
maps! {
    [K: Immutable + Eq + core::hash::Hash, V: Immutable, S: core::hash::BuildHasher]
    std::collections::HashMap<K, V, S> => Shape::Map(K::SHAPE, V::SHAPE), Self::capacity;
}

impl<T: Immutable> Immutable for Option<T> {
    const SHAPE: &'static Shape = &Shape::Option(T::SHAPE);

    fn heap_size(&self) -> usize {
        self.as_ref().map_or(0, T::heap_size)
    }

    fn same(&self, other: &Self) -> bool {
        self.is_some() == other.is_some() && pairwise(self, other)
    }

    fn in_memory(&self, found: &mut Vec<InMemory>) {
        self.iter().for_each(|value| value.in_memory(found));
    }

    fn proven(&self) -> bool {
        // A `Some` that is written as `null` comes back as `None`.
        let nullable = matches!(T::SHAPE, Shape::Unit | Shape::Option(_));
        self.as_ref()
            .is_none_or(|value| !nullable && value.proven())
    }
}

macro_rules! tuples {
    ($($ty:ident $index:tt),*) => { tuples!(@grow [] $($ty $index,)*); };
    (@grow [$($done:tt)*]) => {};
    (@grow [$($ty:ident $index:tt,)*] $next:ident $at:tt, $($rest:tt)*) => {
        // Without this, tuples would fill the list of suggestions under every error.
        #[diagnostic::do_not_recommend]
        impl<$($ty: Immutable,)* $next: Immutable> Immutable for ($($ty,)* $next,) {
            const SHAPE: &'static Shape = &Shape::Tuple(&[$($ty::SHAPE,)* $next::SHAPE]);

            fn heap_size(&self) -> usize {
                $(self.$index.heap_size() +)* self.$at.heap_size()
            }

            fn same(&self, other: &Self) -> bool {
                $(self.$index.same(&other.$index) &&)* self.$at.same(&other.$at)
            }

            fn in_memory(&self, found: &mut Vec<InMemory>) {
                $(self.$index.in_memory(found);)*
                self.$at.in_memory(found);
            }

            fn proven(&self) -> bool {
                $(self.$index.proven() &&)* self.$at.proven()
            }
        }
        tuples!(@grow [$($ty $index,)* $next $at,] $($rest)*);
    };
}

tuples!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11, M 12, N 13, O 14, P 15);

/// The shape of an externally tagged enum of the standard library.
macro_rules! external {
    ($($name:literal: $shape:expr, $unit:literal;)*) => {
        &Shape::Enum(Enum {
            tagging: Tagging::External,
            numeric_tag: false,
            version_key: None,
            fallback: Fallback::Error,
            denies_unknown: false,
            variants: &[$(Variant {
                name: $name,
                aliases: &[],
                untagged: false,
                retired: false,
                versions: &[Version { shape: $shape, unit: $unit, later: &[], origins: &[], adds_keyless: false }],
            }),*],
        })
    };
}

impl<T: Immutable, E: Immutable> Immutable for Result<T, E> {
    const SHAPE: &'static Shape = external! { "Ok": T::SHAPE, false; "Err": E::SHAPE, false; };

    fn heap_size(&self) -> usize {
        self.as_ref().map_or_else(E::heap_size, T::heap_size)
    }

    fn in_memory(&self, found: &mut Vec<InMemory>) {
        match self {
            Ok(value) => value.in_memory(found),
            Err(error) => error.in_memory(found),
        }
    }

    fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Ok(a), Ok(b)) => a.same(b),
            (Err(a), Err(b)) => a.same(b),
            _ => false,
        }
    }
}

impl<T: Immutable> Immutable for Bound<T> {
    const SHAPE: &'static Shape = external! {
        "Unbounded": &Shape::Struct(Struct { fields: &[], denies_unknown: false }), true;
        "Included": T::SHAPE, false;
        "Excluded": T::SHAPE, false;
    };

    fn heap_size(&self) -> usize {
        match self {
            Bound::Included(end) | Bound::Excluded(end) => end.heap_size(),
            Bound::Unbounded => 0,
        }
    }

    fn in_memory(&self, found: &mut Vec<InMemory>) {
        if let Bound::Included(end) | Bound::Excluded(end) = self {
            end.in_memory(found);
        }
    }

    fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Bound::Included(a), Bound::Included(b)) | (Bound::Excluded(a), Bound::Excluded(b)) => {
                a.same(b)
            }
            (Bound::Unbounded, Bound::Unbounded) => true,
            _ => false,
        }
    }
}

const fn required(name: &'static str, shape: &'static Shape) -> Field {
    Field {
        name,
        aliases: &[],
        shape,
        default: None,
        flatten: false,
    }
}

macro_rules! ranges {
    ($($ty:ident => $shape:expr, |$range:ident| $ends:expr;)*) => {$(
        impl<T: Immutable> Immutable for $ty<T> {
            const SHAPE: &'static Shape = $shape;

            fn heap_size(&self) -> usize {
                let $range = self;
                $ends.into_iter().map(T::heap_size).sum()
            }

            fn in_memory(&self, found: &mut Vec<InMemory>) {
                let $range = self;
                $ends.into_iter().for_each(|end| end.in_memory(found));
            }

            fn same(&self, other: &Self) -> bool {
                // An inclusive range that was iterated to its end no longer includes it.
                discriminant(&self.end_bound()) == discriminant(&other.end_bound())
                    && pairwise({ let $range = self; $ends }, { let $range = other; $ends })
            }
        }
    )*};
}

ranges! {
    Range => &Shape::Struct(Struct {
        fields: &[required("start", T::SHAPE), required("end", T::SHAPE)],
        denies_unknown: true,
    }), |range| [&range.start, &range.end];
    // It has the same keys as a `Range`, but `end` means something else.
    RangeInclusive => &Shape::With("inclusive", Range::<T>::SHAPE), |range| [range.start(), range.end()];
}
