//! The steps of a fold, apart from its state.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::slice;

use super::identity::Identity;
use crate::event::EventSourced;

/// A step as a trait object. `T` is the state, or an `Option` of it for a step that takes it by
/// value.
pub trait Apply<E, T>: Send + Sync {
    /// Applies the step to each event. The loop is compiled together with the step, so a whole
    /// slice costs one indirect call.
    fn all(&self, state: &mut T, events: &[E]);

    fn one(&self, state: &mut T, event: &E) {
        self.all(state, slice::from_ref(event));
    }
}

/// A step of either form.
pub enum Action<E, S> {
    /// The step takes the state out of the `Option`, and puts the next one in.
    ByValue(Arc<dyn Apply<E, Option<S>>>),
    InPlace(Arc<dyn Apply<E, S>>),
}

impl<E, S> Clone for Action<E, S> {
    fn clone(&self) -> Self {
        match self {
            Self::ByValue(step) => Self::ByValue(step.clone()),
            Self::InPlace(step) => Self::InPlace(step.clone()),
        }
    }
}

/// Makes a step of a closure that handles one event. `in_envelope` and `by_key` wrap a fold in one.
pub(super) struct ForEach<F>(pub F);

impl<E, T, F: Fn(&mut T, &E) + Send + Sync> Apply<E, T> for ForEach<F> {
    fn all(&self, state: &mut T, events: &[E]) {
        events.iter().for_each(|event| self.0(state, event));
    }
}

pub(crate) struct Steps<E, S> {
    /// For each kind, the steps that read it, in order. Empty while there are no steps.
    by_kind: Vec<Vec<Action<E, S>>>,
    /// The step, if there is just one. It can then be given a whole slice in one call.
    only: Option<Action<E, S>>,
    /// Whether any step takes the state by value.
    pub(super) moves_state: bool,
    pub(crate) identity: Identity<S>,
}

impl<E, S> Steps<E, S> {
    pub(super) fn new(identity: Identity<S>) -> Self {
        Self {
            by_kind: Vec::new(),
            only: None,
            moves_state: false,
            identity,
        }
    }
}

impl<E, S> Clone for Steps<E, S> {
    fn clone(&self) -> Self {
        Self {
            by_kind: self.by_kind.clone(),
            only: self.only.clone(),
            moves_state: self.moves_state,
            identity: self.identity.clone(),
        }
    }
}

impl<E: EventSourced, S> Steps<E, S> {
    /// Adds a step for the kinds that `reads` accepts. It must ignore any others that it is given.
    pub(super) fn add(&mut self, reads: impl Fn(usize) -> bool, step: Action<E, S>) {
        self.only = self.by_kind.is_empty().then(|| step.clone());
        self.moves_state |= matches!(step, Action::ByValue(_));
        let kinds = E::SCHEMA.kind_count();
        self.by_kind.resize(kinds, Vec::new());
        for kind in (0..kinds).filter(|&kind| reads(kind)) {
            self.by_kind[kind].push(step.clone());
        }
    }

    /// Whether any step reads the kind that has this index.
    #[inline]
    pub(crate) fn reads(&self, kind: usize) -> bool {
        !self.of(kind).is_empty()
    }

    #[inline]
    fn of(&self, kind: usize) -> &[Action<E, S>] {
        self.by_kind.get(kind).map_or(&[], Vec::as_slice)
    }

    #[inline]
    pub(super) fn one(&self, state: &mut Option<S>, event: &E) {
        for step in self.of(event.kind_index()) {
            match (step, &mut *state) {
                (Action::InPlace(step), Some(state)) => step.one(state, event),
                (Action::InPlace(_), None) => {}
                (Action::ByValue(step), state) => step.one(state, event),
            }
        }
    }

    /// Like `one`, for a fold that has only in-place steps.
    #[inline]
    pub(super) fn one_in_place(&self, state: &mut S, event: &E) {
        debug_assert!(!self.moves_state);
        for step in self.of(event.kind_index()) {
            if let Action::InPlace(step) = step {
                step.one(state, event);
            }
        }
    }

    #[inline]
    pub(super) fn all(&self, state: &mut Option<S>, events: &[E]) {
        match (&self.only, state) {
            (Some(Action::InPlace(only)), Some(state)) => only.all(state, events),
            (Some(Action::ByValue(only)), state) => only.all(state, events),
            (_, state) => events.iter().for_each(|event| self.one(state, event)),
        }
    }
}
