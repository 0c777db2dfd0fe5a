//! Creates and upgrades the tables.
//!
//! Each dialect's `LAYOUTS` holds one script for each version, to run on the version before it. A
//! script that has been released never changes.

use foldlog::ErrorKind;
use sqlx::Executor;

use crate::backend::Backend;
use crate::database::on_either;
use crate::session::Session;
use crate::{Connection, Error, Store};

pub(crate) async fn install(store: &Store) -> Result<(), Error> {
    // Tables that are up to date need no lock, and no right to create anything.
    let missing = missing(Session::reading(store, None).await?.connection()).await?;
    match missing.first() {
        None => Ok(()),
        Some((1, _)) => {
            store.encoding.check_for_new_store()?;
            upgrade(store).await
        }
        Some(_) => match upgrade(store).await {
            // Reads work on every layout, so a connection that cannot write needs no upgrade.
            Err(error) if cannot_write(store, &error).await? => Ok(()),
            Err(error) => Err(error.while_upgrading()),
            upgraded => upgraded,
        },
    }
}

async fn cannot_write(store: &Store, error: &Error) -> sqlx::Result<bool> {
    let Some(error) = error.as_sqlx().and_then(sqlx::Error::as_database_error) else {
        return Ok(false);
    };
    on_either!(&*store.backend, Backend(backend) => backend.cannot_write(error).await)
}

async fn upgrade(store: &Store) -> Result<(), Error> {
    let mut transaction = store.begin().await?;
    let mut connection = Connection::from(&mut transaction);
    on_either!(connection.reborrow(), Connection(connection) => {
        connection.execute(dialect::BEGIN_LAYOUT).await?;
    });
    for (version, script) in missing(connection.reborrow()).await? {
        on_either!(connection.reborrow(), Connection(connection) => {
            connection.execute(script).await?;
            sqlx::query("INSERT INTO foldlog_layout (version) VALUES ($1)")
                .bind(version)
                .execute(connection)
                .await?;
        });
    }
    transaction.commit().await
}

/// The versions that the database lacks, with their scripts.
async fn missing(connection: Connection<'_>) -> Result<Vec<(i64, &'static str)>, Error> {
    let (found, scripts): (i64, &[&str]) = on_either!(connection, Connection(connection) => {
        let found = if sqlx::query_scalar(dialect::HAS_LAYOUT).fetch_one(&mut *connection).await? {
            sqlx::query_scalar("SELECT coalesce(max(version), 0) FROM foldlog_layout")
                .fetch_one(connection)
                .await?
        } else {
            0
        };
        (found, dialect::LAYOUTS)
    });
    let known = scripts.len();
    if found > known as i64 {
        let message = format!(
            "a newer release of foldlog-store set up these tables: they have layout {found}, \
             and this release knows up to {known}"
        );
        return Err(Error::new(ErrorKind::NewerVersion, message));
    }
    let versions = (1..).zip(scripts.iter().copied());
    Ok(versions.filter(|(version, _)| *version > found).collect())
}
