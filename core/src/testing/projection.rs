//! Queries and folds behind one trait, and a cursor that follows the answer of either.

use std::borrow::Cow;
use std::mem;

use crate::event::EventSourced;
use crate::fold::{Fold, IntoFold};

/// Anything that derives an answer from events.
///
/// | Form | Answer |
/// | --- | --- |
/// | A query, `Fn(&[E]) -> A` | What it returns, which may not borrow from the events |
/// | A [`Fold`], or a tuple of folds | Its state |
/// | A pair of a fold and a `Fn(&S) -> A` | What the function makes of the state |
///
/// `M` tells the three apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "this is not a projection of `{E}`",
    label = "expected `fn(&[{E}]) -> answer`, a fold, or a pair of a fold and `fn(&state) -> answer`",
    note = "answers are `Clone + PartialEq` and own their data; a fold's state is `Clone`",
    note = "give a closure's parameter its type, as in `|events: &[{E}]| events.len()`"
)]
pub trait Projection<E, M> {
    /// What the projection derives.
    type Answer: Clone + PartialEq;

    /// The state of the fold. A query's is `()`.
    #[doc(hidden)]
    type State;

    /// Whether `answer` looks at the history.
    #[doc(hidden)]
    const IS_QUERY: bool = false;

    #[doc(hidden)]
    fn start(&self) -> Fold<E, Self::State>;

    #[doc(hidden)]
    fn answer<'a>(&self, state: &'a Self::State, history: &[E]) -> Cow<'a, Self::Answer>;
}

pub struct Query;
pub struct State;
pub struct Summary;

#[diagnostic::do_not_recommend]
impl<E: EventSourced, A: Clone + PartialEq, F: Fn(&[E]) -> A> Projection<E, Query> for F {
    type Answer = A;
    type State = ();
    const IS_QUERY: bool = true;

    fn start(&self) -> Fold<E, ()> {
        Fold::new(())
    }

    fn answer<'a>(&self, (): &'a (), history: &[E]) -> Cow<'a, A> {
        Cow::Owned(self(history))
    }
}

#[diagnostic::do_not_recommend]
impl<E, T> Projection<E, State> for T
where
    E: EventSourced,
    T: IntoFold<E, State: Clone + PartialEq> + Clone,
{
    type Answer = T::State;
    type State = T::State;

    fn start(&self) -> Fold<E, T::State> {
        self.clone().into_fold()
    }

    fn answer<'a>(&self, state: &'a T::State, _: &[E]) -> Cow<'a, T::State> {
        Cow::Borrowed(state)
    }
}

#[diagnostic::do_not_recommend]
impl<E, T, A, F> Projection<E, Summary> for (T, F)
where
    E: EventSourced,
    T: IntoFold<E> + Clone,
    A: Clone + PartialEq,
    F: Fn(&T::State) -> A,
{
    type Answer = A;
    type State = T::State;

    fn start(&self) -> Fold<E, T::State> {
        self.0.clone().into_fold()
    }

    fn answer<'a>(&self, state: &'a T::State, _: &[E]) -> Cow<'a, A> {
        Cow::Owned(self.1(state))
    }
}

/// One replay of a projection. It gives no more answers once a step has panicked.
pub(crate) struct Cursor<'p, E, M, P: Projection<E, M>> {
    projection: &'p P,
    fold: Fold<E, P::State>,
    /// Whether the answer can have changed since it was last looked at.
    stale: bool,
}

impl<'p, E: EventSourced, M, P: Projection<E, M>> Cursor<'p, E, M, P> {
    pub(crate) fn new(projection: &'p P) -> Self {
        Self {
            projection,
            fold: projection.start(),
            stale: true,
        }
    }

    pub(crate) fn feed(&mut self, events: &[E]) {
        let is_read = |event: &E| P::IS_QUERY || self.fold.steps().reads(event.kind_index());
        if !self.fold.is_poisoned() && events.iter().any(is_read) {
            self.stale = false;
            self.fold.extend_from_slice(events);
            self.stale = true;
        }
    }

    /// Calls `look` with the answer. Returns `None` if no event since the last call can have
    /// changed it.
    pub(crate) fn peek<T>(
        &mut self,
        history: &[E],
        look: impl FnOnce(&P::Answer) -> T,
    ) -> Option<T> {
        let state = mem::take(&mut self.stale).then(|| self.fold.state())?;
        Some(look(&self.projection.answer(state, history)))
    }
}
