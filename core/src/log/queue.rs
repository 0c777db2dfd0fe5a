//! Puts a log's appends in order, and lets concurrent ones share one sync.
//!
//! Requests wait in a queue. Whoever finds the writer idle takes a [`Turn`] with it and commits the
//! batches at the front, and those that arrive meanwhile form the next group. Async requests leave
//! that work to the [`pool`], so a future that is never polled again holds nothing up.

use std::collections::VecDeque;
use std::iter;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, ThreadId};

use futures_channel::oneshot;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::batch::Batch;
use super::pool;
use super::writer::Writer;
use crate::error::Error;
use crate::lines::Place;
use crate::lines::file::OpenFile;

pub(super) struct Queue {
    state: Mutex<State>,
    /// Notified at the end of each turn.
    changed: Condvar,
}

struct State {
    waiting: VecDeque<Request>,
    /// `None` during a turn.
    writer: Option<Box<Writer>>,
    /// The thread whose turn it is.
    holder: Option<ThreadId>,
    /// Copies of the writer's, so that readers need not wait for a turn to end.
    file: OpenFile,
    end: Place,
    /// The pool has a job for this queue that has not started yet.
    is_scheduled: bool,
}

enum Request {
    Append(Append, Reply),
    /// A blocked thread wants the writer to itself.
    Turn(ThreadId),
}

/// What to append.
pub(crate) enum Append {
    Ready(Batch),
    /// Makes the batch once all earlier ones are committed. No other can then get in before it.
    Deferred(Box<dyn FnOnce() -> Batch + Send>),
}

struct Reply {
    /// Takes the log's position after the batch.
    sender: oneshot::Sender<Result<u64, Error>>,
    is_async: bool,
}

const ALWAYS_ANSWERED: &str = "every request in the queue gets a reply";

impl Queue {
    pub(super) fn new(writer: Writer) -> Queue {
        let state = State {
            waiting: VecDeque::new(),
            file: writer.file.clone(),
            end: writer.end,
            writer: Some(Box::new(writer)),
            holder: None,
            is_scheduled: false,
        };
        Queue {
            state: Mutex::new(state),
            changed: Condvar::new(),
        }
    }

    pub(super) fn end(&self) -> Place {
        self.state.lock().end
    }

    /// The log's file, and where its history ends.
    pub(super) fn snapshot(&self) -> (OpenFile, Place) {
        let state = self.state.lock();
        (state.file.clone(), state.end)
    }

    pub(super) fn append(self: &Arc<Self>, batch: Batch) -> Result<u64, Error> {
        let mut state = self.lock_to_wait();
        if state.waiting.is_empty() && state.writer.is_some() {
            let mut turn = self.start_turn(&mut state);
            drop(state);
            return turn.commit(batch);
        }
        let mut reply = state.add(Append::Ready(batch), false);
        loop {
            match reply.try_recv().expect(ALWAYS_ANSWERED) {
                Some(outcome) => return outcome,
                None if self.commit_front(&mut state) => {}
                None => self.changed.wait(&mut state),
            }
        }
    }

    pub(super) async fn append_async(self: &Arc<Self>, append: Append) -> Result<u64, Error> {
        let reply = {
            let mut state = self.state.lock();
            let reply = state.add(append, true);
            self.schedule(state);
            reply
        };
        reply.await.expect(ALWAYS_ANSWERED)
    }

