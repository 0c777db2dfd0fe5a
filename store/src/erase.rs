//! Erasing a stream.

use crate::backend::Backend;
use crate::database::on_either;
use crate::{Error, Store, Transaction, name};

impl Store {
    /// Deletes a stream's events, keys and name for good, and tells whether there was such a stream.
    ///
    /// The name is then free, at position 0. Subscribers never see the events that they had not
    /// reached, and a delivery that holds some can no longer be committed. They are not told of the
    /// rest: clear your read models yourself, once this has returned.
    ///
    /// On SQLite this rewrites the whole file, so that the text is in neither it nor the WAL, and
    /// other writers wait meanwhile. After an error, call it again to finish.
    ///
    /// ```
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 } }
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = foldlog_store::Store::open("sqlite::memory:").await?;
    /// store.append("till-1", 0, &[Till::Sold { cents: 250 }]).await?;
    /// assert!(store.erase("till-1").await?);
    /// assert!(!store.erase("till-1").await?);
    /// # Ok(()) }
    /// ```
    pub async fn erase(&self, stream: &str) -> Result<bool, Error> {
        name::check_stream(stream, None)?;
        let erase = async {
            let mut transaction = self.begin().await?;
            let existed = on_either!(&mut transaction, Transaction(transaction) => {
                // The triggers allow a stream's events to be deleted only once it has no name.
                // Removing the name also waits for an append in progress, whose events the next
                // statement then sees, and for a transaction that has committed a delivery of the
                // stream's events.
                let unname = "UPDATE foldlog_streams SET name = NULL, writers = NULL, event_type = NULL
                              WHERE name = $1 RETURNING id";
                let id: Option<i64> = sqlx::query_scalar(unname)
                    .bind(stream)
                    .fetch_optional(&mut **transaction)
                    .await?;
                sqlx::query("DELETE FROM foldlog_events WHERE stream = $1")
                    .bind(id)
                    .execute(&mut **transaction)
                    .await?;
                id.is_some()
            });
            transaction.commit_unchecked().await?;
            match &*self.backend {
                #[cfg(feature = "postgres")]
                Backend::Postgres(_) => {}
                #[cfg(feature = "sqlite")]
                Backend::Sqlite(backend) => backend.remove_deleted_text().await?,
            }
            Ok(existed)
        };
        erase.await.map_err(|error: Error| error.in_stream(stream))
    }
}
