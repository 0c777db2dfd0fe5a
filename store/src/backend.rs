//! What each database keeps for a store and for a subscriber.

#[derive(Debug)]
pub(crate) enum Backend {
    #[cfg(feature = "postgres")]
    Postgres(crate::postgres::Backend),
    #[cfg(feature = "sqlite")]
    Sqlite(crate::sqlite::Backend),
}

/// The lock that makes a subscriber its cursor's only active one. Dropping it releases the lock.
pub(crate) enum Lease {
    #[cfg(feature = "postgres")]
    Postgres(Box<crate::postgres::Lease>),
    #[cfg(feature = "sqlite")]
    Sqlite(Box<crate::sqlite::Lease>),
}

macro_rules! conversions {
    ($database:ident, $module:ident) => {
        impl From<crate::$module::Backend> for Backend {
            fn from(backend: crate::$module::Backend) -> Self {
                Self::$database(backend)
            }
        }

        impl From<crate::$module::Lease> for Lease {
            fn from(lease: crate::$module::Lease) -> Self {
                Self::$database(Box::new(lease))
            }
        }
    };
}

#[cfg(feature = "postgres")]
conversions!(Postgres, postgres);
#[cfg(feature = "sqlite")]
conversions!(Sqlite, sqlite);
