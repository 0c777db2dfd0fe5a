//! Mutexes that do not poison.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// For a mutex under which no panic leaves a change half made, or whose owner notes that itself.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
