//! The one loop from stored lines to events. Every reader of a file or a stream runs it.
//!
//! Which kinds are skipped, what becomes of a bad line, when progress is reported and whether
//! several threads decode are all decided here.

use std::io::Read;
use std::iter;
use std::ops::Range;
use std::time::{Duration, SystemTime};

use crate::codec::{Decoder, StoredLine};
use crate::error::Error;
use crate::event::{EventSourced, Record};
use crate::fold::Fold;
use crate::lines::{Lines, glued};

/// Where a [`Driver`] gets its lines.
pub(crate) trait LineSource {
    type Input: Read;

    /// Moves to the next line, or gives `false` if there is none for now.
    fn advance(&mut self) -> Result<bool, Error>;

    /// The cursor, on the line that `advance` moved to.
    fn lines(&self) -> &Lines<Self::Input>;
}

impl<R: Read> LineSource for Lines<R> {
    type Input = R;

    #[inline]
    fn advance(&mut self) -> Result<bool, Error> {
        Lines::advance(self)
    }

    fn lines(&self) -> &Self {
        self
    }
}

/// Receives what a [`Driver`] has to report besides events.
pub(crate) trait Listener {
    /// Returns the error to stop reading, or `Ok` to go on with the next line.
    fn bad_line(&mut self, error: Error) -> Result<(), Error>;

    /// Reading has reached `offset`, in bytes.
    fn progress(&mut self, _offset: u64) {}
}

/// With a function, bad lines go to it and are left out. Without one, the first ends the read.
impl<F: FnMut(Error)> Listener for Option<F> {
    fn bad_line(&mut self, error: Error) -> Result<(), Error> {
        match self {
            Some(left_out) => left_out(error),
            None => return Err(error),
        }
        Ok(())
    }
}

/// Decodes the lines of a source, and gives their events one line at a time, one record at a time,
/// or all at once to a fold.
pub(crate) struct Driver<E, S = Lines, L = Option<fn(Error)>> {
    pub(crate) source: S,
    pub(crate) listener: L,
    /// The events of the current line. [`next_event`](Driver::next_event) keeps them last first.
    pub(crate) events: Vec<E>,
    /// Lines up to this position are checked and passed over.
    pub(crate) after: u64,
    /// Reading stops at this position.
    pub(crate) until: u64,
    pub(crate) one_thread: bool,
    pub(super) decoder: Decoder<E>,
    /// While a line with several records is taken apart, where the current one is in it.
    pub(super) part: Option<Range<usize>>,
    /// The error that `next_event` ended with. Every later call gives it again.
    failed: Option<Error>,
}

impl<E: EventSourced, S> Driver<E, S> {
    pub(crate) fn new(source: S) -> Self {
        Driver {
            source,
            listener: None,
            events: Vec::new(),
            after: 0,
            until: u64::MAX,
            one_thread: false,
            decoder: Decoder::new(),
            part: None,
            failed: None,
        }
    }

    pub(crate) fn after(self, after: u64) -> Self {
        Driver { after, ..self }
    }

    pub(crate) fn with_listener<L>(self, listener: L) -> Driver<E, S, L> {
        Driver {
            listener,
            source: self.source,
            events: self.events,
            after: self.after,
            until: self.until,
            one_thread: self.one_thread,
            decoder: self.decoder,
            part: self.part,
            failed: self.failed,
        }
    }
}

impl<E: EventSourced, S: LineSource, L: Listener> Driver<E, S, L> {
    #[inline]
    pub(crate) fn position(&self) -> u64 {
        self.source.lines().position()
    }

    /// The text of the current line, or of the current record if the line has several.
    #[inline]
    pub(crate) fn text(&self) -> &str {
        text_of(self.source.lines(), self.part.as_ref())
    }

