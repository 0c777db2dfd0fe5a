//! The lock that a log's one writer holds.
//!
//! A writer holds it exclusively for as long as the log is open. Anyone who needs to know that
//! there is no writer holds it shared, for a moment.

use std::fs::{File, TryLockError};
use std::io;
use std::mem::DropGuard;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use crate::error::{Error, ErrorKind, InFile};

/// How long a writer waits for holders of the shared lock, who should need microseconds.
const MAX_WAIT: Duration = Duration::from_secs(5);

/// A locked file. Closing it would not be enough to unlock it, because a child process shares the
/// lock between its fork and its exec.
pub(crate) type Locked = DropGuard<File, fn(File)>;

fn unlock_on_drop(file: File) -> Locked {
    DropGuard::new(file, |file| drop(file.unlock()))
}

pub(crate) fn lock_for_writing(log: &File, path: &Path) -> Result<Locked, Error> {
    let file = lockable(log, path, true).in_file(path)?;
    let start = Instant::now();
    while !acquired(file.try_lock()).in_file(path)? {
        if !acquired(file.try_lock_shared()).in_file(path)? {
            return Err(locked(path));
        }
        file.unlock().in_file(path)?;
        if start.elapsed() > MAX_WAIT {
            return Err(locked(path));
        }
        thread::sleep(Duration::from_micros(200));
    }
    Ok(unlock_on_drop(file))
}

/// Proof that the file has no writer, and gets none while this lives.
pub(super) struct NoWriter {
    _held: Option<Locked>,
}

impl NoWriter {
    pub(super) fn check(log: &File, path: &Path) -> Option<NoWriter> {
        // Where locking fails outright, no writer can have locked it either.
        match lockable(log, path, false)
            .and_then(|file| Ok((acquired(file.try_lock_shared())?, file)))
        {
            Ok((false, _)) => None,
            Ok((true, file)) => Some(NoWriter {
                _held: Some(unlock_on_drop(file)),
            }),
            Err(_) => Some(NoWriter { _held: None }),
        }
    }
}

pub(super) fn locked(path: &Path) -> Error {
    Error::new(
        ErrorKind::Locked,
        "the log is open for writing, in this process or another",
    )
    .in_file(path)
}

fn acquired(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// The log itself, so that the lock holds under any of its names.
#[cfg(unix)]
fn lockable(log: &File, _path: &Path, _create: bool) -> io::Result<File> {
    log.try_clone()
}

/// A side file, because a lock on Windows keeps readers out.
#[cfg(not(unix))]
fn lockable(_log: &File, path: &Path, create: bool) -> io::Result<File> {
    let path = path.canonicalize()?.with_added_extension("lock");
    File::options()
        .read(true)
        .write(create)
        .create(create)
        .open(path)
}
