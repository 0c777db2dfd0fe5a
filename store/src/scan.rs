//! The two queries that every read of a stream is made of.

use std::fmt::Write;
use std::ops::ControlFlow;

use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Row};

use crate::database::on_either;
use crate::{Connection, Error};

/// Where a stream stands.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Head {
    /// `None` for a stream that does not exist.
    pub(crate) id: Option<i64>,
    pub(crate) position: i64,
    /// Where the batch with the given key ends, if there is one.
    pub(crate) keyed: Option<i64>,
}

impl Head {
    pub(crate) async fn fetch(
        connection: Connection<'_>,
        stream: &str,
        key: Option<&str>,
    ) -> sqlx::Result<Self> {
        let sql = "SELECT id, position,
                       (SELECT position FROM foldlog_events WHERE stream = id AND key = $2)
                   FROM foldlog_streams WHERE name = $1";
        let row = on_either!(connection, Connection(connection) => {
            sqlx::query_as(sql).bind(stream).bind(key).fetch_optional(connection).await?
        });
        Ok(
            row.map_or_else(Self::default, |(id, position, keyed)| Self {
                id,
                position,
                keyed,
            }),
        )
    }
}

/// Visits the stored events after position `after`, up to the head, but for the `skipped` kinds up
/// to their given versions.
pub(crate) async fn scan(
    connection: Connection<'_>,
    head: Head,
    after: i64,
    skipped: &[(&str, u32)],
    mut visit: impl FnMut(i64, &str) -> Result<ControlFlow<()>, Error>,
) -> Result<(), Error> {
    if after >= head.position {
        return Ok(());
    }
    let mut sql = "SELECT position, data FROM foldlog_events
                   WHERE stream = $1 AND position > $2 AND position <= $3"
        .to_owned();
    if !skipped.is_empty() {
        sql += " AND version > CASE kind";
        for (parameter, (_, version)) in (4..).zip(skipped) {
            write!(sql, " WHEN ${parameter} THEN {version}").expect("a String takes any text");
        }
        sql += " ELSE 0 END";
    }
    sql += " ORDER BY position";
    on_either!(connection, Connection(connection) => {
        let query = sqlx::query(AssertSqlSafe(sql)).bind(head.id).bind(after).bind(head.position);
        let query = skipped.iter().fold(query, |query, (kind, _)| query.bind(kind));
        let mut rows = query.fetch(connection);
        while let Some(row) = rows.try_next().await? {
            // The layout fixes the types, and checking them for each row is slow.
            if visit(row.try_get_unchecked(0)?, row.try_get_unchecked(1)?)?.is_break() {
                break;
            }
        }
    });
    Ok(())
}
