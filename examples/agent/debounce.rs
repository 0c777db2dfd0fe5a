//! A timer. Nobody will ask what it was doing yesterday, so it is hidden rather than recorded.

use std::time::Duration;

use tokio::task::JoinHandle;

/// Runs an action once for a burst of triggers, a fixed time after the first of them.
///
/// Later triggers do not push the time back, or a steady stream would never be shown.
pub(crate) struct Debounce<F> {
    delay: Duration,
    action: F,
    timer: Option<JoinHandle<()>>,
}

impl<F: Fn() + Clone + Send + 'static> Debounce<F> {
    pub(crate) fn new(delay: Duration, action: F) -> Self {
        Self {
            delay,
            action,
            timer: None,
        }
    }

    pub(crate) fn trigger(&mut self) {
        if self.timer.as_ref().is_none_or(JoinHandle::is_finished) {
            let (delay, action) = (self.delay, self.action.clone());
            self.timer = Some(tokio::spawn(async move {
                tokio::time::sleep(delay).await;
                action();
            }));
        }
    }
}

impl<F> Debounce<F> {
    /// Forgets the triggers that have not had their action.
    pub(crate) fn clear(&mut self) {
        if let Some(timer) = self.timer.take() {
            timer.abort();
        }
    }
}

impl<F> Drop for Debounce<F> {
    fn drop(&mut self) {
        self.clear();
    }
}
