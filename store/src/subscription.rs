//! The events of all streams, from a named cursor on.

use std::fmt;
use std::time::Duration;

use foldlog::__private::json::Decoder;
use foldlog::{ErrorKind, EventSourced};
use futures_util::TryStreamExt;
use sqlx::Row;
use tokio::time::{sleep, timeout};

use crate::backend::{Backend, Lease};
use crate::database::on_either;
use crate::{Connection, Error, Recorded, Store, name, page};

/// The events of all streams from a named cursor on, from [`Store::subscribe`].
///
/// No event is skipped, each stream comes in order, and every cursor sees the same order.
pub struct Subscription<E> {
    store: Store,
    name: String,
    prefix: String,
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
    pub fn subscribe<E: EventSourced>(&self, cursor: &str) -> Subscription<E> {
        Subscription {
            store: self.clone(),
            name: cursor.to_owned(),
            prefix: String::new(),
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
    #[must_use]
    pub fn prefix(mut self, prefix: &str) -> Self {
        prefix.clone_into(&mut self.prefix);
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
        if !self.prefix.is_empty() {
            name::check("prefix", &self.prefix)?;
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
            } else if delivery.until > cursor.sequence {
                delivery.commit().await?;
            } else if let Some(lease) = &mut self.lease
                && let Ok(woken) =
                    on_either!(lease, Lease(lease) => timeout(self.poll, lease.woken()).await)
            {
                woken?;
            }
        }
    }

    async fn fetch(&mut self, cursor: Cursor) -> Result<Delivery<E>, Error> {
        let (mut events, mut until) = (Vec::new(), cursor.sequence);
        let (mut count, mut bytes) = (0, 0);
        on_either!(&*self.store.backend, Backend(backend) => {
            let query = sqlx::query(dialect::FEED).bind(cursor.sequence).bind(self.limit);
            let mut rows = query.bind(&self.prefix).fetch(&backend.pool);
            while bytes <= page::MAX_BYTES && let Some(row) = rows.try_next().await? {
                // An event that is erased, or outside the prefix, has no data.
                if let Some(data) = row.try_get::<Option<&str>, _>(3)? {
                    let (stream, position) = (row.try_get(1)?, row.try_get(2)?);
                    match Recorded::decode(&self.decoder, stream, position, data, &mut events) {
                        Ok(()) => bytes += data.len(),
                        Err(error) if until == cursor.sequence => return Err(error),
                        Err(_) => break,
                    }
                }
                until = row.try_get(0)?;
                count += 1;
            }
        });
        self.limit = page::next_limit(self.limit, count, bytes);
        Ok(Delivery {
            store: self.store.clone(),
            cursor,
            until,
            events,
        })
    }
}

impl<E> fmt::Debug for Subscription<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription")
            .field("cursor", &self.name)
            .field("prefix", &self.prefix)
            .finish_non_exhaustive()
    }
}

#[derive(Debug, Clone, Copy)]
struct Cursor {
    id: i64,
    sequence: i64,
}

impl Cursor {
    async fn fetch(store: &Store, name: &str) -> sqlx::Result<Self> {
        let find = "SELECT id, sequence FROM foldlog_cursors WHERE name = $1";
        let create = "INSERT INTO foldlog_cursors (name) VALUES ($1) ON CONFLICT DO NOTHING";
        on_either!(&*store.backend, Backend(backend) => loop {
            match sqlx::query_as(find).bind(name).fetch_optional(&backend.pool).await? {
                Some((id, sequence)) => return Ok(Self { id, sequence }),
                None => sqlx::query(create).bind(name).execute(&backend.pool).await?,
            };
        })
    }

    /// Comparing first shuts out a subscriber that lost its lease and does not know it yet.
    async fn advance(self, connection: Connection<'_>, until: i64) -> Result<(), Error> {
        let sql = "UPDATE foldlog_cursors SET sequence = $3 WHERE id = $1 AND sequence = $2";
        let moved = on_either!(connection, Connection(connection) => {
            let query = sqlx::query(sql).bind(self.id).bind(self.sequence).bind(until);
            query.execute(connection).await?.rows_affected()
        });
        if moved == 0 {
            let message = "the cursor has moved since these events were delivered";
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        Ok(())
    }
}

/// The next events of a [`Subscription`]: at least one, from up to 1,000 stored events or 8 MiB.
///
/// One append's events may be spread over several deliveries.
#[derive(Debug)]
#[must_use = "these events come again until the delivery is committed"]
pub struct Delivery<E> {
    store: Store,
    cursor: Cursor,
    until: i64,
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
    /// It fails with [`Conflict`](ErrorKind::Conflict) if the cursor has moved meanwhile.
    pub fn commit(&self) -> impl Future<Output = Result<(), Error>> + Send + use<E> {
        let (store, cursor, until) = (self.store.clone(), self.cursor, self.until);
        async move {
            let mut transaction = store.begin().await?;
            cursor.advance((&mut transaction).into(), until).await?;
            transaction.commit().await
        }
    }

    /// Moves the cursor in the transaction that updates your read model, so that each event takes
    /// effect exactly once. Commit the transaction yourself.
    ///
    /// It fails with [`Conflict`](ErrorKind::Conflict) if the cursor has moved meanwhile. Roll back
    /// then: another subscriber has handled these events.
    pub fn commit_within<'a, T: Into<Connection<'a>>>(
        &self,
        transaction: T,
    ) -> impl Future<Output = Result<(), Error>> + Send + use<'a, E, T> {
        self.cursor.advance(transaction.into(), self.until)
    }
}
