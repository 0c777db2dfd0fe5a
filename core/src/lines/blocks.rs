//! Cuts input into blocks of whole lines, so that UTF-8 is checked once for many of them.

use std::io::{self, Read};
use std::mem;

use memchr::{memchr, memrchr};

use super::convert::{Converted, FileBytes, Reframer};
use super::file::OpenFile;
use super::key::{self, LogKey};
use super::line_error::NOT_UTF8;

const BLOCK: usize = 64 << 10;

/// The most that a writer puts in one batch, and that the reader of a stream holds back.
pub(crate) const MAX_BATCH_LEN: usize = 256 << 20;

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) enum ByteSource<R> {
    /// A stream has no known end, so a batch is held back until its last line arrives.
    Stream(Converted<R>),
    /// A file that is not plain lines, which can only be read like a stream.
    Converted(Converted<FileBytes>),
    /// The bytes of a file from `next` to `end`.
    File { file: OpenFile, next: u64, end: u64 },
}

impl<R: Read> ByteSource<R> {
    /// Reads once, into `buffer` from `len` on, so that a pipe's lines are seen as they arrive.
    fn read(&mut self, buffer: &mut Vec<u8>, len: usize) -> io::Result<usize> {
        let reader: &mut dyn Read = match self {
            ByteSource::File { file, next, end } => {
                let count = end.saturating_sub(*next).min(BLOCK as u64) as usize;
                buffer.resize(len + count, 0);
                file.read_block(&mut buffer[len..], *next)?;
                *next += count as u64;
                return Ok(count);
            }
            ByteSource::Stream(reader) => reader,
            ByteSource::Converted(reader) => reader,
        };
        if buffer.capacity() < len + BLOCK {
            // Doubling could ask for twice the limit on a batch.
            buffer.reserve_exact(len / 4 + BLOCK);
        }
        buffer.resize(len + BLOCK, 0);
        reader.read(&mut buffer[len..])
    }

    /// What put the events on lines, if the input has them in another way.
    #[inline]
    pub(super) fn reframer(&self) -> Option<&Reframer> {
        match self {
            ByteSource::Stream(reader) => reader.reframer(),
            ByteSource::Converted(reader) => reader.reframer(),
            ByteSource::File { .. } => None,
        }
    }

    pub(super) fn reframer_mut(&mut self) -> Option<&mut Reframer> {
        match self {
            ByteSource::Stream(reader) => reader.reframer_mut(),
            ByteSource::Converted(reader) => reader.reframer_mut(),
            ByteSource::File { .. } => None,
        }
    }
}

/// What [`Blocks::fill`] found.
#[derive(PartialEq, Eq)]
pub(super) enum Filled {
    Lines,
    /// The lines of a batch whose end never came.
    Unfinished,
    /// The first lines of a batch that is over the limit.
    BatchTooLong,
    /// The next line is over the limit. The next block starts at its newline.
    TooLong,
    /// The end of the input, inside a JSON array.
    UnclosedArray,
    End,
}

pub(super) struct Blocks<R> {
    pub(super) source: ByteSource<R>,
    pub(super) text: String,
    /// The offset of `text` in the input.
    pub(super) offset: u64,
    /// Whether [`NOT_UTF8`] has replaced any bytes in `text`.
    pub(super) patched: bool,
    /// The bytes after `text` that have been read already.
    carry: Vec<u8>,
    /// While a line that is over the limit is being passed over, the last byte that was read of it.
    skipping: Option<u8>,
    ended: bool,
}

impl<R: Read> Blocks<R> {
    pub(super) fn new(source: ByteSource<R>, offset: u64) -> Self {
        Blocks {
            source,
            text: String::new(),
            offset,
            patched: false,
            carry: Vec::new(),
            skipping: None,
            ended: false,
        }
    }

    /// Forgets what was read of a file, and takes its bytes from `start` to `stop` next.
    pub(super) fn restart(&mut self, start: u64, stop: u64) {
        if let ByteSource::File { next, end, .. } = &mut self.source {
            (*next, *end) = (start, stop);
        }
        self.text.clear();
        self.carry.clear();
        (self.offset, self.skipping, self.ended) = (start, None, false);
    }

