//! One event as a source holds it.

use alloc::borrow::Cow;
#[cfg(feature = "std")]
use std::time::SystemTime;

use crate::event::Record;

/// One event as it is stored: its text, in whichever version it was written, and its position.
///
/// Every source gives these, and a [`Decoder`](super::Decoder) makes records of them.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredLine<'a> {
    /// The event's JSON, without a log's `_log` key.
    pub text: Cow<'a, str>,
    /// The count of stored lines up to and including this one.
    pub position: u64,
    /// When the line was appended, if the source knows.
    #[cfg(feature = "std")]
    pub time: Option<SystemTime>,
    /// The line's number in its file, or 0 if the source does not count lines.
    pub number: u64,
}

impl<'a> StoredLine<'a> {
    /// A line with no time and no number. Set those fields afterwards if the source has them.
    pub fn new(text: impl Into<Cow<'a, str>>, position: u64) -> Self {
        Self {
            text: text.into(),
            position,
            #[cfg(feature = "std")]
            time: None,
            number: 0,
        }
    }

    /// This line, with its text copied if it was borrowed.
    pub fn into_owned(self) -> StoredLine<'static> {
        StoredLine {
            text: self.text.into_owned().into(),
            position: self.position,
            #[cfg(feature = "std")]
            time: self.time,
            number: self.number,
        }
    }

    /// The record of one of this line's events.
    pub(crate) fn record<E>(&self, event: E) -> Record<E> {
        Record {
            #[cfg(feature = "std")]
            time: self.time,
            line: self.number,
            ..Record::new(event, self.position)
        }
    }
}
