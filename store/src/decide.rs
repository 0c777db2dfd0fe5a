//! Folds a stream, decides and appends, and repeats that after a conflict.

use std::fmt;

use foldlog::{ErrorKind, EventSourced, Fold, IntoFold};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt};

use crate::event_type::EventType;
use crate::read::catch_up;
use crate::rows::{Insert, Rows};
use crate::scan::StreamRow;
use crate::session::Session;
use crate::{Connection, Error, Store, name};

/// The outcome of a decision that was not refused.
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
    /// If another writer gets in between, the call locks the stream, the fold catches up and
    /// `decision` is asked again. So it should have no side effects, and must not wait for another
    /// writer.
    ///
    /// The outer `Result` is the store's, and the inner one is the decision's.
    ///
    /// ```
    /// # use foldlog::Fold;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 } }
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = foldlog_store::Store::open("sqlite::memory:").await?;
    /// let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// let sell = |takings: &u64| match takings {
    ///     ..100_000 => Ok(vec![Till::Sold { cents: 250 }]),
    ///     _ => Err("empty the till first"),
    /// };
    /// let decided = store.decide("till-1", takings, sell).await??;
    /// assert_eq!((decided.state, decided.position), (250, 1));
    /// # Ok(()) }
    /// ```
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

    /// How often to decide again after a conflict, before failing with
    /// [`Conflict`](ErrorKind::Conflict). The default is 32.
    ///
    /// A retry holds the stream's lock, so one is enough unless the call has joined a connection
    /// that is in no transaction. With 0, the call never takes the lock.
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
            within,
        } = self;
        let event_type = EventType::of::<E>();
        let mut session = Session::reading(store, within).await?;
        let (mut seen, mut conflicts) = (StreamRow::default(), 0);
        let (events, position) = loop {
            let mut row =
                StreamRow::fetch_for_writer(&mut session, stream, key, event_type).await?;
            if seen.id.is_some() && seen.id != row.id {
                return Err(Error::erased());
            }
            if conflicts > retries && row.keyed.is_none() {
                let message = format!("another writer came first, with {retries} retries");
                return Err(Error::new(ErrorKind::Conflict, message).at(row.position));
            }
            row.position = row.keyed.unwrap_or(row.position);
            fold = catch_up(session.connection(), stream, row, seen.position, fold).await?;
            seen = row;
            if row.keyed.is_some() {
                break (Vec::new(), row.position);
            }

            let events = match decision(fold.state()) {
                Ok(events) if events.is_empty() => break (events, row.position),
                Ok(events) => events,
                Err(refusal) => return Ok(Err(refusal)),
            };
            let rows = &Rows::encode(&events)?;
            let insert = Insert::at(&mut session, stream, row, key, rows).await?;
            session = session.into_writing(stream).await?;
            if let Some(position) = session.insert(&insert).await? {
                break (events, position);
            }
            conflicts = conflicts.saturating_add(1);
            if conflicts <= retries {
                session = session.lock(stream).await?;
            }
        };
        session.finish().await?;
        Ok(Ok(Decided {
            state: fold.apply_all(&events).into_state(),
            events,
            position: position.cast_unsigned(),
            repeated: seen.keyed.is_some(),
        }))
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
