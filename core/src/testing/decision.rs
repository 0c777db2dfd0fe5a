//! Given, when, then: tests of functions that decide which events to record.

use std::fmt::Debug;

use crate::codec;
use crate::event::EventSourced;
use crate::fold::{Fold, IntoFold};

/// Starts a test of a decision, from the state that `fold` reaches after `events`.
///
/// ```
/// use foldlog::{EventSourced, Fold, testing::given};
///
/// #[derive(Debug, PartialEq, EventSourced)]
/// enum Door { Opened }
///
/// fn open(is_open: &bool) -> Result<Vec<Door>, &'static str> {
///     if *is_open { Err("already open") } else { Ok(vec![Door::Opened]) }
/// }
///
/// given(Fold::new(false).on(|_: bool, _: &Door| true), &[])
///     .when(open)
///     .then(&[Door::Opened])
///     .when(open)
///     .then_refused("already open");
/// ```
pub fn given<E: EventSourced, T: IntoFold<E>>(fold: T, events: &[E]) -> Given<E, T::State> {
    Given(fold.into_fold().apply_all(events))
}

/// The state on which to test a decision, from [`given`].
#[derive(Debug)]
pub struct Given<E, S>(Fold<E, S>);

/// A decision that is yet to be checked, from [`Given::when`].
#[derive(Debug)]
#[must_use = "nothing is asserted until `then` or `then_refused` is called"]
pub struct Decided<E, S, R> {
    fold: Fold<E, S>,
    outcome: Result<Vec<E>, R>,
}

impl<E: EventSourced, S> Given<E, S> {
    /// Calls `decide` with the state.
    pub fn when<R>(self, decide: impl FnOnce(&S) -> Result<Vec<E>, R>) -> Decided<E, S, R> {
        Decided {
            outcome: decide(self.0.state()),
            fold: self.0,
        }
    }

    /// The state after the given events and those decided since.
    pub fn state(&self) -> &S {
        self.0.state()
    }
}

impl<E: EventSourced + Debug, S, R: Debug> Decided<E, S, R> {
    /// Asserts that the decision was to record `expected`, and goes on from the state after them.
    ///
    /// # Panics
    ///
    /// The decision was a refusal or other events, or a log would refuse to write one of them.
    #[track_caller]
    pub fn then(self, expected: &[E]) -> Given<E, S>
    where
        E: PartialEq,
    {
        let events = match self.outcome {
            Ok(events) if events == expected => events,
            Ok(events) => {
                panic!("expected the events {expected:#?}\nbut got the events {events:#?}")
            }
            Err(refusal) => {
                panic!("expected the events {expected:#?}\nbut got the refusal {refusal:#?}")
            }
        };
        for event in &events {
            if let Err(error) = codec::encode(event, &mut Vec::new()) {
                panic!("the decision gave an event that cannot be recorded: {error}");
            }
        }
        Given(self.fold.apply_all(&events))
    }

    /// Asserts that the decision was the refusal `expected`, and goes on from the same state.
    ///
    /// # Panics
    ///
    /// The decision was another refusal, or to record events.
    #[track_caller]
    pub fn then_refused<X: Debug>(self, expected: X) -> Given<E, S>
    where
        R: PartialEq<X>,
    {
        match self.outcome {
            Err(refusal) if refusal == expected => Given(self.fold),
            Err(refusal) => {
                panic!("expected the refusal {expected:#?}\nbut got the refusal {refusal:#?}")
            }
            Ok(events) => {
                panic!("expected the refusal {expected:#?}\nbut got the events {events:#?}")
            }
        }
    }
}
