//! Verified lines, not yet decoded. Every reader of a file is built on these.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::blocks::{BYTE_ORDER_MARK, Blocks, Filled, Source};
use super::chain::{Chain, Place};
use super::error::Error;
use super::file::Shared;
use super::flaw::{Flaw, is_cut_short};
use super::key::Key;
use crate::json::{self, Decoder};
use crate::{ErrorKind, EventSourced};

#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub(crate) max_line_len: usize,
    /// Strip `_log` keys without checking them.
    pub(crate) ignore_log: bool,
    /// Give an error for each line of an unfinished batch, in place of passing over it.
    pub(crate) report_unfinished: bool,
    pub(crate) one_thread: bool,
}

/// One stored line.
pub(crate) struct Line<'a> {
    /// The event's JSON, without the `_log` key. Unless `checksummed`, its syntax is unchecked.
    pub(crate) text: &'a str,
    /// From 1, at the place where reading began.
    pub(crate) number: u64,
    pub(crate) position: u64,
    /// Milliseconds since the Unix epoch, if the line has a key.
    pub(crate) millis: Option<u64>,
    pub(crate) checksummed: bool,
}

impl Line<'_> {
    pub(crate) fn time(&self) -> Option<SystemTime> {
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(self.millis?))
    }
}

/// A place that one [`Lines`] can return to without losing count of lines.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub(crate) place: Place,
    newlines: u64,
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
    pub(super) committed: u64,
    /// The batch at `committed` was reported as too long, and lines are given again after it.
    in_long_batch: bool,
    /// Where the next line starts in the block.
    next: usize,
    pub(super) newlines: u64,
    /// The bytes before the start, whose lines are counted only if an error needs a number.
    pub(super) uncounted: u64,
    lines_before: std::sync::OnceLock<u64>,
    number: u64,
    span: Range<usize>,
    /// The length of the current line's key, which the next line's most likely shares.
    key_len: Option<usize>,
    /// The current line with its key taken out, which is quicker than parsing past the key.
    unkeyed: String,
}

impl Lines {
    /// The lines of `file` from `start` to the offset `end`.
    pub(crate) fn between(file: &Shared, start: Place, end: u64) -> Lines {
        let source = Source::File {
            file: file.clone(),
            next: start.offset,
            end,
        };
        Lines::new(source, start)
    }

    pub(crate) fn committed(self, committed: u64) -> Lines {
        Lines { committed, ..self }
    }

    /// Says whether a key is expected. If none is, lines are not hashed and places have no digest.
    pub(crate) fn keyed(mut self, keyed: bool) -> Lines {
        self.chain.digest = self.chain.digest.filter(|_| keyed);
        self
    }

