//! One event to and from text: the one encoder and the one decoder, for files, logs and databases.
//!
//! Use it to keep events somewhere that foldlog does not reach, as
//! [Writing a back end](crate::manual::back_ends) shows.

mod decode;
mod encode;
mod error;
mod guess;
mod key_deserializer;
mod key_filter;
mod line;
mod locate;
mod names;
mod object;
mod object_cursor;
mod skips;
mod text;
#[cfg(feature = "jiff")]
mod zoned;

// Generated code calls these, one for each way that an event can be laid out.
#[doc(hidden)]
pub mod adjacent;
#[doc(hidden)]
pub mod envelope;
#[doc(hidden)]
pub mod external;
#[doc(hidden)]
pub mod flat;
#[doc(hidden)]
pub mod nested;
#[doc(hidden)]
pub mod payload;

pub use self::decode::Decoder;
pub use self::encode::encode;
#[cfg(feature = "std")]
pub(crate) use self::encode::encode_as;
pub use self::line::StoredLine;
#[cfg(feature = "inspect")]
pub(crate) use self::locate::stored_as;
pub use self::locate::{KindAndVersion, kind_and_version};
pub use self::names::{Names, undeclared_keys};
#[cfg(feature = "inspect")]
pub(crate) use self::text::{replace_lone_surrogates, version_number};
