//! Cuts a file into chunks of lines that can be read in any order, and joins them up again.
//!
//! A line can only be verified against the line before it. So a chunk is read on a guess: that the
//! key of the line before it is intact. The cursor that goes through the file in order then
//! [skips](Lines::skip) each chunk whose guess was right, and reads any other itself.

use std::io::{self, Read};
use std::ops::Range;

use super::blocks::ByteSource;
use super::chain::{Chain, Place};
use super::cursor::{Lines, Options};
use super::file::OpenFile;

const CHUNK_LEN: u64 = 256 << 10;
/// A longer chunk ends in a very long line. The calling thread reads it, so that no more than one
/// such line is in memory.
const MAX_CHUNK_LEN: u64 = 16 * CHUNK_LEN;

/// The part of a file that a cursor has still to read.
pub(crate) struct Chunks {
    file: OpenFile,
    range: Range<u64>,
    options: Options,
    /// The offset at which the cursor would stop, which may be past an unfinished batch.
    pub(crate) end: u64,
}

/// A chunk that was read without an error.
pub(crate) struct Chunk {
    pub(crate) range: Range<u64>,
    /// What the chunk was assumed to follow, and what the line after it must follow.
    before: Chain,
    after: Chain,
    newlines: u64,
}

impl Chunks {
    /// Gives `None` for a stream, and for a cursor that holds lines which it has not given yet.
    pub(crate) fn left_of(lines: &Lines<impl Read>) -> Option<Chunks> {
        let ByteSource::File { file, next, end } = &lines.blocks.source else {
            return None;
        };
        (*next == lines.offset()).then(|| Chunks {
            file: file.clone(),
            range: *next..lines.committed.min(*end),
            options: lines.options,
            end: *end,
        })
    }

    pub(crate) fn count(&self) -> usize {
        let len = self.range.end.saturating_sub(self.range.start);
        len.div_ceil(CHUNK_LEN) as usize
    }

    /// A cursor for one thread to [`read`](Chunks::read) chunks with.
    pub(crate) fn cursor(&self) -> Lines {
        let mut lines = Lines::between(&self.file, Place::START, 0);
        lines.options = self.options;
        lines
    }

    /// Puts `lines` on the lines that start in chunk `index`, and has `read` go through them all.
    /// Gives `None` if that fails, or if the chunk has no lines or is too long.
    pub(crate) fn read(
        &self,
        index: usize,
        lines: &mut Lines,
        read: impl FnOnce(&mut Lines) -> Option<()>,
    ) -> Option<Chunk> {
        let (range, before) = self.bounds(index).ok()??;
        (range.end - range.start <= MAX_CHUNK_LEN).then_some(())?;
        read(lines.jump(range.start, before, 0).up_to(range.end))?;
        Some(Chunk {
            range,
            before,
            after: lines.chain,
            newlines: lines.newlines,
        })
    }

    /// The bytes of the lines that start in chunk `index`, and what the first claims to follow.
    fn bounds(&self, index: usize) -> io::Result<Option<(Range<u64>, Chain)>> {
        let from = self.range.start + index as u64 * CHUNK_LEN;
        let to = from + CHUNK_LEN;
        let first = match index {
            0 => Some(self.file.boundary_at(from)?),
            _ => self.file.boundary_after(from, self.range.end.min(to + 1))?,
        };
        let Some(first) = first else {
            return Ok(None);
        };
        let end = self.file.boundary_after(to, self.range.end)?;
        let range = first.offset..end.map_or(self.range.end, |end| end.offset);
        let place = first.place().filter(|_| !self.options.ignore_log);
        Ok(Some((range, place.map_or(Chain::PLAIN, Chain::at))))
    }
}

impl<R: Read> Lines<R> {
    /// Moves past `chunk`, if it starts here and reading it from here would give the same lines.
    pub(crate) fn skip(&mut self, chunk: &Chunk) -> bool {
        let (offset, chain, newlines) = (self.offset(), self.chain, self.newlines);
        if chunk.range.start != offset {
            return false;
        }
        if self.options.ignore_log || chain.digest.is_none() && !chunk.after.keyed {
            // No line has a key to check, so the chunk only adds to the count.
            let position = chain.position + chunk.after.position;
            let after = Chain { position, ..chain };
            self.jump(chunk.range.end, after, newlines + chunk.newlines);
            return true;
        }
        if chunk.before == chain {
            self.jump(chunk.range.end, chunk.after, newlines + chunk.newlines);
            return true;
        }
        // The guess was wrong, or these are plain lines whose digest is needed. That can only be
        // taken in order, so the lines are checked again here. Their events are still good.
        self.up_to(chunk.range.end);
        loop {
            match self.advance() {
                Ok(true) => {}
                Ok(false) => return true,
                Err(_) => {
                    self.jump(offset, chain, newlines);
                    return false;
                }
            }
        }
    }
}