    /// Reads on to `place`, and says whether the lines up to it are those that it was taken after.
    pub(crate) fn reaches(&mut self, place: Place) -> Result<bool, Error> {
        while self.offset() < place.offset {
            match self.advance() {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) if error.ends_reading() => return Err(error),
                Err(_) => return Ok(false),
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

    /// Goes to `offset`, with nothing to read until [`up_to`](Lines::up_to) says how far.
    pub(super) fn jump(&mut self, offset: u64, chain: Chain, newlines: u64) -> &mut Lines {
        self.blocks.restart(offset, offset);
        (self.next, self.chain, self.newlines) = (0, chain, newlines);
        // The position in `chain` may be a claim, which only the next line's own can test.
        self.key_len = None;
        self
    }

    /// Reads on from the current line to the offset `end`.
    pub(super) fn up_to(&mut self, end: u64) -> &mut Lines {
        self.blocks.restart(self.offset(), end);
        self.next = 0;
        self
    }
}

impl<R: Read> Lines<R> {
    pub(crate) fn stream(reader: R) -> Self {
        Lines::new(Source::Stream(reader), Place::START)
    }

    /// Gives a stream's errors a path.
    pub(super) fn named(self, path: &Path) -> Self {
        Lines {
            path: Some(path.to_owned()),
            ..self
        }
    }

    fn new(source: Source<R>, start: Place) -> Self {
        Lines {
            options: Options {
                max_line_len: json::MAX_LEN,
                ignore_log: false,
                report_unfinished: false,
                one_thread: false,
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

    /// Moves to the next stored line, or gives `false` at the end.
    #[inline]
    pub(crate) fn advance(&mut self) -> Result<bool, Error> {
        while self.advance_unchecked()? {
            if let Err(flaw) = self.check(self.is_terminated()) {
                if let Flaw::Gap { .. } = flaw {
                    // What is wrong lies before this line, which is read again and kept.
                    (self.next, self.newlines) = (self.span.start, self.number - 1);
                }
                return Err(self.flawed(&flaw));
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
            let flaw = Flaw::of_bytes(self.text().as_bytes());
            return Err(self.flawed(&flaw.unwrap_or(Flaw::Unfinished)));
        }
        Ok(())
    }

    #[inline]
    fn check(&mut self, terminated: bool) -> Result<(), Flaw> {
        let line = &self.blocks.text.as_bytes()[self.span.clone()];
        let usual = terminated && !self.blocks.patched && line.len() <= self.options.max_line_len;
        if !(usual && self.chain.admit_usual(line, self.key_len)) {
            self.check_in_full(terminated)?;
        }
        if let Some(key_len) = self.key_len {
            self.unkeyed.clear();
            self.unkeyed
                .push_str(&self.blocks.text[self.span.start..self.span.end - key_len]);
            self.unkeyed.push('}');
        }
        Ok(())
    }

    #[inline(never)]
    fn check_in_full(&mut self, terminated: bool) -> Result<(), Flaw> {
        let line = &self.blocks.text.as_bytes()[self.span.clone()];
        let (body, key) = Key::parse(line).unzip();
        self.key_len = None;
        if body.map_or(line.len(), |body| body + 1) > self.options.max_line_len {
            return Err(self.chain.reject(Flaw::TooLong(self.options.max_line_len)));
        }
        if !terminated && key.is_none() && is_cut_short(line) {
            return Err(self.chain.reject(Flaw::CutShort));
        }
        if self.blocks.patched
            && let Some(flaw) = Flaw::of_bytes(line)
        {
            return Err(self.chain.reject(flaw));
        }
        if self.options.ignore_log {
            self.chain.position += 1;
        } else {
            let admitted = self.chain.admit(line, key.as_ref());
            admitted.map_err(|flaw| Flaw::of_bytes(line).unwrap_or(flaw))?;
        }
        self.key_len = body.map(|body| line.len() - body);
        Ok(())
    }

    #[cold]
    fn fill(&mut self) -> Result<bool, Error> {
        let Options {
            max_line_len,
            ignore_log,
            ..
        } = self.options;
        self.next = 0;
        self.number = self.newlines + 1;
        match self.blocks.fill(max_line_len, !ignore_log) {
            Ok(Filled::Lines) => {}
            Ok(Filled::Unfinished) => self.committed = self.blocks.offset,
            Ok(Filled::BatchTooLong) if self.in_long_batch => {}
            Ok(Filled::BatchTooLong) => {
                (self.in_long_batch, self.committed) = (true, self.blocks.offset);
                return Err(self.flawed(&Flaw::BatchTooLong));
            }
            Ok(Filled::End) => return Ok(false),
            Ok(Filled::TooLong) => {
                let flaw = self.chain.reject(Flaw::TooLong(max_line_len));
                return Err(self.flawed(&flaw));
            }
            Err(error) => return Err(self.place_error(Error::io(error))),
        }
        if self.blocks.offset == 0 && self.blocks.text.as_bytes().starts_with(BYTE_ORDER_MARK) {
            self.next = BYTE_ORDER_MARK.len();
        }
        Ok(true)
    }

    /// The line that `advance` moved to.
    pub(crate) fn line(&self) -> Line<'_> {
        Line {
            text: self.text(),
            number: self.number,
            position: self.chain.position,
            millis: self.key().map(|key| key.time),
            checksummed: self.is_checksummed(),
        }
    }

    fn key(&self) -> Option<Key> {
        self.key_len?;
        Key::parse(self.blocks.text[self.span.clone()].as_bytes()).map(|(_, key)| key)
    }

    #[inline]
    fn text(&self) -> &str {
        match self.key_len {
            Some(_) => &self.unkeyed,
            None => &self.blocks.text[self.span.clone()],
        }
    }

    #[inline]
    fn is_checksummed(&self) -> bool {
        self.key_len.is_some() && !self.options.ignore_log
    }

    /// Pushes the current line's events.
    #[inline]
    pub(crate) fn decode<E: EventSourced>(
        &self,
        decoder: &Decoder<E>,
        out: &mut Vec<E>,
    ) -> Result<(), Error> {
        let decoded = if self.is_checksummed() {
            decoder.decode_checksummed(self.text(), out)
        } else {
            decoder.decode(self.text(), out)
        };
        decoded.map_err(|error| self.locate(error))
    }

    /// The offset just past the current line.
    pub(crate) fn offset(&self) -> u64 {
        self.blocks.offset + self.next as u64
    }

    /// The place just past the current line. See [`Lines::keyed`] about its digest.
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
    pub(crate) fn locate(&self, error: json::Error) -> Error {
        let unreadable = matches!(
            error.kind(),
            ErrorKind::Damage | ErrorKind::CutOff | ErrorKind::WrongShape
        );
        match unreadable.then(|| Flaw::of_text(self.text())).flatten() {
            Some(flaw) => self.flawed(&flaw),
            None => self.place_error(Error::event(error)),
        }
    }

    #[cold]
    pub(crate) fn flawed(&self, flaw: &Flaw) -> Error {
        self.place_error(Error::new(flaw.kind(), flaw))
    }

    fn place_error(&self, error: Error) -> Error {
        self.on_line(self.number, error)
    }

    /// Gives `error` the path, and the line whose [`Line::number`] was `number`.
    pub(crate) fn on_line(&self, number: u64, error: Error) -> Error {
        let Source::File { file, .. } = &self.blocks.source else {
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
