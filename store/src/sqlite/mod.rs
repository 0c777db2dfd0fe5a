//! What is particular to SQLite.

mod connect;
mod lease;
mod queue;

use std::sync::Arc;
use std::time::Duration;

use foldlog::ErrorKind;
use sqlx::error::DatabaseError;
use sqlx::pool::PoolConnection;
use sqlx::{
    ConnectOptions, Connection, Executor, SqlSafeStr, Sqlite, SqliteConnection, SqlitePool,
};
use tokio::sync::watch;

use self::connect::{BUSY_TIMEOUT, connect, has_code};
pub(crate) use self::lease::Lease;
use self::lease::Locks;
use self::queue::WriteQueue;
use crate::reserve::Reserve;
use crate::rows::Insert;
use crate::session::Turn;
use crate::{Error, Transaction};

pub(crate) const LAYOUTS: &[&str] = &[include_str!("layout_1.sql"), include_str!("layout_2.sql")];

pub(crate) const HAS_LAYOUT: &str =
    "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'foldlog_layout')";

pub(crate) const BEGIN_LAYOUT: &str =
    "CREATE TABLE IF NOT EXISTS foldlog_layout (version INTEGER PRIMARY KEY) STRICT";

pub(crate) const ENCODING: &str = "PRAGMA encoding";

/// An event's `recorded_at`, in milliseconds since the Unix epoch.
pub(crate) const RECORDED_MILLIS: &str =
    "CAST(round(unixepoch(recorded_at, 'subsec') * 1000) AS INTEGER)";

/// The streams among the ids `$6` that are not erased. The write lock keeps them so.
pub(crate) const LOCK_UNERASED: &str = "
    SELECT 1 FROM foldlog_streams WHERE id IN (SELECT value FROM json_each($6)) AND name IS NOT NULL";

/// The query for a page of the feed, with data and times for the streams that are `wanted`.
///
/// There is one writer at a time, so `sequence` is already the order of the commits.
pub(crate) fn feed_query(wanted: &str) -> String {
    format!(
        "SELECT sequence, feed.stream, name, feed.position, data, {RECORDED_MILLIS}
         FROM foldlog_feed AS feed CROSS JOIN foldlog_streams ON id = feed.stream
         LEFT JOIN foldlog_events ON slot = CASE WHEN {wanted} THEN (id << 32) + feed.position END
         WHERE sequence > $1 ORDER BY sequence LIMIT $2"
    )
}

pub(crate) async fn open(url: &str) -> Result<Backend, Error> {
    with_timeout(connect(url).await?, BUSY_TIMEOUT).await
}

#[derive(Debug)]
pub(crate) struct Backend {
    pub(crate) pool: SqlitePool,
    pub(crate) reserve: Reserve<Sqlite>,
    queue: WriteQueue,
    appended: watch::Sender<()>,
    locks: Locks,
    /// A database in memory ends with its last connection, and a pool may close any of its own.
    _memory: Option<SqliteConnection>,
}

pub(crate) async fn backend(pool: SqlitePool) -> Result<Backend, Error> {
    let millis = sqlx::query_scalar("PRAGMA busy_timeout")
        .fetch_one(&pool)
        .await?;
    with_timeout(pool, Duration::from_millis(millis)).await
}

async fn with_timeout(pool: SqlitePool, busy_timeout: Duration) -> Result<Backend, Error> {
    let mut connection = pool.acquire().await?;
    let file = "SELECT file FROM pragma_database_list WHERE name = 'main'";
    let file: String = sqlx::query_scalar(file).fetch_one(&mut *connection).await?;
    let (locks, reserve, memory) = if file.is_empty() {
        let mut memory = pool.connect_options().connect().await?;
        connection.execute(BEGIN_LAYOUT).await?;
        if !sqlx::query_scalar::<_, bool>(HAS_LAYOUT)
            .fetch_one(&mut memory)
            .await?
        {
            let message = "each connection of this pool has a database of its own, which ends with \
                           it; for one that they share, connect to sqlite::memory:";
            return Err(Error::new(ErrorKind::Refused, message));
        }
        (Locks::Memory(Arc::default()), Reserve::NONE, Some(memory))
    } else {
        (Locks::Beside(file), Reserve::beside(&pool), None)
    };
    Ok(Backend {
        queue: WriteQueue::new(busy_timeout, pool.options().get_acquire_timeout()),
        pool,
        reserve,
        appended: watch::Sender::default(),
        locks,
        _memory: memory,
    })
}

impl Backend {
    pub(crate) async fn acquire(&self) -> sqlx::Result<PoolConnection<Sqlite>> {
        self.pool.acquire().await
    }

    /// Begins a transaction for the caller. A `Transaction` cannot hold a `Turn`, so the turn ends
    /// here, and the next writer waits for SQLite's own lock instead.
    pub(crate) async fn begin(&self) -> Result<Transaction, Error> {
        Ok(self.begin_in_turn().await?.0)
    }

    pub(crate) async fn begin_in_turn(&self) -> Result<(Transaction, Turn), Error> {
        self.queue.begin(&self.pool).await
    }

