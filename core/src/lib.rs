//! Store what happened and derive the rest.

#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;
// Lets this crate's own tests use the derives.
#[cfg(test)]
extern crate self as foldlog;

mod buffer;
#[cfg(feature = "std")]
mod checkpoint;
mod error_kind;
mod event;
mod fold;
mod immutable;
#[cfg(feature = "inspect")]
pub mod inspect;
mod json;
#[cfg(feature = "std")]
pub mod jsonl;
#[cfg(feature = "std")]
mod live;
pub mod lock;
#[cfg(feature = "std")]
pub mod log;
mod shape;
#[cfg(feature = "std")]
pub mod testing;

pub use foldlog_macros::{EventSourced, Immutable};

#[allow(unused_imports)]
pub use crate::buffer::*;
pub use crate::error_kind::ErrorKind;
pub use crate::event::upcast::UpcastError;
pub use crate::event::{EventSourced, Unknown, View};
pub use crate::fold::{Events, Fold, IntoFold, Step};
pub use crate::immutable::Immutable;
#[cfg(feature = "std")]
#[allow(unused_imports)]
pub use crate::{checkpoint::*, live::*};
#[cfg(feature = "std")]
pub use crate::{jsonl::Error, log::Log};

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
