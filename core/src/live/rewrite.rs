//! Rewriting the log of a `Live`, and its state with it.

use super::checkpointer::Occasion;
use super::{Live, check_empty};
use crate::buffer::Buffer;
use crate::error::Error;
use crate::event::EventSourced;
use crate::event::rewrite::{Rewrite, Rewritten};
use crate::log::{Batch, Retired};

impl<E: EventSourced + Send, S: Send + 'static> Live<E, S> {
    /// [Rewrites the log](crate::Log::rewrite), and replays what survives into the empty `buffer`.
    ///
    /// That buffer then takes the old one's place. It is needed because a fold cannot go back to its
    /// initial state. Reads see the old state until the rewrite is done, and records wait.
    /// Subscribers go on from their positions in the new log.
    ///
    /// ```
    /// use foldlog::{Buffer, EventSourced, Fold, Live, Rewrite};
    ///
    /// #[derive(EventSourced)]
    /// enum Counter { Add { n: u64 } }
    ///
    /// let total = || Fold::new(0).on(|sum: u64, add: counter::Add| sum + add.n);
    /// # let directory = tempfile::tempdir()?;
    /// # let path = directory.path().join("counter.jsonl");
    /// let counter = Live::open(&path, Buffer::new(100).with(total()))?;
    /// counter.record_all([Counter::Add { n: 2 }, Counter::Add { n: 13 }])?;
    ///
    /// counter.rewrite(Buffer::new(100).with(total()), |event| match event {
    ///     Counter::Add { n: 13 } => Rewrite::Drop,
    ///     _ => Rewrite::Keep,
    /// })?;
    /// assert_eq!((counter.state()?, counter.position()), (2, 2));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`Log::rewrite`](crate::Log::rewrite), a step has panicked before, or `buffer`
    /// already has events.
    ///
    /// # Panics
    ///
    /// `edit` or a step panics, or records to this same `Live`. Nothing has then changed.
    pub fn rewrite(
        &self,
        buffer: Buffer<E, S>,
        edit: impl FnMut(&E) -> Rewrite<E>,
    ) -> Result<Rewritten, Error> {
        self.rewrite_with(buffer, Retired::Keep, edit)
    }

    /// As [`rewrite`](Live::rewrite), and also drops the [retired](Rewritten::retired) lines, whose
    /// text `edit` cannot see.
    ///
    /// # Errors
    ///
    /// Those of [`rewrite`](Live::rewrite).
    pub fn rewrite_dropping_retired(
        &self,
        buffer: Buffer<E, S>,
        edit: impl FnMut(&E) -> Rewrite<E>,
    ) -> Result<Rewritten, Error> {
        self.rewrite_with(buffer, Retired::Drop, edit)
    }

    fn rewrite_with(
        &self,
        mut buffer: Buffer<E, S>,
        retired: Retired,
        edit: impl FnMut(&E) -> Rewrite<E>,
    ) -> Result<Rewritten, Error> {
        self.memory.assert_not_held();
        check_empty(&buffer, self.log.path())?;
        let checkpointer = (self.new_checkpointer)(&buffer);
        let mut turn = self.log.turn();
        self.memory.check()?;
        let copy = turn.edit_copy(retired, edit, |event| buffer.push(event))?;
        let counts = copy.counts;
        self.memory.replace(&mut turn, copy, buffer, checkpointer)?;
        turn.commit(Batch::sync())?;
        self.memory.checkpoint_if_due(Occasion::OpenOrClose);
        Ok(counts)
    }
}