    /// The current line.
    pub(crate) fn line(&self) -> StoredLine<'_> {
        let lines = self.source.lines();
        let millis = lines
            .key()
            .filter(|key| key.time > 0)
            .map(|key| Duration::from_millis(key.time));
        StoredLine {
            time: millis.and_then(|millis| SystemTime::UNIX_EPOCH.checked_add(millis)),
            number: lines.number(),
            ..StoredLine::new(self.text(), lines.position())
        }
    }

    /// Moves to the next intact line in the range, without decoding it. After an error it can be
    /// called again, to go on with the line after.
    #[inline]
    pub(crate) fn advance(&mut self) -> Result<bool, Error> {
        if let Some(part) = &self.part {
            self.part = glued::next_record(self.source.lines().text(), part.end);
            if self.part.is_some() {
                return Ok(true);
            }
        }
        while self.position() < self.until || self.source.lines().shares_position_with_next() {
            match self.source.advance() {
                Ok(true) if self.position() <= self.after => {}
                Ok(more) => {
                    self.listener.progress(self.source.lines().offset());
                    return Ok(more && self.position() <= self.until);
                }
                Err(error) => self.bad_line(error)?,
            }
        }
        Ok(false)
    }

    /// As [`advance`](Driver::advance), and replaces `events` with those of the line.
    #[inline]
    pub(crate) fn next_line(&mut self) -> Result<bool, Error> {
        self.events.clear();
        while self.advance()? {
            let lines = self.source.lines();
            let text = text_of(lines, self.part.as_ref());
            match decode_text(lines, text, &self.decoder, &mut self.events) {
                Ok(()) => return Ok(true),
                Err(error) => self.undecodable(error)?,
            }
        }
        Ok(false)
    }

    /// Deals with the failure to decode the current [`text`](Driver::text).
    ///
    /// If that is several records, `advance` gives them next, one at a time and all at the line's
    /// position. Looking for them only now costs ordinary lines nothing.
    #[cold]
    pub(crate) fn undecodable(&mut self, error: Error) -> Result<(), Error> {
        if self.part.is_none() && glued::can_split(self.text()) {
            self.part = Some(0..0);
            return Ok(());
        }
        let error = self.source.lines().locate_in(self.text(), error);
        self.bad_line(error)
    }

    /// Lets the listener decide about a line that cannot be read, unless the input itself failed.
    #[cold]
    pub(crate) fn bad_line(&mut self, error: Error) -> Result<(), Error> {
        if error.ends_reading() {
            return Err(error);
        }
        self.listener.bad_line(error)
    }

    /// The next event. Once this has failed, it gives the same error at every call.
    #[inline]
    pub(crate) fn next_event(&mut self) -> Result<Option<E>, Error> {
        while self.events.is_empty() {
            if let Some(error) = &self.failed {
                return Err(error.clone());
            }
            match self.next_line() {
                Ok(true) => self.events.reverse(),
                Ok(false) => break,
                Err(error) => self.failed = Some(error),
            }
        }
        Ok(self.events.pop())
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.failed.is_some()
    }

    /// The record of an event of the current line. It has no line number, since reading may have
    /// begun in the middle of the file.
    pub(crate) fn record(&self, event: E) -> Record<E> {
        Record {
            line: 0,
            ..self.line().record(event)
        }
    }

    /// Iterates over what `make` makes of each event, up to and including the first error.
    pub(crate) fn map_events<T>(
        mut self,
        make: impl Fn(&Self, E) -> T,
    ) -> impl Iterator<Item = Result<T, Error>> {
        iter::from_fn(move || {
            let event = (!self.has_failed()).then(|| self.next_event().transpose())??;
            Some(event.map(|event| make(&self, event)))
        })
    }
}

impl<E: EventSourced + Send, R: Read, L: Listener> Driver<E, Lines<R>, L> {
    /// Feeds `fold` the remaining events. Kinds that it does not read are checked and not decoded.
    pub(crate) fn fold<T>(mut self, mut fold: Fold<E, T>) -> Result<T, Error> {
        self.feed(&mut fold)?;
        Ok(fold.into_state())
    }

    /// As [`fold`](Driver::fold), for a caller that then asks the cursor where it stopped.
    pub(crate) fn feed<T>(&mut self, fold: &mut Fold<E, T>) -> Result<(), Error> {
        self.decoder = Decoder::for_fold(fold);
        self.drain(|events| fold.extend_from_slice(events))
    }

    /// Gives `sink` the remaining events, in order and some at a time. Those that it leaves in the
    /// vector are dropped.
    pub(crate) fn drain(&mut self, mut sink: impl FnMut(&mut Vec<E>)) -> Result<(), Error> {
        if let Some(error) = self.failed.take() {
            return Err(error);
        }
        self.events.reverse();
        sink(&mut self.events);
        self.drain_in_parallel(&mut sink)?;
        self.drain_here(&mut sink)
    }

    pub(super) fn drain_here(&mut self, sink: &mut impl FnMut(&mut Vec<E>)) -> Result<(), Error> {
        while self.next_line()? {
            if !self.events.is_empty() {
                sink(&mut self.events);
            }
        }
        Ok(())
    }
}

/// Pushes the events of the line that `lines` is on.
#[inline]
pub(crate) fn decode<E: EventSourced>(
    lines: &Lines<impl Read>,
    decoder: &Decoder<E>,
    out: &mut Vec<E>,
) -> Result<(), Error> {
    decode_text(lines, lines.text(), decoder, out).map_err(|error| lines.locate(error))
}

#[inline]
fn decode_text<E: EventSourced>(
    lines: &Lines<impl Read>,
    text: &str,
    decoder: &Decoder<E>,
    out: &mut Vec<E>,
) -> Result<(), Error> {
    if lines.is_checksummed() {
        decoder.decode_checksummed(text, out)
    } else {
        decoder.decode(text, out)
    }
}

#[inline]
fn text_of<'a>(lines: &'a Lines<impl Read>, part: Option<&Range<usize>>) -> &'a str {
    match part {
        Some(part) => &lines.text()[part.clone()],
        None => lines.text(),
    }
}
