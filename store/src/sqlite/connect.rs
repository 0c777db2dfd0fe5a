//! Opens an SQLite database with durable settings, in a file that is its owner's alone.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;
use std::sync::PoisonError;
use std::time::{Duration, Instant};

use foldlog::ErrorKind;
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Executor, SqlitePool};

use crate::Error;

const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) async fn connect(url: &str) -> Result<SqlitePool, Error> {
    let options = url
        .parse::<SqliteConnectOptions>()?
        .synchronous(SqliteSynchronous::Full)
        // On macOS, a plain fsync stops at the drive's cache.
        .pragma("fullfsync", "ON")
        .busy_timeout(BUSY_TIMEOUT);
    let pool = SqlitePoolOptions::new().test_before_acquire(false);

    let mode = url
        .split(['?', '&'])
        .find_map(|parameter| parameter.strip_prefix("mode="));
    if url.contains(":memory:") || mode == Some("memory") {
        // Connections that share a database in memory lock whole tables, and can deadlock.
        return Ok(pool.max_connections(1).connect_with(options).await?);
    }
    let path = options.get_filename().to_owned();
    let located = |error: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Io, format!("{}: {error}", path.display()))
    };
    if matches!(mode, None | Some("rwc")) {
        create(&path).map_err(|error| located(&error))?;
    }
    let pool = pool
        .connect_with(options)
        .await
        .map_err(|error| located(&error))?;
    if mode != Some("ro") {
        use_wal(&pool).await.map_err(|error| located(&error))?;
    }
    Ok(pool)
}

/// SQLite would let everyone read a new file, and gives the WAL the same permissions.
fn create(path: &Path) -> io::Result<()> {
    // Closing a file drops this process's POSIX locks on it, so no thread may connect until then.
    static CREATING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _creating = CREATING.lock().unwrap_or_else(PoisonError::into_inner);
    match owner_only().create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

pub(super) fn owner_only() -> OpenOptions {
    let mut options = File::options();
    options.write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// When two connections switch at once, SQLite refuses one without waiting for the busy timeout.
async fn use_wal(pool: &SqlitePool) -> sqlx::Result<()> {
    let start = Instant::now();
    loop {
        match pool.execute("PRAGMA journal_mode = WAL").await {
            Err(sqlx::Error::Database(error))
                if is_busy(&*error) && start.elapsed() < BUSY_TIMEOUT =>
            {
                tokio::time::sleep(Duration::from_millis(fastrand::u64(1..10))).await;
            }
            result => return result.map(drop),
        }
    }
}

fn is_busy(error: &dyn sqlx::error::DatabaseError) -> bool {
    const SQLITE_BUSY: u32 = 5;
    let code = error.code().and_then(|code| code.parse::<u32>().ok());
    code.is_some_and(|code| code & 0xff == SQLITE_BUSY)
}
