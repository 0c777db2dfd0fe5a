//! What is particular to PostgreSQL.

mod feed;
mod spare;

use std::sync::Arc;
use std::time::Duration;

use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Executor, PgConnection, PgPool, Postgres};
use tokio::sync::Mutex;

pub(crate) use self::feed::{FEED, Lease};
use self::spare::Spare;
use crate::rows::Insert;
use crate::{Error, Transaction};

pub(crate) const LAYOUTS: &[&str] = &[include_str!("layout_1.sql")];

/// A store further along the search path is another store.
pub(crate) const HAS_LAYOUT: &str = "SELECT EXISTS (
    SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'foldlog_layout'
)";

/// `IF NOT EXISTS` alone fails when two sessions race. The lock's key is "foldlog" in ASCII.
pub(crate) const BEGIN_LAYOUT: &str = "
    SELECT pg_advisory_xact_lock(x'666f6c646c6f67'::bigint);
    CREATE TABLE IF NOT EXISTS foldlog_layout (version bigint PRIMARY KEY)";

const NOTIFY: &str = "NOTIFY foldlog";

pub(crate) async fn open(url: &str) -> sqlx::Result<Backend> {
    let options: PgConnectOptions = url.parse()?;
    // A pool would retry for half a minute, and then report a timeout instead of the reason.
    options.connect().await?.close().await?;
    let durable = "SELECT set_config('synchronous_commit', 'on', false)
                   WHERE current_setting('synchronous_commit') = 'off'";
    let pool = PgPoolOptions::new()
        .after_connect(move |connection, _| {
            Box::pin(async move { connection.execute(durable).await.map(drop) })
        })
        // sqlx tests a connection as it comes back, so one that is reused at once needs no more.
        .test_before_acquire(false)
        .before_acquire(|connection, metadata| {
            Box::pin(async move {
                if metadata.idle_for > Duration::from_millis(100) {
                    connection.ping().await?;
                }
                Ok(true)
            })
        });
    Ok(Backend::new(
        pool.connect_lazy_with(options),
        Some(Spare::default()),
    ))
}

#[derive(Debug)]
pub(crate) struct Backend {
    pub(crate) pool: PgPool,
    /// Not for a user's pool, whose hooks must run around each use of a connection.
    spare: Option<Spare>,
    /// Held by the notification that waits to be sent.
    queued: Arc<Mutex<()>>,
    /// Held while a notification is sent, and for a moment after.
    sending: Arc<Mutex<()>>,
}

pub(crate) async fn backend(pool: PgPool) -> Result<Backend, Error> {
    Ok(Backend::new(pool, None))
}

impl Backend {
    fn new(pool: PgPool, spare: Option<Spare>) -> Self {
        Self {
            pool,
            spare,
            queued: Arc::default(),
            sending: Arc::default(),
        }
    }

    pub(crate) async fn acquire(&self) -> sqlx::Result<PoolConnection<Postgres>> {
        match self.spare.as_ref().and_then(Spare::take) {
            Some(connection) => Ok(connection),
            None => self.pool.acquire().await,
        }
    }

    /// Takes back a connection that has just served a call well.
    pub(crate) fn release(&self, connection: PoolConnection<Postgres>) {
        if let Some(spare) = &self.spare {
            spare.keep(connection);
        }
    }

    pub(crate) async fn begin(&self) -> sqlx::Result<Transaction> {
        let begin = "BEGIN ISOLATION LEVEL READ COMMITTED";
        Ok(Transaction::Postgres(self.pool.begin_with(begin).await?))
    }

    /// Tells subscribers of a commit, with one notification for all that fall within 20 ms.
    ///
    /// Transactions that notify commit one at a time across the whole server, so a `NOTIFY` in each
    /// append would keep appends from sharing a flush.
    pub(crate) fn wake(&self) {
        let Ok(queued) = self.queued.clone().try_lock_owned() else {
            return;
        };
        let (pool, sending) = (self.pool.clone(), self.sending.clone());
        tokio::spawn(async move {
            let _sending = sending.lock().await;
            drop(queued);
            // Subscribers also poll, so a lost notification only delays them.
            let _ = pool.execute(NOTIFY).await;
            tokio::time::sleep(Duration::from_millis(20)).await;
        });
    }

    pub(crate) async fn lease(&self) -> sqlx::Result<Lease> {
        Lease::connect(&self.pool).await
    }
}

/// One statement, and so one round trip.
pub(crate) async fn insert(
    connection: &mut PgConnection,
    insert: &Insert<'_>,
    joined: bool,
) -> sqlx::Result<Option<i64>> {
    let following: Vec<i64> = (0..insert.rows.len()).rev().collect();
    let keys: Vec<_> = following
        .iter()
        .map(|&rest| insert.key.filter(|_| rest == 0))
        .collect();
    // The pending row draws its id only once the stream's row is locked, so one stream's ids rise.
    let sql = format!(
        "WITH stream AS ({}),
         pending AS (
             INSERT INTO foldlog_pending (stream, first, last)
             SELECT id, position - $2 + 1, position FROM stream
         ),
         events AS (
             INSERT INTO foldlog_events (stream, position, key, kind, version, data)
             SELECT id, position - unnest($5), unnest($6), unnest($7), unnest($8), unnest($9)
             FROM stream
         )
         SELECT position FROM stream",
        insert.advance()
    );
    let inserted = sqlx::query_scalar(AssertSqlSafe(sql))
        .bind(insert.stream)
        .bind(insert.rows.len())
        .bind(insert.position)
        .bind(insert.id)
        .bind(&following)
        .bind(&keys)
        .bind(&insert.rows.kinds)
        .bind(&insert.rows.versions)
        .bind(&insert.rows.data)
        .fetch_optional(&mut *connection)
        .await;
    match inserted {
        // Only the server knows when the caller's transaction commits.
        Ok(Some(_)) if joined => connection.execute(NOTIFY).await.and(inserted),
        // How a lost race looks where the default isolation is stricter than READ COMMITTED.
        Err(sqlx::Error::Database(error))
            if !joined && error.code().as_deref() == Some("40001") =>
        {
            Ok(None)
        }
        inserted => inserted,
    }
}
