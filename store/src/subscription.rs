//! The events of all streams, from a named cursor on.

use std::fmt;
use std::time::Duration;

use foldlog::codec::Decoder;
use foldlog::{ErrorKind, EventSourced};
use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Row};
use tokio::time::{sleep, timeout};

use crate::backend::{Backend, Lease};
use crate::cursor::{Cursor, CursorMove};
use crate::database::on_either;
use crate::read::records;
use crate::scan::stored_line;
use crate::session::Session;
use crate::{Connection, Error, Recorded, Store, name, page};

/// The events of all streams from a named cursor on, from [`Store::subscribe`].
///
/// No event is skipped, each stream comes in order, and every cursor sees the same order.
pub struct Subscription<E> {
    store: Store,
    name: String,
    prefixes: Vec<String>,
    poll: Duration,
    decoder: Decoder<E>,
    lease: Option<Lease>,
    limit: i64,
}

impl Store {
    /// Subscribes to all streams under a cursor's name. A new name starts at the first event.
    ///
    /// Of the subscriptions that share a name, in any process, one is active. The others wait in
    /// [`next`](Subscription::next), and one takes over when it is dropped or its process dies.
    ///
    /// ```
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 } }
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = foldlog_store::Store::open("sqlite::memory:").await?;
    /// store.append("till-1", 0, &[Till::Sold { cents: 250 }]).await?;
    /// let mut subscription = store.subscribe::<Till>("receipts").prefix("till-");
    /// let delivery = subscription.next().await?;
    /// assert_eq!(delivery.events()[0].stream, "till-1");
    /// delivery.commit().await?;
    /// # Ok(()) }
    /// ```
    pub fn subscribe<E: EventSourced>(&self, cursor: &str) -> Subscription<E> {
        Subscription {
            store: self.clone(),
            name: cursor.to_owned(),
            prefixes: Vec::new(),
            poll: Duration::from_millis(250),
            decoder: Decoder::new(),
            lease: None,
            limit: page::MAX_ROWS,
        }
    }
}

impl<E: EventSourced> Subscription<E> {
    /// Delivers only the streams whose names start with `prefix`, for a store that holds several
    /// types of event. The cursor moves past the others.
    ///
    /// Each call adds a prefix, and a stream needs to have only one of them.
    #[must_use]
    pub fn prefix(mut self, prefix: &str) -> Self {
        self.prefixes.push(prefix.to_owned());
        self
    }

    /// How often to look for events that came with no notification, and for the chance to take
    /// over. The default is 250 ms. It affects when events arrive, never which.
    #[must_use]
    pub fn poll_every(mut self, interval: Duration) -> Self {
        self.poll = interval;
        self
    }

    /// Waits for events after the cursor. They come again until their delivery is committed.
    ///
    /// It is safe to cancel, and to call again after an error: it then reconnects. An event that
    /// does not decode is an error on every call, once those before it are committed.
    pub async fn next(&mut self) -> Result<Delivery<E>, Error> {
        name::check("cursor name", &self.name)?;
        for prefix in self.prefixes.iter().filter(|prefix| !prefix.is_empty()) {
            name::check("prefix", prefix)?;
        }
        let delivery = self.wait().await;
        if delivery.is_err() {
            // The lease may have gone with its connection. If not, a newer release that waits for
            // it may be able to read what this one cannot.
            self.lease = None;
        }
        delivery
    }

    async fn wait(&mut self) -> Result<Delivery<E>, Error> {
        loop {
            let cursor = Cursor::fetch(&self.store, &self.name).await?;
            let lease = match &mut self.lease {
                Some(lease) => lease,
                none => none.insert(
                    on_either!(&*self.store.backend, Backend(backend) => backend.lease().await?.into()),
                ),
            };
            if !on_either!(&mut *lease, Lease(lease) => lease.holds(cursor.id)) {
                if !on_either!(lease, Lease(lease) => lease.try_take(cursor.id).await?) {
                    sleep(self.poll).await;
                }
                // The last holder may have moved the cursor since it was read.
                continue;
            }
            on_either!(lease, Lease(lease) => lease.refresh().await?);

            let delivery = self.fetch(cursor).await?;
            if !delivery.events.is_empty() {
                return Ok(delivery);
            } else if delivery.cursor.to > cursor.sequence {
                match delivery.commit().await {
                    // A call that was cancelled has moved the cursor past these already.
                    Err(error) if error.kind() == ErrorKind::Conflict => {}
                    skipped => skipped?,
                }
            } else if let Some(lease) = &mut self.lease
                && let Ok(woken) =
                    on_either!(lease, Lease(lease) => timeout(self.poll, lease.woken()).await)
            {
                woken?;
            }
        }
    }

