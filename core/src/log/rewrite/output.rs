//! Writes the lines that survive a rewrite, each at its old position.
//!
//! A line keeps the form that it had, plain or format 1, wherever that still gives its position.
//! So the lines before the first change get the same checksums as before.

use std::ops::Range;

use crate::codec;
use crate::error::{Error, ErrorKind, InFile};
use crate::event::EventSourced;
use crate::lines::file::OpenFile;
use crate::lines::key::{self, Hash, LogKey};
use crate::lines::{MAX_BATCH_LEN, Place};
use crate::log::disk::Disk;

const MAX_BUFFER: usize = 256 << 10;

pub(super) struct Output<'a> {
    disk: &'a dyn Disk,
    file: &'a OpenFile,
    /// The survivors so far of the current batch. Their keys say where it ends, so they wait for that.
    batch: Vec<Survivor>,
    texts: Vec<u8>,
    /// Finished lines that are not in the file yet.
    buffer: Vec<u8>,
    /// The end of the finished lines.
    end: Place,
}

struct Survivor {
    /// Where its JSON is in `texts`.
    text: Range<usize>,
    position: u64,
    /// The key of the line that it comes from, unless that was plain.
    old_key: Option<LogKey>,
}

impl<'a> Output<'a> {
    pub(super) fn new(disk: &'a dyn Disk, file: &'a OpenFile) -> Self {
        Output {
            disk,
            file,
            batch: Vec::new(),
            texts: Vec::new(),
            buffer: Vec::new(),
            end: Place::START,
        }
    }

    pub(super) fn push_text(&mut self, text: &str, position: u64, old_key: Option<LogKey>) {
        match self.can_be_plain(position, old_key) {
            true => self.texts.extend_from_slice(text.as_bytes()),
            false => (self.texts).extend_from_slice(key::as_object(text).as_bytes()),
        }
        self.add_survivor(position, old_key);
    }

    pub(super) fn push_event<E: EventSourced>(
        &mut self,
        event: &E,
        position: u64,
        old_key: Option<LogKey>,
    ) -> Result<(), Error> {
        codec::encode_as(event, &mut self.texts, true)?;
        self.add_survivor(position, old_key);
        if self.texts.len() + self.batch.len() * key::MAX_WRITTEN_LEN > MAX_BATCH_LEN {
            let message = format!("the new event takes its batch past {MAX_BATCH_LEN} bytes");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(())
    }

    fn add_survivor(&mut self, position: u64, old_key: Option<LogKey>) {
        let start = self.batch.last().map_or(0, |last| last.text.end);
        self.batch.push(Survivor {
            text: start..self.texts.len(),
            position,
            old_key,
        });
    }

    /// A plain line's position is a count of lines, so it must come before any gap or key.
    fn can_be_plain(&self, position: u64, old_key: Option<LogKey>) -> bool {
        old_key.is_none() && !self.end.keyed && position == self.end.position + 1
    }

    pub(super) fn end_batch(&mut self) -> Result<(), Error> {
        let last = self.batch.last().map_or(0, |last| last.position);
        for group in self.batch.chunk_by(|a, b| a.position == b.position) {
            for (line, events_here) in group.iter().zip((1..=group.len() as u64).rev()) {
                let (position, text) = (line.position, &self.texts[line.text.clone()]);
                if group.len() == 1 && self.can_be_plain(position, line.old_key) {
                    self.buffer.extend_from_slice(text);
                    self.buffer.push(b'\n');
                    self.end = Place {
                        offset: self.end.offset + text.len() as u64 + 1,
                        position,
                        digest: Hash::of_plain(text).link(self.end.digest),
                        keyed: false,
                    };
                    continue;
                }
                let needs_format_2 = group.len() > 1 || position != self.end.position + 1;
                let key = LogKey {
                    rest: last - position,
                    events_here: needs_format_2.then_some(events_here),
                    ..line.old_key.unwrap_or(new_key(position))
                };
                self.end = seal(key, text, self.end, &mut self.buffer);
            }
        }
        self.batch.clear();
        self.texts.clear();
        if self.buffer.len() > MAX_BUFFER {
            self.flush()?;
        }
        Ok(())
    }

    /// Ends the file at `position`, syncs it, and gives its end.
    pub(super) fn finish(mut self, position: u64) -> Result<Place, Error> {
        self.end_batch()?;
        if self.end.position < position {
            let placeholder = LogKey {
                events_here: Some(0),
                ..new_key(position)
            };
            self.end = seal(placeholder, b"{}", self.end, &mut self.buffer);
        }
        self.flush()?;
        self.disk.sync(self.file.file()).in_file(self.file.path())?;
        Ok(self.end)
    }

    fn flush(&mut self) -> Result<(), Error> {
        let offset = self.end.offset - self.buffer.len() as u64;
        let written = self.disk.write(self.file.file(), &self.buffer, offset);
        self.buffer.clear();
        written.in_file(self.file.path())
    }
}

/// The key of a line that had none. The whole file is synced before anyone reads it.
fn new_key(position: u64) -> LogKey {
    LogKey {
        position,
        synced: position - 1,
        ..LogKey::default()
    }
}

/// Adds the line that follows the place `before` to `buffer`, and gives the place after it.
fn seal(mut key: LogKey, object: &[u8], before: Place, buffer: &mut Vec<u8>) -> Place {
    let len = buffer.len();
    key.checksum = before.digest;
    key.checksum = key.seal(object, buffer);
    Place::after(&key, before.offset + (buffer.len() - len) as u64)
}
