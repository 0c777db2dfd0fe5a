//! The stored events of a `Live`, and then each new one.

use std::fmt;
use std::future::poll_fn;
use std::iter::FusedIterator;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use futures_core::Stream;

use super::Live;
use super::block::block_on;
use super::feed::{Feed, Snapshot};
use crate::error::{Error, ErrorKind, InFile};
use crate::event::token::{InLine, ResumeToken};
use crate::event::{EventSourced, Record};
use crate::jsonl::driver::Driver;
use crate::lines::Lines;
use crate::log::seek;

impl<E: EventSourced + Send, S: Send + 'static> Live<E, S> {
    /// Gives the events after a position or a record's [token](Record::token), and then each new
    /// one, with no gap or repeat. Position 0 gives them all.
    ///
    /// ```
    /// use foldlog::{Buffer, EventSourced, Live};
    ///
    /// #[derive(Debug, PartialEq, EventSourced)]
    /// enum Door { Opened, Closed }
    ///
    /// # let directory = tempfile::tempdir()?;
    /// let door = Live::open(directory.path().join("door.jsonl"), Buffer::new(10))?;
    /// door.record(Door::Opened)?;
    /// let first = door.subscribe(0)?.next().unwrap()?;
    ///
    /// let mut rest = door.subscribe(first.token.unwrap())?;
    /// door.record(Door::Closed)?;
    /// assert_eq!(rest.next().unwrap()?.event, Door::Closed);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`StaleToken`](ErrorKind::StaleToken) if the position is past the end of the log, or if the
    /// history up to the token is not the one that the token was taken from.
    pub fn subscribe(&self, after: impl Into<ResumeToken>) -> Result<Subscription<E>, Error> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        self.memory.check()?;
        let (after, feed) = (after.into(), Arc::clone(&self.memory.feed));
        let (seen, memory) = (feed.snapshot(), Arc::downgrade(&self.memory));
        let driver = driver_after(&seen, after)?;
        Ok(Subscription {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            restart: restart_point(&driver, after),
            driver,
            seen,
            feed,
            has_ended: false,
            assert_not_held: Box::new(move || {
                memory.upgrade().inspect(|memory| memory.assert_not_held());
            }),
        })
    }
}

/// The records of a log as they come, from [`Live::subscribe`].
///
/// It is a blocking [`Iterator`] and a [`Stream`]. It ends after an error, or when the `Live` has been
/// dropped and every event was given. However far behind it falls, it loses no event and holds up no
/// writer.
///
/// # Panics
///
/// It has to wait inside a step, a query or a decision of the same `Live`.
#[must_use = "a subscription gives nothing until it is iterated or polled"]
pub struct Subscription<E> {
    id: u64,
    feed: Arc<Feed>,
    /// The part of the log that `driver` reads.
    seen: Snapshot,
    driver: Driver<E>,
    /// Where to go on if the log is rewritten.
    restart: ResumeToken,
    has_ended: bool,
    assert_not_held: Box<dyn Fn() + Send + Sync>,
}

impl<E: EventSourced> Subscription<E> {
    /// Awaits the next record. Dropping the future loses none.
    pub async fn next_async(&mut self) -> Option<Result<Record<E>, Error>> {
        poll_fn(|context| Pin::new(&mut *self).poll_next(context)).await
    }

    /// Blocks for the next record. `None` says that none came within `timeout`, or that the
    /// subscription [has ended](Subscription::has_ended).
    ///
    /// # Errors
    ///
    /// A line cannot be read, a step has panicked, or a rewrite changed a line of which only some
    /// events had been given ([`StaleToken`](ErrorKind::StaleToken)).
    pub fn next_timeout(&mut self, timeout: Duration) -> Result<Option<Record<E>>, Error> {
        let next = block_on(timeout, |context| Pin::new(&mut *self).poll_next(context));
        next.flatten().transpose()
    }

