//! One event to and from JSON text: the one decoder and the one encoder.
//!
//! Decoding guesses the kind and the version from a glance at the text, and reads straight into
//! that version's struct. The read checks the guess as it passes the tag and the version, so a
//! wrong guess costs only time: any failure is tried again after an exact look at the line, which
//! is also where errors get their wording.

#![allow(missing_docs)]

pub mod adjacent;
mod decode;
mod encode;
pub mod envelope;
mod error;
pub mod external;
pub mod flat;
mod guess;
mod key;
mod locate;
pub mod nested;
mod object;
pub mod payload;
mod sieve;
mod text;
mod top;
#[cfg(feature = "jiff")]
mod zoned;

pub use self::decode::Decoder;
pub use self::encode::{MAX_LEN, encode, encode_object, head_of};
pub use self::error::Error;
pub use self::locate::{Head, head};
#[cfg(feature = "inspect")]
pub(crate) use self::text::mend_surrogates;
