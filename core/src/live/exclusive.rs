//! A lock under which users' code runs.

use std::ops::{Deref, DerefMut};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};

use crate::sync::lock;

/// A mutex that panics, where another would hang, when its holder asks for it again.
pub(super) struct Exclusive<T> {
    value: Mutex<T>,
    holder: Holder,
}

/// The thread that holds the lock, or 0. A thread only looks here for its own id, which it wrote
/// itself, so no memory ordering is needed.
#[derive(Default)]
pub(super) struct Holder(AtomicUsize);

pub(super) struct Guard<'a, T> {
    value: MutexGuard<'a, T>,
    holder: &'a Holder,
}

fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark).addr())
}

impl Holder {
    pub(super) fn assert_is_another(&self) {
        assert!(
            self.0.load(Ordering::Relaxed) != this_thread(),
            "a `Live` cannot be used inside its own step, query or condition"
        );
    }
}

impl<T> Exclusive<T> {
    pub(super) fn new(value: T) -> Self {
        Self {
            value: Mutex::new(value),
            holder: Holder::default(),
        }
    }

    pub(super) fn holder(&self) -> &Holder {
        &self.holder
    }

    pub(super) fn lock(&self) -> Guard<'_, T> {
        self.holder.assert_is_another();
        let value = lock(&self.value);
        self.holder.0.store(this_thread(), Ordering::Relaxed);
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
        self.holder.0.store(0, Ordering::Relaxed);
    }
}
