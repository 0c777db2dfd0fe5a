//! A lock under which users' code runs.

use std::ops::{Deref, DerefMut};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};

use crate::sync::lock;

/// A mutex that panics, where another would hang, when its holder asks for it again.
pub(super) struct Exclusive<T> {
    value: Mutex<T>,
    /// The thread that holds the lock, or 0. A thread looks only for its own mark here, which it
    /// wrote itself, so no ordering is needed.
    holder: AtomicUsize,
}

pub(super) struct Guard<'a, T> {
    value: MutexGuard<'a, T>,
    holder: &'a AtomicUsize,
}

fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark).addr())
}

impl<T> Exclusive<T> {
    pub(super) fn new(value: T) -> Self {
        Self {
            value: Mutex::new(value),
            holder: AtomicUsize::new(0),
        }
    }

    pub(super) fn assert_not_held(&self) {
        assert!(
            self.holder.load(Ordering::Relaxed) != this_thread(),
            "a `Live` cannot be used inside its own step, query or condition"
        );
    }

    pub(super) fn lock(&self) -> Guard<'_, T> {
        self.assert_not_held();
        let value = lock(&self.value);
        self.holder.store(this_thread(), Ordering::Relaxed);
        Guard {
            value,
            holder: &self.holder,
        }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        self.holder.store(0, Ordering::Relaxed);
    }
}
