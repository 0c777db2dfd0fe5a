//! The cursor that splits input into lines and checks each, without decoding it.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::blocks::{BYTE_ORDER_MARK, Blocks, ByteSource, Filled};
use super::chain::{Chain, Place};
use super::convert::Converted;
use super::key::LogKey;
use super::line_error::{LineError, is_cut_short};
use crate::error::{Error, ErrorKind, MAX_EVENT_LEN};

#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub(crate) max_line_len: usize,
    /// Strip `_log` keys without checking them.
    pub(crate) ignore_log: bool,
    /// Give an error for each line of an unfinished batch, in place of passing over it.
    pub(crate) report_unfinished: bool,
}

/// A cursor over the lines of a file or a stream: [`advance`](Lines::advance), then look.
///
/// Unless an error [ends reading](Error::ends_reading), it goes on and gives every sound line.
pub(crate) struct Lines<R = File> {
    pub(crate) options: Options,
    pub(super) blocks: Blocks<R>,
    pub(super) chain: Chain,
    path: Option<PathBuf>,
    /// Lines from this offset on are checked and not given, as their batch is unfinished.
    pub(crate) committed: u64,
    /// The batch at `committed` was reported as too long. Its lines are left out until it ends.
    in_long_batch: bool,
    /// Where the next line starts in the block.
    next: usize,
    /// How many newlines have been passed since reading began.
    pub(super) newlines: u64,
    /// The offset at which reading began. The lines before it are counted, into `lines_before`,
    /// only if an error needs a line number.
    pub(super) uncounted: u64,
    lines_before: std::sync::OnceLock<u64>,
    /// The number of the current line, and where it is in the block without its whitespace.
    number: u64,
    span: Range<usize>,
    /// The length of the current line's key, which the next line's most likely shares.
    key_len: Option<usize>,
    /// The current line with its key taken out, which is quicker than parsing past the key.
    unkeyed: String,
}

impl<R: Read> Lines<R> {
    pub(crate) fn stream(reader: R) -> Self {
        Lines::new(ByteSource::Stream(Converted::Unread(reader)), Place::START)
    }

    /// Gives the errors of a stream the path of its file.
    pub(super) fn named(mut self, path: &Path) -> Self {
        self.path = Some(path.to_owned());
        self
    }

    pub(super) fn new(source: ByteSource<R>, start: Place) -> Self {
        Lines {
            options: Options {
                max_line_len: MAX_EVENT_LEN,
                ignore_log: false,
                report_unfinished: false,
            },
            blocks: Blocks::new(source, start.offset),
            chain: Chain::at(start),
            path: None,
            committed: u64::MAX,
            in_long_batch: false,
            next: 0,
            newlines: 0,
            uncounted: start.offset,
            lines_before: std::sync::OnceLock::new(),
            number: 0,
            span: 0..0,
            key_len: None,
            unkeyed: String::new(),
        }
    }

    /// Goes to `offset`, with nothing to read until [`up_to`](Lines::up_to) says how far.
    pub(super) fn jump(&mut self, offset: u64, chain: Chain, newlines: u64) -> &mut Self {
        self.blocks.restart(offset, offset);
        (self.next, self.chain, self.newlines) = (0, chain, newlines);
        // `chain` may come from a key that has not been verified. Without `key_len`, the next line
        // gets the full check, which compares its position with that of `chain`.
        self.key_len = None;
        self
    }

    /// Reads on from the current line to the offset `end`.
    pub(crate) fn up_to(&mut self, end: u64) -> &mut Self {
        self.blocks.restart(self.offset(), end);
        self.next = 0;
        self
    }

    /// Moves to the next stored line, or gives `false` at the end.
    #[inline]
    pub(crate) fn advance(&mut self) -> Result<bool, Error> {
        while self.advance_unchecked()? {
            match self.check(self.is_terminated()) {
                Ok(true) => {}
                Ok(false) => continue,
                Err(error) => {
                    if let LineError::Gap { .. } = error {
                        // What is wrong lies before this line, which is read again and kept.
                        (self.next, self.newlines) = (self.span.start, self.number - 1);
                    }
                    return Err(self.line_error(&error));
                }
            }
            if self.blocks.offset + (self.span.start as u64) < self.committed
                || self.options.ignore_log
            {
                return Ok(true);
            }
            self.pass_over()?;
        }
        Ok(false)
    }

