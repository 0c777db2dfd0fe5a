//! Appending to a stream that is where the caller expects it.

use foldlog::{ErrorKind, EventSourced};
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, TryFutureExt};

use crate::rows::{Insert, Rows};
use crate::scan::StreamRow;
use crate::session::Session;
use crate::{Connection, Error, Store, name};

/// Where a stream must be for an append to go ahead. A `u64` converts to [`At`](Self::At).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expected {
    /// At this position, which is 0 for a new stream.
    At(u64),
    /// At any position, for events that do not depend on those before them.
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
    /// Events of another type than the stream's are [`Refused`](ErrorKind::Refused). The type may
    /// be renamed, and may be an older or a newer release of itself.
    ///
    /// A batch holds at most 256 MiB. An empty one only checks the position.
    ///
    /// ```
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 } }
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = foldlog_store::Store::open("sqlite::memory:").await?;
    /// let sale = [Till::Sold { cents: 250 }];
    /// assert_eq!(store.append("till-1", 0, &sale).await?.position, 1);
    ///
    /// let late = store.append("till-1", 0, &sale).await.unwrap_err();
    /// assert_eq!(late.kind(), foldlog::ErrorKind::Conflict);
    /// # Ok(()) }
    /// ```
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
}

impl<'a> Append<'a> {
    /// Makes a retry safe: a stream takes one batch for each key, and keeps the key for ever.
    ///
    /// A later append with that key writes nothing, whatever its events and expected position, and
    /// is [`repeated`](Appended::repeated). A key follows the rule for stream names.
    ///
    /// ```
    /// # use foldlog_store::Expected;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 } }
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = foldlog_store::Store::open("sqlite::memory:").await?;
    /// let sale = [Till::Sold { cents: 250 }];
    /// store.append("till-1", Expected::Any, &sale).key("request-41").await?;
    /// let retry = store.append("till-1", Expected::Any, &sale).key("request-41").await?;
    /// assert_eq!((retry.repeated, retry.position), (true, 1));
    /// # Ok(()) }
    /// ```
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
        let expected = match expected {
            Expected::At(position) => Some(position.cast_signed()),
            Expected::Any => None,
        };
        // Without a key there is nothing to look up first, which saves a round trip.
        let (mut session, mut inserted) = if key.is_none() && rows.len() > 0 {
            let mut session = Session::writing(store, within, stream).await?;
            let inserted = session.insert(&Insert::new(stream, expected, rows)).await?;
            (session, inserted)
        } else {
            (Session::reading(store, within).await?, None)
        };
        let (position, repeated) = loop {
            if let Some(position) = inserted {
                break (position, false);
            }
            let row = StreamRow::fetch_for_writer(&mut session, stream, key, rows.event_type);
            let row = row.await?;
            if let Some(position) = row.keyed {
                break (position, true);
            }
            if let Some(expected) = expected.filter(|&expected| expected != row.position) {
                let message = format!("expected it at position {}", expected.cast_unsigned());
                return Err(Error::new(ErrorKind::Conflict, message).at(row.position));
            }
            if rows.len() == 0 {
                break (row.position, false);
            }
            let insert = Insert::at(&mut session, stream, row, key, rows).await?;
            session = session.into_writing(stream).await?;
            inserted = session.insert(&insert).await?;
            if inserted.is_none() && expected.is_none() {
                session = session.lock(stream).await?;
            }
        };
        session.finish().await?;
        Ok(Appended {
            position: position.cast_unsigned(),
            repeated,
        })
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
