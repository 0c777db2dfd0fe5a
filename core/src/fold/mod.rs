//! Projections: queries over slices, and folds.

mod query;
mod step;
pub(crate) mod steps;
mod tuple;

use core::fmt;

pub use self::query::Events;
pub use self::step::Step;
use self::steps::Steps;
pub use self::tuple::IntoFold;
use crate::event::EventSourced;

/// A state `S`, and the steps that take it through events `E`.
///
/// A fold learns from its steps' signatures which kinds it reads, so readers decode no others.
///
/// ```
/// use foldlog::{EventSourced, Fold};
///
/// #[derive(EventSourced)]
/// enum Account {
///     Paid { cents: i64 },
///     Charged { cents: i64 },
///     Viewed,
/// }
///
/// let balance = Fold::new(0)
///     .on(|sum: i64, paid: account::Paid| sum + paid.cents)
///     .on(|sum: i64, charged: account::Charged| sum - charged.cents);
///
/// let events = [Account::Paid { cents: 500 }, Account::Viewed, Account::Charged { cents: 120 }];
/// assert_eq!(balance.run(&events), 380);
/// ```
#[must_use = "a fold does nothing until it is given events"]
pub struct Fold<E, S> {
    /// `None` while a step has it, and for ever if a step panics.
    state: Option<S>,
    steps: Steps<E, S>,
}

impl<E: EventSourced, S> Fold<E, S> {
    /// A fold that starts from `initial` and has no steps yet.
    pub fn new(initial: S) -> Self {
        Self {
            state: Some(initial),
            steps: Steps::default(),
        }
    }

    /// Adds a [`Step`]. The steps that read an event run in the order in which they were added.
    pub fn on<M: 'static>(mut self, step: impl Step<S, E, M>) -> Self {
        self.steps.push(step);
        self
    }

    /// The state after `events`.
    pub fn run(self, events: &[E]) -> S {
        self.apply_all(events).into_state()
    }

    /// This fold, one event on.
    #[inline]
    pub fn apply(self, event: &E) -> Self {
        self.apply_all(core::slice::from_ref(event))
    }

    /// This fold, after `events`.
    #[inline]
    pub fn apply_all(mut self, events: &[E]) -> Self {
        self.extend_from_slice(events);
        self
    }

    #[inline]
    pub(crate) fn push(&mut self, event: &E) {
        self.state();
        self.steps.one(&mut self.state, event);
    }

    #[inline]
    pub(crate) fn extend_from_slice(&mut self, events: &[E]) {
        self.steps.all(&mut self.state, events);
    }
}

impl<E, S> Fold<E, S> {
    /// The state so far.
    #[track_caller]
    pub fn state(&self) -> &S {
        self.state.as_ref().expect(POISONED)
    }

    /// The state so far, by value.
    #[track_caller]
    pub fn into_state(self) -> S {
        self.state.expect(POISONED)
    }

    pub(crate) fn is_poisoned(&self) -> bool {
        self.state.is_none()
    }

    /// Goes on from a state that a checkpoint held.
    #[cfg(feature = "std")]
    pub(crate) fn restore(&mut self, state: S) {
        self.state = Some(state);
    }

    pub(crate) fn steps(&self) -> &Steps<E, S> {
        &self.steps
    }
}

const POISONED: &str = "the state is poisoned: a step of its fold panicked";

impl<E, S: Clone> Clone for Fold<E, S> {
    fn clone(&self) -> Self {
        Self {
            state: self.state.clone(),
            steps: self.steps.clone(),
        }
    }
}

impl<E, S: fmt::Debug> fmt::Debug for Fold<E, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(state) = &self.state else {
            return f.write_str("Fold(poisoned)");
        };
        f.debug_struct("Fold")
            .field("state", state)
            .finish_non_exhaustive()
    }
}
