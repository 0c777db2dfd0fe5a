//! Watches a file for new lines.

use std::iter::FusedIterator;
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use super::identity::Identity;
use crate::error::{Error, InFile};
use crate::event::{EventSourced, Record};
use crate::jsonl::driver::{Driver, LineSource};
use crate::lines::changes::Stamp;
use crate::lines::convert::require_plain;
use crate::lines::file::OpenFile;
use crate::lines::tail::Tail;
use crate::lines::unfinished::end_of_whole_lines;
use crate::lines::{Lines, Mark, Place};

const MIN_PAUSE: Duration = Duration::from_micros(200);
const MAX_PAUSE: Duration = Duration::from_millis(25);

/// The lines of a growing file, in whole batches.
pub(crate) struct Follower {
    file: OpenFile,
    identity: Identity,
    lines: Lines,
    start: Place,
    /// Just past the last line that was given.
    given: Mark,
    /// The file as it was when the lines up to `given` were last found unchanged.
    stamp: Option<Stamp>,
    /// The offset just past the last bad line that was reported. Looking again meets it again.
    reported: Option<u64>,
    /// A last line of plain text is left until its newline comes, so that it is skipped as a whole.
    waits_for_text: bool,
}

impl Follower {
    pub(crate) fn new(file: OpenFile, start: Place) -> Result<Follower, Error> {
        require_plain(&file, "followed")?;
        let lines = Lines::between(&file, start, start.offset);
        Ok(Follower {
            identity: Identity::of(&file)?,
            start,
            given: lines.mark(),
            stamp: None,
            reported: None,
            waits_for_text: false,
            file,
            lines,
        })
    }

    /// Checks that the lines that were given are still there, and lets `lines` read any new ones.
    fn look_again(&mut self) -> Result<(), Error> {
        let (file, given) = (&self.file, self.given.place);
        let stamp = Stamp::of(file).in_file(file.path())?;
        let mut tail = Tail::find(file, stamp.len, given.offset).in_file(file.path())?;
        if self.waits_for_text {
            tail.committed = end_of_whole_lines(file, &tail, given.offset).in_file(file.path())?;
        }
        if tail.committed <= self.lines.offset() && self.identity.len_at_path()?.is_none() {
            return Err(file.changed("the file was deleted or replaced while it was followed"));
        }
        if self.is_known_intact(stamp).in_file(file.path())? {
            self.lines.resume(self.given, tail.committed);
        } else {
            let file = match tail.keyed || given.keyed {
                true => file.unwatched(),
                false => file.watched(u64::MAX)?,
            };
            let mut lines = Lines::between(&file, self.start, tail.committed);
            if stamp.len < given.offset || !lines.reaches(given)? {
                return Err(file.changed(format_args!(
                    "the file was cut or rewritten after position {} had been read",
                    given.position
                )));
            }
            (self.given, self.lines) = (lines.mark(), lines);
        }
        self.stamp = Some(stamp);
        Ok(())
    }

    /// Moves to the next line, past any bad ones that were reported already.
    fn advance_past_reported(&mut self) -> Result<bool, Error> {
        loop {
            match self.lines.advance() {
                Err(error)
                    if !error.ends_reading() && Some(self.lines.offset()) <= self.reported => {}
                found => return found,
            }
        }
    }

    /// Whether the lines that were given can be trusted without being read again.
    fn is_known_intact(&self, now: Stamp) -> io::Result<bool> {
        let (given, Some(before)) = (self.given.place, self.stamp) else {
            return Ok(false);
        };
        if !given.keyed {
            return Ok(now.is_unchanged_since(before));
        }
        // In a log, one line's checksum covers all the lines before it. They are read again only
        // after a change that was not an append.
        let is_edited = now.len == before.len && now.changed != before.changed;
        Ok(!is_edited
            && now.len >= given.offset
            && self.file.boundary_at(given.offset)?.place() == Some(given))
    }
}

impl LineSource for Follower {
    type Input = std::fs::File;

    fn advance(&mut self) -> Result<bool, Error> {
        let mut found = self.advance_past_reported();
        // Look again after the last line, since the file may have grown. Do so after an error too,
        // since that may come from an append that failed and was being cut off.
        for attempt in 0..3 {
            if matches!(found, Ok(true)) || attempt > 0 && found.is_ok() {
                break;
            }
            found = self
                .look_again()
                .and_then(|()| self.advance_past_reported());
        }
        match found {
            Ok(true) => self.given = self.lines.mark(),
            Ok(false) => {}
            Err(_) => self.reported = Some(self.lines.offset()),
        }
        found
    }

    fn lines(&self) -> &Lines {
        &self.lines
    }
}

/// The events of a log as they are appended, from [`History::follow`](super::History::follow).
///
/// As an iterator it blocks until the next event, and ends only after an error. The kind
/// [`FileChanged`](crate::ErrorKind::FileChanged) says that the file was deleted or replaced, or
/// that a line which was delivered has changed or is gone, as it is when its append then fails.
pub struct Follow<E, F = fn(Error)>(pub(super) Driver<E, Follower, Option<F>>);

impl<E: EventSourced> Follow<E> {
    /// Follows on past bad lines, and gives `left_out` the error for each, once.
    ///
    /// An I/O error, or a file that is replaced or rewritten, still ends the following.
    pub fn skip_bad_lines<F: FnMut(Error)>(mut self, left_out: F) -> Follow<E, F> {
        self.0.source.waits_for_text = true;
        Follow(self.0.with_listener(Some(left_out)))
    }
}

impl<E: EventSourced, F: FnMut(Error)> Follow<E, F> {
    /// Gives the next event, or `None` if none comes within `timeout`. Zero does not wait.
    ///
    /// # Errors
    ///
    /// A line cannot be read, or the file has changed. Every later call fails the same way.
    pub fn next_timeout(&mut self, timeout: Duration) -> Result<Option<Record<E>>, Error> {
        let (mut idle_since, mut pause) = (None, MIN_PAUSE);
        loop {
            if let Some(event) = self.0.next_event()? {
                return Ok(Some(self.0.record(event)));
            }
            let idle = idle_since.get_or_insert_with(Instant::now).elapsed();
            if idle >= timeout {
                return Ok(None);
            }
            thread::sleep(pause.min(timeout - idle));
            pause = MAX_PAUSE.min(pause * 2);
        }
    }
}

impl<E: EventSourced, F: FnMut(Error)> Iterator for Follow<E, F> {
    type Item = Result<Record<E>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.0.has_failed()).then(|| self.next_timeout(Duration::MAX).transpose())?
    }
}

impl<E: EventSourced, F: FnMut(Error)> FusedIterator for Follow<E, F> {}

impl<E, F> fmt::Debug for Follow<E, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Follow")
            .field("path", &self.0.source.file.path())
            .finish_non_exhaustive()
    }
}
