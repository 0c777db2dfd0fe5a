//! Puts a cursor on a file, and brings it back to a place that it has been.

use std::fs::File;
use std::path::Path;

use super::blocks::ByteSource;
use super::chain::{Chain, Place};
use super::convert::{Converted, FileBytes, unusual_form};
use super::cursor::Lines;
use super::file::OpenFile;
use super::tail::Tail;
use crate::error::{Error, InFile};

/// A place that one [`Lines`] can return to without losing count of lines.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub(crate) place: Place,
    newlines: u64,
}

impl Lines {
    /// The lines that `path` has now. Anything but a regular file is read as a stream.
    pub(crate) fn open(path: &Path) -> Result<Lines, Error> {
        let file = File::open(path).in_file(path)?;
        let metadata = file.metadata().in_file(path)?;
        if metadata.is_dir() {
            return Err(std::io::ErrorKind::IsADirectory.into()).in_file(path);
        }
        if !metadata.is_file() {
            return Ok(Lines::stream(file).named(path));
        }
        let file = OpenFile::new(Ok(file), path)?;
        if let Some(lines) = Lines::converted(&file)? {
            return Ok(lines);
        }
        let (file, tail) = Tail::for_reader(file)?;
        Ok(Lines::between(&file, Place::START, tail.len).ending_in(&tail))
    }

    /// All of `file` as lines, if it is [in another form](super::convert). Such a file can only be
    /// read from its start, and offsets in it count the converted bytes.
    pub(crate) fn converted(file: &OpenFile) -> Result<Option<Lines>, Error> {
        if unusual_form(file).is_none() {
            return Ok(None);
        }
        let len = file.len()?;
        let bytes = FileBytes::new(file.watched(len)?, len);
        let source = ByteSource::Converted(Converted::Unread(bytes));
        Ok(Some(Lines::new(source, Place::START).named(file.path())))
    }

    /// The lines of `file` from `start` to the offset `end`.
    pub(crate) fn between(file: &OpenFile, start: Place, end: u64) -> Lines {
        let source = ByteSource::File {
            file: file.clone(),
            next: start.offset,
            end,
        };
        Lines::new(source, start)
    }

    /// Takes from `tail` where the last whole batch ends, and whether the lines have keys. Lines
    /// without keys are not hashed, so their places have no digest.
    pub(crate) fn ending_in(mut self, tail: &Tail) -> Lines {
        self.committed = tail.committed;
        self.chain.digest = self.chain.digest.filter(|_| tail.keyed);
        self
    }

    /// Reads on to `place`, and says whether the lines up to it are those that it was taken after.
    pub(crate) fn reaches(&mut self, place: Place) -> Result<bool, Error> {
        while self.offset() < place.offset {
            match self.advance() {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) if error.ends_reading() => return Err(error),
                Err(_) if place.keyed => return Ok(false),
                // A bad plain line counts as a position, so the comparison below notices a new one.
                Err(_) => {}
            }
        }
        let reached = self.place();
        Ok((reached.position, reached.digest) == (place.position, place.digest))
    }

    /// Goes back to `mark` and reads on to the offset `end`.
    pub(crate) fn resume(&mut self, mark: Mark, end: u64) {
        self.jump(mark.place.offset, Chain::at(mark.place), mark.newlines)
            .up_to(end);
    }

    pub(crate) fn mark(&self) -> Mark {
        Mark {
            place: self.place(),
            newlines: self.newlines,
        }
    }
}
