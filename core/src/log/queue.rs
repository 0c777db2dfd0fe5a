//! Lets concurrent appends share one sync.
//!
//! Appends join a queue. Whoever finds the writer idle takes it and commits the whole queue, and
//! those that arrive meanwhile form the next group. Async appends leave that to a thread.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use futures_channel::oneshot;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::batch::Batch;
use super::writer::Writer;
use crate::error::Error;
use crate::lines::Place;

pub(super) struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    waiting: Vec<Request>,
    /// `None` while a commit is under way.
    writer: Option<Writer>,
    end: Place,
    /// The thread that commits async appends, once there has been one.
    thread: Option<JoinHandle<()>>,
    closing: bool,
}

struct Request {
    batch: Batch,
    /// Takes the log's position after the batch.
    reply: oneshot::Sender<Result<u64, Error>>,
    is_async: bool,
}

const ALWAYS_ANSWERED: &str = "every request in the queue gets a reply";

impl Queue {
    pub(super) fn new(writer: Writer) -> Queue {
        let state = State {
            waiting: Vec::new(),
            end: writer.end,
            writer: Some(writer),
            thread: None,
            closing: false,
        };
        Queue {
            state: Mutex::new(state),
            changed: Condvar::new(),
        }
    }

    pub(super) fn end(&self) -> Place {
        self.state.lock().end
    }

    pub(super) fn append(&self, batch: Batch) -> Result<u64, Error> {
        let mut state = self.state.lock();
        let mut reply = state.add(batch, false);
        loop {
            match reply.try_recv().expect(ALWAYS_ANSWERED) {
                Some(outcome) => return outcome,
                None => self.commit_or_wait(&mut state),
            }
        }
    }

    pub(super) async fn append_async(self: &Arc<Self>, batch: Batch) -> Result<u64, Error> {
        let reply = {
            let mut state = self.state.lock();
            if state.thread.is_none() {
                let queue = Arc::clone(self);
                let thread = thread::Builder::new().name("foldlog-append".into());
                let thread = thread.spawn(move || queue.commit_async_appends());
                state.thread = Some(thread.map_err(Error::io)?);
            }
            if state.writer.is_some() {
                self.changed.notify_all();
            }
            state.add(batch, true)
        };
        reply.await.expect(ALWAYS_ANSWERED)
    }

    fn commit_async_appends(&self) {
        let mut state = self.state.lock();
        loop {
            if state.waiting.iter().any(|request| request.is_async) {
                self.commit_or_wait(&mut state);
            } else if state.closing {
                return;
            } else {
                self.changed.wait(&mut state);
            }
        }
    }

    fn commit_or_wait(&self, state: &mut MutexGuard<'_, State>) {
        let Some(mut writer) = state.writer.take() else {
            return self.changed.wait(state);
        };
        let group = mem::take(&mut state.waiting);
        MutexGuard::unlocked(state, || {
            let outcomes = writer.commit(group.iter().map(|request| &request.batch));
            self.state.lock().end = writer.end;
            let mut async_replies = Vec::new();
            for (request, outcome) in group.into_iter().zip(outcomes) {
                if let (Some(on_commit), &Ok(end)) = (request.batch.on_commit, &outcome) {
                    let _ = catch_unwind(AssertUnwindSafe(|| on_commit(end)));
                }
                let outcome = outcome.map(|end| end.position);
                match request.is_async {
                    true => async_replies.push((request.reply, outcome)),
                    false => drop(request.reply.send(outcome)),
                }
            }
            self.state.lock().writer = Some(writer);
            self.changed.notify_all();
            // These come last, as a reply may run its task at once, and the task may append.
            for (reply, outcome) in async_replies {
                drop(reply.send(outcome));
            }
        });
    }

    /// Finishes the appends whose futures were dropped, and ends the thread.
    pub(super) fn close(&self) {
        let thread = {
            let mut state = self.state.lock();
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

impl State {
    fn add(&mut self, batch: Batch, is_async: bool) -> oneshot::Receiver<Result<u64, Error>> {
        let (reply, receiver) = oneshot::channel();
        self.waiting.push(Request {
            batch,
            reply,
            is_async,
        });
        receiver
    }
}
