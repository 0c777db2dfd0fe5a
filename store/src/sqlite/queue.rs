//! The queue in which a store's writers wait for SQLite's one write lock.
//!
//! SQLite has no queue of its own: each connection that wants the lock sleeps and tries again.

use std::mem::DropGuard;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use foldlog::ErrorKind;
use futures_util::FutureExt;
use sqlx::SqlitePool;
use tokio::runtime::Handle;
use tokio::time::{Instant, timeout_at};

use crate::session::Turn;
use crate::{Error, Transaction};

/// The shortest wait, which gives the driver's thread time to answer.
const MIN_WAIT: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct WriteQueue {
    front: Arc<tokio::sync::Mutex<()>>,
    /// When a writer last got the lock.
    moved: Mutex<Instant>,
    /// How long a writer waits in a queue that does not move.
    busy_timeout: Duration,
    /// How long a writer waits in all.
    limit: Duration,
}

impl WriteQueue {
    pub(super) fn new(busy_timeout: Duration, acquire_timeout: Duration) -> Self {
        let busy_timeout = busy_timeout.max(MIN_WAIT);
        Self {
            front: Arc::default(),
            moved: Mutex::new(Instant::now()),
            busy_timeout,
            // A pool with no timeout has `Duration::MAX`, which would overflow an `Instant`.
            limit: acquire_timeout.clamp(busy_timeout, Duration::from_secs(u32::MAX.into())),
        }
    }

    /// Waits until this store's other writers are done.
    pub(super) async fn turn(&self) -> Result<Turn, Error> {
        self.until_deadline(self.front.clone().lock_owned()).await
    }

    /// Waits for the write lock, and begins a transaction that holds it.
    pub(super) async fn begin(&self, pool: &SqlitePool) -> Result<(Transaction, Turn), Error> {
        let begin = async {
            let turn = self.front.clone().lock_owned().await;
            let connection = pool.acquire().await?;
            // A connection that waits for the lock cannot be interrupted. If this call is
            // cancelled, a task keeps the turn until that wait ends, so that waiting writers never
            // hold more than one connection.
            let begin = async move { Ok((super::begin(connection).await?, turn)) };
            let mut begin = DropGuard::new(begin.boxed(), |unfinished| {
                drop(Handle::try_current().map(|runtime| runtime.spawn(unfinished)));
            });
            let begun: sqlx::Result<_> = (&mut *begin).await;
            drop(DropGuard::dismiss(begin));
            begun
        };
        let begun = self.until_deadline(begin).await??;
        *self.moved.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
        Ok(begun)
    }

    async fn until_deadline<T>(&self, wait: impl Future<Output = T>) -> Result<T, Error> {
        let (start, mut wait) = (Instant::now(), pin!(wait));
        let mut deadline = start + self.busy_timeout;
        loop {
            if let Ok(done) = timeout_at(deadline, &mut wait).await {
                return Ok(done);
            }
            let moved = *self.moved.lock().unwrap_or_else(PoisonError::into_inner);
            deadline = (moved + self.busy_timeout).min(start + self.limit);
            if deadline <= Instant::now() {
                let message = format!(
                    "database is locked: nothing was written in {:.0?} of waiting for other writers",
                    start.elapsed()
                );
                return Err(Error::new(ErrorKind::Io, message));
            }
        }
    }
}
