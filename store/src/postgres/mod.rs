//! What is particular to PostgreSQL.

mod connect;
mod feed;
mod reuse;
mod tls;
#[cfg(unix)]
mod tunnel;
#[cfg(unix)]
mod verifier;

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, Weak};
use std::time::Duration;

use foldlog::ErrorKind;
use sqlx::error::DatabaseError;
use sqlx::pool::PoolConnection;
use sqlx::{AssertSqlSafe, Executor, PgConnection, PgPool, Postgres, SqlSafeStr};
use tokio::sync::Mutex;

pub(crate) use self::feed::{Lease, feed_query};
use self::reuse::ReusedConnection;
use crate::reserve::Reserve;
use crate::rows::Insert;
use crate::session::Turn;
use crate::{Error, Transaction};

pub(crate) const LAYOUTS: &[&str] = &[include_str!("layout_1.sql"), include_str!("layout_2.sql")];

/// Looks only in the current schema, since tables further along the search path are another
/// store's.
pub(crate) const HAS_LAYOUT: &str = "SELECT EXISTS (
    SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'foldlog_layout'
)";

/// `IF NOT EXISTS` alone fails when two sessions race. The lock's key is "foldlog" in ASCII.
pub(crate) const BEGIN_LAYOUT: &str = "
    SELECT pg_advisory_xact_lock(x'666f6c646c6f67'::bigint);
    CREATE TABLE IF NOT EXISTS foldlog_layout (version bigint PRIMARY KEY)";

pub(crate) const ENCODING: &str = "SELECT current_setting('server_encoding')";

/// An event's `recorded_at`, in milliseconds since the Unix epoch.
pub(crate) const RECORDED_MILLIS: &str = "floor(extract(epoch FROM recorded_at) * 1000)::bigint";

/// Selects the streams among the ids `$6` that are not erased. Its row lock makes an erasure wait,
/// since that changes the name, but does not block an append.
pub(crate) const LOCK_UNERASED: &str =
    "SELECT FROM foldlog_streams WHERE id = ANY ($6) AND name IS NOT NULL FOR KEY SHARE";

const NOTIFY: &str = "NOTIFY foldlog";

pub(crate) async fn open(url: &str) -> Result<Backend, Error> {
    let pool = connect::connect(url).await?;
    Ok(Backend::new(pool, Some(ReusedConnection::default())))
}

#[derive(Debug)]
pub(crate) struct Backend {
    pub(crate) pool: PgPool,
    pub(crate) reserve: Reserve<Postgres>,
    /// This is `None` for a user's pool, whose hooks must run around each use of a connection.
    reused: Option<ReusedConnection>,
    /// The queue of each stream that is being written to.
    write_queues: std::sync::Mutex<HashMap<String, Weak<Mutex<()>>>>,
    /// Held by the notification that waits to be sent.
    queued: Arc<Mutex<()>>,
    /// Held while a notification is sent, and for a moment after.
    sending: Arc<Mutex<()>>,
}

pub(crate) async fn backend(pool: PgPool) -> Result<Backend, Error> {
    Ok(Backend::new(pool, None))
}

impl Backend {
    fn new(pool: PgPool, reused: Option<ReusedConnection>) -> Self {
        Self {
            reserve: Reserve::beside(&pool),
            pool,
            reused,
            write_queues: Default::default(),
            queued: Arc::default(),
            sending: Arc::default(),
        }
    }

    pub(crate) async fn acquire(&self) -> sqlx::Result<PoolConnection<Postgres>> {
        match self.reused.as_ref().and_then(ReusedConnection::take) {
            Some(connection) => Ok(connection),
            None => self.pool.acquire().await,
        }
    }

    /// Takes back a connection after a call that succeeded.
    pub(crate) fn release(&self, connection: PoolConnection<Postgres>) {
        if let Some(reused) = &self.reused {
            reused.keep(connection);
        }
    }

    pub(crate) async fn begin(&self) -> Result<Transaction, Error> {
        Ok(begin(self.acquire().await?).await?)
    }

    /// Waits for this store's other writers to `stream`, as long as the pool waits for a connection.
    pub(crate) async fn turn(&self, stream: &str) -> Result<Turn, Error> {
        let limit = self.pool.options().get_acquire_timeout();
        let turn = tokio::time::timeout(limit, self.write_queue(stream).lock_owned());
        turn.await.map_err(|_| {
            let message = format!("nothing was written in {limit:?} of waiting for other writers");
            Error::new(ErrorKind::Io, message)
        })
    }

    pub(crate) fn try_turn(&self, stream: &str) -> Option<Turn> {
        self.write_queue(stream).try_lock_owned().ok()
    }

    fn write_queue(&self, stream: &str) -> Arc<Mutex<()>> {
        let mut queues = (self.write_queues.lock()).unwrap_or_else(PoisonError::into_inner);
        if let Some(queue) = queues.get(stream).and_then(Weak::upgrade) {
            return queue;
        }
        // Clearing out only when the map would have to grow keeps the average cost constant.
        if queues.len() == queues.capacity() {
            queues.retain(|_, queue| queue.strong_count() > 0);
        }
        let queue = Arc::default();
        queues.insert(stream.to_owned(), Arc::downgrade(&queue));
        queue
    }

