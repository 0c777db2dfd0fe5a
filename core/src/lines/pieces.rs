//! Walks a file backwards, in the pieces that newlines and NUL bytes separate.

use std::io;

use super::blocks::BYTE_ORDER_MARK;
use super::file::OpenFile;
use super::key;
use crate::error::MAX_EVENT_LEN;

pub(super) struct Piece<'a> {
    pub(super) start: u64,
    /// Past the newline, if one ends the piece.
    pub(super) end: u64,
    /// Without surrounding whitespace.
    pub(super) text: &'a [u8],
    pub(super) terminated: bool,
    /// How many NUL bytes directly precede the piece.
    pub(super) nuls_before: u64,
}

pub(super) struct Pieces<'a> {
    file: &'a OpenFile,
    /// The walk goes back no further than this offset.
    floor: u64,
    /// The bytes from `offset` on.
    buffer: Vec<u8>,
    offset: u64,
    /// Where the next piece ends, and whether a newline is there.
    next: Option<(u64, bool)>,
}

impl<'a> Pieces<'a> {
    pub(super) fn new(file: &'a OpenFile, floor: u64, len: u64) -> Self {
        Pieces {
            file,
            floor,
            buffer: Vec::new(),
            offset: len,
            next: Some((len, false)),
        }
    }

    /// Whether the walk got as far back as the floor.
    pub(super) fn is_finished(&self) -> bool {
        self.next.is_none()
    }

    /// Gives `None` at the floor, and at a piece too long to be a line of a log.
    pub(super) fn next(&mut self) -> io::Result<Option<Piece<'_>>> {
        let Some((end, terminated)) = self.next else {
            return Ok(None);
        };
        // A run of NUL bytes may have reached back past the buffer.
        self.offset = self.offset.min(end);
        let separator = loop {
            let before = &self.buffer[..(end - self.offset) as usize];
            if let Some(index) = memchr::memrchr2(b'\n', 0, before) {
                break Some((self.offset + index as u64, before[index]));
            }
            if self.offset == self.floor {
                break None;
            }
            if before.len() > MAX_EVENT_LEN + key::MAX_LEN {
                return Ok(None);
            }
            self.extend(end)?;
        };
        let start = separator.map_or(self.floor, |(offset, _)| offset + 1);
        let nuls_before = match separator {
            Some((_, 0)) => self.nuls_before(start)?.max(1),
            _ => 0,
        };
        self.next = separator.map(|(offset, byte)| match byte {
            0 => (start - nuls_before, false),
            _ => (offset, true),
        });
        let mut text = &self.buffer[(start - self.offset) as usize..(end - self.offset) as usize];
        if start == 0 {
            text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        }
        let end = end + u64::from(terminated);
        Ok(Some(Piece {
            start,
            end,
            text: text.trim_ascii(),
            terminated,
            nuls_before,
        }))
    }

    /// Reads further back, and forgets the bytes from `end` on.
    fn extend(&mut self, end: u64) -> io::Result<()> {
        let kept = (end - self.offset) as usize;
        let more = (self.offset - self.floor).min(kept.clamp(4 << 10, 16 << 20) as u64);
        let mut buffer = vec![0; more as usize + kept];
        self.offset -= more;
        self.file
            .read_at(&mut buffer[..more as usize], self.offset)?;
        buffer[more as usize..].copy_from_slice(&self.buffer[..kept]);
        self.buffer = buffer;
        Ok(())
    }

    /// Measures a run of NUL bytes without holding it, since it can be of any length.
    fn nuls_before(&self, end: u64) -> io::Result<u64> {
        let (mut start, mut block) = (end, [0; 4 << 10]);
        while start > self.floor {
            let len = (start - self.floor).min(block.len() as u64) as usize;
            self.file.read_at(&mut block[..len], start - len as u64)?;
            let nuls = block[..len]
                .iter()
                .rev()
                .take_while(|&&byte| byte == 0)
                .count();
            start -= nuls as u64;
            if nuls < len {
                break;
            }
        }
        Ok(end - start)
    }
}
