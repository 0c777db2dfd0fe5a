//! Lets a thread wait for what a task would await.

use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

/// Calls `poll` after each wake-up until it is ready, or gives `None` after `timeout`.
pub(super) fn block_on<T>(
    timeout: Duration,
    mut poll: impl FnMut(&mut Context<'_>) -> Poll<T>,
) -> Option<T> {
    // Most calls are ready at once, and need no parker or clock.
    if let Poll::Ready(value) = poll(&mut Context::from_waker(Waker::noop())) {
        return Some(value);
    }
    let ((parker, unparker), start) = (parking::pair(), Instant::now());
    let waker = Waker::from(unparker);
    loop {
        if let Poll::Ready(value) = poll(&mut Context::from_waker(&waker)) {
            return Some(value);
        }
        parker.park_timeout(timeout.checked_sub(start.elapsed())?);
    }
}
