//! Reads a log from its end, one stretch at a time.
//!
//! Each stretch is read forwards, from the key of the line before it, so that it gets the same
//! checks as in any other read.

use super::stored::{Stored, Unpacker};
use crate::EventSourced;
use crate::jsonl::file::Shared;
use crate::jsonl::tail::Tail;
use crate::jsonl::{Error, InFile, Lines, Place};

const MIN_STRETCH: u64 = 2 << 10;
const MAX_STRETCH: u64 = 256 << 10;

pub(super) struct Backward<E> {
    file: Shared,
    committed: u64,
    /// Everything from this offset on has been read.
    end: u64,
    stretch: u64,
    /// Places in order, from a pass over lines that have no keys to start from.
    landmarks: Vec<Place>,
    unpacker: Unpacker<E>,
    /// The last error in the stretch. The unpacker holds only what follows it.
    error: Option<Error>,
}

impl<E: EventSourced> Backward<E> {
    pub(super) fn new(file: Shared, tail: Tail) -> Self {
        Backward {
            file,
            committed: tail.committed,
            end: tail.whole,
            stretch: MIN_STRETCH,
            landmarks: Vec::new(),
            unpacker: Unpacker::after(0),
            error: None,
        }
    }

    fn read_stretch(&mut self) -> Result<(), Error> {
        let start = self.stretch_start()?;
        let mut lines = Lines::between(&self.file, start, self.end).committed(self.committed);
        self.end = start.offset;
        loop {
            match lines
                .advance()
                .and_then(|more| more.then(|| self.unpacker.unpack(&lines)).transpose())
            {
                Ok(Some(())) => {}
                Ok(None) => return Ok(()),
                Err(error) => {
                    self.unpacker.ready.clear();
                    self.error = Some(fatal(error)?);
                }
            }
        }
    }

    fn stretch_start(&mut self) -> Result<Place, Error> {
        let mut reach = self.stretch;
        self.stretch = MAX_STRETCH.min(reach * 2);
        while self.landmarks.is_empty() && reach < self.end {
            match self
                .file
                .boundary_after(self.end - reach, self.end)
                .in_file(self.file.path())?
            {
                Some(boundary) => match boundary.place() {
                    Some(place) => return Ok(place),
                    None => self.survey()?,
                },
                None => reach *= 2,
            }
        }
        Ok(self.landmarks.pop().unwrap_or(Place::START))
    }

    /// Counts lines from the start of the file. Errors are met again on the way back.
    fn survey(&mut self) -> Result<(), Error> {
        let mut lines = Lines::between(&self.file, Place::START, self.end);
        let mut last = Place::START;
        self.landmarks.push(last);
        loop {
            match lines.advance() {
                Ok(true)
                    if lines.offset() > last.offset + MAX_STRETCH && lines.offset() < self.end =>
                {
                    last = lines.place();
                    self.landmarks.push(last);
                }
                Ok(true) => {}
                Ok(false) => return Ok(()),
                Err(error) => drop(fatal(error)?),
            }
        }
    }
}

/// Gives `Err` if no more lines can be read after `error`.
fn fatal(error: Error) -> Result<Error, Error> {
    if error.ends_reading() {
        Err(error)
    } else {
        Ok(error)
    }
}

impl<E: EventSourced> Iterator for Backward<E> {
    type Item = Result<Stored<E>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(stored) = self.unpacker.ready.pop_back() {
                return Some(Ok(stored));
            }
            if let Some(error) = self.error.take() {
                self.end = 0;
                return Some(Err(error));
            }
            if self.end == 0 {
                return None;
            }
            if let Err(error) = self.read_stretch() {
                self.unpacker.ready.clear();
                self.error = Some(error);
            }
        }
    }
}
