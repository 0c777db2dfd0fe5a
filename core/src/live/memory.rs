//! The half of a `Live` that follows the log: the buffer, those who watch it, and its checkpoints.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use futures_channel::oneshot;
use parking_lot::{Mutex, ReentrantMutex};

use super::checkpointer::{Checkpointer, Occasion};
use super::feed::Feed;
use super::until::{Outcome, Until};
use crate::buffer::Buffer;
use crate::error::panic::panic_message;
use crate::error::{Error, ErrorKind};
use crate::event::EventSourced;
use crate::lines::Place;
use crate::lines::file::OpenFile;
use crate::log::{Batch, EditedCopy, Turn};

type Condition<S> = Box<dyn FnMut(&S) -> bool + Send>;
type Finished = Vec<(oneshot::Sender<Outcome>, Outcome)>;

pub(super) struct Memory<E, S> {
    log: PathBuf,
    pub(super) feed: Arc<Feed>,
    /// The checkpointer, or why there is none. It is locked before `current`, never after.
    checkpointer: Mutex<Result<Checkpointer<E, S>, Error>>,
    /// Users' code runs under this lock. A reentrant one knows its holder, so a call from that code
    /// can panic where it would otherwise hang.
    current: ReentrantMutex<RefCell<Current<E, S>>>,
    /// The position of `current.end`, for callers that should not wait for the lock.
    position: AtomicU64,
    /// The message of a panic that cut a batch short. It is set with `current` locked.
    panic: OnceLock<String>,
}

struct Current<E, S> {
    buffer: Buffer<E, S>,
    /// The end of the last batch that the buffer took whole.
    end: Place,
    watchers: Vec<(Condition<S>, oneshot::Sender<Outcome>)>,
}

impl<E, S> Memory<E, S> {
    pub(super) fn new(
        file: OpenFile,
        buffer: Buffer<E, S>,
        end: Place,
        checkpointer: Result<Checkpointer<E, S>, Error>,
    ) -> Self {
        Self {
            log: file.path().to_owned(),
            checkpointer: Mutex::new(checkpointer),
            feed: Arc::new(Feed::new(file, end)),
            position: AtomicU64::new(end.position),
            panic: OnceLock::new(),
            current: ReentrantMutex::new(RefCell::new(Current {
                buffer,
                end,
                watchers: Vec::new(),
            })),
        }
    }

    pub(super) fn position(&self) -> u64 {
        self.position.load(Ordering::Acquire)
    }

    /// Whether this thread has the buffer locked.
    pub(super) fn is_held(&self) -> bool {
        self.current.is_owned_by_current_thread()
    }

    /// Any call that waits must check this first, since what it waits for may need the buffer.
    pub(super) fn assert_not_held(&self) {
        assert!(
            !self.is_held(),
            "a `Live` cannot be used inside its own step, query, decision or condition"
        );
    }

    fn locked<T>(&self, work: impl FnOnce(&mut Current<E, S>) -> T) -> T {
        self.assert_not_held();
        work(&mut self.current.lock().borrow_mut())
    }

    pub(super) fn read<T>(&self, query: impl FnOnce(&Buffer<E, S>) -> T) -> Result<T, Error> {
        self.locked(|current| self.check().map(|()| query(&current.buffer)))
    }

    /// Takes the position that a batch reached in the log, and fails if the buffer did not reach it.
    pub(super) fn confirm(&self, position: u64) -> Result<u64, Error> {
        if self.position() < position {
            return Err(self.lost("the events are in the log, but a step of the fold panicked"));
        }
        Ok(position)
    }

    /// Fails if the state is lost. It takes no lock, so an async record never waits for a reader.
    pub(super) fn check(&self) -> Result<(), Error> {
        if self.panic.get().is_some() {
            return Err(self.lost("a step of the fold panicked"));
        }
        Ok(())
    }

    fn lost(&self, what: &str) -> Error {
        let panic = self.panic.get().map_or("", String::as_str);
        let message =
            format!("{what}, so there is no state until the log is opened again: {panic}");
        Error::new(ErrorKind::Poisoned, message).in_file(&self.log)
    }

    pub(super) fn checkpoint(&self) -> Result<(), Error> {
        self.assert_not_held();
        match &mut *self.checkpointer.lock() {
            Ok(checkpointer) => self.save(checkpointer),
            Err(reason) => Err(reason.clone().in_file(&self.log)),
        }
    }

    pub(super) fn checkpoint_if_due(&self, occasion: Occasion) {
        if let Ok(checkpointer) = &mut *self.checkpointer.lock()
            && checkpointer.is_due(self.locked(|current| current.end), occasion)
        {
            // Without a checkpoint the next open is slower, and that is no reason to fail a record.
            let _ = self.save(checkpointer);
        }
    }

