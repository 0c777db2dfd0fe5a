//! Looks at the first bytes of a reader without consuming them.

use std::io::{self, Read};

/// No decision waits for more bytes than this.
const MAX_HEAD_LEN: usize = 64 << 10;

pub(crate) struct Peek<R> {
    reader: R,
    /// The bytes that were looked at, and how many of them have been given out since.
    head: Vec<u8>,
    given: usize,
    /// The reader has ended. A terminal would wait for more if it were asked again.
    has_ended: bool,
}

impl<R: Read> Peek<R> {
    pub(super) fn new(reader: R) -> Self {
        Peek {
            reader,
            head: Vec::new(),
            given: 0,
            has_ended: false,
        }
    }

    /// Shows `decide` more and more of the start, until it answers or there is no more to show.
    pub(super) fn decide<T>(&mut self, decide: fn(&[u8]) -> Option<T>) -> io::Result<Option<T>> {
        loop {
            let (decision, len) = (decide(&self.head), self.head.len());
            if decision.is_some() || self.has_ended || len >= MAX_HEAD_LEN {
                return Ok(decision);
            }
            self.head.resize((len + (4 << 10)).min(MAX_HEAD_LEN), 0);
            let count = read_once(&mut self.reader, &mut self.head[len..])?;
            self.head.truncate(len + count);
            self.has_ended = count == 0;
        }
    }
}

impl<R: Read> Read for Peek<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.given == self.head.len() && !self.has_ended {
            return read_once(&mut self.reader, buffer);
        }
        let count = (&self.head[self.given..]).read(buffer)?;
        self.given += count;
        Ok(count)
    }
}

/// One read that a signal does not interrupt.
fn read_once(reader: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        match reader.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}
