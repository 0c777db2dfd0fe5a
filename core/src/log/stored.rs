//! An event together with what the log knows about it.

use std::collections::VecDeque;
use std::iter;
use std::time::SystemTime;

use crate::EventSourced;
use crate::json::Decoder;
use crate::jsonl::{Error, Lines};

/// An event as read from a log.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stored<E> {
    /// The event, in today's shape.
    pub event: E,
    /// The count of stored lines up to and including this one.
    /// Events that were split from one line share a position.
    pub position: u64,
    /// When it was appended. Lines that the file had before it became a log have no time.
    pub time: Option<SystemTime>,
}

/// Decodes lines, and hands out their events one at a time.
pub(super) struct Unpacker<E> {
    decoder: Decoder<E>,
    scratch: Vec<E>,
    pub(super) ready: VecDeque<Stored<E>>,
    /// Lines up to this position are passed over.
    after: u64,
}

impl<E: EventSourced> Unpacker<E> {
    pub(super) fn after(position: u64) -> Self {
        Unpacker {
            decoder: Decoder::new(),
            scratch: Vec::new(),
            ready: VecDeque::new(),
            after: position,
        }
    }

    /// Adds the events of the current line to `ready`.
    pub(super) fn unpack(&mut self, lines: &Lines) -> Result<(), Error> {
        let line = lines.line();
        if line.position > self.after {
            lines.decode(&self.decoder, &mut self.scratch)?;
            let (position, time) = (line.position, line.time());
            self.ready
                .extend(self.scratch.drain(..).map(|event| Stored {
                    event,
                    position,
                    time,
                }));
        }
        Ok(())
    }
}

/// The events in `lines` after `position`, up to the first error.
pub(super) fn events<E: EventSourced>(
    lines: Lines,
    position: u64,
) -> impl Iterator<Item = Result<Stored<E>, Error>> {
    let (mut unread, mut unpacker) = (Some(lines), Unpacker::after(position));
    iter::from_fn(move || {
        let lines = unread.as_mut()?;
        let mut next = || {
            while unpacker.ready.is_empty() && lines.advance()? {
                unpacker.unpack(lines)?;
            }
            Ok(unpacker.ready.pop_front())
        };
        next().inspect_err(|_| unread = None).transpose()
    })
}
