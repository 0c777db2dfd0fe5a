//! A tuple of folds is a fold.

use alloc::sync::Arc;

use super::identity::Identity;
use super::steps::{Action, Apply, Steps};
use super::{Fold, POISONED};
use crate::event::EventSourced;

/// A [`Fold`], or a tuple of up to twelve that run in one pass.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a fold over `{E}`",
    note = "make one with `Fold::new(initial).on(step)`, or pass a tuple of them"
)]
///
/// ```
/// # use foldlog::{Fold, IntoFold};
/// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
/// # enum Till { Sold { cents: u64 }, Opened }
/// let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
/// let count = Fold::new(0).on(|count: &mut u64, _: &Till| *count += 1);
/// assert_eq!((takings, count).run(&[Till::Opened, Till::Sold { cents: 250 }]), (250, 2));
/// ```
pub trait IntoFold<E: EventSourced>: Sized {
    /// The state, or the tuple of states.
    type State;

    /// Converts this into a single fold.
    fn into_fold(self) -> Fold<E, Self::State>;

    /// The state after `events`.
    fn run(self, events: &[E]) -> Self::State {
        self.into_fold().run(events)
    }
}

impl<E: EventSourced, S> IntoFold<E> for Fold<E, S> {
    type State = S;

    fn into_fold(self) -> Self {
        self
    }
}

/// The steps of each fold in a tuple, which together are the tuple's one step.
struct Members<T>(T);

/// How many events one member handles before the next has its turn. They are few enough to still be
/// in the processor's cache by then.
const STRIDE: usize = 256;

macro_rules! tuples {
    (@grow [$($done:tt)*]) => {};
    (@grow [$($done:tt)*] $ty:ident $index:tt, $($rest:tt)*) => {
        tuples!(@impl $($done)* $ty $index,);
        tuples!(@grow [$($done)* $ty $index,] $($rest)*);
    };
    (@impl $($ty:ident $index:tt,)*) => {
        impl<E: EventSourced, $($ty),*> Apply<E, Option<($($ty,)*)>> for Members<($(Steps<E, $ty>,)*)> {
            fn all(&self, state: &mut Option<($($ty,)*)>, events: &[E]) {
                *state = state.take().and_then(|state| {
                    let mut members = ($(Some(state.$index),)*);
                    for events in events.chunks(STRIDE) {
                        $(self.0.$index.all(&mut members.$index, events);)*
                    }
                    Some(($(members.$index?,)*))
                });
            }
        }

        impl<E: EventSourced, $($ty: IntoFold<E, State: 'static>),*> IntoFold<E> for ($($ty,)*) {
            type State = ($($ty::State,)*);

            fn into_fold(self) -> Fold<E, Self::State> {
                let members = ($(self.$index.into_fold(),)*);
                let mut steps = Steps::new(Identity::<Self::State>::EMPTY);
                $(steps.identity.include(&members.$index.steps.identity, |state, show| show(&mut state.$index));)*
                let inner = Arc::new(Members(($(members.$index.steps,)*)));
                steps.add(|kind| $(inner.0.$index.reads(kind))||*, Action::ByValue(inner.clone()));
                Fold { state: Some(($(members.$index.state.expect(POISONED),)*)), steps }
            }
        }
    };
}

tuples!(@grow [] A 0, B 1, C 2, D 3, F 4, G 5, H 6, I 7, J 8, K 9, L 10, M 11,);
