//! Opens a file for appending: locks it, checks its end, and copies a torn tail aside.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::Log;
use super::disk::{Disk, System};
use super::history::History;
use super::identity::Identity;
use super::queue::Queue;
use super::writer::{Health, Writer};
use crate::codec::Decoder;
use crate::error::{Error, InFile};
use crate::event::EventSourced;
use crate::jsonl::driver::decode;
use crate::lines::convert::require_plain;
use crate::lines::create::owner_only;
use crate::lines::file::OpenFile;
use crate::lines::lock::WriterLock;
use crate::lines::tail::Tail;
use crate::lines::torn::TornTail;
use crate::lines::{Lines, Place};

/// How much of the start of a log is checked on opening.
const HEAD: u64 = 32 << 10;

/// Ways to open a [`Log`] other than the default.
#[derive(Debug, Clone, Default)]
pub struct Options {
    waive_fsync: bool,
    one_thread: bool,
}

impl Options {
    /// The options of [`Log::open`].
    pub fn new() -> Options {
        Options::default()
    }

    /// Lets appends return without waiting for the disk.
    ///
    /// They still survive a crash of the process. A power cut can take whole batches off the
    /// end of the log, back to the last [`Log::sync`] and up to about 8 MiB.
    ///
    /// ```
    /// # use foldlog::log::Options;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// let log = Options::new().waive_fsync().open::<Till>(&path)?;
    /// log.append(&Till::Opened)?;
    /// log.sync()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn waive_fsync(mut self) -> Options {
        self.waive_fsync = true;
        self
    }

    /// Keeps [`History::fold`] on the calling thread, however large the log.
    #[must_use]
    pub fn one_thread(mut self) -> Options {
        self.one_thread = true;
        self
    }

    /// Opens a log as [`Log::open_read_only`] does.
    ///
    /// # Errors
    ///
    /// The file cannot be opened.
    pub fn open_read_only<E: EventSourced>(
        &self,
        path: impl AsRef<Path>,
    ) -> Result<History<E>, Error> {
        let path = path.as_ref();
        let file = OpenFile::new(fs::File::open(path), path)?;
        Ok(History::new(&file, None, self.one_thread))
    }

    /// Opens a log as [`Log::open`] does.
    ///
    /// # Errors
    ///
    /// Those of [`Log::open`].
    pub fn open<E: EventSourced>(&self, path: impl AsRef<Path>) -> Result<Log<E>, Error> {
        self.open_on(path.as_ref(), Box::new(System))
    }

    pub(super) fn open_on<E: EventSourced>(
        &self,
        path: &Path,
        disk: Box<dyn Disk>,
    ) -> Result<Log<E>, Error> {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("open", ?path).entered();
        let (file, identity, lock) = loop {
            let file = OpenFile::new(owner_only().read(true).create(true).open(path), path)?;
            let lock = WriterLock::acquire(&file)?;
            let identity = Identity::of(&file)?;
            // The file may have been replaced just before it was locked.
            if identity.len_at_path()?.is_some() {
                break (file, identity, lock);
            }
        };
        require_plain(&file, "appended to")?;
        let tail = Tail::find(&file, file.len()?, 0).in_file(path)?;
        let (synced, end) = verify::<E>(&file, &tail)?;
        let torn_tail = (tail.committed < tail.len).then(|| TornTail::copy(&file, end, tail.len));
        let torn_tail = torn_tail.transpose().in_file(path)?;

        let mut last = *b"\n";
        if let Some(offset) = end.offset.checked_sub(1) {
            file.read_at(&mut last, offset).in_file(path)?;
        }
        let queue = Arc::new(Queue::new(Writer {
            file: file.clone(),
            identity,
            disk,
            lock,
            fsync: !self.waive_fsync,
            end,
            synced,
            unterminated: last != *b"\n",
            torn_tail: torn_tail.clone(),
            health: Health::Inherited,
            looked_up_at: Instant::now(),
        }));
        Ok(Log {
            history: History::new(&file, Some(Arc::clone(&queue)), self.one_thread),
            queue,
            torn_tail,
        })
    }
}

/// Checks all that is not known to be synced, and gives where that starts and the history ends.
///
/// Plain lines and the last line must also decode, so that nothing is appended to a file of
/// something else, or after events that this release cannot read.
fn verify<E: EventSourced>(file: &OpenFile, tail: &Tail) -> Result<(Place, Place), Error> {
    // The start is checked too, since a log that went through `tail` or `grep` can have a sound end.
    let mut head = Lines::between(file, Place::START, tail.anchor.offset);
    while head.offset() < HEAD && head.advance()? {}

    let (decoder, mut events) = (Decoder::<E>::new(), Vec::new());
    let mut lines = Lines::between(file, tail.anchor, tail.whole);
    lines.committed = tail.committed;
    let (mut before_last, mut last) = (lines.mark(), lines.mark());
    let mut synced = tail.anchor;
    while lines.advance()? {
        if !lines.is_checksummed() {
            decode(&lines, &decoder, &mut events)?;
            events.clear();
        }
        (before_last, last) = (last, lines.mark());
        if last.place.position <= tail.synced {
            synced = last.place;
        }
    }
    lines.resume(before_last, last.place.offset);
    if lines.advance()? {
        decode(&lines, &decoder, &mut events)?;
    }
    // The history may end in a placeholder, which was checked above and not given as a line.
    let (offset, path) = (tail.committed, file.path());
    let end = file.boundary_at(offset).in_file(path)?.place();
    Ok((
        synced,
        end.unwrap_or(Place {
            offset,
            ..last.place
        }),
    ))
}
