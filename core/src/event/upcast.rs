//! Running upcasters, from the version that was stored to today's.

#![allow(missing_docs)]

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display};

/// The error that an upcaster returned, with the kind and version that it was given.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UpcastError(Box<(Origin, String)>);

/// A kind's wire name, and one of its versions.
pub type Origin = (&'static str, u32);

impl UpcastError {
    fn new(origin: Origin, cause: impl Display) -> Self {
        Self(Box::new((origin, cause.to_string())))
    }
}

impl Display for UpcastError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((kind, version), cause) = &*self.0;
        write!(
            f,
            "the upcaster from version {version} of `{kind}` failed: {cause}"
        )
    }
}

impl core::error::Error for UpcastError {}

/// A retired kind can turn into another retired kind. A longer chain than this is taken to be a
/// cycle.
const MAX_RETIREMENTS: u32 = 64;

/// Upcasts what a retired kind has turned into. `depth` counts the retirements that led here.
pub fn retire<V>(
    origin: Origin,
    depth: u32,
    parts: Vec<V>,
    mut upcast: impl FnMut(V, u32) -> Result<(), UpcastError>,
) -> Result<(), UpcastError> {
    if depth == MAX_RETIREMENTS {
        return Err(UpcastError::new(
            origin,
            "retired kinds turn into each other without end",
        ));
    }
    parts
        .into_iter()
        .try_for_each(|part| upcast(part, depth + 1))
}

/// Calls a user's upcaster. Passing it here gives a closure its argument's type.
#[inline]
pub fn call<A, R>(old: A, upcaster: impl FnOnce(A) -> R) -> R {
    upcaster(old)
}

/// What an upcaster to `T` may return. `M` tells the impls apart.
#[diagnostic::on_unimplemented(
    message = "this upcaster returns `{Self}`, but the next version needs `{T}`",
    label = "must return `{T}`, or a `Result` of it whose error is `Display`"
)]
pub trait Returns<T, M> {
    fn check(self, origin: Origin) -> Result<T, UpcastError>;
}

pub struct Plain;
pub struct Fallible<M>(M);

#[diagnostic::do_not_recommend]
impl<T> Returns<T, Plain> for T {
    #[inline]
    fn check(self, _: Origin) -> Result<T, UpcastError> {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T, E: Display> Returns<T, Fallible<Plain>> for Result<T, E> {
    #[inline]
    fn check(self, origin: Origin) -> Result<T, UpcastError> {
        self.map_err(|cause| UpcastError::new(origin, cause))
    }
}

/// What the upcaster of a retired kind may return.
///
/// Not any `IntoIterator`: a `Result` is one, and would drop its error.
#[diagnostic::on_unimplemented(
    message = "the upcaster of a retired kind returns `{Self}`, but must return `Versioned` events",
    label = "must return one `{V}`, or an `Option`, array, `Vec` or iterator of them, or a `Result` of one of those"
)]
pub trait Parts<V, M> {
    fn parts(self, origin: Origin) -> Result<Vec<V>, UpcastError>;
}

pub struct Several;
pub struct Iterated;

macro_rules! parts {
    ($([$($params:tt)*] $marker:ty, $ty:ty, |$this:ident| $parts:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<V, $($params)*> Parts<V, $marker> for $ty {
            fn parts(self, _: Origin) -> Result<Vec<V>, UpcastError> {
                let $this = self;
                Ok(Vec::from_iter($parts))
            }
        }
    )*};
}

parts! {
    [] Plain, V, |one| [one];
    [] Several, Option<V>, |parts| parts;
    [] Several, Vec<V>, |parts| parts;
    [const N: usize] Several, [V; N], |parts| parts;
    [I: Iterator<Item = V>] Iterated, I, |parts| parts;
}

#[diagnostic::do_not_recommend]
impl<V, M, P: Parts<V, M>, E: Display> Parts<V, Fallible<M>> for Result<P, E> {
    fn parts(self, origin: Origin) -> Result<Vec<V>, UpcastError> {
        self.map_err(|cause| UpcastError::new(origin, cause))?
            .parts(origin)
    }
}
