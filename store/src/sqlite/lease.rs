//! Which subscriber is a cursor's active one.

use std::collections::HashMap;
use std::fs::TryLockError;
use std::io;
use std::mem::DropGuard;
use std::sync::Arc;

use tokio::sync::{Mutex, watch};

use super::connect::owner_only;

#[derive(Debug, Clone)]
pub(super) enum Locks {
    /// A file for each cursor beside this database file. The system frees a dead process's locks.
    Beside(String),
    Memory(Arc<Mutex<HashMap<i64, Arc<Mutex<()>>>>>),
}

/// A file lock or a mutex guard. Dropping it releases the lock.
type Lock = Box<dyn Send + Sync>;

pub(crate) struct Lease {
    locks: Locks,
    held: Option<(i64, Lock)>,
    appended: watch::Receiver<()>,
}

impl Lease {
    pub(super) fn new(locks: Locks, appended: watch::Receiver<()>) -> Self {
        Self {
            locks,
            held: None,
            appended,
        }
    }

    pub(crate) fn holds(&self, cursor: i64) -> bool {
        self.held.as_ref().is_some_and(|(held, _)| *held == cursor)
    }

    pub(crate) async fn try_take(&mut self, cursor: i64) -> sqlx::Result<bool> {
        let lock = match &self.locks {
            Locks::Beside(database) => {
                let path = format!("{database}-cursor-{cursor}.lock");
                try_lock(&path)
                    .map_err(|error| io::Error::new(error.kind(), format!("{path}: {error}")))?
            }
            Locks::Memory(locks) => {
                let lock = locks.lock().await.entry(cursor).or_default().clone();
                lock.try_lock_owned().ok().map(|guard| Box::new(guard) as _)
            }
        };
        self.held = lock.map(|lock| (cursor, lock));
        Ok(self.held.is_some())
    }

    pub(crate) async fn refresh(&mut self) -> sqlx::Result<()> {
        self.appended.mark_unchanged();
        Ok(())
    }

    /// Waits for an append through this store. Appends from elsewhere are found by polling.
    pub(crate) async fn woken(&mut self) -> sqlx::Result<()> {
        self.appended
            .changed()
            .await
            .map_err(|_| sqlx::Error::PoolClosed)
    }
}

fn try_lock(path: &str) -> io::Result<Option<Lock>> {
    let file = owner_only().create(true).open(path)?;
    match file.try_lock() {
        // Closing is not enough while a child that is being spawned shares the descriptor.
        Ok(()) => Ok(Some(Box::new(DropGuard::new(file, |file| {
            drop(file.unlock())
        })))),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
