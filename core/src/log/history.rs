//! The ways to read a log.

use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use super::backward::Backward;
use super::follow::{Follow, Follower};
use super::queue::Queue;
use super::seek::seek;
use super::stored::{Stored, events};
use crate::json::Decoder;
use crate::jsonl::file::Shared;
use crate::jsonl::tail::Tail;
use crate::jsonl::{Error, InFile, Lines, Place};
use crate::{EventSourced, IntoFold};

/// What a log holds, for reading. A [`Log`](super::Log) dereferences to it, and
/// [`Log::open_read_only`](super::Log::open_read_only) gives one alone.
///
/// Each read sees the whole batches that the log has when the read starts.
pub struct History<E> {
    file: Shared,
    /// The writer's, which knows where the history ends. Looking would also give up its lock,
    /// since `file` is the very file that holds it.
    queue: Option<Arc<Queue>>,
    one_thread: bool,
    events: PhantomData<fn() -> E>,
}

impl<E> History<E> {
    pub(super) fn new(file: Shared, queue: Option<Arc<Queue>>, one_thread: bool) -> Self {
        History {
            file,
            queue,
            one_thread,
            events: PhantomData,
        }
    }

    /// The path that the log was opened by.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// The file that one read is of, and where its history ends.
    fn snapshot(&self) -> Result<(Shared, Tail), Error> {
        match &self.queue {
            Some(queue) => Ok((self.file.clone(), Tail::at(queue.end()))),
            None => Tail::for_reader(self.file.reopen()?),
        }
    }

    fn lines(&self, file: &Shared, start: Place, tail: &Tail) -> Lines {
        let mut lines = Lines::between(file, start, tail.whole)
            .committed(tail.committed)
            .keyed(tail.keyed);
        lines.options.one_thread = self.one_thread;
        lines
    }

    pub(crate) fn absolute_path(&self) -> &Path {
        self.file.absolute_path()
    }
}

impl<E: EventSourced> History<E> {
    /// Folds every event, in order, and gives the state.
    ///
    /// Kinds that the fold does not read are checked and not decoded. A large log is decoded on
    /// several threads; the steps run on this one.
    ///
    /// # Errors
    ///
    /// The first line that cannot be read.
    pub fn fold<T: IntoFold<E>>(&self, fold: T) -> Result<T::State, Error>
    where
        E: Send,
    {
        let fold = fold.into_fold();
        let (file, tail) = self.snapshot()?;
        let lines = self.lines(&file, Place::START, &tail);
        Ok(lines
            .replay(&Decoder::for_fold(&fold), fold, &mut Err)?
            .into_state())
    }

    /// Iterates over the events after `position`, which it finds by bisection. 0 gives them all.
    ///
    /// # Errors
    ///
    /// The file cannot be read. The iterator ends after the first line that cannot.
    pub fn read_after(
        &self,
        position: u64,
    ) -> Result<impl Iterator<Item = Result<Stored<E>, Error>> + use<E>, Error> {
        let (file, tail) = self.snapshot()?;
        let start = seek(&file, position, tail.committed).in_file(self.path())?;
        Ok(events(self.lines(&file, start, &tail), position))
    }

    /// Iterates from the newest event to the oldest, reading only as far back as it is asked to.
    ///
    /// # Errors
    ///
    /// The file cannot be read. The iterator ends after the first line that cannot.
    pub fn read_backward(
        &self,
    ) -> Result<impl Iterator<Item = Result<Stored<E>, Error>> + use<E>, Error> {
        let (file, tail) = self.snapshot()?;
        Ok(Backward::new(file, tail))
    }

    /// Finds the newest event that `wanted` accepts, searching from the end of the file.
    ///
    /// # Errors
    ///
    /// A line between that event and the end cannot be read.
    pub fn rfind(&self, mut wanted: impl FnMut(&E) -> bool) -> Result<Option<Stored<E>>, Error> {
        let mut events = self.read_backward()?;
        events
            .find(|stored| stored.as_ref().map_or(true, |stored| wanted(&stored.event)))
            .transpose()
    }

    /// Gives the events after `position`, and then each new one, whichever process appends it.
    ///
    /// # Errors
    ///
    /// The file cannot be read.
    pub fn follow(&self, position: u64) -> Result<Follow<E>, Error> {
        let (file, tail) = self.snapshot()?;
        let start = seek(&file, position, tail.committed).in_file(self.path())?;
        Ok(Follow::new(Follower::new(file, start)?, position))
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
        if place.offset > self.snapshot()?.1.committed {
            return Ok(false);
        }
        if place.keyed {
            let boundary = self.file.boundary_at(place.offset).in_file(self.path())?;
            return Ok(boundary.place() == Some(place));
        }
        let mut lines = Lines::between(&self.file, Place::START, place.offset);
        Ok(lines.reaches(place)? && lines.place() == place)
    }

    /// The lines between two places that the log holds. See [`Lines::replay`].
    pub(crate) fn lines_between(&self, start: Place, end: Place) -> Lines {
        self.lines(&self.file, start, &Tail::at(end))
    }
}

impl<E> fmt::Debug for History<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History")
            .field("path", &self.path())
            .finish_non_exhaustive()
    }
}
