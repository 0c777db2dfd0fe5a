//! Deciding from the state, with no record in between.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use futures_channel::oneshot;

use super::Live;
use super::memory::Memory;
use crate::error::Error;
use crate::event::EventSourced;
use crate::log::{Append, Batch};

impl<E: EventSourced + Send, S: Send + 'static> Live<E, S> {
    /// Asks `decision` for new events or a refusal, and records the events as one batch.
    ///
    /// It is asked once, and sees every earlier record. No other record can get in before its own.
    /// The outer `Result` is the log's. The inner one has the new position, or the refusal.
    ///
    /// ```
    /// use foldlog::{Buffer, EventSourced, Fold, Live};
    ///
    /// #[derive(EventSourced)]
    /// enum Seat { Booked }
    ///
    /// fn book(is_taken: &bool) -> Result<Vec<Seat>, &'static str> {
    ///     if *is_taken { Err("taken") } else { Ok(vec![Seat::Booked]) }
    /// }
    ///
    /// # let directory = tempfile::tempdir()?;
    /// # let path = directory.path().join("seat.jsonl");
    /// let is_taken = Fold::new(false).on(|_: bool, _: &Seat| true);
    /// let seat = Live::open(&path, Buffer::new(10).with(is_taken))?;
    /// assert_eq!(seat.decide(book)?, Ok(1));
    /// assert_eq!(seat.decide(book)?, Err("taken"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`record_all`](Live::record_all).
    ///
    /// # Panics
    ///
    /// `decision` panics, or uses this same `Live`. Nothing is recorded, and the `Live` goes on.
    pub fn decide<R>(
        &self,
        decision: impl FnOnce(&S) -> Result<Vec<E>, R>,
    ) -> Result<Result<u64, R>, Error> {
        self.memory.assert_not_held();
        let mut turn = self.log.turn();
        match ask(&self.memory, decision)? {
            Ok(batch) => self.memory.confirm(turn.commit(batch)?).map(Ok),
            Err(refusal) => Ok(Err(refusal)),
        }
    }

    /// As [`decide`](Live::decide), in the manner of [`record_async`](Live::record_async).
    ///
    /// `decision` runs on another thread, so that other records never wait for this task to be
    /// polled. A closure therefore needs `move`.
    ///
    /// # Errors
    ///
    /// Those of [`record_all`](Live::record_all).
    pub async fn decide_async<R: Send + 'static>(
        &self,
        decision: impl FnOnce(&S) -> Result<Vec<E>, R> + Send + 'static,
    ) -> Result<Result<u64, R>, Error> {
        self.memory.assert_not_held();
        let memory = Arc::clone(&self.memory);
        // This carries any outcome that is not a batch: a refusal, an error or a panic.
        let (sender, mut no_batch) = oneshot::channel();
        let make_batch = move || {
            let outcome = match catch_unwind(AssertUnwindSafe(|| ask(&memory, decision))) {
                Ok(Ok(Ok(batch))) => return batch,
                Ok(Ok(Err(refusal))) => Ok(Ok(refusal)),
                Ok(Err(error)) => Ok(Err(error)),
                Err(panic) => Err(panic),
            };
            drop(sender.send(outcome));
            Batch::default()
        };
        let append = Append::Deferred(Box::new(make_batch));
        let position = self.commit_async(append).await;
        match no_batch.try_recv().ok().flatten() {
            None => position.map(Ok),
            Some(Ok(refusal)) => refusal.map(Err),
            Some(Err(panic)) => resume_unwind(panic),
        }
    }
}

/// The batch that `decision` asks for, or its refusal.
fn ask<E: EventSourced + Send, S: Send + 'static, R>(
    memory: &Arc<Memory<E, S>>,
    decision: impl FnOnce(&S) -> Result<Vec<E>, R>,
) -> Result<Result<Batch, R>, Error> {
    match memory.read(|buffer| decision(buffer.state()))? {
        Ok(events) => memory.batch(None, events).map(Ok),
        Err(refusal) => Ok(Err(refusal)),
    }
}
