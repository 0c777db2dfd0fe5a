//! The half of a `Live` that follows the log: the buffer, those who watch it, and its checkpoints.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak};

use super::exclusive::{Exclusive, Guard};
use super::until::{Outcome, Signal, Until};
use crate::checkpoint::{Checkpointer, Slack};
use crate::jsonl::{Error, Place};
use crate::panic::panic_message;
use crate::sync::lock;
use crate::{Buffer, ErrorKind, EventSourced};

type Condition<S> = Box<dyn FnMut(&S) -> bool + Send>;

pub(super) struct Memory<E, S> {
    log: PathBuf,
    /// Or why there is none. It is locked before `current`, never after.
    checkpointer: Result<Mutex<Checkpointer<E, S>>, Error>,
    current: Exclusive<Current<E, S>>,
    /// That of `current.end`, for those who should not wait for the lock.
    position: AtomicU64,
    /// The message of a panic that cut a batch short. It is set with `current` locked.
    panic: OnceLock<String>,
}

struct Current<E, S> {
    buffer: Buffer<E, S>,
    /// The end of the last batch that the buffer took whole.
    end: Place,
    watchers: Vec<(Condition<S>, Weak<Signal>)>,
}

impl<E, S> Memory<E, S> {
    pub(super) fn new(
        log: &Path,
        buffer: Buffer<E, S>,
        end: Place,
        checkpointer: Result<Checkpointer<E, S>, Error>,
    ) -> Self {
        Self {
            log: log.to_owned(),
            checkpointer: checkpointer
                .map(Mutex::new)
                .map_err(|reason| reason.in_file(log)),
            position: AtomicU64::new(end.position),
            panic: OnceLock::new(),
            current: Exclusive::new(Current {
                buffer,
                end,
                watchers: Vec::new(),
            }),
        }
    }

    pub(super) fn position(&self) -> u64 {
        self.position.load(Ordering::Acquire)
    }

    /// For calls that wait on another lock first, whose holder may be waiting for the buffer.
    pub(super) fn assert_not_held(&self) {
        self.current.holder().assert_is_another();
    }

    pub(super) fn read<T>(&self, query: impl FnOnce(&Buffer<E, S>) -> T) -> Result<T, Error> {
        Ok(query(&self.sound()?.buffer))
    }

    /// Gives the position of a batch that is in the log, if the buffer took it too.
    pub(super) fn confirm(&self, end: Place) -> Result<u64, Error> {
        if self.position() < end.position {
            return Err(self.lost("the events are in the log, but a step of the fold panicked"));
        }
        Ok(end.position)
    }

    fn sound(&self) -> Result<Guard<'_, Current<E, S>>, Error> {
        let current = self.current.lock();
        self.check().map(|()| current)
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
        self.save(lock(self.checkpointer.as_ref().map_err(Error::clone)?))
    }

    pub(super) fn checkpoint_if_due(&self, slack: Slack) {
        let end = self.current.lock().end;
        if let Ok(checkpointer) = self.checkpointer.as_ref().map(lock)
            && checkpointer.is_due(end, slack)
        {
            // Without a checkpoint the next open is slower, and that is no reason to fail a record.
            let _ = self.save(checkpointer);
        }
    }

    fn save(&self, mut checkpointer: MutexGuard<'_, Checkpointer<E, S>>) -> Result<(), Error> {
        let current = self.sound()?;
        let text = checkpointer.encode(&current.buffer, current.end);
        drop(current);
        checkpointer.write(&text.map_err(|error| error.in_file(&self.log))?)
    }
}

impl<E: EventSourced, S> Memory<E, S> {
    /// Takes the next batch of the log, which ends at `end`.
    pub(super) fn apply(&self, events: Vec<E>, end: Place) {
        let Ok(mut current) = self.sound() else {
            return;
        };
        match catch_unwind(AssertUnwindSafe(|| current.buffer.extend(events))) {
            Ok(()) => current.end = end,
            Err(panic) => drop(self.panic.set(panic_message(&*panic).to_owned())),
        }
        self.position.store(current.end.position, Ordering::Release);
        let mut finished = Vec::new();
        let mut watchers = std::mem::take(&mut current.watchers);
        watchers.retain_mut(|(condition, signal)| {
            let Some(signal) = signal.upgrade() else {
                return false;
            };
            let Some(outcome) = self.judge(&current, condition) else {
                return true;
            };
            finished.push((signal, outcome));
            false
        });
        current.watchers = watchers;
        drop(current);
        for (signal, outcome) in finished {
            signal.finish(outcome);
        }
        self.checkpoint_if_due(Slack::Running);
    }

    pub(super) fn watch(&self, mut condition: Condition<S>) -> Until<'_> {
        let signal = Arc::<Signal>::default();
        let mut current = self.current.lock();
        if let Some(outcome) = self.judge(&current, &mut condition) {
            signal.finish(outcome);
        } else {
            // While nothing is recorded, only this clears out the waits that were given up.
            if current.watchers.len() == current.watchers.capacity() {
                current
                    .watchers
                    .retain(|(_, signal)| signal.strong_count() > 0);
            }
            current.watchers.push((condition, Arc::downgrade(&signal)));
        }
        Until::new(signal, self.current.holder())
    }

    /// How a wait for `condition` ends, if it ends now.
    fn judge(&self, current: &Current<E, S>, condition: &mut Condition<S>) -> Option<Outcome> {
        if let Err(lost) = self.check() {
            return Some(Ok(Err(lost)));
        }
        let met = catch_unwind(AssertUnwindSafe(|| condition(current.buffer.state())));
        met.map(|met| met.then_some(Ok(current.end.position)))
            .transpose()
    }
}
