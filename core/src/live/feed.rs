//! Tells subscribers how far they may read the log.
//!
//! No event passes through here. Each subscriber reads the file at its own pace, so a slow one costs
//! the writer neither time nor memory.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Poll, Waker};

use parking_lot::Mutex;

use crate::error::Error;
use crate::lines::Place;
use crate::lines::file::OpenFile;

pub(super) struct Feed {
    state: Mutex<State>,
    /// How many times the log was rewritten. It changes only with `state` locked.
    rewrites: AtomicU64,
}

struct State {
    file: OpenFile,
    /// The end of the lines that the `Live`'s state has seen.
    end: Place,
    /// Set once no more lines will come: the `Live` was dropped, or failed with this error.
    closed: Option<Result<(), Error>>,
    /// The subscribers that have read everything, by their ids.
    waiting: HashMap<u64, Waker>,
}

/// The log at one moment.
pub(super) struct Snapshot {
    pub(super) file: OpenFile,
    pub(super) end: Place,
    rewrites: u64,
}

impl Feed {
    pub(super) fn new(file: OpenFile, end: Place) -> Feed {
        let state = State {
            file,
            end,
            closed: None,
            waiting: HashMap::new(),
        };
        Feed {
            state: Mutex::new(state),
            rewrites: AtomicU64::new(0),
        }
    }

    pub(super) fn advance(&self, end: Place) {
        self.change(|state| state.end = end);
    }

    /// Moves on to the file that a rewrite has made.
    pub(super) fn replace(&self, file: OpenFile, end: Place) {
        self.change(|state| {
            (state.file, state.end) = (file, end);
            self.rewrites.fetch_add(1, Ordering::Release);
        });
    }

    pub(super) fn close(&self, outcome: Result<(), Error>) {
        self.change(|state| _ = state.closed.get_or_insert(outcome));
    }

    /// Wakers are called and dropped with the lock free, since either may run a subscriber's code.
    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        let wakers = Vec::from_iter(state.waiting.drain().map(|(_, waker)| waker));
        drop(state);
        wakers.into_iter().for_each(Waker::wake);
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        let state = self.state.lock();
        Snapshot {
            file: state.file.clone(),
            end: state.end,
            rewrites: self.rewrites.load(Ordering::Acquire),
        }
    }

    pub(super) fn is_rewritten_since(&self, seen: &Snapshot) -> bool {
        self.rewrites.load(Ordering::Acquire) != seen.rewrites
    }

    /// Waits for the log to differ from `seen`, and gives `false` if it never will. If the log has
    /// only grown, `seen` gets its new end.
    pub(super) fn poll_change(
        &self,
        id: u64,
        seen: &mut Snapshot,
        waker: &Waker,
    ) -> Poll<Result<bool, Error>> {
        let mut state = self.state.lock();
        if self.is_rewritten_since(seen) {
            return Poll::Ready(Ok(true));
        }
        if state.end != seen.end {
            seen.end = state.end;
            return Poll::Ready(Ok(true));
        }
        if let Some(outcome) = &state.closed {
            return Poll::Ready(outcome.clone().map(|()| false));
        }
        let replaced = state.waiting.insert(id, waker.clone());
        drop(state);
        drop(replaced);
        Poll::Pending
    }

    pub(super) fn stop_waiting(&self, id: u64) {
        let waker = self.state.lock().waiting.remove(&id);
        drop(waker);
    }
}
