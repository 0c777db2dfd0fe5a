//! The steps of a fold, apart from its state.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::TypeId;
use core::marker::PhantomData;

use super::step::Step;
use crate::event::EventSourced;

/// A step whose type is forgotten.
pub(super) trait Apply<E, S>: Send + Sync {
    /// The loop is compiled with the step, so a slice costs one indirect call.
    fn all(&self, state: &mut Option<S>, events: &[E]);

    fn one(&self, state: &mut Option<S>, event: &E) {
        self.all(state, core::slice::from_ref(event));
    }
}

type Shared<E, S> = Arc<dyn Apply<E, S>>;

struct Typed<F, M>(F, PhantomData<fn() -> M>);

impl<E, S, M, F: Step<S, E, M>> Apply<E, S> for Typed<F, M> {
    #[inline]
    fn all(&self, state: &mut Option<S>, events: &[E]) {
        let step = |state, event| self.0.call(state, event);
        *state = state.take().map(|state| events.iter().fold(state, step));
    }
}

/// What tells one step's code from another's.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(not(feature = "std"), allow(dead_code))]
pub(crate) struct Identity {
    pub type_id: TypeId,
    pub type_name: &'static str,
    /// Zero unless the step captures a value or is a function pointer.
    pub size: usize,
    /// An address in the executable or library into which the step was compiled.
    pub address: usize,
}

pub(crate) struct Steps<E, S> {
    /// For each kind, the steps that read it, in order. Empty while there are no steps.
    by_kind: Vec<Vec<Shared<E, S>>>,
    /// The step, if there is just one.
    only: Option<Shared<E, S>>,
    identities: Vec<Identity>,
}

impl<E, S> Default for Steps<E, S> {
    fn default() -> Self {
        Self {
            only: None,
            by_kind: Vec::new(),
            identities: Vec::new(),
        }
    }
}

impl<E, S> Clone for Steps<E, S> {
    fn clone(&self) -> Self {
        Self {
            only: self.only.clone(),
            by_kind: self.by_kind.clone(),
            identities: self.identities.clone(),
        }
    }
}

impl<E: EventSourced, S> Steps<E, S> {
    pub(super) fn push<M: 'static, F: Step<S, E, M>>(&mut self, step: F) {
        self.identities.push(Identity {
            type_id: TypeId::of::<F>(),
            type_name: core::any::type_name::<F>(),
            size: size_of::<F>(),
            address: <F as Step<S, E, M>>::call as fn(&F, S, &E) -> S as usize,
        });
        let reads = |kind| F::KIND.is_none_or(|only| only == kind);
        self.add(reads, Arc::new(Typed(step, PhantomData)));
    }

    /// Takes on the identities of the steps of one member of a tuple.
    pub(super) fn include<T>(&mut self, member: &Steps<E, T>) {
        self.identities.extend(&member.identities);
        // Marks the member's end, so that moving a step to the next member changes the list.
        self.identities.push(Identity {
            type_id: TypeId::of::<()>(),
            type_name: core::any::type_name::<T>(),
            size: 0,
            address: Self::include::<T> as fn(&mut Self, &Steps<E, T>) as usize,
        });
    }

    pub(super) fn add(&mut self, reads: impl Fn(usize) -> bool, step: Shared<E, S>) {
        self.only = self.by_kind.is_empty().then(|| step.clone());
        // There is one more kind than the schema has, for the `unknown` variant.
        let kinds = E::SCHEMA.kinds.variants.len() + 1;
        self.by_kind.resize(kinds, Vec::new());
        for kind in (0..kinds).filter(|&kind| reads(kind)) {
            self.by_kind[kind].push(step.clone());
        }
    }

    /// Whether any step reads the kind that has this index.
    pub(crate) fn reads(&self, kind: usize) -> bool {
        !self.of(kind).is_empty()
    }

    #[inline]
    fn of(&self, kind: usize) -> &[Shared<E, S>] {
        self.by_kind.get(kind).map_or(&[], Vec::as_slice)
    }

    #[cfg_attr(not(feature = "std"), allow(dead_code))]
    pub(crate) fn identities(&self) -> &[Identity] {
        &self.identities
    }

    #[inline]
    pub(super) fn one(&self, state: &mut Option<S>, event: &E) {
        match self.of(event.kind_index()) {
            [only] => only.one(state, event),
            steps => steps.iter().for_each(|step| step.one(state, event)),
        }
    }

    #[inline]
    pub(super) fn all(&self, state: &mut Option<S>, events: &[E]) {
        match &self.only {
            Some(only) => only.all(state, events),
            None => events.iter().for_each(|event| self.one(state, event)),
        }
    }
}
