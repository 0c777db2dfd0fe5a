//! Store what happened, and derive the rest.
//!
//! Derive [`EventSourced`](macro@EventSourced) on one enum, and write projections as plain
//! functions: queries with [`Events`], and folds with [`Fold`].
//!
//! ```
//! use foldlog::{EventSourced, Fold, jsonl};
//!
//! #[derive(EventSourced)]
//! enum Till {
//!     Sold {
//!         cents: u64,
//!         #[event(since = 2, default = 1)]
//!         quantity: u64,
//!     },
//!     Opened,
//! }
//!
//! fn takings(sum: u64, sale: till::Sold) -> u64 {
//!     sum + sale.cents * sale.quantity
//! }
//!
//! let lines = r#"{"type":"Sold","cents":250}
//!                {"type":"Sold","v":2,"cents":100,"quantity":3}"#;
//! let reader = jsonl::from_reader::<Till, _>(lines.as_bytes());
//! assert_eq!(reader.fold(Fold::new(0).on(takings))?, 550);
//! # Ok::<(), foldlog::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Read and write files of events | [`jsonl`] |
//! | Keep a state for each file in a folder of logs | [`Scan`] |
//! | Fail the build on an edit that would break stored events | [`lock`] |
//! | Append durably | [`Log`] |
//! | Keep recent events, and a state that has seen them all | [`Buffer`] |
//! | Do both in a running app | [`Live`] |
//! | Test projections on recorded events | [`testing`], and the `inspect` feature |
//! | Read events in another language | [`schema`] |
//! | Store events somewhere else | [`codec`] |
//! | Keep many streams in SQLite or PostgreSQL | The crate `foldlog-store` |
//!
//! The [`manual`] has a page on each of these.
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `std` (default) | Everything that touches files. The derives, folds and `Buffer` need only `alloc` |
//! | `scan` (default) | [`Scan`] |
//! | `gzip`, `zstd` (default) | Every reader takes files that are compressed in that way |
//! | `inspect` | A command-line inspector for your own logs |
//! | `tracing` | Spans for opening, replaying, syncing and rewriting a log. They hold no event's text |
//! | `bytes`, `chrono`, `indexmap`, `jiff`, `rust_decimal`, `time`, `uuid` | [`Immutable`](trait@Immutable) for that crate's types |

#![cfg_attr(not(feature = "std"), no_std)]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;
// Lets this crate's own tests use the derives, and the manual's links name this crate.
#[cfg(any(test, doc))]
extern crate self as foldlog;

mod buffer;
#[cfg(feature = "std")]
mod checkpoint;
pub mod codec;
mod error;
mod event;
mod fold;
mod immutable;
#[cfg(feature = "inspect")]
pub mod inspect;
#[cfg(feature = "std")]
pub mod jsonl;
#[cfg(feature = "std")]
mod lines;
#[cfg(feature = "std")]
mod live;
pub mod lock;
#[cfg(feature = "std")]
pub mod log;
#[cfg(not(doctest))]
pub mod manual;
#[cfg(feature = "scan")]
pub mod scan;
pub mod schema;
mod shape;
#[cfg(feature = "std")]
pub mod testing;

/// Makes an enum into versioned events, or a struct into an envelope or a type with versions.
///
/// It implements [`EventSourced`](trait@EventSourced), [`Immutable`](trait@Immutable), `Serialize`
/// and `Deserialize`. It also generates [a module](manual::events#the-generated-module) with the
/// kinds, the views and every version.
///
/// ```
/// use foldlog::{EventSourced, Events};
///
/// #[derive(EventSourced)]
/// #[serde(rename_all = "lowercase")]
/// enum Chat {
///     Said {
///         #[event(since = 2, renamed_from = "message")]
///         text: String,
///     },
///     Left,
/// }
///
/// let old: Chat = serde_json::from_str(r#"{"type":"said","message":"hi"}"#)?;
/// assert_eq!(serde_json::to_string(&old)?, r#"{"type":"said","v":2,"text":"hi"}"#);
/// assert_eq!([old].latest::<chat::Said>().unwrap().text, "hi");
/// # Ok::<(), serde_json::Error>(())
/// ```
///
#[cfg_attr(all(doc, not(doctest)), doc = foldlog_macros::manual_page!("attributes.md"))]
pub use foldlog_macros::EventSourced;
/// Lets a type be part of an event, if all its fields can.
///
/// Derive it beside serde's `Serialize` and `Deserialize`. The type may use any `#[serde(...)]`
/// attribute except those that skip a field.
///
/// ```
/// use foldlog::Immutable;
/// use serde::{Deserialize, Serialize};
///
/// // Suppose that this type is from another crate.
/// #[derive(PartialEq, Serialize, Deserialize)]
/// struct Url(String);
///
/// #[derive(Serialize, Deserialize, Immutable)]
/// struct Attachment {
///     name: String,
///     #[event(opaque)]
///     url: Url,
/// }
/// ```
///
/// # Attributes
///
/// | On | Attribute | Meaning |
/// | --- | --- | --- |
/// | Field | `#[event(opaque)]` | You vouch that the field's type, which is not `Immutable`, cannot change. It needs `PartialEq` |
/// | Type | `#[event(opaque)]` | The type's fields are not its wire shape, as when its serde impls are written by hand |
/// | Type | `#[event(crate = path)]` | Where foldlog is, if the dependency is renamed |
///
/// A type that needs versions derives [`EventSourced`](macro@EventSourced) instead.
pub use foldlog_macros::Immutable;

pub use crate::buffer::{Buffer, Evicted};
pub use crate::error::{Error, ErrorKind};
pub use crate::event::rewrite::{Rewrite, Rewritten};
pub use crate::event::upcast::UpcastError;
pub use crate::event::{EventSourced, Record, Unknown, View};
pub use crate::fold::{Events, Fold, IntoFold, Step};
pub use crate::immutable::Immutable;
#[cfg(feature = "scan")]
pub use crate::scan::Scan;
#[cfg(feature = "std")]
pub use crate::{
    checkpoint::Checkpoints,
    event::token::ResumeToken,
    live::{Live, Subscription, Until},
    log::Log,
};

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
