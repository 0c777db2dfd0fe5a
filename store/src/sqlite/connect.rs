//! Opens an SQLite database with durable settings, in a file that is its owner's alone.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::fs::{File, OpenOptions};
use std::io;
use std::path::{self, Path};
use std::sync::PoisonError;
use std::time::{Duration, Instant};

use foldlog::ErrorKind;
use libsqlite3_sys::SQLITE_BUSY;
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Executor, SqliteConnection, SqlitePool};

use crate::Error;

pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) async fn connect(url: &str) -> Result<SqlitePool, Error> {
    let options = url
        .parse::<SqliteConnectOptions>()?
        .synchronous(SqliteSynchronous::Full)
        // On macOS, a plain fsync stops at the drive's cache.
        .pragma("fullfsync", "ON")
        .busy_timeout(BUSY_TIMEOUT);
    let pool = SqlitePoolOptions::new()
        .test_before_acquire(false)
        .after_connect(|connection, _| Box::pin(set_busy_handler(connection)));

    let mode = url
        .split(['?', '&'])
        .find_map(|parameter| parameter.strip_prefix("mode="));
    if url.contains(":memory:") || mode == Some("memory") {
        // Connections that share a database in memory lock whole tables, and can deadlock.
        return Ok(pool.max_connections(1).connect_with(options).await?);
    }
    // The pool connects again later, when the process may be in another directory.
    let name = options.get_filename().to_string_lossy();
    // SQLite takes `file:NAME` for `NAME`.
    let path = path::absolute(name.strip_prefix("file:").unwrap_or(&name))
        .map_err(|error| Error::new(ErrorKind::Io, format!("the file {name:?}: {error}")))?;
    let located = |error: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Io, format!("{}: {error}", path.display()))
    };
    if matches!(mode, None | Some("rwc")) {
        create(&path).map_err(|error| located(&error))?;
    }
    let pool = pool
        .connect_with(options.filename(&path))
        .await
        .map_err(|error| located(&error))?;
    if mode != Some("ro") {
        use_wal(&pool).await.map_err(|error| located(&error))?;
    }
    Ok(pool)
}

/// Makes the connection try for a lock every millisecond.
///
/// SQLite's own handler soon tries only ten times a second. It can then miss, until its timeout,
/// every brief gap that a busy writer in another process leaves.
async fn set_busy_handler(connection: &mut SqliteConnection) -> sqlx::Result<()> {
    extern "C" fn try_again(_: *mut c_void, earlier_tries: c_int) -> c_int {
        thread_local!(static START: Cell<Instant> = Cell::new(Instant::now()));
        if earlier_tries == 0 {
            START.set(Instant::now());
        }
        std::thread::sleep(Duration::from_millis(1));
        (START.get().elapsed() < BUSY_TIMEOUT).into()
    }
    let mut locked = connection.lock_handle().await?;
    let handle = locked.as_raw_handle().as_ptr();
    // SAFETY: the handle is open, the lock keeps the driver's thread from using it, and the handler
    // ignores its pointer. sqlx has no way to set a handler.
    #[allow(unsafe_code)]
    unsafe {
        libsqlite3_sys::sqlite3_busy_handler(handle, Some(try_again), std::ptr::null_mut());
    }
    Ok(())
}

/// Creates the file for its owner alone, if it is missing. SQLite would let everyone read it, and
/// the WAL gets the same permissions.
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

/// Switches to WAL mode, with retries. When two connections switch at once, SQLite refuses one
/// without waiting for the busy timeout.
async fn use_wal(pool: &SqlitePool) -> sqlx::Result<()> {
    let start = Instant::now();
    loop {
        match pool.execute("PRAGMA journal_mode = WAL").await {
            Err(sqlx::Error::Database(error))
                if has_code(&*error, SQLITE_BUSY) && start.elapsed() < BUSY_TIMEOUT =>
            {
                tokio::time::sleep(Duration::from_millis(fastrand::u64(1..10))).await;
            }
            result => return result.map(drop),
        }
    }
}

/// Whether `error` has this primary result code.
pub(super) fn has_code(error: &dyn sqlx::error::DatabaseError, primary: i32) -> bool {
    let code = error.code().and_then(|code| code.parse::<i32>().ok());
    code.is_some_and(|code| code & 0xff == primary)
}
