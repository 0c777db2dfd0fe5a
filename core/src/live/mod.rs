//! A log and a buffer, kept in step.

mod block;
mod checkpoint_dir;
mod checkpointer;
mod decide;
mod feed;
mod memory;
mod rewrite;
mod subscription;
mod until;

use std::fmt;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::thread;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::checkpointer::{Checkpointer, Occasion};
use self::memory::Memory;
pub use self::subscription::Subscription;
pub use self::until::Until;
use crate::buffer::Buffer;
use crate::checkpoint::{self, Checkpoints};
use crate::error::panic::panic_message;
use crate::error::{Error, ErrorKind};
use crate::event::EventSourced;
use crate::immutable::Immutable;
use crate::lines::Place;
use crate::log::{Append, Batch, History, Log, SyncWhen, TornTail, side_files};

/// A [`Log`] and a [`Buffer`] that has seen all of it: record an event in one call, and read the
/// state from memory.
///
/// An event is durable before the state shows it, unless it is [unsynced](Live::record_unsynced).
/// The state takes events in the log's order.
/// Every method takes `&self`, and records that run at the same time share one `fsync`.
///
/// ```
/// use foldlog::{Buffer, EventSourced, Fold, Live};
///
/// #[derive(EventSourced)]
/// enum Counter {
///     Add { n: u64 },
/// }
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("counter.jsonl");
/// let total = || Fold::new(0).on(|sum: u64, add: counter::Add| sum + add.n);
///
/// let counter = Live::open(&path, Buffer::new(100).with(total()))?;
/// counter.record(Counter::Add { n: 2 })?;
/// assert_eq!(counter.state()?, 2);
/// drop(counter);
///
/// let counter = Live::open(&path, Buffer::<Counter>::new(100).with(total()))?;
/// assert_eq!(counter.state()?, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Live<E, S = ()> {
    log: Log<E>,
    memory: Arc<Memory<E, S>>,
    new_checkpointer: NewCheckpointer<E, S>,
    resumed_at: u64,
}

/// Gives the checkpointer for an empty buffer, or the reason why there is none.
type NewCheckpointer<E, S> =
    Box<dyn Fn(&Buffer<E, S>) -> Result<Checkpointer<E, S>, Error> + Send + Sync>;