    /// Waits until every earlier request is done. Later ones wait until the turn is dropped.
    pub(super) fn turn(self: &Arc<Self>) -> Turn<'_> {
        let (mut state, me) = (self.lock_to_wait(), thread::current().id());
        state.waiting.push_back(Request::Turn(me));
        loop {
            let is_next = matches!(state.waiting.front(), Some(&Request::Turn(id)) if id == me);
            if is_next && state.writer.is_some() {
                state.waiting.pop_front();
                return self.start_turn(&mut state);
            }
            if !self.commit_front(&mut state) {
                self.changed.wait(&mut state);
            }
        }
    }

    /// Finishes the appends whose futures were dropped, and closes the writer.
    pub(super) fn close(self: &Arc<Self>) {
        // The log's last owner can be a closure that is dropped during this thread's own turn. The
        // writer then closes when the queue is dropped.
        if self.state.lock().holder != Some(thread::current().id()) {
            self.turn().writer = None;
        }
    }

    fn lock_to_wait(&self) -> MutexGuard<'_, State> {
        let state = self.state.lock();
        assert!(
            state.holder.is_none_or(|id| id != thread::current().id()),
            "a log cannot be written to inside its own rewrite"
        );
        state
    }

    fn start_turn(self: &Arc<Self>, state: &mut State) -> Turn<'_> {
        state.holder = Some(thread::current().id());
        Turn {
            queue: self,
            writer: state.writer.take(),
            async_replies: Vec::new(),
        }
    }

    /// Commits the group at the front of the queue, or gives `false` if that cannot be done now.
    fn commit_front(self: &Arc<Self>, state: &mut MutexGuard<'_, State>) -> bool {
        let is_idle = state.writer.is_some();
        let can_start = |request: &mut Request| is_idle && matches!(request, Request::Append(..));
        let Some(Request::Append(append, reply)) = state.waiting.pop_front_if(can_start) else {
            return false;
        };
        let mut turn = self.start_turn(state);
        MutexGuard::unlocked(state, move || {
            let outcome = turn.commit(match append {
                Append::Ready(batch) => batch,
                Append::Deferred(make) => make(),
            });
            turn.answer(reply, outcome);
        });
        true
    }

    /// Asks the pool for a thread if the next request is async, and so has none of its own.
    fn schedule(self: &Arc<Self>, mut state: MutexGuard<'_, State>) {
        let is_async =
            matches!(state.waiting.front(), Some(Request::Append(_, reply)) if reply.is_async);
        if is_async && state.writer.is_some() && !state.is_scheduled {
            state.is_scheduled = true;
            drop(state);
            let queue = Arc::clone(self);
            pool::run(move || {
                let mut state = queue.state.lock();
                state.is_scheduled = false;
                queue.commit_front(&mut state);
            });
        }
    }
}

impl State {
    fn add(&mut self, append: Append, is_async: bool) -> oneshot::Receiver<Result<u64, Error>> {
        let (sender, receiver) = oneshot::channel();
        let reply = Reply { sender, is_async };
        self.waiting.push_back(Request::Append(append, reply));
        receiver
    }

    /// Takes the requests at the front whose batches are ready.
    fn take_ready(&mut self) -> Vec<(Batch, Reply)> {
        let is_ready = |request: &mut _| matches!(request, Request::Append(Append::Ready(_), _));
        Vec::from_iter(iter::from_fn(|| {
            match self.waiting.pop_front_if(is_ready)? {
                Request::Append(Append::Ready(batch), reply) => Some((batch, reply)),
                _ => None,
            }
        }))
    }
}

/// The sole use of a log's writer, until this is dropped.
pub(crate) struct Turn<'a> {
    queue: &'a Arc<Queue>,
    /// `None` once the log is closed.
    writer: Option<Box<Writer>>,
    /// These are sent after the turn, as a reply may run its task at once, and the task may append.
    async_replies: Vec<(Reply, Result<u64, Error>)>,
}

impl Turn<'_> {
    pub(super) fn writer(&mut self) -> &mut Writer {
        self.writer.as_mut().expect("a closed log has no turns")
    }

    /// Commits `batch`, and under the same sync the batches that are waiting behind it.
    pub(crate) fn commit(&mut self, batch: Batch) -> Result<u64, Error> {
        let others = self.queue.state.lock().take_ready();
        let batches = iter::once(&batch).chain(others.iter().map(|(batch, _)| batch));
        let mut outcomes = self.writer().commit(batches).into_iter();
        self.queue.state.lock().end = self.writer().end;
        let mut finish = |batch: Batch| {
            let end = outcomes.next().expect("each batch has an outcome")?;
            if let Some(on_commit) = batch.on_commit {
                let _ = catch_unwind(AssertUnwindSafe(|| on_commit(end)));
            }
            Ok(end.position)
        };
        let outcome = finish(batch);
        for (batch, reply) in others {
            self.answer(reply, finish(batch));
        }
        outcome
    }

    /// Shows readers the writer's new file.
    pub(super) fn publish_file(&mut self) {
        let (file, end) = (self.writer().file.clone(), self.writer().end);
        let mut state = self.queue.state.lock();
        (state.file, state.end) = (file, end);
    }

    fn answer(&mut self, reply: Reply, outcome: Result<u64, Error>) {
        match reply.is_async {
            true => self.async_replies.push((reply, outcome)),
            false => drop(reply.sender.send(outcome)),
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.queue.state.lock();
        (state.writer, state.holder) = (self.writer.take(), None);
        self.queue.changed.notify_all();
        self.queue.schedule(state);
        for (reply, outcome) in self.async_replies.drain(..) {
            drop(reply.sender.send(outcome));
        }
    }
}
