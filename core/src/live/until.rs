//! Waiting for a state, on a thread or in a task.

use std::fmt;
use std::panic::resume_unwind;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::thread;
use std::time::Duration;

use futures_channel::oneshot;

use super::block::block_on;
use crate::error::Error;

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
    outcome: oneshot::Receiver<Outcome>,
    /// Panics on a thread that holds the `Live`'s lock, which would wait for ever.
    assert_not_held: Box<dyn Fn() + Send + Sync + 'a>,
}

/// A position or an error, unless the condition panicked.
pub(super) type Outcome = thread::Result<Result<u64, Error>>;

impl<'a> Until<'a> {
    pub(super) fn new(
        outcome: oneshot::Receiver<Outcome>,
        assert_not_held: Box<dyn Fn() + Send + Sync + 'a>,
    ) -> Self {
        Self {
            outcome,
            assert_not_held,
        }
    }

    /// Blocks until the condition is met.
    ///
    /// # Errors
    ///
    /// A step has panicked.
    pub fn wait(self) -> Result<u64, Error> {
        let position = self.wait_timeout(Duration::MAX)?;
        Ok(position.expect("the longest timeout does not pass"))
    }

    /// Blocks until the condition is met, or gives `None` after `timeout`.
    ///
    /// # Errors
    ///
    /// A step has panicked.
    pub fn wait_timeout(mut self, timeout: Duration) -> Result<Option<u64>, Error> {
        block_on(timeout, |context| Pin::new(&mut self).poll(context)).transpose()
    }
}

impl Future for Until<'_> {
    type Output = Result<u64, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        (self.assert_not_held)();
        Pin::new(&mut self.outcome).poll(context).map(|outcome| {
            let outcome = outcome.expect("a `Live` outlives its waits");
            outcome.unwrap_or_else(|panic| resume_unwind(panic))
        })
    }
}

impl fmt::Debug for Until<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Until").finish_non_exhaustive()
    }
}
