//! The connection that one call runs on, and the locks that the call holds.
//!
//! A writer waits in a queue before it takes a connection, so waiting writers cannot use up the
//! pool. SQLite has one queue, and PostgreSQL has one for each stream.

use tokio::sync::OwnedMutexGuard;

use crate::backend::Backend;
use crate::database::{Pooled, on_either};
use crate::reserve::Acquired;
use crate::rows::Insert;
use crate::{Connection, Error, Store, Transaction};

/// Held by the writer at the front of a queue. Dropping it lets the next writer go ahead.
pub(crate) type Turn = OwnedMutexGuard<()>;

pub(crate) struct Session<'a> {
    store: &'a Store,
    link: Link<'a>,
    turn: Option<Turn>,
    appended: bool,
}

enum Link<'a> {
    /// The caller's connection, whose transaction the caller ends.
    Joined(Connection<'a>),
    /// A connection on which each statement commits by itself.
    Pooled(Pooled),
    /// A connection of the reserve, which must never wait for a lock.
    Reserve(Pooled),
    /// A transaction that [`Session::finish`] commits.
    Begun(Transaction),
}

impl<'a> Session<'a> {
    fn new(store: &'a Store, link: Link<'a>, turn: Option<Turn>) -> Self {
        Self {
            store,
            link,
            turn,
            appended: false,
        }
    }

    /// Starts a session that can read.
    pub(crate) async fn reading(
        store: &'a Store,
        within: Option<Connection<'a>>,
    ) -> sqlx::Result<Self> {
        let link = match within {
            Some(connection) => Link::Joined(connection),
            None => on_either!(&*store.backend, Backend(backend) => {
                match backend.reserve.race(&backend.pool, backend.acquire()).await? {
                    Acquired::FromPool(pooled) => Link::Pooled(pooled.into()),
                    Acquired::FromReserve(pooled) => Link::Reserve(pooled.into()),
                }
            }),
        };
        Ok(Self::new(store, link, None))
    }

    /// Starts a session that can also write to `stream`.
    pub(crate) async fn writing(
        store: &'a Store,
        within: Option<Connection<'a>>,
        #[cfg_attr(not(feature = "postgres"), expect(unused_variables))] stream: &str,
    ) -> Result<Self, Error> {
        let (link, turn) = match (within, &*store.backend) {
            (Some(connection), _) => (Link::Joined(connection), None),
            #[cfg(feature = "postgres")]
            (None, Backend::Postgres(backend)) => {
                let turn = backend.turn(stream).await?;
                (Link::Pooled(backend.acquire().await?.into()), Some(turn))
            }
            #[cfg(feature = "sqlite")]
            (None, Backend::Sqlite(backend)) => {
                let (transaction, turn) = backend.begin_in_turn().await?;
                (Link::Begun(transaction), Some(turn))
            }
        };
        Ok(Self::new(store, link, turn))
    }

    /// Makes this a session that can write to `stream`, if it is not one yet.
    pub(crate) async fn into_writing(self, stream: &str) -> Result<Self, Error> {
        if self.turn.is_some() || self.is_joined() {
            return Ok(self);
        }
        let store = self.store;
        #[cfg(feature = "postgres")]
        if let (Link::Pooled(_), Backend::Postgres(backend)) = (&self.link, &*store.backend)
            && let Some(turn) = backend.try_turn(stream)
        {
            // Keeping the connection saves the round trip that a pool makes to test it.
            return Ok(Self::new(store, self.link, Some(turn)));
        }
        drop(self);
        Self::writing(store, None, stream).await
    }

    /// Keeps other writers from `stream` until this session, or the caller's transaction, ends.
    ///
    /// It is for a session whose insert has just lost a race.
    pub(crate) async fn lock(mut self, stream: &str) -> sqlx::Result<Self> {
        if let Link::Pooled(pooled) = self.link {
            let transaction = on_either!(pooled, Pooled(pooled) => dialect::begin(pooled).await?);
            self.link = Link::Begun(transaction);
        }
        on_either!(self.connection(), Connection(connection) => {
            dialect::lock(connection, stream).await?;
        });
        Ok(self)
    }

    pub(crate) fn connection(&mut self) -> Connection<'_> {
        match &mut self.link {
            Link::Joined(connection) => connection.reborrow(),
            Link::Pooled(pooled) | Link::Reserve(pooled) => {
                on_either!(pooled, Pooled(pooled) => (&mut **pooled).into())
            }
            Link::Begun(transaction) => transaction.into(),
        }
    }

    fn is_joined(&self) -> bool {
        matches!(self.link, Link::Joined(_))
    }

    /// Refuses text that the database's encoding would not give back unchanged.
    pub(crate) async fn check_text(&mut self, texts: &[&str]) -> Result<(), Error> {
        let (store, texts) = (self.store, self.store.encoding.at_risk(texts));
        if texts.is_empty() {
            Ok(())
        } else if self.is_joined() && store.encoding.narrow().is_some() {
            // The failure would abort the caller's transaction.
            let mut other = Session::reading(store, None).await?;
            store.encoding.check(other.connection(), &texts).await
        } else {
            store.encoding.check(self.connection(), &texts).await
        }
    }

    /// Returns the stream's new position, or `None` if the insert's condition does not hold.
    ///
    /// It is one statement, so a caller that is cancelled leaves all of the batch or none of it.
    pub(crate) async fn insert(&mut self, insert: &Insert<'_>) -> Result<Option<i64>, Error> {
        self.check_text(&insert.texts()).await?;
        let joined = self.is_joined();
        let position = on_either!(self.connection(), Connection(connection) => {
            dialect::insert(connection, insert, joined).await?
        });
        self.appended |= position.is_some();
        Ok(position)
    }

    /// Ends a session that went well. Dropping one instead rolls back what it has not committed.
    pub(crate) async fn finish(self) -> sqlx::Result<()> {
        match (self.link, &*self.store.backend) {
            (Link::Joined(_), _) => return Ok(()),
            (Link::Begun(transaction), _) => transaction.commit_unchecked().await?,
            #[cfg(feature = "postgres")]
            (Link::Pooled(Pooled::Postgres(pooled)), Backend::Postgres(backend)) => {
                backend.release(pooled);
            }
            _ => {}
        }
        if self.appended {
            on_either!(&*self.store.backend, Backend(backend) => backend.wake());
        }
        Ok(())
    }
}
