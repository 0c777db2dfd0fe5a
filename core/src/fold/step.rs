//! The functions that a fold accepts as steps.

use alloc::sync::Arc;
use core::marker::PhantomData;
use core::ops::Range;

use super::steps::{Action, Apply};
use crate::event::{EventSourced, View};

/// A function that updates a fold's state for one event.
///
/// | In place | By value | Called for |
/// | --- | --- | --- |
/// | `Fn(&mut S, View)` | `Fn(S, View) -> S` | The events of the view's kind |
/// | `Fn(&mut S, View, &E)` | `Fn(S, View, &E) -> S` | The same, with the envelope |
/// | `Fn(&mut S, &E)` | `Fn(S, &E) -> S` | Every event |
///
/// `M` tells the six apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "this function is not a step of a fold over `{S}`",
    label = "expected `fn(&mut state, View)`, `fn(&mut state, View, &Envelope)` or `fn(&mut state, &Event)`",
    note = "a step changes `&mut state` and returns nothing, or takes the state by value and returns the next one",
    note = "a view must be of the fold's own enum, or of one in a variant that is marked `#[event(nested)]`",
    note = "events cannot change, so a step takes `&Event` or a view, never `&mut Event`",
    note = "a step may not change what it captured: keep that in the state",
    note = "give a closure's parameters their types, as in `|n: &mut u64, _: &ChatEvent| *n += 1`"
)]
pub trait Step<S, E, M>: Send + Sync + 'static {
    /// The indices of the kinds that the step reads, or `None` if it reads them all.
    #[doc(hidden)]
    const KINDS: Option<Range<usize>>;

    #[doc(hidden)]
    fn into_action(self) -> Action<E, S>;
}

// These marker types keep the impls of `Step` from overlapping. `M` is `ByValue<A>` or
// `InPlace<A>`, which says how the step takes the state. `A` is `Whole`, `OneKind` or `Enveloped`,
// which says how it takes the event.
pub struct ByValue<A>(A);
pub struct InPlace<A>(A);

pub struct Whole;
pub struct OneKind<V>(V);
pub struct Enveloped<V>(V);

/// A function that takes a state `T` and the arguments that `A` stands for, and returns an `R`.
pub trait Call<T, R, E, A> {
    const KINDS: Option<Range<usize>>;

    /// Gives `state` back if the event is not of the function's kind.
    fn call(&self, state: T, event: &E) -> Result<R, T>;
}

impl<T, R, E, F: Fn(T, &E) -> R> Call<T, R, E, Whole> for F {
    const KINDS: Option<Range<usize>> = None;

    #[inline]
    fn call(&self, state: T, event: &E) -> Result<R, T> {
        Ok(self(state, event))
    }
}

// The first `Fn` bound infers `V`. The second lets the view borrow from any event.
impl<T, R, E, V, F> Call<T, R, E, OneKind<V>> for F
where
    E: EventSourced,
    V: View<E::Event>,
    F: Fn(T, V) -> R + for<'a> Fn(T, V::Of<'a>) -> R,
{
    const KINDS: Option<Range<usize>> = Some(V::KINDS);

    #[inline]
    fn call(&self, state: T, event: &E) -> Result<R, T> {
        match V::of(event.event()) {
            Some(view) => Ok(with_view::<T, V::Of<'_>, R>(self, state, view)),
            None => Err(state),
        }
    }
}

impl<T, R, E, V, F> Call<T, R, E, Enveloped<V>> for F
where
    E: EventSourced,
    V: View<E::Event>,
    F: Fn(T, V, &E) -> R + for<'a> Fn(T, V::Of<'a>, &'a E) -> R,
{
    const KINDS: Option<Range<usize>> = Some(V::KINDS);

    #[inline]
    fn call(&self, state: T, event: &E) -> Result<R, T> {
        match V::of(event.event()) {
            Some(view) => Ok(with_envelope::<T, V::Of<'_>, &E, R>(
                self, state, view, event,
            )),
            None => Err(state),
        }
    }
}

// `F` has two `Fn` bounds above, so calling it directly would be ambiguous. These two functions
// select the bound whose view borrows from the event.

#[inline]
fn with_view<T, V, R>(step: &impl Fn(T, V) -> R, state: T, view: V) -> R {
    step(state, view)
}

#[inline]
fn with_envelope<T, V, E, R>(step: &impl Fn(T, V, E) -> R, state: T, view: V, event: E) -> R {
    step(state, view, event)
}

/// A step together with its marker, which selects the impl of `Apply`.
struct Typed<F, M>(F, PhantomData<fn() -> M>);

#[diagnostic::do_not_recommend]
impl<S, E, A: 'static, F> Step<S, E, ByValue<A>> for F
where
    F: Call<S, S, E, A> + Send + Sync + 'static,
{
    const KINDS: Option<Range<usize>> = F::KINDS;

    fn into_action(self) -> Action<E, S> {
        Action::ByValue(Arc::new(Typed::<F, ByValue<A>>(self, PhantomData)))
    }
}

impl<S, E, A, F> Apply<E, Option<S>> for Typed<F, ByValue<A>>
where
    F: Call<S, S, E, A> + Send + Sync,
{
    #[inline]
    fn all(&self, state: &mut Option<S>, events: &[E]) {
        let step = |state, event| self.0.call(state, event).unwrap_or_else(|same| same);
        *state = state.take().map(|state| events.iter().fold(state, step));
    }
}

#[diagnostic::do_not_recommend]
impl<S, E, A: 'static, F> Step<S, E, InPlace<A>> for F
where
    F: for<'s> Call<&'s mut S, (), E, A> + Send + Sync + 'static,
{
    const KINDS: Option<Range<usize>> = F::KINDS;

    fn into_action(self) -> Action<E, S> {
        Action::InPlace(Arc::new(Typed::<F, InPlace<A>>(self, PhantomData)))
    }
}

impl<S, E, A, F> Apply<E, S> for Typed<F, InPlace<A>>
where
    F: for<'s> Call<&'s mut S, (), E, A> + Send + Sync,
{
    #[inline]
    fn all(&self, state: &mut S, events: &[E]) {
        for event in events {
            let _ = self.0.call(state, event);
        }
    }
}
