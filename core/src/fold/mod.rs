//! Projections: queries over slices, and folds.

mod compose;
pub(crate) mod identity;
mod query;
mod step;
mod steps;
mod tuple;

use core::fmt;
use core::mem::DropGuard;

use self::identity::Identity;
pub use self::query::Events;
pub use self::step::Step;
use self::steps::Steps;
pub use self::tuple::IntoFold;
use crate::event::EventSourced;

/// A state `S`, and the steps that take it through events `E`.
///
/// A fold learns from its steps' signatures which kinds it reads, so readers decode no others.
///
/// To derive several answers, make them the fields of a struct.
///
/// ```
/// use foldlog::{EventSourced, Fold};
///
/// #[derive(EventSourced)]
/// enum Chat {
///     Status { busy: bool },
///     Replied { tokens: u64 },
/// }
///
/// #[derive(Default)]
/// struct Session {
///     busy: bool,
///     tokens: u64,
/// }
///
/// fn set_busy(session: &mut Session, status: chat::Status) {
///     session.busy = *status.busy;
/// }
///
/// fn add_tokens(session: &mut Session, reply: chat::Replied) {
///     session.tokens += reply.tokens;
/// }
///
/// let mut session = Fold::new(Session::default()).on(set_busy).on(add_tokens);
/// session.push(&Chat::Status { busy: true });
/// session.extend(&[Chat::Replied { tokens: 5 }, Chat::Replied { tokens: 7 }]);
/// assert_eq!((session.state().busy, session.state().tokens), (true, 12));
/// ```
///
/// # Panics
///
/// A step that panics may have left the state half changed, so the fold drops it. From then on
/// every call that needs the state panics.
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
            steps: Steps::new(Identity::EMPTY),
        }
    }

    /// Adds a [`Step`]. The steps that read an event run in the order in which they were added.
    ///
    /// ```
    /// # use foldlog::Fold;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// let takings = Fold::new(0)
    ///     .on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents)
    ///     .on(|sum: &mut u64, _: till::Opened| *sum = 0);
    /// let sale = |cents| Till::Sold { cents };
    /// assert_eq!(takings.run(&[sale(250), Till::Opened, sale(100)]), 100);
    /// ```
    pub fn on<M: 'static>(mut self, step: impl Step<S, E, M>) -> Self {
        self.add(step);
        self
    }

    fn add<M, F: Step<S, E, M>>(&mut self, step: F) {
        self.steps.identity.add_step::<F>();
        let reads = |kind| F::KINDS.is_none_or(|kinds| kinds.contains(&kind));
        self.steps.add(reads, step.into_action());
    }

    /// The state after `events`.
    ///
    /// ```
    /// # use foldlog::Fold;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// let count = Fold::new(0).on(|count: &mut u64, _: &Till| *count += 1);
    /// assert_eq!(count.run(&[Till::Opened, Till::Sold { cents: 250 }]), 2);
    /// ```
    pub fn run(self, events: &[E]) -> S {
        self.apply_all(events).into_state()
    }

    /// This fold, after one more event.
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

    /// Applies one event, in place. [`extend`](Extend::extend) applies several.
    ///
    /// ```
    /// # use foldlog::Fold;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 }, Opened }
    /// let mut takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// takings.push(&Till::Sold { cents: 250 });
    /// assert_eq!(*takings.state(), 250);
    /// ```
    #[inline]
    #[track_caller]
    pub fn push(&mut self, event: &E) {
        self.change(|steps, state| steps.one(state, event));
    }

    #[inline]
    pub(crate) fn extend_from_slice(&mut self, events: &[E]) {
        self.change(|steps, state| steps.all(state, events));
    }

    /// Runs steps, and drops the state if one of them panics.
    #[inline]
    #[track_caller]
    fn change(&mut self, run: impl FnOnce(&Steps<E, S>, &mut Option<S>)) {
        assert!(!self.is_poisoned(), "{POISONED}");
        let mut state = DropGuard::new(&mut self.state, |state| *state = None);
        run(&self.steps, &mut state);
        DropGuard::dismiss(state);
    }
}

impl<'a, E: EventSourced, S> Extend<&'a E> for Fold<E, S> {
    fn extend<I: IntoIterator<Item = &'a E>>(&mut self, events: I) {
        events.into_iter().for_each(|event| self.push(event));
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

    /// Replaces the state with one from a checkpoint.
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
