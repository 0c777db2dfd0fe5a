//! A subscriber's stored position in the feed, which is the events of all streams in one order.

use foldlog::ErrorKind;

use crate::database::on_either;
use crate::session::Session;
use crate::{Connection, Error, Store};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Cursor {
    pub(crate) id: i64,
    pub(crate) sequence: i64,
}

impl Cursor {
    /// Reads the cursor with this name, and creates it if it is new.
    pub(crate) async fn fetch(store: &Store, name: &str) -> Result<Self, Error> {
        let find = "SELECT id, sequence FROM foldlog_cursors WHERE name = $1";
        let create = "INSERT INTO foldlog_cursors (name) VALUES ($1) ON CONFLICT DO NOTHING";
        loop {
            let mut session = Session::reading(store, None).await?;
            let found = on_either!(session.connection(), Connection(connection) => {
                sqlx::query_as(find).bind(name).fetch_optional(connection).await?
            });
            session.finish().await?;
            if let Some((id, sequence)) = found {
                return Ok(Self { id, sequence });
            }
            let mut transaction = store.begin().await?;
            on_either!(Connection::from(&mut transaction), Connection(connection) => {
                sqlx::query(create).bind(name).execute(connection).await?;
            });
            transaction.commit_unchecked().await?;
        }
    }
}

/// A move of a cursor over a part of the feed.
#[derive(Debug, Clone)]
pub(crate) struct CursorMove {
    pub(crate) from: Cursor,
    /// The sequence of the first event that was delivered, or `to` if none was.
    ///
    /// The move succeeds if the cursor is anywhere before this. A cancelled call may still move it
    /// over events that are not for this subscriber, and that must not fail the delivery that
    /// follows them.
    pub(crate) first: i64,
    pub(crate) to: i64,
    /// The ids of the streams that the delivered events are in, each once.
    pub(crate) streams: Vec<i64>,
}

impl CursorMove {
    /// Moves the cursor, unless another subscriber has handled the events or one of their streams
    /// is erased. The streams then cannot be erased until the transaction ends.
    pub(crate) async fn apply(&self, connection: Connection<'_>) -> Result<(), Error> {
        let moved = on_either!(connection, Connection(connection) => {
            let sql = format!(
                "UPDATE foldlog_cursors SET sequence = $4
                 WHERE id = $1 AND sequence >= $2 AND sequence < $3
                   AND $5 = (SELECT count(*) FROM ({}) AS unerased)",
                dialect::LOCK_UNERASED
            );
            dialect::check_not_rolled_back(connection).await?;
            sqlx::query(sqlx::AssertSqlSafe(sql))
                .bind(self.from.id)
                .bind(self.from.sequence)
                .bind(self.first)
                .bind(self.to)
                .bind(self.streams.len() as i64)
                .bind(dialect::array(&self.streams))
                .execute(connection)
                .await?
                .rows_affected()
        });
        if moved == 0 {
            let message = "since these events were delivered, the cursor has moved or one of \
                           their streams was erased";
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        Ok(())
    }

    /// Does the same in a transaction of its own.
    pub(crate) async fn commit(&self, store: &Store) -> Result<(), Error> {
        let mut transaction = store.begin().await?;
        self.apply((&mut transaction).into()).await?;
        Ok(transaction.commit_unchecked().await?)
    }
}
