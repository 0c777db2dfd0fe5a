//! Fold, decide and append, and again after a conflict.

use std::fmt;
use std::time::Duration;

use foldlog::{ErrorKind, EventSourced, Fold, IntoFold};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt};

use crate::read::catch_up;
use crate::rows::{Insert, Rows};
use crate::scan::Head;
use crate::{Connection, Error, Store, name};

/// What a decision that was not refused did.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decided<E, S> {
    /// The events that this call appended.
    pub events: Vec<E>,
    /// The state after them.
    pub state: S,
    /// The stream's position after them.
    pub position: u64,
    /// Whether an earlier batch had this [key](Decide::key). If so, nothing was decided, and `state`
    /// and `position` are those just after that batch.
    pub repeated: bool,
}

/// A decision to be awaited, from [`Store::decide`].
#[must_use = "nothing is decided until this is awaited"]
pub struct Decide<'a, E, S, D> {
    store: &'a Store,
    stream: &'a str,
    fold: Fold<E, S>,
    decision: D,
    retries: u32,
    key: Option<&'a str>,
    within: Option<Connection<'a>>,
}

impl Store {
    /// Folds a stream, asks `decision` for new events or a refusal, and appends the events.
    ///
    /// If another writer gets in between, the fold catches up and `decision` is asked again, so it
    /// should have no side effects. When the [retries](Decide::retries) run out, the call fails
    /// with [`Conflict`](ErrorKind::Conflict).
    ///
    /// The outer `Result` is the store's, and the inner one is the decision's.
    pub fn decide<'a, E, F, D, R>(
        &'a self,
        stream: &'a str,
        fold: F,
        decision: D,
    ) -> Decide<'a, E, F::State, D>
    where
        E: EventSourced,
        F: IntoFold<E>,
        D: FnMut(&F::State) -> Result<Vec<E>, R>,
    {
        Decide {
            store: self,
            stream,
            fold: fold.into_fold(),
            decision,
            retries: 32,
            key: None,
            within: None,
        }
    }
}

impl<'a, E, S, D> Decide<'a, E, S, D> {
    /// Makes a retry safe, like [`Append::key`](crate::Append::key).
    ///
    /// A refusal, or a decision that gives no events, leaves the key unused.
    pub fn key(mut self, key: impl Into<Option<&'a str>>) -> Self {
        self.key = key.into();
        self
    }

    /// Joins your transaction, like [`Append::within`](crate::Append::within).
    pub fn within(mut self, transaction: impl Into<Connection<'a>>) -> Self {
        self.within = Some(transaction.into());
        self
    }

    /// How often to decide again after a conflict. The default is 32.
    ///
    /// Each retry follows a random pause, which grows up to 64 ms.
    pub fn retries(mut self, retries: u32) -> Self {
        self.retries = retries;
        self
    }

    async fn run<R>(self) -> Result<Result<Decided<E, S>, R>, Error>
    where
        E: EventSourced,
        D: FnMut(&S) -> Result<Vec<E>, R>,
    {
        let Self {
            store,
            stream,
            mut fold,
            mut decision,
            retries,
            key,
            mut within,
        } = self;
        let decided = |fold: Fold<E, S>, events: Vec<E>, position: i64, repeated| {
            let state = fold.apply_all(&events).into_state();
            Ok(Ok(Decided {
                events,
                state,
                position: position.cast_unsigned(),
                repeated,
            }))
        };
        let mut seen = Head::default();
        let mut conflicts = 0;
        loop {
            let mut session = store
                .session(within.as_mut().map(Connection::reborrow))
                .await?;
            let mut head = Head::fetch(session.connection(), stream, key).await?;
            if seen.id.is_some() && seen.id != head.id {
                return Err(Error::erased());
            }
            if conflicts > retries && head.keyed.is_none() {
                let message = format!("other writers kept coming first, with {retries} retries");
                return Err(Error::new(ErrorKind::Conflict, message).at(head.position));
            }
            head.position = head.keyed.unwrap_or(head.position);
            fold = catch_up(session.connection(), stream, head, seen.position, fold).await?;
            seen = head;
            if head.keyed.is_some() {
                return decided(fold, Vec::new(), head.position, true);
            }

            let events = match decision(fold.state()) {
                Ok(events) if events.is_empty() => {
                    return decided(fold, events, head.position, false);
                }
                Ok(events) => events,
                Err(refusal) => return Ok(Err(refusal)),
            };
            let rows = &Rows::encode(&events)?;
            let insert = Insert {
                stream,
                position: Some(head.position),
                id: head.id,
                key,
                rows,
            };
            if let Some(position) = store.insert(&mut session, &insert).await? {
                store.release(session);
                return decided(fold, events, position, false);
            }

            drop(session);
            let pause = fastrand::u64(..1000 << conflicts.min(6));
            tokio::time::sleep(Duration::from_micros(pause)).await;
            conflicts = conflicts.saturating_add(1);
        }
    }
}

impl<'a, E, S, D, R> IntoFuture for Decide<'a, E, S, D>
where
    E: EventSourced + Send,
    S: Send + 'a,
    D: FnMut(&S) -> Result<Vec<E>, R> + Send + 'a,
    R: Send + 'a,
{
    type Output = Result<Result<Decided<E, S>, R>, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let stream = self.stream;
        async move {
            name::check_stream(stream, self.key)?;
            self.run().map_err(|error| error.in_stream(stream)).await
        }
        .boxed()
    }
}

impl<E, S, D> fmt::Debug for Decide<'_, E, S, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decide")
            .field("stream", &self.stream)
            .field("retries", &self.retries)
            .field("key", &self.key)
            .finish_non_exhaustive()
    }
}
