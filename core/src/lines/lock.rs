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

use super::file::OpenFile;
use crate::error::{Error, ErrorKind, InFile};

/// How long a writer waits for holders of the shared lock, who should need microseconds.
const MAX_WAIT: Duration = Duration::from_secs(5);

/// The exclusive lock. On Unix it is on the log's own descriptor, so it costs no other.
pub(crate) struct WriterLock(OpenFile);

impl WriterLock {
    pub(crate) fn acquire(log: &OpenFile) -> Result<WriterLock, Error> {
        let path = log.path();
        let holder = match cfg!(unix) {
            true => log.clone(),
            false => OpenFile::new(side_file(log.absolute_path(), true), path)?,
        };
        let (file, start) = (holder.file(), Instant::now());
        while !acquired(file.try_lock()).in_file(path)? {
            // The shared lock is refused only if the holder is a writer, and not a reader.
            if !acquired(file.try_lock_shared()).in_file(path)? {
                return Err(locked(path));
            }
            file.unlock().in_file(path)?;
            if start.elapsed() > MAX_WAIT {
                return Err(locked(path));
            }
            thread::sleep(Duration::from_micros(200));
        }
        Ok(WriterLock(holder))
    }
}

impl Drop for WriterLock {
    /// Waiting for the file to close would not do. Readers may share its descriptor, and so does a
    /// child process between its fork and its exec.
    fn drop(&mut self) {
        let _ = self.0.file().unlock();
    }
}

/// Proof that the file has no writer, and gets none while this lives.
pub(super) struct NoWriter {
    _held: Option<DropGuard<File, fn(File)>>,
}

impl NoWriter {
    pub(super) fn check(log: &File, path: &Path) -> Option<NoWriter> {
        let file = match cfg!(unix) {
            true => log.try_clone(),
            false => side_file(path, false),
        };
        // Where locking fails outright, no writer can have locked it either.
        match file.and_then(|file| Ok((acquired(file.try_lock_shared())?, file))) {
            Ok((false, _)) => None,
            Ok((true, file)) => Some(NoWriter {
                _held: Some(DropGuard::new(file, |file| drop(file.unlock()))),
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

/// What is locked in place of the log on Windows, where a lock keeps readers out.
fn side_file(path: &Path, create: bool) -> io::Result<File> {
    let path = path.canonicalize()?.with_added_extension("lock");
    File::options()
        .read(true)
        .write(create)
        .create(create)
        .open(path)
}