    fn save(&self, checkpointer: &mut Checkpointer<E, S>) -> Result<(), Error> {
        let text = self.locked(|current| {
            self.check()?;
            checkpointer.encode(&current.buffer, current.end)
        });
        checkpointer.write(&text.map_err(|error| error.in_file(&self.log))?)
    }
}

impl<E: EventSourced + Send, S: Send + 'static> Memory<E, S> {
    /// The batch that records `events`. The buffer takes them on whichever thread commits the batch,
    /// which keeps it in the log's order.
    pub(super) fn batch(
        self: &Arc<Self>,
        expected: Option<u64>,
        events: Vec<E>,
    ) -> Result<Batch, Error> {
        self.check()?;
        let mut batch = Batch::encode(expected, &events, &self.log)?;
        let memory = Arc::clone(self);
        batch.on_commit = Some(Box::new(move |end| memory.apply(events, end)));
        Ok(batch)
    }

    /// Takes the next batch of the log, which ends at `end`.
    fn apply(&self, events: Vec<E>, end: Place) {
        let finished = self.locked(|current| {
            if self.check().is_ok() {
                match catch_unwind(AssertUnwindSafe(|| current.buffer.extend(events))) {
                    Ok(()) => current.end = end,
                    Err(panic) => drop(self.panic.set(panic_message(&*panic).to_owned())),
                }
            }
            self.position.store(current.end.position, Ordering::Release);
            self.take_finished(current)
        });
        match self.check() {
            Ok(()) => self.feed.advance(end),
            lost => self.feed.close(lost),
        }
        wake(finished);
        self.checkpoint_if_due(Occasion::Append);
    }

    /// Puts a rewritten log in the old one's place, with the buffer that has seen it.
    pub(super) fn replace(
        &self,
        turn: &mut Turn<'_>,
        copy: EditedCopy,
        buffer: Buffer<E, S>,
        new_checkpointer: Result<Checkpointer<E, S>, Error>,
    ) -> Result<(), Error> {
        // With this lock held, the old state cannot be saved after its checkpoints are removed.
        let mut checkpointer = self.checkpointer.lock();
        let (file, end) = (copy.file.clone(), copy.end);
        turn.install(copy)?;
        *checkpointer = new_checkpointer;
        let finished = self.locked(|current| {
            (current.buffer, current.end) = (buffer, end);
            self.take_finished(current)
        });
        drop(checkpointer);
        self.feed.replace(file, end);
        wake(finished);
        Ok(())
    }

    /// Tries each watcher's condition, and takes out those whose wait is over.
    fn take_finished(&self, current: &mut Current<E, S>) -> Finished {
        let mut finished = Vec::new();
        for (mut condition, waiter) in std::mem::take(&mut current.watchers) {
            if waiter.is_canceled() {
                continue;
            }
            match self.outcome(current, &mut condition) {
                Some(outcome) => finished.push((waiter, outcome)),
                None => current.watchers.push((condition, waiter)),
            }
        }
        finished
    }

    pub(super) fn watch(&self, mut condition: Condition<S>) -> Until<'_> {
        let (waiter, receiver) = oneshot::channel();
        self.locked(|current| {
            if let Some(outcome) = self.outcome(current, &mut condition) {
                return drop(waiter.send(outcome));
            }
            // While nothing is recorded, only this clears out the waits that were given up.
            if current.watchers.len() == current.watchers.capacity() {
                current.watchers.retain(|(_, waiter)| !waiter.is_canceled());
            }
            current.watchers.push((condition, waiter));
        });
        Until::new(receiver, Box::new(|| self.assert_not_held()))
    }

    /// How a wait for `condition` ends, if it ends now.
    fn outcome(&self, current: &Current<E, S>, condition: &mut Condition<S>) -> Option<Outcome> {
        if let Err(lost) = self.check() {
            return Some(Ok(Err(lost)));
        }
        let met = catch_unwind(AssertUnwindSafe(|| condition(current.buffer.state())));
        met.map(|met| met.then_some(Ok(current.end.position)))
            .transpose()
    }
}

/// A waiter's task may run at once, so the buffer must not be locked during this.
fn wake(finished: Finished) {
    for (waiter, outcome) in finished {
        drop(waiter.send(outcome));
    }
}

impl<E, S> Drop for Memory<E, S> {
    /// Records that are still queued own this too, so subscribers have been told of them all by now.
    fn drop(&mut self) {
        self.feed.close(Ok(()));
    }
}
