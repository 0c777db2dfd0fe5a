//! What is particular to SQLite.

mod connect;
mod lease;

use std::sync::Arc;

use foldlog::ErrorKind;
use sqlx::pool::PoolConnection;
use sqlx::{ConnectOptions, Connection, Executor, Sqlite, SqliteConnection, SqlitePool};
use tokio::sync::{Mutex, watch};

use self::connect::connect;
pub(crate) use self::lease::Lease;
use self::lease::Locks;
use crate::rows::Insert;
use crate::{Error, Transaction};

pub(crate) const LAYOUTS: &[&str] = &[include_str!("layout_1.sql")];

pub(crate) const HAS_LAYOUT: &str =
    "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'foldlog_layout')";

pub(crate) const BEGIN_LAYOUT: &str =
    "CREATE TABLE IF NOT EXISTS foldlog_layout (version INTEGER PRIMARY KEY) STRICT";

/// There is one writer at a time, so `sequence` is already the order of the commits.
pub(crate) const FEED: &str = "
    SELECT sequence, name, feed.position, CASE WHEN substr(name, 1, length($3)) = $3 THEN (
        SELECT data FROM foldlog_events WHERE slot = (feed.stream << 32) + feed.position
    ) END
    FROM foldlog_feed AS feed CROSS JOIN foldlog_streams ON id = stream
    WHERE sequence > $1 ORDER BY sequence LIMIT $2";

pub(crate) async fn open(url: &str) -> Result<Backend, Error> {
    backend(connect(url).await?).await
}

#[derive(Debug)]
pub(crate) struct Backend {
    pub(crate) pool: SqlitePool,
    /// Taken after a connection, never before, or the two could wait for each other.
    pub(crate) turn: Mutex<()>,
    appended: watch::Sender<()>,
    locks: Locks,
    /// A database in memory ends with its last connection, and a pool may close any of its own.
    _keeper: Option<SqliteConnection>,
}

pub(crate) async fn backend(pool: SqlitePool) -> Result<Backend, Error> {
    let mut connection = pool.acquire().await?;
    let file = "SELECT file FROM pragma_database_list WHERE name = 'main'";
    let file: String = sqlx::query_scalar(file).fetch_one(&mut *connection).await?;
    let (locks, keeper) = if file.is_empty() {
        let mut keeper = pool.connect_options().connect().await?;
        connection.execute(BEGIN_LAYOUT).await?;
        if !sqlx::query_scalar::<_, bool>(HAS_LAYOUT)
            .fetch_one(&mut keeper)
            .await?
        {
            let message = "each connection of this pool has a database of its own, which ends with \
                           it; for one that they share, connect to sqlite::memory:";
            return Err(Error::new(ErrorKind::Refused, message));
        }
        (Locks::Memory(Arc::default()), Some(keeper))
    } else {
        (Locks::Beside(file), None)
    };
    Ok(Backend {
        pool,
        turn: Mutex::default(),
        appended: watch::Sender::default(),
        locks,
        _keeper: keeper,
    })
}

impl Backend {
    pub(crate) async fn acquire(&self) -> sqlx::Result<PoolConnection<Sqlite>> {
        self.pool.acquire().await
    }

    pub(crate) async fn begin(&self) -> sqlx::Result<Transaction> {
        let connection = self.pool.acquire().await?;
        let _turn = self.turn.lock().await;
        // A deferred transaction that reads first fails at once if another has written since.
        let begin = sqlx::SqlSafeStr::into_sql_str("BEGIN IMMEDIATE");
        Ok(Transaction::Sqlite(
            sqlx::Transaction::begin(connection, Some(begin)).await?,
        ))
    }

    pub(crate) fn wake(&self) {
        self.appended.send_replace(());
    }

    pub(crate) async fn lease(&self) -> sqlx::Result<Lease> {
        Ok(Lease::new(self.locks.clone(), self.appended.subscribe()))
    }

    /// Removes deleted text from the files. `secure_delete` would miss the copies that rows leave
    /// behind as they move between pages, and all that was written while it was off.
    pub(crate) async fn scrub(&self) -> Result<(), Error> {
        let mut connection = self.pool.acquire().await?;
        let _turn = self.turn.lock().await;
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

pub(crate) async fn insert(
    connection: &mut SqliteConnection,
    insert: &Insert<'_>,
    _joined: bool,
) -> sqlx::Result<Option<i64>> {
    let rows = insert.rows;
    // Within the caller's transaction, this is a savepoint.
    let mut transaction = connection.begin().await?;
    let advanced: Option<(i64, i64)> = sqlx::query_as(insert.advance())
        .bind(insert.stream)
        .bind(rows.len())
        .bind(insert.position)
        .bind(insert.id)
        .fetch_optional(&mut *transaction)
        .await?;
    if let Some((id, position)) = advanced {
        // SQLite has no array parameters, and each statement costs a trip to the driver's thread.
        let batch: Vec<_> = rows
            .kinds
            .iter()
            .zip(&rows.versions)
            .zip(&rows.data)
            .collect();
        let sql = "INSERT INTO foldlog_events (slot, stream, position, key, kind, version, data)
                   SELECT ($1 << 32) + $2 - $3 + key + 1, $1, $2 - $3 + key + 1,
                          CASE key + 1 WHEN $3 THEN $4 END,
                          value ->> '$[0][0]', value ->> '$[0][1]', value ->> 1
                   FROM json_each($5) ORDER BY key";
        sqlx::query(sql)
            .bind(id)
            .bind(position)
            .bind(rows.len())
            .bind(insert.key)
            .bind(serde_json::to_string(&batch).expect("strings and numbers serialize"))
            .execute(&mut *transaction)
            .await?;
    }
    transaction.commit().await?;
    Ok(advanced.map(|(_, position)| position))
}
