use std::sync::Arc;

use foldlog::ErrorKind;
use tokio::sync::MutexGuard;

use crate::database::{Session, on_either};
use crate::{Connection, Error, Pool, Transaction, layout, name};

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

#[derive(Debug)]
pub(crate) enum Backend {
    #[cfg(feature = "postgres")]
    Postgres(crate::postgres::Backend),
    #[cfg(feature = "sqlite")]
    Sqlite(crate::sqlite::Backend),
}

impl Store {
    /// Connects with durable settings, and creates or upgrades the tables.
    ///
    /// | URL | Database |
    /// | --- | --- |
    /// | `sqlite://events.db` | A file, created for its owner alone if it is missing |
    /// | `sqlite::memory:` | In memory until the last clone is dropped, with one connection |
    /// | `postgres://user:password@host/name` | A PostgreSQL database that exists |
    pub async fn open(url: &str) -> Result<Self, Error> {
        // The rest of the URL stays out of messages, since it may hold a password.
        let refusal = match url.split_once(':').map(|(scheme, _)| scheme) {
            #[cfg(feature = "postgres")]
            Some("postgres" | "postgresql") => {
                return Self::new(crate::postgres::open(url).await?).await;
            }
            #[cfg(not(feature = "postgres"))]
            Some("postgres" | "postgresql") => "this URL needs foldlog-store's feature `postgres`",
            #[cfg(feature = "sqlite")]
            Some("sqlite") => return Self::new(crate::sqlite::open(url).await?).await,
            #[cfg(not(feature = "sqlite"))]
            Some("sqlite") => "this URL needs foldlog-store's feature `sqlite`",
            _ => "a store's URL is sqlite://FILE, sqlite::memory: or postgres://USER@HOST/DATABASE",
        };
        Err(Error::new(ErrorKind::Refused, refusal))
    }

    /// Uses your own sqlx pool, with its settings, and creates or upgrades the tables.
    pub async fn from_pool(pool: impl Into<Pool>) -> Result<Self, Error> {
        Self::new(on_either!(pool.into(), Pool(pool) => dialect::backend(pool).await?)).await
    }

    async fn new(backend: Backend) -> Result<Self, Error> {
        let store = Self {
            backend: Arc::new(backend),
        };
        layout::install(&store).await?;
        Ok(store)
    }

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

    /// Deletes a stream's events, keys and name for good, and tells whether there was such a stream.
    ///
    /// The name is then free, at position 0. Subscribers never see the events that they had not
    /// reached, and are not told: clear your read models yourself.
    ///
    /// On SQLite this rewrites the whole file, so that the text is in neither it nor the WAL, and
    /// other writers wait meanwhile. After an error, call it again to finish.
    pub async fn erase(&self, stream: &str) -> Result<bool, Error> {
        name::check_stream(stream, None)?;
        let erase = async {
            let mut transaction = self.begin().await?;
            let existed = on_either!(&mut transaction, Transaction(transaction) => {
                // The triggers let a stream's events go once it has no name. This also waits for
                // an append in progress, whose events the next statement then sees.
                let unname = "UPDATE foldlog_streams SET name = NULL WHERE name = $1 RETURNING id";
                let id: Option<i64> = sqlx::query_scalar(unname)
                    .bind(stream)
                    .fetch_optional(&mut **transaction)
                    .await?;
                sqlx::query("DELETE FROM foldlog_events WHERE stream = $1")
                    .bind(id)
                    .execute(&mut **transaction)
                    .await?;
                id.is_some()
            });
            transaction.commit().await?;
            match &*self.backend {
                #[cfg(feature = "postgres")]
                Backend::Postgres(_) => {}
                #[cfg(feature = "sqlite")]
                Backend::Sqlite(backend) => backend.scrub().await?,
            }
            Ok(existed)
        };
        erase.await.map_err(|error: Error| error.in_stream(stream))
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
