//! Connections outside the pool, for reads that find the pool used up.
//!
//! Open transactions can hold every connection of a pool while each waits for a read of its own.
//! A read waits for no lock, so a few connections that only read are enough to let them go on.

use std::pin::pin;
use std::time::Duration;

use futures_util::future::{Either, pending, select};
use sqlx::pool::PoolConnection;
use sqlx::{Database, Pool};

const CONNECTIONS: u32 = 2;
/// How long a read waits for the pool before it tries the reserve too.
const DELAY: Duration = Duration::from_millis(50);
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);

/// A small second pool. It is `None` for a database in memory, where a second connection could not
/// read during a transaction.
#[derive(Debug)]
pub(crate) struct Reserve<D: Database>(Option<Pool<D>>);

pub(crate) enum Acquired<D: Database> {
    FromPool(PoolConnection<D>),
    FromReserve(PoolConnection<D>),
}

impl<D: Database> Reserve<D> {
    #[cfg(feature = "sqlite")]
    pub(crate) const NONE: Self = Self(None);

    /// A reserve with the options and hooks of `pool`. It connects only when it is needed.
    pub(crate) fn beside(pool: &Pool<D>) -> Self {
        let options = (pool.options().clone())
            .min_connections(0)
            .max_connections(CONNECTIONS)
            .idle_timeout(IDLE_TIMEOUT);
        Self(Some(
            options.connect_lazy_with((*pool.connect_options()).clone()),
        ))
    }

    /// Gives the connection that `acquire` takes from `pool`, unless the reserve has one first.
    pub(crate) async fn race(
        &self,
        pool: &Pool<D>,
        acquire: impl Future<Output = sqlx::Result<PoolConnection<D>>>,
    ) -> sqlx::Result<Acquired<D>> {
        let from_reserve = async {
            if let Some(reserve) = &self.0 {
                tokio::time::sleep(DELAY).await;
                while pool.size() < pool.options().get_max_connections() {
                    tokio::time::sleep(DELAY).await;
                }
                // The pool's owner may have changed its password since.
                reserve.set_connect_options((*pool.connect_options()).clone());
                if let Ok(connection) = reserve.acquire().await {
                    return connection;
                }
            }
            // The pool may still have a connection in time, and otherwise gives the error.
            pending().await
        };
        Ok(match select(pin!(acquire), pin!(from_reserve)).await {
            Either::Left((connection, _)) => Acquired::FromPool(connection?),
            Either::Right((connection, _)) => Acquired::FromReserve(connection),
        })
    }
}