impl<E: EventSourced + Send, S: Send + 'static> Live<E, S> {
    /// Opens or creates the log at `path`, and replays all of it into `buffer`.
    ///
    /// ```
    /// # use foldlog::{Buffer, Fold, Live};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// let live = Live::open(&path, Buffer::<Till>::new(100).with(takings))?;
    /// assert_eq!(live.state()?, 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`Log::open`] and of [`replay`](Live::replay).
    pub fn open(path: impl AsRef<Path>, buffer: Buffer<E, S>) -> Result<Self, Error> {
        Self::replay(Log::open(path)?, buffer)
    }

    /// Starts from a [checkpoint](Checkpoints) if there is a sound one, and writes new ones.
    ///
    /// This gives what a replay gives only if the steps are pure: they use nothing but the state,
    /// the event, and values that `checkpoints` names as keys.
    ///
    /// ```
    /// # use foldlog::{Buffer, Checkpoints, Fold, Live, Log};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// let buffer = Buffer::<Till>::new(100).with(takings);
    /// let live = Live::resume(Log::open(&path)?, buffer, Checkpoints::new())?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`replay`](Live::replay).
    pub fn resume(
        log: Log<E>,
        buffer: Buffer<E, S>,
        checkpoints: Checkpoints,
    ) -> Result<Self, Error>
    where
        S: Immutable + Serialize + DeserializeOwned,
    {
        let path = log.absolute_path().to_owned();
        let new_checkpointer = move |buffer: &_| Checkpointer::new(&path, buffer, &checkpoints);
        Self::catch_up(log, buffer, Box::new(new_checkpointer))
    }

    /// As [`open`](Live::open), for a log that was opened with options.
    ///
    /// # Errors
    ///
    /// A line cannot be read, or `buffer` already has events, which the log would lack. If a step
    /// panics, the error is [`Poisoned`](ErrorKind::Poisoned), with the panic's message and the
    /// event's [position](Error::position).
    pub fn replay(log: Log<E>, buffer: Buffer<E, S>) -> Result<Self, Error> {
        let no_checkpointer = |_: &_| Err(checkpoint::refused("only `Live::resume` keeps them"));
        Self::catch_up(log, buffer, Box::new(no_checkpointer))
    }

    fn catch_up(
        log: Log<E>,
        mut buffer: Buffer<E, S>,
        new_checkpointer: NewCheckpointer<E, S>,
    ) -> Result<Self, Error> {
        check_empty(&buffer, log.path())?;
        // Checkpoints hold events, which must not outlive a log that was deleted.
        if log.position() == 0 {
            let _ = side_files::checkpoints(log.absolute_path()).and_then(side_files::remove);
        }
        let mut checkpointer = new_checkpointer(&buffer);
        let restored = match &mut checkpointer {
            Ok(checkpointer) => checkpointer.restore(&log, &mut buffer),
            Err(reason) => Err(reason.message()),
        };
        let (start, end) = (restored.unwrap_or(Place::START), log.end());
        #[cfg(feature = "tracing")]
        let _span = {
            let (path, from, to) = (log.path(), start.position, end.position);
            if let Err(reason) = restored {
                tracing::info!(?path, reason, "no checkpoint was used");
            }
            tracing::info_span!("replay", ?path, from, to).entered()
        };
        // Counting the events is enough to find the position of one that makes a step panic.
        let (mut driver, mut taken) = (log.driver_after(start)?, 0);
        let push = |events: &mut Vec<E>| {
            for event in events.drain(..) {
                buffer.push(event);
                taken += 1;
            }
        };
        let replay = || driver.drain(push);
        match catch_unwind(AssertUnwindSafe(replay)) {
            Ok(outcome) => outcome?,
            Err(panic) if buffer.is_poisoned() => {
                let event = log.read_after(start.position)?.nth(taken).transpose()?;
                let position = event.map_or(end.position, |event| event.position);
                let message = format!(
                    "a step of the fold panicked on the event at position {position}: {}",
                    panic_message(&*panic)
                );
                let error = Error::new(ErrorKind::Poisoned, message).at_position(position);
                return Err(error.in_file(log.path()));
            }
            Err(panic) => resume_unwind(panic),
        }
        let memory = Arc::new(Memory::new(log.file(), buffer, end, checkpointer));
        memory.checkpoint_if_due(Occasion::OpenOrClose);
        Ok(Self {
            log,
            memory,
            new_checkpointer,
            resumed_at: start.position,
        })
    }

    /// Appends `event` to the log and then pushes it to the buffer. Gives the log's new position.
    ///
    /// ```
    /// # use foldlog::{Buffer, Fold, Live};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// # let live = Live::open(&path, Buffer::<Till>::new(100).with(takings))?;
    /// assert_eq!(live.record(Till::Sold { cents: 250 })?, 1);
    /// assert_eq!(live.state()?, 250);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`record_all`](Live::record_all).
    pub fn record(&self, event: E) -> Result<u64, Error> {
        self.record_all([event])
    }

    /// Records all of `events` or none. No reader sees the state between two of them.
    ///
    /// # Errors
    ///
    /// Those of [`Log::append_all`], which leave the state as it was.
    ///
    /// [`Poisoned`](ErrorKind::Poisoned) once a step has panicked. The events that it was given
    /// are in the log, and later calls write nothing.
    pub fn record_all(&self, events: impl IntoIterator<Item = E>) -> Result<u64, Error> {
        self.commit(self.request(None, events)?)
    }

    /// Records `events` only if the log is at the position `expected`.
    ///
    /// This suits a decision that was made elsewhere, such as in a form that showed the state at
    /// that [`position`](Live::position). For one that is made here, use [`decide`](Live::decide).
    ///
    /// ```
    /// # use foldlog::{Buffer, ErrorKind, Fold, Live};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// # let live = Live::open(&path, Buffer::<Till>::new(100).with(takings))?;
    /// let shown = live.position();
    /// live.record(Till::Opened)?;
    /// let late = live.record_at(shown, [Till::Sold { cents: 250 }]).unwrap_err();
    /// assert_eq!(late.kind(), ErrorKind::Conflict);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Conflict`](ErrorKind::Conflict) with the log's [position](Error::position) if another
    /// record came first, and those of
    /// [`record_all`](Live::record_all).
    pub fn record_at(
        &self,
        expected: u64,
        events: impl IntoIterator<Item = E>,
    ) -> Result<u64, Error> {
        self.commit(self.request(Some(expected), events)?)
    }

    /// As [`record`](Live::record), without waiting for the disk. Use it for streamed deltas.
    ///
    /// The state and subscribers see the event at once, and it survives a crash of the process. It
    /// is safe from a power cut after the next durable record, [`sync`](Live::sync) or drop.
    ///
    /// ```
    /// # use foldlog::{Buffer, EventSourced, Live};
    /// # #[derive(EventSourced)]
    /// # enum Chat { Delta { text: String }, Finished }
    /// # let directory = tempfile::tempdir()?;
    /// # let chat = Live::open(directory.path().join("chat.jsonl"), Buffer::new(100))?;
    /// for word in ["Hello", " there"] {
    ///     chat.record_unsynced(Chat::Delta { text: word.into() })?;
    /// }
    /// chat.record(Chat::Finished)?; // One sync makes all three durable.
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`record_all`](Live::record_all).
    pub fn record_unsynced(&self, event: E) -> Result<u64, Error> {
        self.commit(self.unsynced_request(event)?)
    }

    /// As [`record`](Live::record), without blocking the task. It works on any runtime.
    ///
    /// Once the future has been polled, dropping it does not stop the record: the log and the
    /// state both take the event.
    ///
    /// # Errors
    ///
    /// Those of [`record_all`](Live::record_all).
    pub async fn record_async(&self, event: E) -> Result<u64, Error> {
        self.record_all_async([event]).await
    }

    /// As [`record_all`](Live::record_all), in the manner of [`record_async`](Live::record_async).
    ///
    /// # Errors
    ///
    /// Those of [`record_all`](Live::record_all).
    pub async fn record_all_async(
        &self,
        events: impl IntoIterator<Item = E>,
    ) -> Result<u64, Error> {
        self.commit_async(Append::Ready(self.request(None, events)?))
            .await
    }

    /// As [`record_at`](Live::record_at), in the manner of [`record_async`](Live::record_async).
    ///
    /// # Errors
    ///
    /// Those of [`record_at`](Live::record_at).
    pub async fn record_at_async(
        &self,
        expected: u64,
        events: impl IntoIterator<Item = E>,
    ) -> Result<u64, Error> {
        self.commit_async(Append::Ready(self.request(Some(expected), events)?))
            .await
    }

    /// As [`record_unsynced`](Live::record_unsynced), in the manner of
    /// [`record_async`](Live::record_async). The blocking form can wait for another call's sync.
    ///
    /// # Errors
    ///
    /// Those of [`record_all`](Live::record_all).
    pub async fn record_unsynced_async(&self, event: E) -> Result<u64, Error> {
        self.commit_async(Append::Ready(self.unsynced_request(event)?))
            .await
    }

    fn request(
        &self,
        expected: Option<u64>,
        events: impl IntoIterator<Item = E>,
    ) -> Result<Batch, Error> {
        self.memory.assert_not_held();
        self.memory.batch(expected, events.into_iter().collect())
    }

    fn unsynced_request(&self, event: E) -> Result<Batch, Error> {
        let mut batch = self.request(None, [event])?;
        batch.sync = SyncWhen::Later;
        Ok(batch)
    }

    fn commit(&self, batch: Batch) -> Result<u64, Error> {
        self.memory.confirm(self.log.commit(batch)?)
    }

    async fn commit_async(&self, append: Append) -> Result<u64, Error> {
        let mut commit = pin!(self.log.commit_async(append));
        let end = poll_fn(|context| {
            self.memory.assert_not_held();
            commit.as_mut().poll(context)
        });
        self.memory.confirm(end.await?)
    }

    /// A copy of the state.
    ///
    /// # Errors
    ///
    /// A step has panicked.
    pub fn state(&self) -> Result<S, Error>
    where
        S: Clone,
    {
        self.read(|buffer| buffer.state().clone())
    }

    /// Runs `query` on the buffer, which is locked meanwhile.
    ///
    /// ```
    /// # use foldlog::{Buffer, Fold, Live};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// # let live = Live::open(&path, Buffer::<Till>::new(100).with(takings))?;
    /// live.record(Till::Sold { cents: 250 })?;
    /// let last_sale = live.read(|buffer| buffer.latest::<till::Sold>().map(|sale| *sale.cents))?;
    /// assert_eq!(last_sale, Some(250));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A step has panicked.
    ///
    /// # Panics
    ///
    /// `query` reads, records or waits on this same `Live`.
    pub fn read<T>(&self, query: impl FnOnce(&Buffer<E, S>) -> T) -> Result<T, Error> {
        self.memory.read(query)
    }

    /// Starts to watch for a state that meets `condition`, beginning with the present one.
    ///
    /// The condition is tried after every record, so it sees a state that lasts only until the
    /// next. It runs with the buffer locked, and must not use this `Live`.
    ///
    /// ```
    /// # use foldlog::{Buffer, Fold, Live};
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// # let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// # let live = Live::open(&path, Buffer::<Till>::new(100).with(takings))?;
    /// let target = live.until(|takings| *takings >= 200);
    /// live.record(Till::Sold { cents: 250 })?;
    /// assert_eq!(target.wait()?, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn until(&self, condition: impl FnMut(&S) -> bool + Send + 'static) -> Until<'_> {
        self.memory.watch(Box::new(condition))
    }

    /// Writes a checkpoint now. After [`resume`](Live::resume), they are also written unasked, as
    /// the log grows and on drop.
    ///
    /// # Errors
    ///
    /// The file cannot be written, or ([`Refused`](ErrorKind::Refused)) this `Live`, its fold
    /// or its state can have no checkpoint. The message says why; nothing else reports it.
    pub fn checkpoint(&self) -> Result<(), Error> {
        self.memory.checkpoint()
    }
}

