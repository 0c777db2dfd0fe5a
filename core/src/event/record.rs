//! An event together with where and when it was stored.

#[cfg(feature = "std")]
use std::time::SystemTime;

#[cfg(feature = "std")]
use super::token::ResumeToken;

/// An event, and where and when it was stored.
///
/// Files and logs give a `Record<E>`. A database adds the name of the stream as `S`.
///
/// ```
/// use foldlog::{EventSourced, Record, jsonl};
///
/// #[derive(Debug, PartialEq, EventSourced)]
/// enum Door {
///     Opened,
/// }
///
/// let reader = jsonl::from_reader(&b"\n{\"type\":\"Opened\"}"[..]);
/// let record: Record<Door> = reader.records().next().unwrap()?;
/// assert_eq!((record.event, record.position, record.line), (Door::Opened, 1, 2));
/// # Ok::<(), foldlog::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record<E, S = ()> {
    /// The event, in today's shape.
    pub event: E,
    /// The count of stored lines up to and including this one. Blank lines are not stored lines,
    /// and events that were split from one line share a position. A rewrite keeps positions, so
    /// dropped events leave gaps.
    pub position: u64,
    /// When the event was appended. A line of a plain file has no time.
    #[cfg(feature = "std")]
    pub time: Option<SystemTime>,
    /// The line of the file, counted from 1 as an editor does. Only a
    /// [`jsonl::Reader`](crate::jsonl::Reader) counts lines; from any other source this is 0.
    pub line: u64,
    /// Where to [subscribe](crate::Live::subscribe) again, to go on after this event. Every record of
    /// a [`Subscription`](crate::Subscription) has one, and no other does.
    #[cfg(feature = "std")]
    pub token: Option<ResumeToken>,
    /// The stream that holds the event, where there are several.
    pub stream: S,
}

impl<E> Record<E> {
    /// A record with no time and no line. Set those fields afterwards if the source has them.
    pub fn new(event: E, position: u64) -> Self {
        Self {
            event,
            position,
            #[cfg(feature = "std")]
            time: None,
            line: 0,
            #[cfg(feature = "std")]
            token: None,
            stream: (),
        }
    }

    /// Adds the stream that holds the event.
    pub fn in_stream<S>(self, stream: S) -> Record<E, S> {
        Record {
            event: self.event,
            position: self.position,
            #[cfg(feature = "std")]
            time: self.time,
            line: self.line,
            #[cfg(feature = "std")]
            token: self.token,
            stream,
        }
    }
}