    /// Replaces `text` with the next block. Only the last can end without a newline.
    pub(super) fn fill(&mut self, max_line_len: usize, whole_batches: bool) -> io::Result<Filled> {
        self.offset += self.text.len() as u64;
        if self.ended {
            self.text.clear();
            let is_unclosed = self
                .source
                .reframer_mut()
                .is_some_and(Reframer::take_unclosed_array);
            return Ok(if is_unclosed {
                Filled::UnclosedArray
            } else {
                Filled::End
            });
        }
        let mut buffer = mem::take(&mut self.text).into_bytes();
        if let Some(last) = self.skipping.take() {
            self.skip_line(last == 0)?;
        }
        let hold = whole_batches && !matches!(self.source, ByteSource::File { .. });
        let mut len = self.carry.len();
        // The old block's bytes stay, as overwriting them is cheaper than zeroing new ones.
        buffer.resize(buffer.len().max(len), 0);
        buffer[..len].copy_from_slice(&self.carry);

        // `whole` is the length of the whole lines in the buffer, and `searched` of what has been
        // searched for newlines.
        let (mut searched, mut whole) = (0, 0);
        let (cut, filled) = loop {
            if let Some(newline) = memrchr(b'\n', &buffer[searched..len]) {
                let held = mem::replace(&mut whole, searched + newline + 1);
                match hold.then(|| batches_len(&buffer[held..whole])) {
                    None => break (whole, Filled::Lines),
                    // Blank lines are held only inside a batch.
                    Some(0) if buffer[..whole].trim_ascii().is_empty() => {
                        break (whole, Filled::Lines);
                    }
                    Some(0) if whole > MAX_BATCH_LEN => break (whole, Filled::BatchTooLong),
                    Some(0) => {}
                    Some(batches) => break (held + batches, Filled::Lines),
                }
            }
            searched = len;
            if len - whole > max_line_len.saturating_add(key::MAX_LEN) {
                if whole > 0 {
                    break (whole, Filled::Lines);
                }
                self.offset += len as u64;
                self.carry.clear();
                self.skipping = Some(buffer[len - 1]);
                return Ok(Filled::TooLong);
            }
            match self.source.read(&mut buffer, len)? {
                0 => {
                    self.ended = true;
                    let last = LogKey::parse(buffer[whole..len].trim_ascii());
                    let held = !buffer[..whole].trim_ascii().is_empty();
                    let unfinished = hold && last.map_or(held, |(_, key)| key.rest > 0);
                    break (
                        len,
                        if unfinished {
                            Filled::Unfinished
                        } else {
                            Filled::Lines
                        },
                    );
                }
                count => len += count,
            }
        };
        self.carry.clear();
        self.carry.extend_from_slice(&buffer[cut..len]);
        buffer.truncate(cut);
        self.patched = false;
        self.text = String::from_utf8(buffer).unwrap_or_else(|error| {
            self.patched = true;
            patch(error.as_bytes())
        });
        Ok(filled)
    }

    /// Passes over the rest of a line, or only the rest of a run of NUL bytes. A file that was
    /// truncated under its writer starts with such a run, and has an intact line after it.
    fn skip_line(&mut self, in_nuls: bool) -> io::Result<()> {
        loop {
            let count = self.source.read(&mut self.carry, 0)?;
            self.carry.truncate(count);
            let end = if in_nuls {
                self.carry.iter().position(|&byte| byte != 0)
            } else {
                memchr(b'\n', &self.carry)
            };
            let skipped = end.unwrap_or(count);
            self.carry.drain(..skipped);
            self.offset += skipped as u64;
            if count == 0 || skipped < count {
                return Ok(());
            }
        }
    }
}

/// The length of `lines` without those at the end that leave a batch open.
fn batches_len(lines: &[u8]) -> usize {
    let mut len = lines.len();
    for line in lines.split_inclusive(|&byte| byte == b'\n').rev() {
        let text = line.trim_ascii();
        if !text.is_empty() && LogKey::parse(text).is_none_or(|(_, key)| key.rest == 0) {
            return len;
        }
        len -= line.len();
    }
    0
}

/// Makes text of `bytes` and keeps every offset, so that only the lines at fault are lost.
fn patch(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::from(NOT_UTF8)));
    }
    text
}
