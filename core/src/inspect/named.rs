//! A projection and its name, boxed so that projections of different types fit in one list.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Once;

use serde::Serialize;
use serde_json::Value;

use super::answer::{Answer, Panic, guarded};
use super::console::Progress;
use crate::event::EventSourced;
use crate::testing::projection::{Cursor, Projection};

pub(super) struct NamedProjection<E> {
    pub(super) name: &'static str,
    /// The expression that the user wrote.
    pub(super) code: &'static str,
    pub(super) is_invariant: bool,
    pub(super) is_query: bool,
    erased: Box<dyn Erased<E>>,
    lag_explained: Once,
}

/// A way for a projection to fail. Two panics are the same bug if they are at the same place.
#[derive(Clone, PartialEq)]
pub(super) enum Bug {
    Broken,
    PanicAt(String),
}

impl<E: EventSourced> NamedProjection<E> {
    pub(super) fn new<M: 'static, P: Projection<E, M, Answer: Serialize + Any> + 'static>(
        name: &'static str,
        code: &'static str,
        is_invariant: bool,
        projection: P,
    ) -> Self {
        let erased = Box::new(Typed(projection, PhantomData));
        Self {
            name,
            code,
            is_invariant,
            is_query: P::IS_QUERY,
            erased,
            lag_explained: Once::new(),
        }
    }

    pub(super) fn start(&self) -> Box<dyn Run<E> + '_> {
        self.erased.start()
    }

    /// Tells the user, once, why this projection is making the command slow.
    pub(super) fn explain_lag(&self, progress: &Progress) {
        let cause = if self.is_query {
            "a query is called after every line; choose a range, make it a fold"
        } else {
            "its whole answer is compared at each change; choose a range, show a part with `(fold, |state| ..)`"
        };
        self.lag_explained.call_once(|| {
            progress.note(format_args!(
                "`{0}` is slow: {cause}, or --skip {0}",
                self.name
            ))
        });
    }

    pub(super) fn bug(&self, answer: &Answer) -> Option<Bug> {
        match answer {
            Answer::Value(Value::Bool(false)) if self.is_invariant => Some(Bug::Broken),
            Answer::Panicked(panic) => Some(Bug::PanicAt(panic.location.clone())),
            _ => None,
        }
    }

    /// Whether `answer` is a bug, or is no answer at all.
    pub(super) fn fails(&self, answer: &Answer) -> bool {
        !matches!(answer, Answer::Value(_)) || self.bug(answer).is_some()
    }
}

/// One replay of a projection.
pub(super) trait Run<E> {
    fn feed(&mut self, events: &[E]);

    /// The answer, if it may differ from the last one given. The first call always gives one.
    fn change(&mut self, history: &[E]) -> Option<Answer>;

    /// A cheaper `change`, for finding bugs. It gives a panic or a `bool`, and null for any other
    /// answer, so that a large answer is never copied or serialized.
    fn probe(&mut self, history: &[E]) -> Answer;
}

trait Erased<E> {
    fn start(&self) -> Box<dyn Run<E> + '_>;
}

struct Typed<P, M>(P, PhantomData<M>);

impl<E: EventSourced, M, P: Projection<E, M, Answer: Serialize + Any>> Erased<E> for Typed<P, M> {
    fn start(&self) -> Box<dyn Run<E> + '_> {
        Box::new(Guarded {
            cursor: Cursor::new(&self.0),
            last: None,
            unreported: None,
        })
    }
}

/// An answer as text, or the reason that it has none.
type Json = Result<Vec<u8>, String>;

/// A replay that catches panics. A fold that panics has lost its state, so the panic stays its
/// answer. A query is called again after the next event.
struct Guarded<'p, E, M, P: Projection<E, M>> {
    cursor: Cursor<'p, E, M, P>,
    /// The answer that `change` last gave, with its JSON.
    last: Option<(P::Answer, Json)>,
    unreported: Option<Panic>,
}

impl<E: EventSourced, M, P: Projection<E, M, Answer: Serialize + Any>> Run<E>
    for Guarded<'_, E, M, P>
{
    fn feed(&mut self, events: &[E]) {
        if let Err(panic) = guarded(|| self.cursor.feed(events)) {
            self.unreported = Some(panic);
        }
    }

    fn change(&mut self, history: &[E]) -> Option<Answer> {
        if let Some(panic) = self.unreported.take() {
            return Some(Answer::Panicked(panic));
        }
        // After a panic `self.last` stays `None`, so that the next answer counts as a change.
        let last = self.last.take();
        let compare = |answer: &P::Answer| {
            let json = serde_json::to_vec(answer).map_err(|error| error.to_string());
            // The JSON is compared, because `==` may ignore a field that is shown. But two equal
            // hash sets list their items in different orders, and that is no change.
            let is_same = last.as_ref().is_some_and(|(last, last_json)| {
                *last_json == json
                    || last == answer && Answer::of(last).resembles(Answer::of(answer))
            });
            (!is_same).then(|| (Answer::of(answer), (answer.clone(), json)))
        };
        match guarded(|| self.cursor.peek(history, compare).flatten()) {
            Ok(Some((answer, copy))) => {
                self.last = Some(copy);
                Some(answer)
            }
            Ok(None) => {
                self.last = last;
                None
            }
            Err(panic) => Some(Answer::Panicked(panic)),
        }
    }

    fn probe(&mut self, history: &[E]) -> Answer {
        let verdict = || {
            self.cursor.peek(history, |answer| {
                (answer as &dyn Any).downcast_ref::<bool>().copied()
            })
        };
        let verdict = self.unreported.take().map_or_else(|| guarded(verdict), Err);
        verdict.map_or_else(Answer::Panicked, |verdict| {
            Answer::Value(verdict.flatten().into())
        })
    }
}
