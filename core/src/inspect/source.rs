//! The input: verified lines and their events.

use std::cmp::Ordering;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use same_file::Handle;
use serde::Serialize;

use super::args::{Input, Range};
use super::console::Progress;
use super::failure::Failure;
use crate::codec::{self, KindAndVersion, StoredLine};
use crate::error::{Error, InFile};
use crate::event::EventSourced;
use crate::jsonl::driver::{Driver, Listener};
use crate::lines::Lines;
use crate::schema::Versions;

pub(super) struct Source<E> {
    pub(super) driver: Driver<E, Lines, Reporter>,
    /// How many bytes of events may be held.
    pub(super) memory: usize,
    /// The input, if it is a file that could be written over.
    pub(super) file: Option<Handle>,
    /// Where bad lines were left out among the lines that `collect` gave.
    gaps: Vec<Gap>,
}

/// Shows how far reading is, and notes the bad lines that the user asked to read past.
pub(super) struct Reporter {
    progress: Progress,
    pub(super) skip_bad_lines: bool,
    /// The bad lines since the last line that `collect` took.
    open_gap: Option<Gap>,
}

impl Listener for Reporter {
    fn bad_line(&mut self, error: Error) -> Result<(), Error> {
        if !self.skip_bad_lines {
            return Err(error);
        }
        self.progress.note(format_args!("left out {error}"));
        let gap = Gap {
            after: 0,
            line: error.line(),
            count: 0,
        };
        self.open_gap.get_or_insert(gap).count += 1;
        Ok(())
    }

    fn progress(&mut self, offset: u64) {
        self.progress.reach(offset);
    }
}

/// The failure of a command that stops at a line which cannot be read.
pub(super) fn unreadable(error: Error) -> Failure {
    if error.ends_reading() {
        return error.into();
    }
    Failure::Unfinished(format!(
        "{error} (`check` lists every such line, and --skip-bad-lines reads past them)"
    ))
}

/// Lines in a row that `--skip-bad-lines` left out. It has none of their text.
#[derive(Serialize)]
pub(super) struct Gap {
    /// The position of the last good line before them.
    pub(super) after: u64,
    /// Where in the file the first fault is.
    line: Option<u64>,
    count: u64,
}

/// What the collected lines lack, compared with the whole input.
pub(super) struct Omissions {
    pub(super) gaps: Vec<Gap>,
    /// Whether the input may go on after them.
    pub(super) stops_early: bool,
}

/// The path of a file to read, or `None` for standard input.
pub(super) fn named(file: Option<&Path>) -> Result<Option<PathBuf>, Failure> {
    if file.is_none() && io::stdin().is_terminal() {
        return Err(Failure::Usage("name a log to read, or pipe one in".into()));
    }
    Ok(file.filter(|file| *file != "-").map(PathBuf::from))
}

/// The identity of the input, if that is a regular file. Fails if standard output is that same file.
pub(super) fn input_handle(path: Option<&Path>) -> Result<Option<Handle>, Failure> {
    let file = match path {
        Some(path) if !path.is_file() => return Ok(None),
        Some(path) => Handle::from_path(path).in_file(path)?,
        None => Handle::stdin()?,
    };
    if !file.as_file().metadata()?.is_file() {
        return Ok(None);
    }
    if Handle::stdout().is_ok_and(|stdout| stdout == file) {
        return Err(Failure::Usage("standard output is the input file".into()));
    }
    Ok(Some(file))
}

impl<E: EventSourced> Source<E> {
    pub(super) fn open(input: Input, memory: usize, progress: Progress) -> Result<Self, Failure> {
        let path = named(input.file.as_deref())?;
        let mut lines = match &path {
            Some(path) => Lines::open(path)?,
            None => Lines::stream(Handle::stdin()?.as_file().try_clone()?),
        };
        lines.options.ignore_log = input.ignore_log;
        lines.options.report_unfinished = input.skip_bad_lines;
        let file = input_handle(path.as_deref())?;
        let len = file
            .as_ref()
            .map(|file| file.as_file().metadata())
            .transpose()?;
        progress.begin("reading", len.map(|metadata| metadata.len()));
        let reporter = Reporter {
            progress,
            skip_bad_lines: input.skip_bad_lines,
            open_gap: None,
        };
        Ok(Self {
            driver: Driver::new(lines).with_listener(reporter),
            memory,
            file,
            gaps: Vec::new(),
        })
    }

    /// Decodes the next good line, unless the position `to` has been reached.
    pub(super) fn next_until(&mut self, to: Option<u64>) -> Result<bool, Failure> {
        self.driver.until = to.unwrap_or(u64::MAX);
        self.driver.next_line().map_err(unreadable)
    }

