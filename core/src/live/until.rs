//! Waiting for a state, on a thread or in a task.

use std::fmt;
use std::panic::resume_unwind;
use std::pin::Pin;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::Duration;

use super::exclusive::Holder;
use crate::jsonl::Error;
use crate::sync::lock;

/// A wait for a state, from [`Live::until`](crate::Live::until). Await it, or block on it.
///
/// It gives the position at which the condition was first met, or
/// [`Poisoned`](crate::ErrorKind::Poisoned) if a step panics before that. A panic in the condition
/// goes on in the waiter. Dropping it ends the watch.
///
/// # Panics
///
/// It is waited on inside a step, a query or a condition of the same `Live`.
#[must_use = "await it, or call `wait`"]
pub struct Until<'a> {
    signal: Arc<Signal>,
    /// A thread that holds the `Live`'s lock would wait for ever.
    holder: &'a Holder,
}

pub(super) type Outcome = thread::Result<Result<u64, Error>>;

#[derive(Default)]
pub(super) struct Signal {
    slot: Mutex<Slot>,
    finished: Condvar,
}

#[derive(Default)]
struct Slot {
    outcome: Option<Outcome>,
    waker: Option<Waker>,
}

impl Signal {
    pub(super) fn finish(&self, outcome: Outcome) {
        let mut slot = lock(&self.slot);
        slot.outcome = Some(outcome);
        let waker = slot.waker.take();
        drop(slot);
        self.finished.notify_one();
        if let Some(waker) = waker {
            waker.wake();
        }
    }
}

impl Slot {
    fn is_empty(&mut self) -> bool {
        self.outcome.is_none()
    }

    fn take(&mut self) -> Option<Result<u64, Error>> {
        Some(
            self.outcome
                .take()?
                .unwrap_or_else(|panic| resume_unwind(panic)),
        )
    }
}

impl<'a> Until<'a> {
    pub(super) fn new(signal: Arc<Signal>, holder: &'a Holder) -> Self {
        Self { signal, holder }
    }

    fn slot(&self) -> MutexGuard<'_, Slot> {
        self.holder.assert_is_another();
        lock(&self.signal.slot)
    }

    /// Blocks until the condition is met.
    ///
    /// # Errors
    ///
    /// A step has panicked.
    pub fn wait(self) -> Result<u64, Error> {
        let mut slot = self.slot();
        loop {
            if let Some(outcome) = slot.take() {
                return outcome;
            }
            slot = self
                .signal
                .finished
                .wait(slot)
                .unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Blocks until the condition is met, or gives `None` after `timeout`.
    ///
    /// # Errors
    ///
    /// A step has panicked.
    pub fn wait_timeout(self, timeout: Duration) -> Result<Option<u64>, Error> {
        let slot = self.slot();
        let waited = self
            .signal
            .finished
            .wait_timeout_while(slot, timeout, Slot::is_empty);
        waited
            .unwrap_or_else(PoisonError::into_inner)
            .0
            .take()
            .transpose()
    }
}

impl Future for Until<'_> {
    type Output = Result<u64, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut slot = self.slot();
        slot.waker = Some(context.waker().clone());
        slot.take().map_or(Poll::Pending, Poll::Ready)
    }
}

impl fmt::Debug for Until<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Until").finish_non_exhaustive()
    }
}
