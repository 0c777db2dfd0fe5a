//! Events from a file or a stream, one at a time.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::iter::{self, FusedIterator};

use super::driver::Driver;
use crate::codec::StoredLine;
use crate::error::Error;
use crate::event::{EventSourced, Record};
use crate::fold::IntoFold;
use crate::lines::Lines;

/// An iterator over the events in JSON Lines, from [`open`](super::open) or
/// [`from_reader`](super::from_reader). It ends after its first error.
pub struct Reader<E, R = File, F = fn(Error)>(pub(super) Driver<E, Lines<R>, Option<F>>);

impl<E: EventSourced, R: Read> Reader<E, R> {
    /// Reads on past bad lines, and gives `left_out` the error for each.
    ///
    /// Lines that are missing from a log are reported at the line after them, which is kept.
    /// An I/O error, or a file that is rewritten meanwhile, still ends the read.
    ///
    /// ```
    /// # use foldlog::jsonl;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// let text = "not JSON\n{\"type\":\"Opened\"}\n";
    /// let mut bad_lines = Vec::new();
    /// let events = jsonl::from_reader::<Till, _>(text.as_bytes())
    ///     .skip_bad_lines(|error| bad_lines.extend(error.line()))
    ///     .into_vec()?;
    /// assert_eq!((events, bad_lines), (vec![Till::Opened], vec![1]));
    /// # Ok::<(), foldlog::Error>(())
    /// ```
    pub fn skip_bad_lines<F: FnMut(Error)>(mut self, left_out: F) -> Reader<E, R, F> {
        self.0.source.options.report_unfinished = true;
        Reader(self.0.with_listener(Some(left_out)))
    }
}

impl<E: EventSourced, R: Read, F: FnMut(Error)> Reader<E, R, F> {
    /// Sets the longest line that is read, in bytes and not counting a `_log` key.
    /// The default is 64 MiB.
    #[must_use]
    pub fn max_line_len(mut self, bytes: usize) -> Self {
        self.0.source.options.max_line_len = bytes;
        self
    }

    /// Reads a log as plain lines, for one that was filtered or edited on purpose.
    /// Checksums, positions and batches go unchecked.
    #[must_use]
    pub fn ignore_log(mut self) -> Self {
        self.0.source.options.ignore_log = true;
        self
    }

    /// Keeps [`fold`](Reader::fold) and [`into_vec`](Reader::into_vec) on the calling thread,
    /// however large the file.
    #[must_use]
    pub fn one_thread(mut self) -> Self {
        self.0.one_thread = true;
        self
    }

    /// Folds the remaining events, in order, and gives the state.
    ///
    /// Kinds that the fold does not read are checked and not decoded. A large file is decoded on
    /// several threads; the steps run on this one.
    ///
    /// ```
    /// # use foldlog::Fold;
    /// # use foldlog::jsonl;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// let text = r#"{"type":"Opened"}
    ///               {"type":"Sold","cents":250}"#;
    /// let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// assert_eq!(jsonl::from_reader::<Till, _>(text.as_bytes()).fold(takings)?, 250);
    /// # Ok::<(), foldlog::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The first line that cannot be read.
    pub fn fold<T: IntoFold<E>>(self, fold: T) -> Result<T::State, Error>
    where
        E: Send,
    {
        self.0.fold(fold.into_fold())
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
        let mut all = Vec::new();
        self.0.drain(|events| all.append(events))?;
        Ok(all)
    }

    /// Gives each event with its line, position and time.
    ///
    /// ```
    /// # use foldlog::jsonl;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// let reader = jsonl::from_reader::<Till, _>(br#"{"type":"Opened"}"#.as_slice());
    /// let record = reader.records().next().unwrap()?;
    /// assert_eq!((record.event, record.position, record.time), (Till::Opened, 1, None));
    /// # Ok::<(), foldlog::Error>(())
    /// ```
    pub fn records(self) -> impl Iterator<Item = Result<Record<E>, Error>> {
        self.0
            .map_events(|driver, event| driver.line().record(event))
    }

    /// Gives the remaining lines as they are stored, each after checking that it decodes. Copy
    /// these to move events elsewhere with their old versions and undeclared fields.
    ///
    /// ```
    /// # use foldlog::jsonl;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// let text = r#"{"type":"Sold","cents":250,"clerk":7}"#;
    /// let mut lines = jsonl::from_reader::<Till, _>(text.as_bytes()).stored_lines();
    /// assert_eq!(lines.next().unwrap()?.text, text);
    /// # Ok::<(), foldlog::Error>(())
    /// ```
    pub fn stored_lines(self) -> impl Iterator<Item = Result<StoredLine<'static>, Error>> {
        let mut unread = Some(self.0).filter(|driver| !driver.has_failed());
        iter::from_fn(move || match unread.as_mut()?.next_line() {
            Ok(true) => Some(Ok(unread.as_ref()?.line().into_owned())),
            Ok(false) => None,
            Err(error) => unread.take().map(|_| Err(error)),
        })
    }
}

impl<E: EventSourced, R: Read, F: FnMut(Error)> Iterator for Reader<E, R, F> {
    type Item = Result<E, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        (!self.0.has_failed()).then(|| self.0.next_event().transpose())?
    }
}

impl<E: EventSourced, R: Read, F: FnMut(Error)> FusedIterator for Reader<E, R, F> {}

impl<E, R, F> fmt::Debug for Reader<E, R, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}
