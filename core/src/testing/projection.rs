//! Queries and folds behind one trait, and a cursor that follows the answer of either.

use std::borrow::Cow;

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

    /// What is carried from one event to the next.
    #[doc(hidden)]
    type Run;

    /// Whether `answer` looks at the history.
    #[doc(hidden)]
    const IS_QUERY: bool;

    #[doc(hidden)]
    fn start(&self) -> Self::Run;

    /// Also says whether `events` can have changed the answer.
    #[doc(hidden)]
    fn feed(run: Self::Run, events: &[E]) -> (Self::Run, bool);

    #[doc(hidden)]
    fn answer<'a>(&self, run: &'a Self::Run, history: &[E]) -> Cow<'a, Self::Answer>;
}

pub struct Query;
pub struct State;
pub struct Summary;

#[diagnostic::do_not_recommend]
impl<E, A: Clone + PartialEq, F: Fn(&[E]) -> A> Projection<E, Query> for F {
    type Answer = A;
    type Run = ();
    const IS_QUERY: bool = true;

    fn start(&self) {}

    fn feed((): (), events: &[E]) -> ((), bool) {
        ((), !events.is_empty())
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
    type Run = Fold<E, T::State>;
    const IS_QUERY: bool = false;

    fn start(&self) -> Self::Run {
        self.clone().into_fold()
    }

    fn feed(run: Self::Run, events: &[E]) -> (Self::Run, bool) {
        feed_fold(run, events)
    }

    fn answer<'a>(&self, run: &'a Self::Run, _: &[E]) -> Cow<'a, T::State> {
        Cow::Borrowed(run.state())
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
    type Run = Fold<E, T::State>;
    const IS_QUERY: bool = false;

    fn start(&self) -> Self::Run {
        self.0.clone().into_fold()
    }

    fn feed(run: Self::Run, events: &[E]) -> (Self::Run, bool) {
        feed_fold(run, events)
    }

    fn answer<'a>(&self, run: &'a Self::Run, _: &[E]) -> Cow<'a, A> {
        Cow::Owned(self.1(run.state()))
    }
}

fn feed_fold<E: EventSourced, S>(fold: Fold<E, S>, events: &[E]) -> (Fold<E, S>, bool) {
    let read = |event: &E| fold.steps().reads(event.kind_index());
    if events.iter().any(read) {
        (fold.apply_all(events), true)
    } else {
        (fold, false)
    }
}

/// One replay of a projection.
pub(crate) struct Cursor<'p, E, M, P: Projection<E, M>> {
    projection: &'p P,
    /// `None` once a step has panicked.
    run: Option<P::Run>,
    last: Option<P::Answer>,
    stale: bool,
}

impl<'p, E, M, P: Projection<E, M>> Cursor<'p, E, M, P> {
    pub(crate) fn new(projection: &'p P) -> Self {
        Self {
            projection,
            run: Some(projection.start()),
            last: None,
            stale: true,
        }
    }

    pub(crate) fn feed(&mut self, events: &[E]) {
        if let Some(run) = self.run.take() {
            let (run, read) = P::feed(run, events);
            self.run = Some(run);
            self.stale |= read;
        }
    }

    /// Shows `look` the answer, unless no event since the last look can have changed it.
    #[cfg(feature = "inspect")]
    pub(crate) fn peek<T>(
        &mut self,
        history: &[E],
        look: impl FnOnce(&P::Answer) -> T,
    ) -> Option<T> {
        let run = self.run.as_ref().filter(|_| self.stale)?;
        self.stale = false;
        Some(look(&self.projection.answer(run, history)))
    }

    /// The answer, unless it equals the last one given. `history` is all that was fed.
    pub(crate) fn change(&mut self, history: &[E]) -> Option<&P::Answer> {
        let run = self.run.as_ref().filter(|_| self.stale)?;
        self.stale = false;
        // Taken first, so that whatever follows a panic counts as a change.
        let last = self.last.take();
        let answer = self.projection.answer(run, history);
        if last.as_ref() == Some(&*answer) {
            self.last = last;
            return None;
        }
        Some(self.last.insert(answer.into_owned()))
    }
}
