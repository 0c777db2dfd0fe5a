//! Reads a log from its end, one stretch at a time.
//!
//! Each stretch is read forwards, from the key of the line before it, so that it gets the same
//! checks as in any other read.

use crate::error::{Error, InFile};
use crate::event::{EventSourced, Record};
use crate::jsonl::driver::Driver;
use crate::lines::file::OpenFile;
use crate::lines::tail::Tail;
use crate::lines::{Lines, Place};

const MIN_STRETCH: u64 = 2 << 10;
const MAX_STRETCH: u64 = 256 << 10;

pub(super) struct Backward<E> {
    file: OpenFile,
    committed: u64,
    /// Everything from this offset on has been read.
    end: u64,
    stretch: u64,
    /// Where the stretches start among plain lines, which have no keys to give their positions.
    plain_starts: Vec<Place>,
    /// What is left of the current stretch, oldest first. Only the first can be an error.
    ready: Vec<Result<Record<E>, Error>>,
}

impl<E: EventSourced> Backward<E> {
    pub(super) fn new(file: OpenFile, tail: Tail) -> Self {
        Backward {
            file,
            committed: tail.committed,
            end: tail.whole,
            stretch: MIN_STRETCH,
            plain_starts: Vec::new(),
            ready: Vec::new(),
        }
    }

    fn read_stretch(&mut self) -> Result<(), Error> {
        let start = self.stretch_start()?;
        let mut driver = Driver::new(Lines::between(&self.file, start, self.end));
        (driver.source.committed, self.end) = (self.committed, start.offset);
        loop {
            match driver.next_line() {
                Ok(true) => {
                    for event in std::mem::take(&mut driver.events) {
                        self.ready.push(Ok(driver.record(event)));
                    }
                }
                Ok(false) => return Ok(()),
                Err(error) if error.ends_reading() => return Err(error),
                // The iterator ends here, once it has given the later lines.
                Err(error) => (self.ready, self.end) = (vec![Err(error)], 0),
            }
        }
    }

    fn stretch_start(&mut self) -> Result<Place, Error> {
        let mut reach = self.stretch;
        self.stretch = MAX_STRETCH.min(reach * 2);
        while self.plain_starts.is_empty() && reach < self.end {
            match self
                .file
                .boundary_after(self.end - reach, self.end)
                .in_file(self.file.path())?
            {
                Some(boundary) => match boundary.place() {
                    Some(place) => return Ok(place),
                    None => self.find_plain_starts()?,
                },
                None => reach *= 2,
            }
        }
        Ok(self.plain_starts.pop().unwrap_or(Place::START))
    }

    /// Counts lines from the start of the file. A bad line is reported later, when its stretch is read.
    fn find_plain_starts(&mut self) -> Result<(), Error> {
        let mut lines = Lines::between(&self.file, Place::START, self.end);
        let mut last = Place::START;
        self.plain_starts.push(last);
        loop {
            match lines.advance() {
                Ok(true)
                    if lines.offset() > last.offset + MAX_STRETCH && lines.offset() < self.end =>
                {
                    last = lines.place();
                    self.plain_starts.push(last);
                }
                Ok(true) => {}
                Ok(false) => return Ok(()),
                Err(error) if error.ends_reading() => return Err(error),
                Err(_) => {}
            }
        }
    }
}

impl<E: EventSourced> Iterator for Backward<E> {
    type Item = Result<Record<E>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() && self.end > 0 {
            if let Err(error) = self.read_stretch() {
                (self.ready, self.end) = (vec![Err(error)], 0);
            }
        }
        self.ready.pop()
    }
}