impl<E, S> Live<E, S> {
    /// The position in the log that the state has reached.
    pub fn position(&self) -> u64 {
        self.memory.position()
    }

    /// The position of the checkpoint that this was opened from, or 0 after a full replay.
    pub fn resumed_at(&self) -> u64 {
        self.resumed_at
    }

    /// The log, for reading. It answers what the buffer reports as [`Evicted`](crate::Evicted).
    pub fn history(&self) -> &History<E> {
        &self.log
    }

    /// As [`Log::torn_tail`].
    pub fn torn_tail(&self) -> Option<&TornTail> {
        self.log.torn_tail()
    }

    /// Makes every record so far durable, [unsynced](Live::record_unsynced) ones too.
    ///
    /// # Errors
    ///
    /// Those of [`Log::sync`].
    pub fn sync(&self) -> Result<(), Error> {
        self.memory.assert_not_held();
        self.log.sync()
    }
}

fn check_empty<E: EventSourced, S>(buffer: &Buffer<E, S>, log: &Path) -> Result<(), Error> {
    if buffer.is_poisoned() || !matches!(buffer.events(), Ok([])) {
        let message = "the buffer already has events: give `Live` an empty one, and record them";
        return Err(Error::new(ErrorKind::Refused, message).in_file(log));
    }
    Ok(())
}

impl<E, S> Drop for Live<E, S> {
    fn drop(&mut self) {
        // A second panic, from the state's own `Serialize`, would abort. The buffer is held if the
        // last owner of this `Live` was one of its own decisions or conditions.
        if !thread::panicking() && !self.memory.is_held() {
            self.memory.checkpoint_if_due(Occasion::OpenOrClose);
        }
    }
}

impl<E, S> fmt::Debug for Live<E, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Live")
            .field("log", &self.log)
            .finish_non_exhaustive()
    }
}
