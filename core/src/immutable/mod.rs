//! The trait that every field of an event needs.

mod collections;
pub mod derived;
mod foreign;
mod scalars;

use alloc::vec::Vec;

use self::derived::InMemory;
use crate::shape::Shape;

/// A type that can be part of an event: nothing changes it through a shared reference.
///
/// Derive it beside serde's `Serialize` and `Deserialize`:
///
/// ```
/// use foldlog::Immutable;
/// use serde::{Deserialize, Serialize};
///
/// #[derive(Serialize, Deserialize, Immutable)]
/// enum Finish { Stop, ToolCalls }
/// ```
///
/// The trait also carries the type's wire shape, which the lock freezes, so it is never
/// implemented by hand. Mark a field of a foreign type with `#[event(opaque)]` instead. Put the
/// same attribute on a type whose serde impls are written by hand, so that the lock does not
/// take its fields for its wire shape.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of an event, because it is not `Immutable`",
    label = "an event must never change once it is recorded",
    note = "for a cell, a lock, an atomic or a reference: store the plain value, and record each change as a new event",
    note = "for a type of your own, in an event or as the state of a `Live`: add `#[derive(Serialize, Deserialize, Immutable)]`",
    note = "for a foreign type that cannot change: turn on foldlog's feature for its crate, or mark the field `#[event(opaque)]`"
)]
pub trait Immutable {
    #[doc(hidden)]
    const SHAPE: &'static Shape;

    /// About how many bytes this value holds on the heap. Shared memory counts in full.
    fn heap_size(&self) -> usize;

    /// Whether `other` is exactly this value. The encoder compares with this, since a type may have
    /// no `PartialEq`, or one that ignores some of its fields.
    #[doc(hidden)]
    fn same(&self, other: &Self) -> bool;

    /// Whether this value is certain to read back the same, so that the encoder can skip that
    /// check.
    #[doc(hidden)]
    fn proven(&self) -> bool {
        false
    }

    /// Adds the values inside this one that its JSON does not show, for the lock's samples.
    #[doc(hidden)]
    fn in_memory(&self, _: &mut Vec<InMemory>) {}
}

/// Implements `Immutable` for types that compare with `==` and have no parts of their own.
macro_rules! leaves {
    ($($ty:ty => $shape:expr $(, proven = $proven:literal)? $(, heap = $heap:expr)?;)*) => {$(
        impl $crate::Immutable for $ty {
            const SHAPE: &'static $crate::shape::Shape = &$shape;

            #[inline]
            fn heap_size(&self) -> usize {
                0 $(+ $heap(self))?
            }

            #[inline]
            fn same(&self, other: &Self) -> bool {
                self == other
            }

            $(#[inline]
            fn proven(&self) -> bool {
                $proven
            })?
        }
    )*};
}
use leaves;
