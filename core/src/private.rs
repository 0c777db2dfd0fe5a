//! What generated code uses. It is no part of the public API.

#![allow(missing_docs)]

pub use {serde, serde_json};

pub use crate::codec as json;
pub use crate::event::{field_traits, nesting, schema, upcast};
pub use crate::immutable::derived;
pub use crate::{EventSourced, Immutable, Unknown, UpcastError, View};

pub mod shape {
    pub use crate::shape::{
        Detail, Enum, Fallback, Field, Id, Named, Note, Notes, PLAIN_FIELD, PLAIN_VERSION, Shape,
        Struct, Tagging, Variant, Version,
    };
}

pub use alloc::vec::Vec;

pub mod lock {
    pub use crate::lock::build_check::*;
    pub use crate::lock::{harmless::tables, render::describe};

    /// The generated test. An envelope gets one because it cannot tell whether its events are locked.
    #[track_caller]
    pub fn test<E: crate::EventSourced>() {
        if E::SCHEMA.lock.is_some()
            && let Err(error) = crate::lock::check::<E>()
        {
            panic!("{error}");
        }
    }
}

/// Fails the build, when it is called in a constant.
#[track_caller]
pub const fn fail(message: &str) {
    panic!("{}", message);
}

/// With [`found!`], makes a wrong path to this crate one error.
pub trait Found {}

#[doc(hidden)]
#[macro_export]
macro_rules! __found {
    ($($code:tt)*) => { $($code)* };
}
pub use __found as found;
