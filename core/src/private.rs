//! What generated code and `foldlog-store` use. No part of the public API.

#![allow(missing_docs)]

pub use {serde, serde_json};

pub use crate::event::{schema, upcast};
pub use crate::immutable::derived;
pub use crate::{EventSourced, Immutable, Unknown, UpcastError, View};

pub mod json {
    pub use crate::json::*;
}

pub mod shape {
    pub use crate::shape::{
        Enum, Fallback, Field, Id, Named, Record, Shape, Tagging, Variant, Version,
    };
}

pub use alloc::vec::Vec;

pub mod lock {
    pub use crate::lock::hold::*;
}

/// Fails the build, when it is called in a constant.
#[track_caller]
pub const fn fail(message: &str) {
    panic!("{}", message);
}
