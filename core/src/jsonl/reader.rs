//! Events from a file or a stream, one at a time.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::iter::{self, FusedIterator};
use std::time::SystemTime;

use super::error::Error;
use super::lines::Lines;
use crate::json::Decoder;
use crate::{EventSourced, IntoFold};

/// An iterator over the events in JSON Lines, from [`open`](super::open) or
/// [`from_reader`](super::from_reader). It ends after its first error.
pub struct Reader<E, R = File, F = fn(Error)> {
    lines: Lines<R>,
    decoder: Decoder<E>,
    /// What is left of the current line's events, last first.
    pending: Vec<E>,
    left_out: Option<F>,
    /// The error that ended the iteration, which a later fold must not paper over.
    failed: Option<Error>,
}

/// An event and where it was read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record<E> {
    /// The event, in today's shape.
    pub event: E,
    /// The line, counted from 1 as an editor does.
    pub line: u64,
    /// The count of stored lines up to and including this one; blank lines are not stored lines.
    /// Events that were split from one line share a position.
    pub position: u64,
    /// When a log recorded the line. A plain line has no time.
    pub time: Option<SystemTime>,
}

impl<E: EventSourced, R: Read> Reader<E, R> {
    pub(crate) fn new(lines: Lines<R>) -> Self {
        Reader {
            lines,
            decoder: Decoder::new(),
            pending: Vec::new(),
            left_out: None,
            failed: None,
        }
    }

    /// Reads on past bad lines, and gives `left_out` the error for each.
    ///
    /// Lines that are missing from a log are reported at the line after them, which is kept.
    /// An I/O error, or a file that is rewritten meanwhile, still ends the read.
    pub fn skip_bad_lines<F: FnMut(Error)>(self, left_out: F) -> Reader<E, R, F> {
        let Reader {
            mut lines,
            decoder,
            pending,
            failed,
            ..
        } = self;
        lines.options.report_unfinished = true;
        Reader {
            lines,
            decoder,
            pending,
            left_out: Some(left_out),
            failed,
        }
    }
}

impl<E: EventSourced, R: Read, F: FnMut(Error)> Reader<E, R, F> {
    /// Sets the longest line that is read, in bytes and not counting a `_log` key.
    /// The default is 64 MiB.
    #[must_use]
    pub fn max_line_len(mut self, bytes: usize) -> Self {
        self.lines.options.max_line_len = bytes;
        self
    }

    /// Reads a log as plain lines, for one that was filtered or edited on purpose.
    /// Checksums, positions and batches go unchecked.
    #[must_use]
    pub fn ignore_log(mut self) -> Self {
        self.lines.options.ignore_log = true;
        self
    }

    /// Keeps [`fold`](Reader::fold) and [`into_vec`](Reader::into_vec) on the calling thread,
    /// however large the file.
    #[must_use]
    pub fn one_thread(mut self) -> Self {
        self.lines.options.one_thread = true;
        self
    }

    /// Folds the remaining events, in order, and gives the state.
    ///
    /// Kinds that the fold does not read are checked and not decoded. A large file is decoded on
    /// several threads; the steps run on this one.
    ///
    /// # Errors
    ///
    /// The first line that cannot be read.
    pub fn fold<T: IntoFold<E>>(mut self, fold: T) -> Result<T::State, Error>
    where
        E: Send,
    {
        let fold = fold.into_fold().apply_all(&self.take_pending()?);
        let decoder = Decoder::for_fold(&fold);
        let on_error = &mut |error| excuse(&mut self.left_out, error);
        Ok(self.lines.replay(&decoder, fold, on_error)?.into_state())
    }

    /// Collects the remaining events. Unlike `collect`, it decodes a large file on several threads.
    ///
    /// # Errors
    ///
    /// The first line that cannot be read.
    pub fn into_vec(mut self) -> Result<Vec<E>, Error>
    where
        E: Send,
    {
        let events = self.take_pending()?;
        let on_error = &mut |error| excuse(&mut self.left_out, error);
        self.lines.replay(&self.decoder, events, on_error)
    }

    /// Gives each event with its line, position and time.
    pub fn records(mut self) -> impl Iterator<Item = Result<Record<E>, Error>> {
        iter::from_fn(move || {
            Some(self.next()?.map(|event| {
                let line = self.lines.line();
                Record {
                    event,
                    line: line.number,
                    position: line.position,
                    time: line.time(),
                }
            }))
        })
    }

    /// Decodes the next good line into `pending`.
    #[inline]
    fn next_line(&mut self) -> Result<Option<()>, Error> {
        while self.failed.is_none() {
            match self.lines.decode_next(&self.decoder, &mut self.pending) {
                Ok(more) => return Ok(more.then_some(())),
                Err(error) => excuse(&mut self.left_out, error)
                    .inspect_err(|e| self.failed = Some(e.clone()))?,
            }
        }
        Ok(None)
    }

    fn take_pending(&mut self) -> Result<Vec<E>, Error> {
        self.failed
            .take()
            .map_or_else(|| Ok(self.pending.drain(..).rev().collect()), Err)
    }
}

/// For `foldlog-store`: the stored JSON of each line, which decodes, without a `_log` key, and the
/// time that the key gave.
pub fn stored_lines<E: EventSourced>(
    mut reader: Reader<E>,
) -> impl Iterator<Item = Result<(String, Option<SystemTime>), Error>> {
    iter::from_fn(move || {
        reader.pending.clear();
        let read = reader.next_line().transpose()?;
        Some(read.map(|()| {
            let line = reader.lines.line();
            (line.text.to_owned(), line.time())
        }))
    })
}

fn excuse(left_out: &mut Option<impl FnMut(Error)>, error: Error) -> Result<(), Error> {
    match left_out {
        Some(left_out) if !error.ends_reading() => {
            left_out(error);
            Ok(())
        }
        _ => Err(error),
    }
}

impl<E: EventSourced, R: Read, F: FnMut(Error)> Iterator for Reader<E, R, F> {
    type Item = Result<E, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        while self.pending.is_empty() {
            if let Err(error) = self.next_line().transpose()? {
                return Some(Err(error));
            }
            self.pending.reverse();
        }
        self.pending.pop().map(Ok)
    }
}

impl<E: EventSourced, R: Read, F: FnMut(Error)> FusedIterator for Reader<E, R, F> {}

impl<E, R, F> fmt::Debug for Reader<E, R, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader")
            .field("position", &self.lines.chain.position)
            .finish_non_exhaustive()
    }
}
