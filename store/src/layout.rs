//! Creates and upgrades the tables.
//!
//! Each dialect's `LAYOUTS` holds one script for each version, to run on the version before it. A
//! script that has been released never changes.

use foldlog::ErrorKind;
use sqlx::Executor;

use crate::database::on_either;
use crate::{Connection, Error, Store};

pub(crate) async fn install(store: &Store) -> Result<(), Error> {
    // Tables that are up to date need no lock, and no right to create anything.
    if missing(store.session(None).await?.connection())
        .await?
        .is_empty()
    {
        return Ok(());
    }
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
pub(crate) async fn missing(connection: Connection<'_>) -> Result<Vec<(i64, &'static str)>, Error> {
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
