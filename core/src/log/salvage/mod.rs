//! Copies the intact events of a damaged file to a new one.

mod batches;

use std::io::Read;
use std::path::Path;

use self::batches::{Batches, KeyedLine};
use crate::codec::Decoder;
use crate::error::{Error, ErrorKind};
use crate::event::EventSourced;
use crate::lines::create::{Draft, owner_only};
use crate::lines::key::{self, Hash, LogKey};
use crate::lines::{LineError, Lines, glued, is_cut_short, is_fragment};

/// What [`Log::salvage`](super::Log::salvage) did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Salvage {
    /// How many lines the new file has.
    pub kept: u64,
    /// In file order, an error for each line that was left out, wholly or in part, and for each
    /// place where lines were missing or moved.
    pub left_out: Vec<Error>,
}

pub(crate) fn salvage<E: EventSourced>(
    lines: Lines<impl Read>,
    target: &Path,
) -> Result<Salvage, Error> {
    let decoder = Decoder::<E>::new();
    salvage_with(lines, target, |text| decoder.decode(text, &mut Vec::new()))
}

/// As [`salvage`], where `decode` says whether the text of a plain line is an event.
pub(crate) fn salvage_with(
    lines: Lines<impl Read>,
    target: &Path,
    decode: impl Fn(&str) -> Result<(), Error>,
) -> Result<Salvage, Error> {
    if target.symlink_metadata().is_ok() {
        let message = "the file exists, and salvage writes a new one";
        return Err(Error::new(ErrorKind::Refused, message).in_file(target));
    }
    let salvager = Salvager {
        lines,
        decode: &decode,
        batches: Batches::new(),
        output: Output {
            draft: Draft::new(target, owner_only())?,
            position: 0,
            digest: 0,
            time: None,
        },
        left_out: Vec::new(),
    };
    salvager.run()
}

struct Salvager<'a, R> {
    lines: Lines<R>,
    decode: &'a dyn Fn(&str) -> Result<(), Error>,
    batches: Batches,
    output: Output,
    left_out: Vec<Error>,
}