    /// Whether the subscription has given its last record or an error.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// This as a stream alone. Without that, `map` and `next` could be those of `Iterator` or of
    /// `StreamExt`, and do not compile.
    pub fn into_stream(self) -> impl Stream<Item = Result<Record<E>, Error>> + Unpin {
        self
    }

    fn poll_record(&mut self, waker: &Waker) -> Poll<Result<Option<Record<E>>, Error>> {
        loop {
            if self.feed.is_rewritten_since(&self.seen) {
                self.seen = self.feed.snapshot();
                self.driver = driver_after(&self.seen, self.restart)?;
            }
            if let Some(event) = self.driver.next_event()? {
                let mut record = self.driver.record(event);
                let line = Some(InLine {
                    digest: self.driver.source.place().digest,
                    events_left: self.driver.events.len(),
                });
                let position = record.position;
                let token = record.token.insert(ResumeToken { position, line });
                self.restart = restart_point(&self.driver, *token);
                return Poll::Ready(Ok(Some(record)));
            }
            let change = self.feed.poll_change(self.id, &mut self.seen, waker);
            if change.is_pending() {
                (self.assert_not_held)();
            }
            if !ready!(change)? {
                return Poll::Ready(Ok(None));
            }
            self.driver.source.up_to(self.seen.end.offset);
        }
    }
}

/// A driver whose next event is the one after `token`.
fn driver_after<E: EventSourced>(log: &Snapshot, token: ResumeToken) -> Result<Driver<E>, Error> {
    let (Snapshot { file, end, .. }, ResumeToken { position, line }) = (log, token);
    let stale = |reason: &str| {
        let message = format!("cannot go on after position {position}: {reason}");
        Error::new(ErrorKind::StaleToken, message).in_file(file.path())
    };
    if position > end.position {
        return Err(stale(&format!("the log ends at {}", end.position)));
    }
    // A token's own line is read too, to check it.
    let after = position.saturating_sub(u64::from(line.is_some()));
    let start = seek(file, after, end.offset).in_file(file.path())?;
    let mut driver = Driver::new(Lines::between(file, start, end.offset)).after(after);
    let Some(line) = line else {
        return Ok(driver);
    };
    while driver.next_line()? && driver.position() == position {
        if driver.source.place().digest == line.digest && line.events_left < driver.events.len() {
            // The driver gives the events of a line from the end of this vector.
            driver.events.reverse();
            driver.events.truncate(line.events_left);
            return Ok(driver);
        }
    }
    Err(stale(
        "the history up to there was rewritten, replaced or lost after the token was taken",
    ))
}

/// Where to go on in a rewritten log, after the event that has `token`.
///
/// A rewrite keeps positions and changes checksums, so the bare position is best. But among several
/// events that share a position, only the whole token says which comes next.
fn restart_point<E>(driver: &Driver<E>, token: ResumeToken) -> ResumeToken {
    match driver.events.is_empty() && !driver.source.shares_position_with_next() {
        true => token.position.into(),
        false => token,
    }
}

impl<E: EventSourced> Stream for Subscription<E> {
    type Item = Result<Record<E>, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.has_ended {
            return Poll::Ready(None);
        }
        let next = ready!(self.poll_record(context.waker()));
        self.has_ended = !matches!(next, Ok(Some(_)));
        Poll::Ready(next.transpose())
    }
}

impl<E: EventSourced> Iterator for Subscription<E> {
    type Item = Result<Record<E>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_timeout(Duration::MAX).transpose()
    }
}

impl<E: EventSourced> FusedIterator for Subscription<E> {}

impl<E> Unpin for Subscription<E> {}

impl<E> Drop for Subscription<E> {
    fn drop(&mut self) {
        self.feed.stop_waiting(self.id);
    }
}

impl<E> fmt::Debug for Subscription<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription")
            .field("path", &self.seen.file.path())
            .field("position", &self.restart.position)
            .finish_non_exhaustive()
    }
}
