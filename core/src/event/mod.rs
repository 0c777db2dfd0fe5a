//! The traits that `#[derive(EventSourced)]` implements.

pub mod field_traits;
pub mod nesting;
pub(crate) mod object;
mod record;
pub(crate) mod rewrite;
pub mod schema;
#[cfg(feature = "std")]
pub(crate) mod token;
mod unknown;
pub mod upcast;

use core::ops::Range;

use serde::Serialize;
use serde::de::{DeserializeOwned, MapAccess};

pub use self::record::Record;
use self::schema::{Route, Schema};
pub use self::unknown::Unknown;
use self::upcast::UpcastError;
use crate::immutable::Immutable;

/// An enum of events, or an envelope around one. It is always derived.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event type",
    label = "needs `#[derive(EventSourced)]`",
    note = "derive `EventSourced` in place of `Serialize` and `Deserialize`",
    note = "if this is a view in a fold's step, take it by value: `Said`, not `&Said`"
)]
pub trait EventSourced: Immutable + Serialize + DeserializeOwned + 'static {
    /// The enum itself, or the enum inside an envelope.
    type Event: EventSourced;

    /// The generated `Kind`, which has one value for each variant.
    type Kind: Copy + Eq + core::hash::Hash + core::fmt::Debug + core::fmt::Display;

    /// The event, without its envelope.
    fn event(&self) -> &Self::Event;

    /// Which variant the event is.
    fn kind(&self) -> Self::Kind;

    #[doc(hidden)]
    const SCHEMA: &'static Schema;

    /// The index among the schema's variants, or one past them for the `unknown` variant.
    #[doc(hidden)]
    fn variant_index(&self) -> usize;

    /// The index that folds and buffers go by, which tells the kinds in a nested variant apart.
    #[doc(hidden)]
    #[inline]
    fn kind_index(&self) -> usize {
        self.variant_index()
    }

    /// What the event inside a nested variant is written as. An envelope does not pass this on.
    #[doc(hidden)]
    #[inline]
    fn inner_kind(&self) -> Option<nesting::StoredKind<'_>> {
        None
    }

    /// The enum itself if it is an `X`, or else the `X` that is nested in it.
    #[doc(hidden)]
    #[inline]
    fn find_enum<X: 'static>(&self) -> Option<&X> {
        nesting::downcast(self)
    }

    #[doc(hidden)]
    fn as_unknown(&self) -> Option<&Unknown>;

    /// Holds a decoded line in the version that was stored, until it is upcast. `read` fills it in
    /// place, since returning a whole event through each layer would be a tenth of the cost of
    /// reading it.
    #[doc(hidden)]
    type Stored: Default;

    /// Reads an object of the kind and version that `route` gives. For a skipped kind, it checks
    /// the object and stores nothing.
    #[doc(hidden)]
    fn read<'de, A: MapAccess<'de>>(
        route: &Route<'_>,
        map: A,
        stored: &mut Self::Stored,
    ) -> Result<(), A::Error>;

    /// Takes what `read` stored, and calls `emit` with each current event that it becomes.
    #[doc(hidden)]
    fn upcast(stored: &mut Self::Stored, emit: &mut impl FnMut(Self)) -> Result<(), UpcastError>;
}

/// A borrowed view of one kind of the events `E`. The derive makes one for each variant.
///
/// The views of an enum inside a `#[event(nested)]` variant are views of the outer enum too.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a view of `{E}`",
    note = "the views are in the module that is named after the enum, such as `chat_event::StatusChanged` for `ChatEvent`"
)]
pub trait View<E: 'static> {
    /// This view, borrowing for `'a`.
    type Of<'a>: Copy;

    /// The kind indices that it views: one, unless its variant is nested.
    #[doc(hidden)]
    const KINDS: Range<usize>;

    /// The view of `event`, if that is of this kind.
    fn of(event: &E) -> Option<Self::Of<'_>>;
}