    /// Whether an upgrade of the tables failed with `error` because this store may only read.
    pub(crate) async fn cannot_write(&self, error: &dyn DatabaseError) -> sqlx::Result<bool> {
        Ok(has_code(error, libsqlite3_sys::SQLITE_READONLY))
    }

    pub(crate) fn wake(&self) {
        self.appended.send_replace(());
    }

    pub(crate) async fn lease(&self) -> sqlx::Result<Lease> {
        Ok(Lease::new(self.locks.clone(), self.appended.subscribe()))
    }

    /// Removes deleted text from the files. `secure_delete` would miss the copies that rows leave
    /// behind as they move between pages, and all that was written while it was off.
    pub(crate) async fn remove_deleted_text(&self) -> Result<(), Error> {
        let _turn = self.queue.turn().await?;
        let mut connection = self.pool.acquire().await?;
        let analyzed = "SELECT 1 FROM sqlite_schema WHERE name = 'sqlite_stat4'";
        if connection.fetch_optional(analyzed).await?.is_some() {
            // ANALYZE keeps samples of names and keys.
            connection
                .execute("DELETE FROM sqlite_stat4 WHERE tbl GLOB 'foldlog_*'")
                .await?;
        }
        connection.execute("VACUUM").await?;
        let checkpoint = sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)");
        let busy: bool = checkpoint.fetch_one(&mut *connection).await?;
        if busy {
            let message = "its events are deleted, but another connection keeps their text in the \
                           WAL; erase it again once that connection's transaction has ended";
            return Err(Error::new(ErrorKind::Locked, message));
        }
        Ok(())
    }
}

pub(crate) async fn begin(connection: PoolConnection<Sqlite>) -> sqlx::Result<Transaction> {
    // A deferred transaction that reads first fails at once if another has written since.
    let begin = "BEGIN IMMEDIATE".into_sql_str();
    let transaction = sqlx::Transaction::begin(connection, Some(begin)).await?;
    Ok(Transaction::Sqlite(transaction))
}

/// Fails unless the connection is in a transaction.
pub(crate) async fn check_open(connection: &mut SqliteConnection) -> Result<(), Error> {
    let mut handle = connection.lock_handle().await?;
    // SAFETY: the handle is open, and the lock keeps the driver's thread from using it. Neither
    // sqlx nor SQL has a way to ask this.
    #[allow(unsafe_code)]
    let autocommit =
        unsafe { libsqlite3_sys::sqlite3_get_autocommit(handle.as_raw_handle().as_ptr()) };
    match autocommit {
        0 => Ok(()),
        _ => Err(Error::rolled_back()),
    }
}

/// Fails if SQLite has rolled back the caller's transaction, as it may when the disk is full or a
/// statement says `OR ROLLBACK`. A write would then commit by itself.
pub(crate) async fn check_not_rolled_back(connection: &mut SqliteConnection) -> Result<(), Error> {
    if connection.is_in_transaction() {
        check_open(connection).await?;
    }
    Ok(())
}

/// There is nothing to do, since even an insert that lost its race has taken the write lock.
pub(crate) async fn lock(_: &mut SqliteConnection, _stream: &str) -> sqlx::Result<()> {
    Ok(())
}

/// A list as one parameter, for `json_each`.
pub(crate) fn array(ids: &[i64]) -> String {
    format!("{ids:?}")
}

pub(crate) async fn insert(
    connection: &mut SqliteConnection,
    insert: &Insert<'_>,
    joined: bool,
) -> Result<Option<i64>, Error> {
    if joined {
        check_not_rolled_back(connection).await?;
    }
    // The `+` hides the name from the planner, which would otherwise compile this statement and its
    // triggers again for each append.
    let sql = "INSERT INTO foldlog_append VALUES ($1, (
                   SELECT coalesce(position, 0) + $2
                   FROM (SELECT 1) LEFT JOIN foldlog_streams ON name = +$1
                   WHERE ($3 IS NULL OR $3 = coalesce(position, 0))
                     AND ($4 IS NULL OR $4 = id)
                     AND ($5 IS NULL OR id IS NULL OR instr(writers, $5))
               ), $5 IS NULL, $6, $7, $2, $8, $9)
               RETURNING position";
    let rows = insert.rows;
    let events = (0..rows.data.len()).map(|n| {
        (
            &rows.kinds[n],
            rows.versions[n],
            &rows.data[n],
            rows.times[n],
        )
    });
    let events = serde_json::to_string(&Vec::from_iter(events));
    let positions: Vec<Option<i64>> = sqlx::query_scalar(sql)
        .bind(insert.stream)
        .bind(rows.len())
        .bind(insert.position)
        .bind(insert.id)
        .bind(insert.required_writer())
        .bind(&insert.columns().writers)
        .bind(&insert.columns().event_type)
        .bind(insert.key)
        .bind(events.expect("strings and numbers serialize"))
        // `fetch_one` would not report a commit that fails after the row.
        .fetch_all(connection)
        .await?;
    Ok(positions.into_iter().flatten().next())
}