impl<R: Read> Salvager<'_, R> {
    fn run(mut self) -> Result<Salvage, Error> {
        let mut text = String::new();
        loop {
            match self.lines.advance_unchecked() {
                Ok(true) => {
                    self.lines.text().clone_into(&mut text);
                    self.take_line(&text)?;
                }
                Ok(false) => break,
                Err(error) if error.ends_reading() => return Err(error),
                Err(error) => self.leave_out(error),
            }
        }
        self.output.draft.finish()?;
        let mut left_out = self.left_out;
        let dropped = self.batches.finish().into_iter();
        left_out.extend(dropped.map(|(number, error)| self.lines.on_line(number, error)));
        left_out.sort_by_key(Error::line);
        Ok(Salvage {
            kept: self.output.position,
            left_out,
        })
    }

    fn take_line(&mut self, text: &str) -> Result<(), Error> {
        if self.take_keyed(text)? {
            return Ok(());
        }
        // Without an event type, a line may be any JSON value.
        if !text.starts_with('{') && self.decode(text).is_ok() {
            return self.take_record(text);
        }
        let parts = glued::split(text);
        for record in parts.first {
            self.take_record(record)?;
        }
        if parts.between.is_empty() {
            return Ok(());
        }
        let last = parts
            .last
            .filter(|last| self.is_record(parts.between, last));
        let rest = match last {
            Some(_) => parts.between,
            None => &text[text.len() - parts.between.len() - parts.last.map_or(0, str::len)..],
        };
        let error = if last.is_some() {
            LineError::BeforeRecord
        } else if !self.lines.is_terminated() && is_cut_short(rest.as_bytes()) {
            LineError::CutShort
        } else if LogKey::parse(rest.as_bytes()).is_some() {
            self.batches.note_damaged(rest);
            LineError::Changed
        } else {
            LineError::of_text(rest).unwrap_or(LineError::Found("text that is not JSON"))
        };
        self.leave_out(self.lines.line_error(&error));
        last.map_or(Ok(()), |last| self.take_record(last))
    }

    /// Whether the object that ends a line is an event of its own, and not a value in the record
    /// that was cut off `before` it.
    fn is_record(&self, before: &str, object: &str) -> bool {
        if intact_key(object).is_some() {
            return true;
        }
        if self.decode(object).is_err() {
            return false;
        }
        let closed = format!("{before}{object}}}");
        !is_fragment(&closed.as_bytes()[..closed.len() - 1])
            || self.decode(&closed).is_err_and(|error| {
                error.kind() == ErrorKind::WrongShape && !error.message().contains("missing")
            })
    }

    /// Takes one whole JSON value.
    fn take_record(&mut self, text: &str) -> Result<(), Error> {
        if self.take_keyed(text)? {
            return Ok(());
        }
        let format = key::format_of(text.as_bytes());
        if let Some(format) = format.filter(|&format| format > key::NEWEST_FORMAT) {
            // A later format is not damage, and this release cannot carry it over.
            return Err(self.lines.line_error(&LineError::NewerFormat(format)));
        }
        // A changed byte can leave a key that is no longer known by its name.
        let had_key = self.batches.has_keys() && key::could_end_line(text.as_bytes());
        if format.is_some() || had_key {
            self.batches.note_damaged(text);
            self.leave_out(self.lines.line_error(&LineError::Changed));
            return Ok(());
        }
        // A plain line has no checksum, so it counts as intact if it decodes, or if another release
        // might decode it.
        match self.decode(text) {
            Err(error)
                if !matches!(
                    error.kind(),
                    ErrorKind::UnknownKind | ErrorKind::NewerVersion | ErrorKind::Upcast
                ) =>
            {
                let number = self.lines.number();
                self.leave_out(self.lines.on_line(number, error));
                Ok(())
            }
            _ => {
                self.batches.note_plain(text);
                self.output.write_plain(text)
            }
        }
    }

    /// Takes `text` if it is a line of a log, exactly as that was written.
    fn take_keyed(&mut self, text: &str) -> Result<bool, Error> {
        let Some((body_len, key)) = intact_key(text) else {
            return Ok(false);
        };
        let line = KeyedLine {
            text: text.to_owned(),
            body_len,
            key,
            number: self.lines.number(),
            offset: self.lines.offset() - text.len() as u64,
        };
        let mut batch = self.batches.push(line);
        let synced = self.output.position;
        // The new file has no gaps between positions, so it needs nothing of format 2.
        batch.retain(|line| !line.key.is_placeholder());
        for (line, rest) in batch.iter().zip((0..batch.len() as u64).rev()) {
            let key = LogKey {
                rest,
                events_here: None,
                ..line.key
            };
            self.output.write_keyed(&line.object(), key, synced)?;
        }
        Ok(true)
    }

    fn decode(&self, text: &str) -> Result<(), Error> {
        (self.decode)(text)?;
        if self.batches.has_keys() && !text.starts_with(['{', '"']) {
            return Err(Error::new(
                ErrorKind::WrongShape,
                "a line of a log is a JSON object",
            ));
        }
        Ok(())
    }

    fn leave_out(&mut self, error: Error) {
        self.batches.note_reported();
        self.left_out.push(error);
    }
}

fn intact_key(text: &str) -> Option<(usize, LogKey)> {
    LogKey::parse(text.as_bytes()).filter(|(_, key)| Hash::of_keyed(text.as_bytes()).matches(key))
}

/// The new file, whose lines get new positions and checksums.
struct Output {
    draft: Draft,
    position: u64,
    digest: u64,
    /// The time of the last line that has a key.
    time: Option<u64>,
}

impl Output {
    fn write_plain(&mut self, text: &str) -> Result<(), Error> {
        let Some(time) = self.time else {
            self.position += 1;
            self.digest = Hash::of_plain(text.as_bytes()).link(self.digest);
            self.draft.write(text.as_bytes())?;
            return self.draft.write(b"\n");
        };
        // No plain line may follow one that has a key.
        let object = key::as_object(text);
        let key = LogKey {
            time,
            ..LogKey::default()
        };
        self.write_keyed(&object, key, self.position)
    }

    /// Writes `object` with the time and the place in its batch that `old` gives.
    fn write_keyed(&mut self, object: &str, old: LogKey, synced: u64) -> Result<(), Error> {
        self.position += 1;
        let key = LogKey {
            position: self.position,
            synced,
            checksum: self.digest,
            ..old
        };
        let mut line = Vec::new();
        self.digest = key.seal(object.as_bytes(), &mut line);
        self.time = Some(key.time);
        self.draft.write(&line)
    }
}