    /// Whether an upgrade of the tables failed with `error` because this store may only read.
    pub(crate) async fn cannot_write(&self, error: &dyn DatabaseError) -> sqlx::Result<bool> {
        const READ_ONLY: &str = "25006";
        const NO_PRIVILEGE: &str = "42501";
        match error.code().as_deref() {
            Some(NO_PRIVILEGE) => {
                let sql = "SELECT NOT has_table_privilege('foldlog_events', 'INSERT')";
                sqlx::query_scalar(sql).fetch_one(&self.pool).await
            }
            code => Ok(code == Some(READ_ONLY)),
        }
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

pub(crate) async fn begin(connection: PoolConnection<Postgres>) -> sqlx::Result<Transaction> {
    let begin = "BEGIN ISOLATION LEVEL READ COMMITTED".into_sql_str();
    let transaction = sqlx::Transaction::begin(connection, Some(begin)).await?;
    Ok(Transaction::Postgres(transaction))
}

/// Fails unless the connection is in a transaction that can commit. `COMMIT` itself would roll back
/// and report success.
pub(crate) async fn check_open(connection: &mut PgConnection) -> Result<(), Error> {
    const NO_TRANSACTION: &str = "25P01";
    const FAILED_TRANSACTION: &str = "25P02";
    match connection.execute("SAVEPOINT foldlog_commit").await {
        Err(sqlx::Error::Database(error))
            if matches!(
                error.code().as_deref(),
                Some(NO_TRANSACTION | FAILED_TRANSACTION)
            ) =>
        {
            Err(Error::rolled_back())
        }
        checked => Ok(checked.map(drop)?),
    }
}

/// There is nothing to check, since PostgreSQL refuses every statement in a failed transaction.
pub(crate) async fn check_not_rolled_back(_: &mut PgConnection) -> Result<(), Error> {
    Ok(())
}

/// Takes the lock that an append takes.
pub(crate) async fn lock(connection: &mut PgConnection, stream: &str) -> sqlx::Result<()> {
    let sql = "SELECT FROM foldlog_streams WHERE name = $1 FOR NO KEY UPDATE";
    sqlx::query(sql).bind(stream).execute(connection).await?;
    Ok(())
}

/// A list as one parameter.
pub(crate) fn array(ids: &[i64]) -> &[i64] {
    ids
}

pub(crate) async fn insert(
    connection: &mut PgConnection,
    insert: &Insert<'_>,
    joined: bool,
) -> sqlx::Result<Option<i64>> {
    let advance = match insert.position {
        None | Some(0) => {
            "INSERT INTO foldlog_streams (name, position, writers, event_type)
             VALUES ($1, $2, $6, $7)
             ON CONFLICT (name) DO UPDATE SET position = foldlog_streams.position + $2
             WHERE $3 IS NULL AND strpos(foldlog_streams.writers, $5) > 0"
        }
        Some(_) => {
            "UPDATE foldlog_streams SET position = position + $2,
                 writers = CASE WHEN $5 IS NULL THEN $6 ELSE writers END,
                 event_type = CASE WHEN $5 IS NULL THEN $7 ELSE event_type END
             WHERE name = $1 AND position = $3 AND id = coalesce($4, id)
               AND coalesce(strpos(writers, $5) > 0, $5 IS NULL)"
        }
    };
    let following: Vec<i64> = (0..insert.rows.len()).rev().collect();
    let keys: Vec<_> = following
        .iter()
        .map(|&rest| insert.key.filter(|_| rest == 0))
        .collect();
    // The pending row draws its id only once the stream's row is locked, so one stream's ids rise.
    let sql = format!(
        "WITH stream AS ({advance} RETURNING id, position),
         pending AS (
             INSERT INTO foldlog_pending (stream, first, last)
             SELECT id, position - $2 + 1, position FROM stream
         ),
         events AS (
             INSERT INTO foldlog_events (stream, position, key, kind, version, data, recorded_at)
             SELECT id, position - following, key, kind, version, data,
                    coalesce(timestamptz 'epoch' + millis * interval '1 ms', now())
             FROM (
                 SELECT id, position, unnest($8) AS following, unnest($9) AS key,
                        unnest($10) AS kind, unnest($11) AS version, unnest($12) AS data,
                        unnest($13) AS millis
                 FROM stream
             ) AS batch
         )
         SELECT position FROM stream"
    );
    let inserted = sqlx::query_scalar(AssertSqlSafe(sql))
        .bind(insert.stream)
        .bind(insert.rows.len())
        .bind(insert.position)
        .bind(insert.id)
        .bind(insert.required_writer())
        .bind(&insert.columns().writers)
        .bind(&insert.columns().event_type)
        .bind(&following)
        .bind(&keys)
        .bind(&insert.rows.kinds)
        .bind(&insert.rows.versions)
        .bind(&insert.rows.data)
        .bind(&insert.rows.times)
        .fetch_optional(&mut *connection)
        .await;
    match inserted {
        // Only the server knows when the caller's transaction commits.
        Ok(Some(_)) if joined => connection.execute(NOTIFY).await.and(inserted),
        // This is how a lost race looks where the default isolation is stricter than READ COMMITTED.
        Err(sqlx::Error::Database(error))
            if !joined && error.code().as_deref() == Some("40001") =>
        {
            Ok(None)
        }
        inserted => inserted,
    }
}
