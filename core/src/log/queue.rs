//! Lets concurrent appends share one sync.
//!
//! Appends join a queue. Whoever finds the writer idle takes it and commits the whole queue, and
//! those that arrive meanwhile form the next group. Async appends leave that to a thread.

use std::future::poll_fn;
use std::io;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Waker};
use std::thread::{self, JoinHandle};

use super::batch::Batch;
use super::writer::Writer;
use crate::jsonl::{Error, Place};
use crate::sync::lock;

/// Runs once a batch is in the log, in log order, and before its append returns.
///
/// It may run on any appending thread, and must not append. A panic in it is swallowed.
pub(crate) type Then = Box<dyn FnOnce(Place) + Send>;

pub(super) struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    waiting: Vec<Request>,
    /// `None` while a commit is under way.
    writer: Option<Writer>,
    end: Place,
    thread: Option<JoinHandle<()>>,
    /// Notifying is a system call even when nobody waits.
    sleepers: usize,
    closing: bool,
}

struct Request {
    batch: Batch,
    then: Option<Then>,
    reply: Arc<Mutex<Reply>>,
    /// No thread is blocked on this request, so none would commit it.
    unattended: bool,
}

#[derive(Default)]
struct Reply {
    outcome: Option<Result<Place, Error>>,
    waker: Option<Waker>,
}

impl Queue {
    pub(super) fn new(writer: Writer) -> Queue {
        let end = writer.end;
        let state = State {
            waiting: Vec::new(),
            writer: Some(writer),
            end,
            thread: None,
            sleepers: 0,
            closing: false,
        };
        Queue {
            state: Mutex::new(state),
            changed: Condvar::new(),
        }
    }

    pub(super) fn end(&self) -> Place {
        lock(&self.state).end
    }

    pub(super) fn append(&self, batch: Batch, then: Option<Then>) -> Result<Place, Error> {
        let reply = Arc::default();
        let mut state = lock(&self.state);
        state.waiting.push(Request {
            batch,
            then,
            reply: Arc::clone(&reply),
            unattended: false,
        });
        loop {
            if let Some(outcome) = lock(&reply).outcome.take() {
                return outcome;
            }
            state = self.commit_or_wait(state);
        }
    }

    pub(super) async fn append_async(
        self: &Arc<Self>,
        batch: Batch,
        then: Option<Then>,
    ) -> Result<Place, Error> {
        let reply = Arc::default();
        let request = Request {
            batch,
            then,
            reply: Arc::clone(&reply),
            unattended: true,
        };
        self.leave(request).map_err(Error::io)?;
        poll_fn(|context| {
            let mut reply = lock(&reply);
            reply.waker = Some(context.waker().clone());
            reply.outcome.take().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    fn leave(self: &Arc<Self>, request: Request) -> io::Result<()> {
        let mut state = lock(&self.state);
        if state.thread.is_none() {
            let queue = Arc::clone(self);
            let thread = thread::Builder::new().name("foldlog-append".into());
            state.thread = Some(thread.spawn(move || queue.attend())?);
        }
        state.waiting.push(request);
        if state.writer.is_some() {
            self.changed.notify_all();
        }
        Ok(())
    }

    fn attend(&self) {
        let mut state = lock(&self.state);
        loop {
            if state.waiting.iter().any(|request| request.unattended) {
                state = self.commit_or_wait(state);
            } else if state.closing {
                return;
            } else {
                state = self.wait(state);
            }
        }
    }

    fn wait<'a>(&self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        state.sleepers += 1;
        let mut state = self
            .changed
            .wait(state)
            .unwrap_or_else(PoisonError::into_inner);
        state.sleepers -= 1;
        state
    }

    fn commit_or_wait<'a>(&'a self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        let Some(mut writer) = state.writer.take() else {
            return self.wait(state);
        };
        let group = mem::take(&mut state.waiting);
        drop(state);

        let outcomes = writer.commit(group.iter().map(|request| &request.batch));
        lock(&self.state).end = writer.end;
        let mut wakers = Vec::new();
        for (request, outcome) in group.into_iter().zip(outcomes) {
            if let (Some(then), &Ok(place)) = (request.then, &outcome) {
                let _ = catch_unwind(AssertUnwindSafe(|| then(place)));
            }
            let mut reply = lock(&request.reply);
            reply.outcome = Some(outcome);
            wakers.extend(reply.waker.take());
        }
        let mut state = lock(&self.state);
        state.writer = Some(writer);
        let sleepers = state.sleepers;
        drop(state);
        if sleepers > 0 {
            self.changed.notify_all();
        }
        // Last, as a waker may run its task at once, and the task may append.
        wakers.into_iter().for_each(Waker::wake);
        lock(&self.state)
    }

    /// Finishes the appends whose futures were dropped, and ends the thread.
    pub(super) fn close(&self) {
        let thread = {
            let mut state = lock(&self.state);
            state.closing = true;
            state.thread.take()
        };
        self.changed.notify_all();
        // The log's last owner can be something that this very thread drops.
        if let Some(thread) = thread.filter(|thread| thread.thread().id() != thread::current().id())
        {
            let _ = thread.join();
        }
    }
}
