//! sqlx's pools, connections and transactions, for a database that is chosen at run time.

use sqlx::pool::PoolConnection;

use crate::Error;

/// Expands one expression for each database, with `dialect` naming that database's module.
///
/// This keeps sqlx's bounds out of every signature, and lets shared SQL be written once.
macro_rules! on_either {
    ($value:expr, $enum:ident($inner:pat) => $body:expr) => {
        match $value {
            #[cfg(feature = "postgres")]
            $enum::Postgres($inner) => {
                #[allow(unused_imports)]
                use $crate::postgres as dialect;
                $body
            }
            #[cfg(feature = "sqlite")]
            $enum::Sqlite($inner) => {
                #[allow(unused_imports)]
                use $crate::sqlite as dialect;
                $body
            }
        }
    };
}
pub(crate) use on_either;

/// An sqlx pool of either database.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Pool {
    /// A pool of PostgreSQL connections.
    #[cfg(feature = "postgres")]
    Postgres(sqlx::PgPool),
    /// A pool of SQLite connections.
    #[cfg(feature = "sqlite")]
    Sqlite(sqlx::SqlitePool),
}

/// A borrowed connection to the store's database, usually one that is in a transaction.
///
/// Calls that join a transaction take anything that converts to this: `&mut` of a [`Transaction`],
/// an [`sqlx::Transaction`] or an sqlx connection.
#[derive(Debug)]
#[non_exhaustive]
pub enum Connection<'a> {
    /// A PostgreSQL connection.
    #[cfg(feature = "postgres")]
    Postgres(&'a mut sqlx::PgConnection),
    /// An SQLite connection.
    #[cfg(feature = "sqlite")]
    Sqlite(&'a mut sqlx::SqliteConnection),
}

impl Connection<'_> {
    pub(crate) fn reborrow(&mut self) -> Connection<'_> {
        on_either!(self, Self(connection) => Connection::from(&mut **connection))
    }
}

/// A transaction from [`Store::begin`](crate::Store::begin). Match on it to run SQL of your own.
///
/// Dropping it rolls it back.
#[derive(Debug)]
#[non_exhaustive]
pub enum Transaction {
    /// A PostgreSQL transaction, at `READ COMMITTED`.
    #[cfg(feature = "postgres")]
    Postgres(sqlx::PgTransaction<'static>),
    /// An SQLite transaction, which holds the database's write lock.
    #[cfg(feature = "sqlite")]
    Sqlite(sqlx::SqliteTransaction<'static>),
}

impl Transaction {
    /// Commits it.
    ///
    /// This fails if the database has aborted the transaction, as PostgreSQL does after any
    /// statement that fails. sqlx's own `commit` reports success then.
    pub async fn commit(mut self) -> Result<(), Error> {
        on_either!(&mut self, Self(transaction) => dialect::check_open(transaction).await?);
        Ok(self.commit_unchecked().await?)
    }

    /// Commits a transaction that only this crate has used, and in which nothing failed.
    pub(crate) async fn commit_unchecked(self) -> sqlx::Result<()> {
        on_either!(self, Self(transaction) => transaction.commit().await)
    }
}

impl<'a> From<&'a mut Transaction> for Connection<'a> {
    fn from(transaction: &'a mut Transaction) -> Self {
        on_either!(transaction, Transaction(transaction) => transaction.into())
    }
}

pub(crate) enum Pooled {
    #[cfg(feature = "postgres")]
    Postgres(PoolConnection<sqlx::Postgres>),
    #[cfg(feature = "sqlite")]
    Sqlite(PoolConnection<sqlx::Sqlite>),
}

macro_rules! conversions {
    ($database:ident, $connection:ident) => {
        impl From<sqlx::Pool<sqlx::$database>> for Pool {
            fn from(pool: sqlx::Pool<sqlx::$database>) -> Self {
                Self::$database(pool)
            }
        }

        impl<'a> From<&'a mut sqlx::$connection> for Connection<'a> {
            fn from(connection: &'a mut sqlx::$connection) -> Self {
                Self::$database(connection)
            }
        }

        impl<'a> From<&'a mut sqlx::Transaction<'_, sqlx::$database>> for Connection<'a> {
            fn from(transaction: &'a mut sqlx::Transaction<'_, sqlx::$database>) -> Self {
                Self::$database(transaction)
            }
        }

        impl From<PoolConnection<sqlx::$database>> for Pooled {
            fn from(connection: PoolConnection<sqlx::$database>) -> Self {
                Self::$database(connection)
            }
        }
    };
}

#[cfg(feature = "postgres")]
conversions!(Postgres, PgConnection);
#[cfg(feature = "sqlite")]
conversions!(Sqlite, SqliteConnection);
