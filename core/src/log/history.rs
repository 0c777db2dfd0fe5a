//! The ways to read a log.

use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::backward::Backward;
use super::follow::{Follow, Follower};
use super::queue::Queue;
use super::seek::seek;
use crate::error::{Error, InFile};
use crate::event::{EventSourced, Record};
use crate::fold::IntoFold;
use crate::jsonl::driver::Driver;
use crate::lines::convert::require_plain;
use crate::lines::file::OpenFile;
use crate::lines::tail::Tail;
use crate::lines::{Lines, Place};

/// What a log holds, for reading. A [`Log`](super::Log) dereferences to it, and
/// [`Log::open_read_only`](super::Log::open_read_only) gives one alone.
///
/// Each read sees the whole batches that the log has when the read starts.
pub struct History<E> {
    /// The path as the caller gave it, and where that led when the log was opened.
    path: PathBuf,
    absolute_path: PathBuf,
    /// The writer's queue, which has the file and knows where its history ends. Without a writer,
    /// each read opens the path again.
    queue: Option<Arc<Queue>>,
    one_thread: bool,
    events: PhantomData<fn() -> E>,
}

impl<E> History<E> {
    pub(super) fn new(file: &OpenFile, queue: Option<Arc<Queue>>, one_thread: bool) -> Self {
        History {
            path: file.path().to_owned(),
            absolute_path: file.absolute_path().to_owned(),
            queue,
            one_thread,
            events: PhantomData,
        }
    }

    /// The path that the log was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file that one read is of, and where its history ends.
    fn snapshot(&self) -> Result<(OpenFile, Tail), Error> {
        match self.queue.as_deref().map(Queue::snapshot) {
            Some((file, end)) => Ok((file, Tail::at(end))),
            None => Tail::for_reader(OpenFile::reopen(&self.path, &self.absolute_path)?),
        }
    }

    pub(crate) fn absolute_path(&self) -> &Path {
        &self.absolute_path
    }
}

impl<E: EventSourced> History<E> {
    /// Folds every event, in order, and gives the state.
    ///
    /// Kinds that the fold does not read are checked and not decoded. A large log is decoded on
    /// several threads; the steps run on this one.
    ///
    /// ```
    /// # use foldlog::{Fold, Log};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # let log = Log::<Till>::open(&path)?;
    /// log.append_all(&[Till::Opened, Till::Sold { cents: 250 }])?;
    /// let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// assert_eq!(log.fold(takings)?, 250);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The first line that cannot be read.
    pub fn fold<T: IntoFold<E>>(&self, fold: T) -> Result<T::State, Error>
    where
        E: Send,
    {
        self.driver_after_position(0)?.fold(fold.into_fold())
    }

    /// Iterates over the events after `position`, which it finds by bisection. 0 gives them all.
    ///
    /// ```
    /// # use foldlog::Log;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # let log = Log::<Till>::open(&path)?;
    /// log.append_all(&[Till::Opened, Till::Sold { cents: 250 }])?;
    /// let record = log.read_after(1)?.next().unwrap()?;
    /// assert_eq!((record.position, record.event), (2, Till::Sold { cents: 250 }));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The file cannot be read. The iterator ends after the first line that cannot.
    pub fn read_after(
        &self,
        position: u64,
    ) -> Result<impl Iterator<Item = Result<Record<E>, Error>> + use<E>, Error> {
        Ok(self
            .driver_after_position(position)?
            .map_events(Driver::record))
    }

    /// Iterates from the newest event to the oldest, reading only as far back as it is asked to.
    ///
    /// ```
    /// # use foldlog::Log;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # let log = Log::<Till>::open(&path)?;
    /// log.append_all(&[Till::Opened, Till::Sold { cents: 250 }])?;
    /// assert_eq!(log.read_backward()?.next().unwrap()?.position, 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The file cannot be read. The iterator ends after the first line that cannot.
    pub fn read_backward(
        &self,
    ) -> Result<impl Iterator<Item = Result<Record<E>, Error>> + use<E>, Error> {
        let (file, tail) = self.snapshot()?;
        require_plain(&file, "read backward")?;
        Ok(Backward::new(file, tail))
    }

    /// Finds the newest event that `wanted` accepts, searching from the end of the file.
    ///
    /// ```
    /// # use foldlog::Log;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # let log = Log::<Till>::open(&path)?;
    /// log.append_all(&[Till::Opened, Till::Sold { cents: 250 }])?;
    /// let opening = log.rfind(|event| *event == Till::Opened)?;
    /// assert_eq!(opening.map(|record| record.position), Some(1));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A line between that event and the end cannot be read.
    pub fn rfind(&self, mut wanted: impl FnMut(&E) -> bool) -> Result<Option<Record<E>>, Error> {
        let mut events = self.read_backward()?;
        events
            .find(|record| record.as_ref().map_or(true, |record| wanted(&record.event)))
            .transpose()
    }

    /// Gives the events after `position`, and then each new one, whichever process appends it.
    ///
    /// ```
    /// # use foldlog::Log;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # let log = Log::<Till>::open(&path)?;
    /// let mut follower = Log::<Till>::open_read_only(&path)?.follow(0)?;
    /// log.append(&Till::Opened)?;
    /// assert_eq!(follower.next().unwrap()?.event, Till::Opened);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The file cannot be read.
    pub fn follow(&self, position: u64) -> Result<Follow<E>, Error> {
        let (file, tail) = self.snapshot()?;
        let start = seek(&file, position, tail.committed).in_file(self.path())?;
        Ok(Follow(
            Driver::new(Follower::new(file, start)?).after(position),
        ))
    }

    fn driver_after_position(&self, position: u64) -> Result<Driver<E>, Error> {
        let (file, tail) = self.snapshot()?;
        let driver = match Lines::converted(&file)? {
            Some(lines) => Driver::new(lines),
            None => {
                let start = seek(&file, position, tail.committed).in_file(self.path())?;
                self.driver(&file, start, &tail)
            }
        };
        Ok(driver.after(position))
    }

    fn driver(&self, file: &OpenFile, start: Place, tail: &Tail) -> Driver<E> {
        let mut driver = Driver::new(Lines::between(file, start, tail.whole).ending_in(tail));
        driver.one_thread = self.one_thread;
        driver
    }
}

/// For checkpoints, which resume from a place that they remember.
impl<E: EventSourced> History<E> {
    /// Whether the log still has all the lines that it had up to `place`.
    ///
    /// This is one small read, unless the place lies among plain lines.
    pub(crate) fn holds(&self, place: Place) -> Result<bool, Error> {
        if self
            .queue
            .as_ref()
            .is_some_and(|queue| queue.end() == place)
        {
            return Ok(true);
        }
        let (file, tail) = self.snapshot()?;
        if place.offset > tail.committed {
            return Ok(false);
        }
        if place.keyed {
            let boundary = file.boundary_at(place.offset).in_file(self.path())?;
            return Ok(boundary.place() == Some(place));
        }
        let mut lines = Lines::between(&file, Place::START, place.offset);
        Ok(lines.reaches(place)? && lines.place() == place)
    }

    /// Reads the events after a place that the log holds.
    pub(crate) fn driver_after(&self, start: Place) -> Result<Driver<E>, Error> {
        let (file, tail) = self.snapshot()?;
        Ok(self.driver(&file, start, &tail))
    }
}

impl<E> fmt::Debug for History<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History")
            .field("path", &self.path())
            .finish_non_exhaustive()
    }
}
