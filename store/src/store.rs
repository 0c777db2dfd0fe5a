//! The store's handle.

use std::sync::Arc;

use crate::backend::Backend;
use crate::database::on_either;
use crate::encoding::Encoding;
use crate::{Error, Pool, Transaction};

/// Named streams of events in one database. Clones share one pool.
///
/// A stream is named by any text of 1 to 1,024 bytes without NUL, and exists from its first event
/// on. Its *position* is the number of events stored in it, so its first event has position 1.
///
/// Every call needs a Tokio runtime, and is safe to cancel: a write that is cancelled takes effect
/// whole or not at all.
#[derive(Debug, Clone)]
pub struct Store {
    pub(crate) backend: Arc<Backend>,
    pub(crate) encoding: Encoding,
}

impl Store {
    /// The pool, for queries of your own.
    pub fn pool(&self) -> Pool {
        on_either!(&*self.backend, Backend(backend) => backend.pool.clone().into())
    }

    /// Begins a transaction that appends, decisions, reads and cursors can join.
    ///
    /// You can also join a transaction that you began through sqlx, but only this one's
    /// [`commit`](Transaction::commit) reports that the database has aborted it.
    ///
    /// ```
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 } }
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = foldlog_store::Store::open("sqlite::memory:").await?;
    /// let sale = [Till::Sold { cents: 250 }];
    /// let mut transaction = store.begin().await?;
    /// store.append("till-1", 0, &sale).within(&mut transaction).await?;
    /// store.append("till-2", 0, &sale).within(&mut transaction).await?;
    /// transaction.commit().await?;
    /// # Ok(()) }
    /// ```
    pub async fn begin(&self) -> Result<Transaction, Error> {
        on_either!(&*self.backend, Backend(backend) => backend.begin().await)
    }
}
