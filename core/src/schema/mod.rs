//! Describes an event type's lines to other languages, as a JSON Schema or as TypeScript.
//!
//! ```
//! use foldlog::schema::{self, Versions};
//!
//! #[derive(foldlog::EventSourced)]
//! enum Chat {
//!     Said { text: String },
//!     Left,
//! }
//!
//! let declarations = schema::typescript::<Chat>(Versions::Current);
//! assert!(declarations.contains("export type Chat = ChatSaid | ChatLeft;"));
//! ```
//!
//! [The manual](crate::manual::schemas) says how each Rust type is described.

mod definitions;
mod enums;
mod json_schema;
mod known;
mod model;
mod structs;
mod translate;
mod typescript;

use alloc::string::String;

use crate::event::EventSourced;

/// Which lines a schema describes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Versions {
    /// Those that this build reads: every version, every alias and the retired kinds.
    Stored,
    /// Those that this build writes: each kind in its newest version, under today's names.
    Current,
}

/// The text of a JSON Schema, in draft 2020-12, for one line of a stream of `E`.
///
/// ```
/// # use foldlog::schema::{self, Versions};
/// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
/// # enum Till { Sold { cents: u64 }, Opened }
/// let text = schema::json_schema::<Till>(Versions::Stored);
/// let schema: serde_json::Value = serde_json::from_str(&text)?;
/// assert_eq!(schema["$schema"], "https://json-schema.org/draft/2020-12/schema");
/// # Ok::<(), serde_json::Error>(())
/// ```
pub fn json_schema<E: EventSourced>(versions: Versions) -> String {
    json_schema::write(&translate::definitions(E::SHAPE, versions))
}

/// The text of a TypeScript module that declares `E` and each type in it.
///
/// ```
/// # use foldlog::schema::{self, Versions};
/// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
/// # enum Till { Sold { cents: u64 }, Opened }
/// let declarations = schema::typescript::<Till>(Versions::Current);
/// assert!(declarations.contains("export type Till = TillSold | TillOpened;"));
/// ```
pub fn typescript<E: EventSourced>(versions: Versions) -> String {
    typescript::write(&translate::definitions(E::SHAPE, versions), versions)
}
