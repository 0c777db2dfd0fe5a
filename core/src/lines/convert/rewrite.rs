//! Passes the bytes of a reader through a conversion, a block at a time.

use std::io::{self, Read};

pub(crate) trait Rewriter {
    /// Appends what `input` becomes. An empty `input` is the end.
    fn rewrite(&mut self, input: &[u8], out: &mut Vec<u8>);
}

pub(crate) struct Rewritten<R, T> {
    reader: R,
    /// Without one, the bytes pass through unchanged.
    pub(super) rewriter: Option<T>,
    /// The bytes that were rewritten last, and how many of them have been given out.
    out: Vec<u8>,
    given: usize,
    has_ended: bool,
}

impl<R, T> Rewritten<R, T> {
    pub(super) fn new(reader: R, rewriter: Option<T>) -> Self {
        Rewritten {
            reader,
            rewriter,
            out: Vec::new(),
            given: 0,
            has_ended: false,
        }
    }
}

impl<R: Read, T: Rewriter> Read for Rewritten<R, T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(rewriter) = &mut self.rewriter else {
            return self.reader.read(buffer);
        };
        while self.given == self.out.len() && !self.has_ended {
            let count = self.reader.read(buffer)?;
            self.out.clear();
            rewriter.rewrite(&buffer[..count], &mut self.out);
            (self.given, self.has_ended) = (0, count == 0);
        }
        let count = (&self.out[self.given..]).read(buffer)?;
        self.given += count;
        Ok(count)
    }
}
