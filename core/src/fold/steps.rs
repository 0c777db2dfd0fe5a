//! The steps of a fold, apart from its state.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::TypeId;
use core::marker::PhantomData;

use super::step::Step;
use crate::event::EventSourced;

/// A step whose type is forgotten.
pub(super) trait Apply<E, S>: Send + Sync {
    fn one(&self, state: S, event: &E) -> S;

    /// The loop is compiled with the step, so a slice costs one indirect call.
    fn all(&self, state: S, events: &[E]) -> S {
        events
            .iter()
            .fold(state, |state, event| self.one(state, event))
    }
}

type Shared<E, S> = Arc<dyn Apply<E, S>>;

struct Typed<F, M>(F, PhantomData<fn() -> M>);

impl<E, S, M, F: Step<S, E, M>> Apply<E, S> for Typed<F, M> {
    #[inline]
    fn one(&self, state: S, event: &E) -> S {
        self.0.call(state, event)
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
    /// Each step in order, with the kind that it reads if that is only one.
    list: Vec<(Option<usize>, Shared<E, S>)>,
    /// For each kind, the steps that read it. Empty while there is only one step.
    by_kind: Vec<Vec<Shared<E, S>>>,
    /// The kinds that any step reads; `None` for all of them.
    reads: Option<Vec<usize>>,
    identities: Vec<Identity>,
}

impl<E, S> Default for Steps<E, S> {
    fn default() -> Self {
        Self {
            list: Vec::new(),
            by_kind: Vec::new(),
            reads: Some(Vec::new()),
            identities: Vec::new(),
        }
    }
}

impl<E, S> Clone for Steps<E, S> {
    fn clone(&self) -> Self {
        Self {
            list: self.list.clone(),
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
        self.list.push((kind, step));
        let first_new = match self.list.len() {
            1 => return,
            2 => 0,
            len => len - 1,
        };
        self.by_kind
            .resize(E::SCHEMA.kinds.variants.len() + 1, Vec::new());
        for (kind, step) in &self.list[first_new..] {
            let kinds = kind.map_or(0..self.by_kind.len(), |kind| kind..kind + 1);
            self.by_kind[kinds]
                .iter_mut()
                .for_each(|steps| steps.push(step.clone()));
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

    #[inline]
    pub(crate) fn one(&self, state: S, event: &E) -> S {
        match (&*self.list, self.by_kind.get(event.kind_index())) {
            ([(_, only)], _) => only.one(state, event),
            (_, Some(steps)) => steps
                .iter()
                .fold(state, |state, step| step.one(state, event)),
            (_, None) => state,
        }
    }

    #[inline]
    pub(crate) fn all(&self, state: S, events: &[E]) -> S {
        match &*self.list {
            [(_, only)] => only.all(state, events),
            _ => events
                .iter()
                .fold(state, |state, event| self.one(state, event)),
        }
    }
}