    /// Moves to the next line that is not blank, whatever it holds.
    #[inline]
    pub(crate) fn advance_unchecked(&mut self) -> Result<bool, Error> {
        loop {
            if self.next == self.blocks.text.len() {
                if self.fill()? {
                    continue;
                }
                return Ok(false);
            }
            let start = self.next;
            let rest = &self.blocks.text.as_bytes()[start..];
            let newline = memchr::memchr(b'\n', rest);
            let untrimmed = rest[..newline.unwrap_or(rest.len())].trim_ascii_end();
            let line = untrimmed.trim_ascii_start();
            self.span = start + untrimmed.len() - line.len()..start + untrimmed.len();
            self.next += newline.map_or(rest.len(), |newline| newline + 1);
            self.number = self.newlines + 1;
            self.newlines += u64::from(newline.is_some());
            if !line.is_empty() {
                return Ok(true);
            }
        }
    }

    /// Whether a newline ends the current line.
    #[inline]
    pub(crate) fn is_terminated(&self) -> bool {
        self.newlines == self.number
    }

    /// Leaves out the current line, whose batch is unfinished or too long.
    #[cold]
    fn pass_over(&mut self) -> Result<(), Error> {
        if self.in_long_batch {
            if self.key().is_none_or(|key| key.rest == 0) {
                (self.in_long_batch, self.committed) = (false, u64::MAX);
            }
        } else if self.options.report_unfinished || self.key_len.is_none() {
            let error = LineError::of_bytes(self.text().as_bytes());
            return Err(self.line_error(&error.unwrap_or(LineError::Unfinished)));
        }
        Ok(())
    }

    /// Gives `false` for a sound line that is only a [placeholder](LogKey::is_placeholder).
    /// Checks the current line, and takes its key off.
    #[inline]
    fn check(&mut self, terminated: bool) -> Result<bool, LineError> {
        let line = &self.blocks.text.as_bytes()[self.span.clone()];
        let usual = terminated && !self.blocks.patched && line.len() <= self.options.max_line_len;
        if !(usual && self.chain.admit_usual(line, self.key_len))
            && !self.check_in_full(terminated)?
        {
            return Ok(false);
        }
        if let Some(key_len) = self.key_len {
            self.unkeyed.clear();
            self.unkeyed
                .push_str(&self.blocks.text[self.span.start..self.span.end - key_len]);
            self.unkeyed.push('}');
        }
        Ok(true)
    }

    #[inline(never)]
    fn check_in_full(&mut self, terminated: bool) -> Result<bool, LineError> {
        let line = &self.blocks.text.as_bytes()[self.span.clone()];
        let (body, key) = LogKey::parse(line).unzip();
        self.key_len = None;
        if body.map_or(line.len(), |body| body + 1) > self.options.max_line_len {
            return Err(self
                .chain
                .reject(LineError::TooLong(self.options.max_line_len)));
        }
        if !terminated && key.is_none() && is_cut_short(line) {
            return Err(self.chain.reject(LineError::CutShort));
        }
        if self.blocks.patched
            && let Some(error) = LineError::of_bytes(line)
        {
            return Err(self.chain.reject(error));
        }
        let is_stored = key.is_none_or(|key| !key.is_placeholder());
        if self.options.ignore_log {
            self.chain.position += u64::from(is_stored);
        } else {
            let admitted = self.chain.admit(line, key.as_ref());
            admitted.map_err(|error| error.more_exactly(&self.blocks.text[self.span.clone()]))?;
        }
        self.key_len = body.map(|body| line.len() - body).filter(|_| is_stored);
        Ok(is_stored)
    }