    /// Fails if the input, now read, ended before `position`.
    pub(super) fn reached(&self, position: Option<u64>) -> Result<(), Failure> {
        match position {
            Some(position) if position > self.driver.position() => Err(Failure::Usage(format!(
                "there is no position {position}: the last is {}",
                self.driver.position()
            ))),
            _ => Ok(()),
        }
    }

    /// The lines in `range`, and those before it, on which its answers depend.
    pub(super) fn collect_history(
        &mut self,
        range: Range,
    ) -> Result<Vec<StoredLine<'static>>, Failure> {
        let lines = self.collect(Range { from: 1, ..range }, &[], Versions::Stored)?;
        self.reached(range.start())?;
        Ok(lines)
    }

    /// What `collect_history` left out when it read up to the position `to`.
    pub(super) fn omissions(mut self, to: Option<u64>) -> Omissions {
        // Only a file is read further to find out, since a pipe may have to wait for its next line.
        let stops_early = to.is_some_and(|to| match self.driver.position().cmp(&to) {
            Ordering::Less => false,
            Ordering::Equal => {
                self.file.is_none() || !matches!(self.driver.source.advance(), Ok(false))
            }
            Ordering::Greater => true,
        });
        Omissions {
            gaps: self.gaps,
            stops_early,
        }
    }

    /// The current line, with one of its events in place of its text.
    fn encode(&self, event: &E) -> Result<StoredLine<'static>, Failure> {
        let (mut json, mut line) = (Vec::new(), self.driver.line().into_owned());
        codec::encode(event, &mut json).map_err(|error| self.driver.source.locate(error))?;
        line.text = String::from_utf8(json).map_err(io::Error::other)?.into();
        Ok(line)
    }

    /// Records any bad lines between `held` and the position `next`.
    fn close_gap(&mut self, held: &[StoredLine<'_>], next: Option<u64>) {
        let Some(gap) = self.driver.listener.open_gap.take() else {
            return;
        };
        let after = held.last().map_or(0, |line| line.position);
        // Lines that were deleted from a log are one fault, and only the positions show how many.
        let missing = next.map_or(0, |next| next.saturating_sub(after + 1));
        self.gaps.push(Gap {
            after,
            count: gap.count.max(missing),
            ..gap
        });
    }

    /// The lines in `range` that are of one of `kinds`, or of any kind if none is named.
    pub(super) fn collect(
        &mut self,
        range: Range,
        kinds: &[String],
        versions: Versions,
    ) -> Result<Vec<StoredLine<'static>>, Failure> {
        // A kind that was renamed is taken under all of its names.
        let wanted = Vec::from_iter(kinds.iter().map(|kind| E::SCHEMA.todays_name(kind)));
        let is_named = |name: &str| {
            let name = E::SCHEMA.todays_name(name);
            wanted.iter().any(|kind| E::SCHEMA.is_within(&name, kind))
        };
        let is_declared = |kind: &str| E::SCHEMA.variant_named(kind).is_some();
        let mut unseen: Vec<_> = kinds.iter().filter(|kind| !is_declared(kind)).collect();
        let (mut held, mut size) = (Vec::new(), 0);
        while self.next_until(range.to)? {
            let line = self.driver.line();
            if line.position < range.from {
                continue;
            }
            let is_wanted = kinds.is_empty() || {
                let stored = codec::kind_and_version::<E>(&line.text)?;
                unseen.retain(|kind| **kind != stored.kind);
                is_named(&stored.kind)
            };
            let taken = match versions {
                Versions::Stored => Vec::from_iter(is_wanted.then(|| line.into_owned())),
                // A retired kind turns into any number of others.
                Versions::Current => self
                    .driver
                    .events
                    .iter()
                    .filter(|event| is_wanted || is_named(&KindAndVersion::of(*event).kind))
                    .map(|event| self.encode(event))
                    .collect::<Result<_, _>>()?,
            };
            for line in taken {
                size += size_of::<StoredLine<'static>>() + line.text.len();
                if size > self.memory {
                    return Err(Failure::Unfinished(format!(
                        "the events up to position {} take more than {} MiB; choose a range, or raise --memory",
                        line.position,
                        self.memory >> 20
                    )));
                }
                self.close_gap(&held, Some(line.position));
                held.push(line);
            }
        }
        self.close_gap(&held, None);
        self.reached(range.start())?;
        match unseen.first() {
            Some(kind) => Err(Failure::Usage(format!(
                "there is no kind `{kind}`; `stats` lists them"
            ))),
            None => Ok(held),
        }
    }
}
