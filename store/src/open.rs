//! Making a store, from a URL or a pool.

use std::sync::Arc;

use foldlog::ErrorKind;

use crate::backend::Backend;
use crate::database::on_either;
use crate::encoding::Encoding;
use crate::session::Session;
use crate::{Error, Pool, Store, layout};

impl Store {
    /// Connects with durable settings, and creates or upgrades the tables.
    ///
    /// | URL | Database |
    /// | --- | --- |
    /// | `sqlite://events.db` | A file, created for its owner alone if it is missing |
    /// | `sqlite::memory:` | In memory until the last clone is dropped, with one connection |
    /// | `postgres://user:password@host/name` | A PostgreSQL database that exists |
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), foldlog_store::Error> {
    /// let store = foldlog_store::Store::open("sqlite::memory:").await?;
    /// # Ok(()) }
    /// ```
    pub async fn open(url: &str) -> Result<Self, Error> {
        // The rest of the URL stays out of messages, since it may hold a password.
        let refusal = match url.split_once(':').map(|(scheme, _)| scheme) {
            #[cfg(feature = "postgres")]
            Some("postgres" | "postgresql") => {
                return Self::new(crate::postgres::open(url).await?.into()).await;
            }
            #[cfg(not(feature = "postgres"))]
            Some("postgres" | "postgresql") => "this URL needs foldlog-store's feature `postgres`",
            #[cfg(feature = "sqlite")]
            Some("sqlite") => return Self::new(crate::sqlite::open(url).await?.into()).await,
            #[cfg(not(feature = "sqlite"))]
            Some("sqlite") => "this URL needs foldlog-store's feature `sqlite`",
            _ => "a store's URL is sqlite://FILE, sqlite::memory: or postgres://USER@HOST/DATABASE",
        };
        Err(Error::new(ErrorKind::Refused, refusal))
    }

    /// Uses your own sqlx pool, with its settings, and creates or upgrades the tables.
    ///
    /// Durability and TLS are then as you and sqlx have set them up. While the pool is used up,
    /// reads open up to two more connections with its options and hooks.
    ///
    /// ```
    /// # use foldlog_store::{Store, sqlx};
    /// # #[tokio::main] async fn main() -> Result<(), foldlog_store::Error> {
    /// let pool = sqlx::SqlitePool::connect("sqlite::memory:").await?;
    /// let store = Store::from_pool(pool.clone()).await?;
    /// # Ok(()) }
    /// ```
    pub async fn from_pool(pool: impl Into<Pool>) -> Result<Self, Error> {
        Self::new(on_either!(pool.into(), Pool(pool) => dialect::backend(pool).await?.into())).await
    }

    async fn new(backend: Backend) -> Result<Self, Error> {
        let mut store = Self {
            backend: Arc::new(backend),
            encoding: Encoding::default(),
        };
        let mut session = Session::reading(&store, None).await?;
        let encoding = Encoding::fetch(session.connection()).await?;
        drop(session);
        store.encoding = encoding;
        layout::install(&store).await?;
        Ok(store)
    }
}
