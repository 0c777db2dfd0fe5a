//! The store, and the connections that its calls run on.

use std::sync::Arc;

use tokio::sync::MutexGuard;

use crate::backend::Backend;
use crate::database::{Session, on_either};
use crate::{Connection, Error, Pool, Transaction};

/// Named streams of events in one database. Clones share one pool.
///
/// A stream is named by any text of 1 to 1,024 bytes without NUL, and exists from its first event
/// on. Its *position* is the number of events stored in it, so its first event has position 1.
///
/// Every call needs a Tokio runtime.
#[derive(Debug, Clone)]
pub struct Store {
    pub(crate) backend: Arc<Backend>,
}

impl Store {
    /// The pool, for queries of your own.
    pub fn pool(&self) -> Pool {
        on_either!(&*self.backend, Backend(backend) => backend.pool.clone().into())
    }

    /// Begins a transaction that appends, decisions and cursors can join.
    ///
    /// A transaction that you begin through sqlx serves as well.
    pub async fn begin(&self) -> Result<Transaction, Error> {
        Ok(on_either!(&*self.backend, Backend(backend) => backend.begin().await)?)
    }

    /// Queues this process's writers, where the database has one write lock and no queue for it.
    pub(crate) async fn turn(&self) -> Option<MutexGuard<'_, ()>> {
        match &*self.backend {
            #[cfg(feature = "postgres")]
            Backend::Postgres(_) => None,
            #[cfg(feature = "sqlite")]
            Backend::Sqlite(backend) => Some(backend.turn.lock().await),
        }
    }

    /// Ends a session that went well, so that its connection can serve the next call untested.
    pub(crate) fn release(&self, session: Session<'_>) {
        match (&*self.backend, session) {
            #[cfg(feature = "postgres")]
            (
                Backend::Postgres(backend),
                Session::Pooled(crate::database::Pooled::Postgres(connection)),
            ) => backend.release(connection),
            (_, session) => drop(session),
        }
    }

    pub(crate) async fn session<'a>(
        &self,
        within: Option<Connection<'a>>,
    ) -> sqlx::Result<Session<'a>> {
        Ok(match within {
            Some(connection) => Session::Joined(connection),
            None => Session::Pooled(
                on_either!(&*self.backend, Backend(backend) => backend.acquire().await?.into()),
            ),
        })
    }
}
