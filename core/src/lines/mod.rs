//! Bytes to checked lines: blocks, framing, the `_log` key and its chain of checksums.
//!
//! Nothing here knows an event type. [`Lines`] is the cursor that every reader of a file is built on.

mod blocks;
mod chain;
pub(crate) mod changes;
pub(crate) mod chunks;
pub(crate) mod convert;
pub(crate) mod create;
mod cursor;
pub(crate) mod file;
pub(crate) mod glued;
pub(crate) mod key;
mod line_error;
pub(crate) mod lock;
mod open;
mod pieces;
pub(crate) mod tail;
pub(crate) mod torn;
pub(crate) mod unfinished;

pub(crate) use self::blocks::MAX_BATCH_LEN;
pub(crate) use self::chain::Place;
pub(crate) use self::cursor::Lines;
pub(crate) use self::line_error::{LineError, is_cut_short, is_fragment};
pub(crate) use self::open::Mark;
