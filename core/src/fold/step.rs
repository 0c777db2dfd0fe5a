//! The functions that a fold accepts as steps.

use crate::event::{EventSourced, View};

/// A function from a state and an event to the next state.
///
/// | Signature | Called for |
/// | --- | --- |
/// | `Fn(S, &E) -> S` | Every event |
/// | `Fn(S, View) -> S` | The events of the view's kind |
/// | `Fn(S, View, &E) -> S` | The same, with the envelope |
///
/// `M` tells the three apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "this function is not a step of a fold over `{S}`",
    label = "expected `fn(state, &Event) -> state`, `fn(state, View) -> state` or `fn(state, View, &Envelope) -> state`",
    note = "a step takes the state by value and returns the next one",
    note = "events cannot change, so a step takes `&Event` or a view, never `&mut`",
    note = "a step may not change what it captured: keep that in the state",
    note = "give a closure's event parameter its type, as in `|n, _: &ChatEvent| n + 1`"
)]
pub trait Step<S, E, M>: Send + Sync + 'static {
    /// The index of the one kind that the step reads.
    #[doc(hidden)]
    const KIND: Option<usize>;

    #[doc(hidden)]
    fn call(&self, state: S, event: &E) -> S;
}

pub struct Whole;
pub struct OneKind<V>(V);
pub struct Enveloped<V>(V);

#[diagnostic::do_not_recommend]
impl<S, E, F> Step<S, E, Whole> for F
where
    F: Fn(S, &E) -> S + Send + Sync + 'static,
{
    const KIND: Option<usize> = None;

    #[inline]
    fn call(&self, state: S, event: &E) -> S {
        self(state, event)
    }
}

// The first `Fn` bound infers `V`; the second lets the view borrow from any event.
#[diagnostic::do_not_recommend]
impl<S, E, V, F> Step<S, E, OneKind<V>> for F
where
    E: EventSourced,
    V: View<E::Event>,
    F: Fn(S, V) -> S + for<'a> Fn(S, V::Of<'a>) -> S + Send + Sync + 'static,
{
    const KIND: Option<usize> = Some(V::KIND);

    #[inline]
    fn call(&self, state: S, event: &E) -> S {
        match V::of(event.event()) {
            Some(view) => with_view::<S, V::Of<'_>>(self, state, view),
            None => state,
        }
    }
}

#[diagnostic::do_not_recommend]
impl<S, E, V, F> Step<S, E, Enveloped<V>> for F
where
    E: EventSourced,
    V: View<E::Event>,
    F: Fn(S, V, &E) -> S + for<'a> Fn(S, V::Of<'a>, &'a E) -> S + Send + Sync + 'static,
{
    const KIND: Option<usize> = Some(V::KIND);

    #[inline]
    fn call(&self, state: S, event: &E) -> S {
        match V::of(event.event()) {
            Some(view) => with_envelope::<S, V::Of<'_>, &E>(self, state, view, event),
            None => state,
        }
    }
}

// A plain call could mean either `Fn` bound. These two pick one.

#[inline]
fn with_view<S, V>(step: &impl Fn(S, V) -> S, state: S, view: V) -> S {
    step(state, view)
}

#[inline]
fn with_envelope<S, V, E>(step: &impl Fn(S, V, E) -> S, state: S, view: V, event: E) -> S {
    step(state, view, event)
}
