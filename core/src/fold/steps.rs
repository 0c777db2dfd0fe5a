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
    fn all(&self, state: S, events: &[E]) -> S;

    /// In place, which lets the compiler write only what the step changes.
    fn one(&self, state: &mut Option<S>, event: &E) {
        *state = state
            .take()
            .map(|state| self.all(state, core::slice::from_ref(event)));
    }
}

type Shared<E, S> = Arc<dyn Apply<E, S>>;

struct Typed<F, M>(F, PhantomData<fn() -> M>);

impl<E, S, M, F: Step<S, E, M>> Apply<E, S> for Typed<F, M> {
    #[inline]
    fn all(&self, state: S, events: &[E]) -> S {
        events
            .iter()
            .fold(state, |state, event| self.0.call(state, event))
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
    /// The kinds that any step reads; `None` for all of them.
    reads: Option<Vec<usize>>,
    identities: Vec<Identity>,
}

impl<E, S> Default for Steps<E, S> {
    fn default() -> Self {
        Self {
            only: None,
            by_kind: Vec::new(),
            reads: Some(Vec::new()),
            identities: Vec::new(),
        }
    }
}

impl<E, S> Clone for Steps<E, S> {
    fn clone(&self) -> Self {
        Self {
            only: self.only.clone(),
            by_kind: self.by_kind.clone(),
            reads: self.reads.clone(),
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
        self.read_too(F::KIND.as_ref().map(core::slice::from_ref));
        self.add(F::KIND, Arc::new(Typed(step, PhantomData)));
    }

    /// Takes on what the steps of one member of a tuple read, and what they are.
    pub(super) fn include<T>(&mut self, member: &Steps<E, T>) {
        self.read_too(member.reads.as_deref());
        self.identities.extend(&member.identities);
        // Marks the member's end, so that moving a step to the next member changes the list.
        self.identities.push(Identity {
            type_id: TypeId::of::<()>(),
            type_name: core::any::type_name::<T>(),
            size: 0,
            address: Self::include::<T> as fn(&mut Self, &Steps<E, T>) as usize,
        });
    }

    pub(super) fn add(&mut self, kind: Option<usize>, step: Shared<E, S>) {
        let kinds = E::SCHEMA.kinds.variants.len() + 1;
        self.only = self.by_kind.is_empty().then(|| step.clone());
        self.by_kind.resize(kinds, Vec::new());
        for steps in &mut self.by_kind[kind.map_or(0..kinds, |kind| kind..kind + 1)] {
            steps.push(step.clone());
        }
    }

    fn read_too(&mut self, kinds: Option<&[usize]>) {
        match (&mut self.reads, kinds) {
            (Some(reads), Some(kinds)) => reads.extend(kinds),
            (reads, _) => *reads = None,
        }
    }

    /// The indices of the kinds that the steps read, or `None` for every kind.
    pub(crate) fn reads(&self) -> Option<&[usize]> {
        self.reads.as_deref()
    }

    #[cfg_attr(not(feature = "std"), allow(dead_code))]
    pub(crate) fn identities(&self) -> &[Identity] {
        &self.identities
    }

    /// `state` is `None` while a step has it, and stays so if that step panics.
    #[inline]
    pub(crate) fn one(&self, state: &mut Option<S>, event: &E) {
        match self
            .by_kind
            .get(event.kind_index())
            .map_or(&[][..], Vec::as_slice)
        {
            [only] => only.one(state, event),
            steps => steps.iter().for_each(|step| step.one(state, event)),
        }
    }

    #[inline]
    pub(crate) fn all(&self, state: S, events: &[E]) -> S {
        match &self.only {
            Some(only) => only.all(state, events),
            None => in_place(state, |state| {
                events.iter().for_each(|event| self.one(state, event))
            }),
        }
    }
}

#[inline]
fn in_place<S>(state: S, change: impl FnOnce(&mut Option<S>)) -> S {
    let mut state = Some(state);
    change(&mut state);
    state.expect("a step that returns puts the state back")
}