    async fn fetch(&mut self, cursor: Cursor) -> Result<Delivery<E>, Error> {
        let (mut events, mut streams) = (Vec::new(), Vec::new());
        let (mut first, mut to) = (None, cursor.sequence);
        let (mut count, mut bytes) = (0, 0);
        let mut session = Session::reading(&self.store, None).await?;
        on_either!(session.connection(), Connection(connection) => {
            let sql = dialect::feed_query(&has_prefix(self.prefixes.len()));
            let query = sqlx::query(AssertSqlSafe(sql)).bind(cursor.sequence).bind(self.limit);
            let query = self.prefixes.iter().fold(query, |query, prefix| query.bind(prefix));
            let mut rows = query.fetch(connection);
            while bytes <= page::MAX_BYTES && let Some(row) = rows.try_next().await? {
                let (sequence, before) = (row.try_get(0)?, events.len());
                // An event that is erased, or has none of the prefixes, has no data.
                if let Some(data) = row.try_get::<Option<&str>, _>(4)? {
                    let line = stored_line(row.try_get(3)?, data, row.try_get(5)?);
                    match records(&self.decoder, row.try_get(2)?, &line) {
                        Ok(records) => {
                            events.extend(records);
                            bytes += data.len();
                        }
                        Err(error) if count == 0 => return Err(error),
                        Err(_) => break,
                    }
                }
                if events.len() > before {
                    first.get_or_insert(sequence);
                    streams.push(row.try_get(1)?);
                }
                to = sequence;
                count += 1;
            }
        });
        self.limit = page::next_limit(self.limit, count, bytes);
        streams.sort_unstable();
        streams.dedup();
        Ok(Delivery {
            store: self.store.clone(),
            cursor: CursorMove {
                from: cursor,
                first: first.unwrap_or(to),
                to,
                streams,
            },
            events,
        })
    }
}

/// The SQL condition that `name` starts with one of `count` parameters, from `$3` on.
fn has_prefix(count: usize) -> String {
    if count == 0 {
        return "name IS NOT NULL".into();
    }
    let each = (3..3 + count).map(|n| format!("substr(name, 1, length(${n})) = ${n}"));
    Vec::from_iter(each).join(" OR ")
}

impl<E> fmt::Debug for Subscription<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription")
            .field("cursor", &self.name)
            .field("prefixes", &self.prefixes)
            .finish_non_exhaustive()
    }
}

/// The next events of a [`Subscription`]: at least one, from up to 1,000 stored events or 8 MiB.
///
/// One append's events may be spread over several deliveries.
#[derive(Debug)]
#[must_use = "these events come again until the delivery is committed"]
pub struct Delivery<E> {
    store: Store,
    cursor: CursorMove,
    events: Vec<Recorded<E>>,
}

impl<E> Delivery<E> {
    /// The events, in order.
    pub fn events(&self) -> &[Recorded<E>] {
        &self.events
    }

    /// Moves the cursor past these events. Call it after handling them, and each is handled at
    /// least once.
    ///
    /// It fails with [`Conflict`](ErrorKind::Conflict) if meanwhile the cursor has moved, or the
    /// stream of one of these events was erased.
    pub fn commit(&self) -> impl Future<Output = Result<(), Error>> + Send + use<E> {
        let (store, cursor) = (self.store.clone(), self.cursor.clone());
        async move { cursor.commit(&store).await }
    }

    /// Moves the cursor in the transaction that updates your read model, so that each event takes
    /// effect exactly once. Commit the transaction yourself.
    ///
    /// It fails with [`Conflict`](ErrorKind::Conflict) if meanwhile the cursor has moved, or the
    /// stream of one of these events was erased. Roll back then, and take the next delivery.
    pub fn commit_within<'a, T: Into<Connection<'a>>>(
        &self,
        transaction: T,
    ) -> impl Future<Output = Result<(), Error>> + Send + use<'a, E, T> {
        let (cursor, connection) = (self.cursor.clone(), transaction.into());
        async move { cursor.apply(connection).await }
    }
}
