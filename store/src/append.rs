//! Appending to a stream that is where the caller expects it.

use foldlog::{ErrorKind, EventSourced};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt};

use crate::backend::Backend;
use crate::database::{Session, on_either};
use crate::rows::{Insert, Rows};
use crate::scan::Head;
use crate::{Connection, Error, Store, name};

/// Where a stream must be for an append to go ahead. A `u64` converts to [`At`](Self::At).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expected {
    /// At this position, which is 0 for a new stream.
    At(u64),
    /// Anywhere, for events that do not depend on those before them.
    Any,
}

impl From<u64> for Expected {
    fn from(position: u64) -> Self {
        Self::At(position)
    }
}

/// What an append did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Appended {
    /// The position of the batch's last event, to expect next time.
    pub position: u64,
    /// Whether an earlier batch had this [key](Append::key). If so, nothing was written, and
    /// `position` is that batch's.
    pub repeated: bool,
}

/// An append to be awaited, from [`Store::append`].
#[derive(Debug)]
#[must_use = "nothing is appended until this is awaited"]
pub struct Append<'a> {
    store: &'a Store,
    stream: &'a str,
    expected: Expected,
    rows: Result<Rows, Error>,
    key: Option<&'a str>,
    within: Option<Connection<'a>>,
}

impl Store {
    /// Appends all of `events` or none, if the stream is where it is expected to be. Otherwise it
    /// fails with [`Conflict`](ErrorKind::Conflict).
    ///
    /// A batch holds at most 256 MiB. An empty one only checks the position.
    pub fn append<'a, E: EventSourced>(
        &'a self,
        stream: &'a str,
        expected: impl Into<Expected>,
        events: &[E],
    ) -> Append<'a> {
        Append {
            store: self,
            stream,
            expected: expected.into(),
            rows: Rows::encode(events),
            key: None,
            within: None,
        }
    }

    /// Returns the stream's new position, or `None` if another writer came first.
    pub(crate) async fn insert(
        &self,
        session: &mut Session<'_>,
        insert: &Insert<'_>,
    ) -> sqlx::Result<Option<i64>> {
        let joined = matches!(session, Session::Joined(_));
        let _turn = if joined { None } else { self.turn().await };
        let position = on_either!(session.connection(), Connection(connection) => {
            dialect::insert(connection, insert, joined).await?
        });
        if position.is_some() && !joined {
            on_either!(&*self.backend, Backend(backend) => backend.wake());
        }
        Ok(position)
    }
}

impl<'a> Append<'a> {
    /// Makes a retry safe: a stream takes one batch for each key, and keeps the key for ever.
    ///
    /// A later append with that key writes nothing, whatever its events and expected position, and
    /// is [`repeated`](Appended::repeated). A key follows the rule for stream names.
    pub fn key(mut self, key: impl Into<Option<&'a str>>) -> Self {
        self.key = key.into();
        self
    }

    /// Joins your transaction, which a conflict leaves usable.
    ///
    /// Other writers to this stream wait until the transaction ends.
    pub fn within(mut self, transaction: impl Into<Connection<'a>>) -> Self {
        self.within = Some(transaction.into());
        self
    }

    async fn run(self) -> Result<Appended, Error> {
        let Self {
            store,
            stream,
            expected,
            rows,
            key,
            within,
        } = self;
        let rows = &rows?;
        let mut session = store.session(within).await?;
        let appended = |position: i64, repeated| Appended {
            position: position.cast_unsigned(),
            repeated,
        };

        let position = match expected {
            Expected::At(position) => Some(position.cast_signed()),
            Expected::Any => None,
        };
        // Without a key there is nothing to look up first, which saves a round trip.
        let mut attempt = (key.is_none() && rows.len() > 0).then_some((position, None));
        loop {
            if let Some((position, id)) = attempt {
                let insert = Insert {
                    stream,
                    position,
                    id,
                    key,
                    rows,
                };
                if let Some(position) = store.insert(&mut session, &insert).await? {
                    store.release(session);
                    return Ok(appended(position, false));
                }
            }
            let head = Head::fetch(session.connection(), stream, key).await?;
            if let Some(position) = head.keyed {
                return Ok(appended(position, true));
            }
            if let Some(expected) = position.filter(|&expected| expected != head.position) {
                let message = format!("expected it at position {}", expected.cast_unsigned());
                return Err(Error::new(ErrorKind::Conflict, message).at(head.position));
            }
            if rows.len() == 0 {
                return Ok(appended(head.position, false));
            }
            // The key is known to be unused only while the stream stays exactly here.
            attempt = Some((Some(head.position), head.id));
        }
    }
}

impl<'a> IntoFuture for Append<'a> {
    type Output = Result<Appended, Error>;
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
