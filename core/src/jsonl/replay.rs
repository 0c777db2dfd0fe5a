//! Decodes all that is left of some lines, and hands the events on in order.

use std::io::Read;

use super::error::Error;
use super::lines::Lines;
use crate::json::Decoder;
use crate::{EventSourced, Fold};

/// Decides whether reading goes on after an error.
pub(crate) type OnError<'a> = &'a mut dyn FnMut(Error) -> Result<(), Error>;

/// Takes events in order. Those it leaves in the vector are dropped.
pub(crate) trait Sink<E>: Sized {
    fn take(self, events: &mut Vec<E>) -> Self;
}

impl<E> Sink<E> for Vec<E> {
    #[inline]
    fn take(mut self, events: &mut Vec<E>) -> Self {
        self.append(events);
        self
    }
}

impl<E: EventSourced, S> Sink<E> for Fold<E, S> {
    #[inline]
    fn take(self, events: &mut Vec<E>) -> Self {
        self.apply_all(events)
    }
}

impl<R: Read> Lines<R> {
    pub(crate) fn replay_here<E: EventSourced, K: Sink<E>>(
        &mut self,
        decoder: &Decoder<E>,
        mut sink: K,
        on_error: OnError<'_>,
    ) -> Result<K, Error> {
        let mut events = Vec::new();
        loop {
            match self.decode_next(decoder, &mut events) {
                Ok(true) if events.is_empty() => {}
                Ok(true) => {
                    sink = sink.take(&mut events);
                    events.clear();
                }
                Ok(false) => return Ok(sink),
                Err(error) => on_error(error)?,
            }
        }
    }

    /// Pushes the next line's events, or gives `false` at the end.
    #[inline]
    pub(crate) fn decode_next<E: EventSourced>(
        &mut self,
        decoder: &Decoder<E>,
        out: &mut Vec<E>,
    ) -> Result<bool, Error> {
        Ok(self.advance()? && self.decode(decoder, out).map(|()| true)?)
    }
}
