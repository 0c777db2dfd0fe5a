//! What a checkpoint needs to know about a fold's steps, to tell them from another fold's.

#![cfg_attr(not(feature = "std"), allow(dead_code))]

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::{TypeId, type_name};

pub(crate) struct Identity<S> {
    /// Each step and key function, in order.
    pub(crate) functions: Vec<Function>,
    /// One for each [`by_key`](super::Fold::by_key) in the fold.
    pub(crate) key_starts: Vec<KeyStart<S>>,
}

/// What tells one function's code from another's.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Function {
    pub(crate) type_id: TypeId,
    pub(crate) type_name: &'static str,
    /// Zero unless the function captures a value or is a function pointer.
    pub(crate) size: usize,
    /// An address in the executable or library into which the function was compiled.
    pub(crate) address: usize,
}

/// Lets a checkpoint's identity cover the initial state that `by_key` gives each new key.
///
/// That initial state cannot be serialized by itself, since only the whole fold's state is known to
/// be `Serialize`. So it is written into a copy of the whole state, in place of one key's value,
/// and the checkpoint serializes the copy.
pub(crate) struct KeyStart<S> {
    /// Writes the initial state into the copy. Returns `false` if the map has no key to put it
    /// under.
    pub(crate) show: Arc<dyn Fn(&mut S) -> bool + Send + Sync>,
    /// Whether a step was added after `by_key`. It could remove keys, so that even an empty map may
    /// depend on the initial state.
    pub(crate) is_always_needed: bool,
}

/// Calls a function on each inner state `T` of a state `S`.
type VisitInner<S, T> = fn(&mut S, &dyn Fn(&mut T) -> bool) -> bool;

impl Function {
    pub(super) fn of<F: 'static>() -> Self {
        Self {
            type_id: TypeId::of::<F>(),
            type_name: type_name::<F>(),
            size: size_of::<F>(),
            address: Self::of::<F> as fn() -> Self as usize,
        }
    }
}

impl<S> Identity<S> {
    pub(super) const EMPTY: Self = Self {
        functions: Vec::new(),
        key_starts: Vec::new(),
    };

    pub(super) fn add_step<F: 'static>(&mut self) {
        self.functions.push(Function::of::<F>());
        for start in &mut self.key_starts {
            start.is_always_needed = true;
        }
    }

    /// Adds the identity of an inner fold, such as a member of a tuple. `visit` calls its second
    /// argument on each inner state within an outer one, and returns whether any call returned
    /// `true`.
    pub(super) fn include<T: 'static>(&mut self, inner: &Identity<T>, visit: VisitInner<S, T>)
    where
        S: 'static,
    {
        self.functions.extend(&inner.functions);
        // This entry marks the end of the inner fold, so that moving a step out of it changes the
        // list.
        self.functions.push(Function::of::<[T; 0]>());
        for start in &inner.key_starts {
            let show = start.show.clone();
            self.key_starts.push(KeyStart {
                show: Arc::new(move |state| visit(state, &*show)),
                is_always_needed: start.is_always_needed,
            });
        }
    }
}

impl<S> Clone for Identity<S> {
    fn clone(&self) -> Self {
        let copy = |start: &KeyStart<S>| KeyStart {
            show: start.show.clone(),
            is_always_needed: start.is_always_needed,
        };
        Self {
            functions: self.functions.clone(),
            key_starts: self.key_starts.iter().map(copy).collect(),
        }
    }
}
