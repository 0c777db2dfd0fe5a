//! A durable, append-only file of events.
//!
//! ```
//! use foldlog::{EventSourced, Fold, Log};
//!
//! #[derive(Debug, PartialEq, EventSourced)]
//! enum Counter {
//!     Add { n: u64 },
//! }
//!
//! # let directory = tempfile::tempdir()?;
//! # let path = directory.path().join("counter.jsonl");
//! let log = Log::<Counter>::open(&path)?;
//! log.append(&Counter::Add { n: 1 })?;
//! log.append_all(&[Counter::Add { n: 2 }, Counter::Add { n: 3 }])?;
//!
//! let total = Fold::new(0).on(|sum: u64, add: counter::Add| sum + add.n);
//! assert_eq!(log.fold(total)?, 6);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backward;
mod batch;
mod disk;
#[cfg(test)]
mod faults;
mod follow;
mod history;
mod identity;
mod open;
mod pool;
mod queue;
mod rewrite;
mod salvage;
mod seek;
pub(crate) mod side_files;
mod writer;

use std::fmt;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

pub(crate) use batch::{Batch, SyncWhen};
pub use follow::Follow;
#[cfg(feature = "inspect")]
pub(crate) use follow::Follower;
pub use history::History;
pub use open::Options;
use queue::Queue;
pub(crate) use queue::{Append, Turn};
pub(crate) use rewrite::{EditedCopy, Retired};
pub use salvage::Salvage;
pub(crate) use salvage::salvage;
#[cfg(feature = "inspect")]
pub(crate) use salvage::salvage_with;
pub(crate) use seek::seek;

use crate::error::Error;
use crate::event::EventSourced;
pub use crate::event::Record as Stored;
use crate::lines::file::OpenFile;
pub use crate::lines::torn::TornTail;
use crate::lines::{Lines, Place};

/// A JSON Lines file that one writer appends to, durably and in atomic batches.
///
/// Appends take `&self`, and those that run at the same time share one `fsync`. Each gives the
/// log's new position, which counts its stored lines. The methods that read are on [`History`].
pub struct Log<E> {
    history: History<E>,
    queue: Arc<Queue>,
    torn_tail: Option<TornTail>,
}

impl<E: EventSourced> Log<E> {
    /// Opens a log for appending. A missing file is created, readable by its owner alone, and a
    /// plain file of events is taken as it is.
    ///
    /// Opening changes no byte. What an interrupted append left is copied to a side file, and cut
    /// off by the first append: see [`torn_tail`](Log::torn_tail). Of a file that is already a log,
    /// only the start and the end are read.
    ///
    /// ```
    /// # use foldlog::{ErrorKind, Log};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// let log = Log::<Till>::open(&path)?;
    /// assert_eq!(log.position(), 0);
    /// assert_eq!(Log::<Till>::open(&path).unwrap_err().kind(), ErrorKind::Locked);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Another writer has the log ([`Locked`](crate::ErrorKind::Locked)), the file is not one of
    /// events, its end is damaged, or this release cannot read its last line.
    pub fn open(path: impl AsRef<Path>) -> Result<Log<E>, Error> {
        Options::new().open(path)
    }

    /// Opens a log for reading. This works beside a writer, and on another program's file. Each read
    /// is of the file that is at `path` when it starts.
    ///
    /// ```
    /// # use foldlog::Log;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # let log = Log::<Till>::open(&path)?;
    /// log.append(&Till::Opened)?;
    /// let history = Log::<Till>::open_read_only(&path)?;
    /// assert_eq!(history.read_after(0)?.count(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The file cannot be opened.
    pub fn open_read_only(path: impl AsRef<Path>) -> Result<History<E>, Error> {
        Options::new().open_read_only(path)
    }

    /// Copies the intact events of `damaged` to the new file `target`, and lists the rest.
    ///
    /// Each is kept once, in file order, and a batch is kept whole or not at all.
    /// Events keep their stored versions and their times. Positions close up over the gaps.
    ///
    /// ```
    /// # use foldlog::Log;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// std::fs::write(&path, "{\"type\":\"Opened\"}\nnot JSON\n")?;
    /// let salvage = Log::<Till>::salvage(&path, path.with_file_name("saved.jsonl"))?;
    /// assert_eq!((salvage.kept, salvage.left_out.len()), (1, 1));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `target` exists, a file cannot be read or written, or `damaged` is in a later format.
    pub fn salvage(damaged: impl AsRef<Path>, target: impl AsRef<Path>) -> Result<Salvage, Error> {
        salvage::<E>(Lines::open(damaged.as_ref())?, target.as_ref())
    }

    /// Appends one event, which is on disk when this returns.
    ///
    /// ```
    /// # use foldlog::Log;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # let log = Log::<Till>::open(&path)?;
    /// assert_eq!(log.append(&Till::Opened)?, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`append_all`](Log::append_all).
    pub fn append(&self, event: &E) -> Result<u64, Error> {
        self.append_all([event])
    }