    /// Reads the next block, or gives `false` at the end.
    #[cold]
    fn fill(&mut self) -> Result<bool, Error> {
        let Options {
            max_line_len,
            ignore_log,
            ..
        } = self.options;
        self.next = 0;
        self.number = self.newlines + 1;
        if let Some(reframer) = self.blocks.source.reframer_mut() {
            reframer.forget(self.newlines);
        }
        match self.blocks.fill(max_line_len, !ignore_log) {
            Ok(Filled::Lines) => {}
            Ok(Filled::Unfinished) => self.committed = self.blocks.offset,
            Ok(Filled::BatchTooLong) if self.in_long_batch => {}
            Ok(Filled::BatchTooLong) => {
                (self.in_long_batch, self.committed) = (true, self.blocks.offset);
                return Err(self.line_error(&LineError::BatchTooLong));
            }
            Ok(Filled::UnclosedArray) => return Err(self.line_error(&LineError::UnclosedArray)),
            Ok(Filled::End) => return Ok(false),
            Ok(Filled::TooLong) => {
                let error = self.chain.reject(LineError::TooLong(max_line_len));
                return Err(self.line_error(&error));
            }
            Err(error) => return Err(self.on_line(self.number(), Error::io(error))),
        }
        if self.blocks.offset == 0 && self.blocks.text.as_bytes().starts_with(BYTE_ORDER_MARK) {
            self.next = BYTE_ORDER_MARK.len();
        }
        Ok(true)
    }

    /// The count of stored lines up to and including the current one.
    #[inline]
    pub(crate) fn position(&self) -> u64 {
        self.chain.position
    }

    /// The number of the current line, from 1 at the place where reading began.
    pub(crate) fn number(&self) -> u64 {
        let reframer = self.blocks.source.reframer();
        reframer.map_or(self.number, |reframer| reframer.input_line(self.number))
    }

    /// The current line's `_log` key.
    pub(crate) fn key(&self) -> Option<LogKey> {
        self.key_len?;
        LogKey::parse(self.blocks.text.as_bytes().get(self.span.clone())?).map(|(_, key)| key)
    }

    /// Whether the next line has the same position, as the parts of a line that a rewrite split do.
    pub(crate) fn shares_position_with_next(&self) -> bool {
        self.key()
            .is_some_and(|key| key.shares_position_with_next())
    }

    /// The current line without its key. Its syntax is unchecked, unless it has a checksum.
    #[inline]
    pub(crate) fn text(&self) -> &str {
        match self.key_len {
            Some(_) => &self.unkeyed,
            None => &self.blocks.text[self.span.clone()],
        }
    }

    #[inline]
    pub(crate) fn is_checksummed(&self) -> bool {
        self.key_len.is_some() && !self.options.ignore_log
    }

    /// The offset just past the current line.
    pub(crate) fn offset(&self) -> u64 {
        self.blocks.offset + self.next as u64
    }

    /// The place just past the current line. See [`Lines::ending_in`] about its digest.
    pub(crate) fn place(&self) -> Place {
        let Chain {
            position,
            digest,
            keyed,
            ..
        } = self.chain;
        Place {
            offset: self.offset(),
            position,
            digest: digest.unwrap_or_default(),
            keyed,
        }
    }

    /// Turns a failure to decode the current line into a located error.
    #[cold]
    pub(crate) fn locate(&self, error: Error) -> Error {
        self.locate_in(self.text(), error)
    }

    /// As [`locate`](Lines::locate), for a failure to decode `text`, which is part of the line.
    #[cold]
    pub(crate) fn locate_in(&self, text: &str, error: Error) -> Error {
        let unreadable = matches!(
            error.kind(),
            ErrorKind::Damage | ErrorKind::CutOff | ErrorKind::WrongShape
        );
        match unreadable.then(|| LineError::of_text(text)).flatten() {
            Some(cause) => self.line_error(&cause),
            None => self.on_line(self.number(), error),
        }
    }

    #[cold]
    pub(crate) fn line_error(&self, error: &LineError) -> Error {
        self.on_line(self.number(), Error::new(error.kind(), error))
    }

    /// Gives `error` the path, and the line whose [`number`](Lines::number) was `number`.
    pub(crate) fn on_line(&self, number: u64, error: Error) -> Error {
        let ByteSource::File { file, .. } = &self.blocks.source else {
            let error = error.on_line(number);
            return match &self.path {
                Some(path) => error.in_file(path),
                None => error,
            };
        };
        let error = error.in_file(file.path());
        let before = self.lines_before.get().copied();
        match before.or_else(|| file.newlines_before(self.uncounted).ok()) {
            Some(before) => error.on_line(self.lines_before.get_or_init(|| before) + number),
            None => error,
        }
    }
}