    /// Appends all of `events` or, even across a crash, none.
    ///
    /// ```
    /// # use foldlog::Log;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # let log = Log::<Till>::open(&path)?;
    /// assert_eq!(log.append_all(&[Till::Opened, Till::Sold { cents: 250 }])?, 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// An event would not read back equal, the batch is over 256 MiB, or the disk refuses the write.
    /// The log is then as it was, and takes more appends. It must be opened again after
    /// [`FileChanged`](crate::ErrorKind::FileChanged), and after a failed `fsync`, from which on
    /// appends are [`Poisoned`](crate::ErrorKind::Poisoned).
    pub fn append_all<'a>(&self, events: impl IntoIterator<Item = &'a E>) -> Result<u64, Error> {
        self.commit(self.batch(None, events)?)
    }

    /// Appends `events` only if the log is at the position `expected`.
    ///
    /// ```
    /// # use foldlog::{ErrorKind, Log};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # let log = Log::<Till>::open(&path)?;
    /// log.append_at(0, &[Till::Opened])?;
    /// let late = log.append_at(0, &[Till::Opened]).unwrap_err();
    /// assert_eq!((late.kind(), late.position()), (ErrorKind::Conflict, Some(1)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Conflict`](crate::ErrorKind::Conflict) with the log's [position](Error::position) if it
    /// is not, and those of
    /// [`append_all`](Log::append_all).
    pub fn append_at<'a>(
        &self,
        expected: u64,
        events: impl IntoIterator<Item = &'a E>,
    ) -> Result<u64, Error> {
        self.commit(self.batch(Some(expected), events)?)
    }

    /// As [`append`](Log::append), without blocking the task. It works on any runtime.
    ///
    /// The append starts when the future is first polled. Dropping the future after that does
    /// not stop it: it is still made, in its turn and whole, unless it fails.
    pub fn append_async(
        &self,
        event: &E,
    ) -> impl Future<Output = Result<u64, Error>> + Send + use<'_, E> {
        self.commit_encoded(self.batch(None, [event]))
    }

    /// As [`append_all`](Log::append_all), in the manner of [`append_async`](Log::append_async).
    pub fn append_all_async(
        &self,
        events: &[E],
    ) -> impl Future<Output = Result<u64, Error>> + Send + use<'_, E> {
        self.commit_encoded(self.batch(None, events))
    }

    /// As [`append_at`](Log::append_at), in the manner of [`append_async`](Log::append_async).
    pub fn append_at_async(
        &self,
        expected: u64,
        events: &[E],
    ) -> impl Future<Output = Result<u64, Error>> + Send + use<'_, E> {
        self.commit_encoded(self.batch(Some(expected), events))
    }

    fn batch<'a>(
        &self,
        expected: Option<u64>,
        events: impl IntoIterator<Item = &'a E>,
    ) -> Result<Batch, Error> {
        Batch::encode(expected, events, self.path())
    }
}

impl<E> Log<E> {
    /// The position of the last line that was appended. Until a rewrite, that is a count of lines.
    pub fn position(&self) -> u64 {
        self.end().position
    }

    /// What an interrupted append had left at the end of the file when the log was opened.
    pub fn torn_tail(&self) -> Option<&TornTail> {
        self.torn_tail.as_ref()
    }

    /// Makes every append so far durable. Only a log that [waives](Options::waive_fsync) the
    /// `fsync` needs this.
    ///
    /// # Errors
    ///
    /// The disk reports a failure, or the file is no longer the log's.
    pub fn sync(&self) -> Result<(), Error> {
        self.commit(Batch::sync()).map(drop)
    }

    pub(crate) fn end(&self) -> Place {
        self.queue.end()
    }

    pub(crate) fn file(&self) -> OpenFile {
        self.queue.snapshot().0
    }

    pub(crate) fn commit(&self, batch: Batch) -> Result<u64, Error> {
        self.queue.append(batch)
    }

    pub(crate) async fn commit_async(&self, append: Append) -> Result<u64, Error> {
        self.queue.append_async(append).await
    }

    /// An error from encoding the batch comes out when the future is awaited.
    async fn commit_encoded(&self, batch: Result<Batch, Error>) -> Result<u64, Error> {
        self.commit_async(Append::Ready(batch?)).await
    }

    /// Waits for the earlier appends, and keeps later ones waiting until the turn is dropped.
    pub(crate) fn turn(&self) -> Turn<'_> {
        self.queue.turn()
    }
}

impl<E> Deref for Log<E> {
    type Target = History<E>;

    fn deref(&self) -> &History<E> {
        &self.history
    }
}

impl<E> Drop for Log<E> {
    fn drop(&mut self) {
        self.queue.close();
    }
}

impl<E> fmt::Debug for Log<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Log")
            .field("path", &self.path())
            .field("position", &self.position())
            .finish_non_exhaustive()
    }
}
