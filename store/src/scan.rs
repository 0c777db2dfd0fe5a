//! The two queries that every read of a stream is made of.

use std::fmt::Write;
use std::ops::ControlFlow;
use std::time::{Duration, UNIX_EPOCH};

use foldlog::codec::StoredLine;
use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Row};

use crate::database::on_either;
use crate::event_type::EventType;
use crate::session::Session;
use crate::{Connection, Error};

/// A stream's row in `foldlog_streams`.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct StreamRow {
    /// `None` for a stream that does not exist.
    pub(crate) id: Option<i64>,
    pub(crate) position: i64,
    /// The position at which the batch with the writer's key ends, if the key has been used.
    pub(crate) keyed: Option<i64>,
    /// Whether the writer's type has been checked against this stream.
    pub(crate) lists_type: bool,
}

impl StreamRow {
    /// Reads the id and the position. Reads use only the columns of layout 1, since a store that
    /// cannot write does not upgrade the tables.
    pub(crate) async fn fetch(connection: Connection<'_>, stream: &str) -> sqlx::Result<Self> {
        let sql = "SELECT id, position FROM foldlog_streams WHERE name = $1";
        let row = on_either!(connection, Connection(connection) => {
            sqlx::query_as(sql).bind(stream).fetch_optional(connection).await?
        });
        let (id, position) = row.unwrap_or_default();
        Ok(Self {
            id,
            position,
            ..Self::default()
        })
    }

    pub(crate) async fn fetch_for_writer(
        session: &mut Session<'_>,
        stream: &str,
        key: Option<&str>,
        event_type: &EventType,
    ) -> Result<Self, Error> {
        // A name or a key that the encoding changes could be taken for another.
        session.check_text(&[stream, key.unwrap_or("")]).await?;
        let sql = "SELECT id, position,
                       (SELECT position FROM foldlog_events WHERE stream = id AND key = $2),
                       coalesce(writers LIKE '%' || $3 || '%', false)
                   FROM foldlog_streams WHERE name = $1";
        let row = on_either!(session.connection(), Connection(connection) => {
            let query = sqlx::query_as(sql).bind(stream).bind(key).bind(event_type.fingerprint());
            query.fetch_optional(connection).await?
        });
        let (id, position, keyed, lists_type) = row.unwrap_or_default();
        Ok(Self {
            id,
            position,
            keyed,
            lists_type,
        })
    }
}

/// Which events a scan fetches, and whether with their times.
#[derive(Clone, Copy)]
pub(crate) enum Fetch<'a> {
    /// Every event, with its time.
    Everything,
    /// What a fold needs: no times, and none of these kinds up to the version given with each.
    ForFold { skipped: &'a [(&'a str, u32)] },
}

/// An event's row as a line. `millis` is its `recorded_at`, counted from the Unix epoch.
pub(crate) fn stored_line(position: i64, data: &str, millis: Option<i64>) -> StoredLine<'_> {
    let mut line = StoredLine::new(data, position.cast_unsigned());
    let millis = millis.and_then(|millis| millis.try_into().ok());
    line.time = millis.map(|millis| UNIX_EPOCH + Duration::from_millis(millis));
    line
}

/// Visits the stored events after position `after`, up to `end`.
pub(crate) async fn scan(
    connection: Connection<'_>,
    end: StreamRow,
    after: i64,
    fetch: Fetch<'_>,
    mut visit: impl FnMut(StoredLine<'_>) -> Result<ControlFlow<()>, Error>,
) -> Result<(), Error> {
    if after >= end.position {
        return Ok(());
    }
    let (time, skipped) = match fetch {
        Fetch::Everything => {
            let millis = on_either!(&connection, Connection(_) => dialect::RECORDED_MILLIS);
            (format!(", {millis}"), &[][..])
        }
        Fetch::ForFold { skipped } => (String::new(), skipped),
    };
    let mut sql = format!(
        "SELECT position, data{time} FROM foldlog_events
         WHERE stream = $1 AND position > $2 AND position <= $3"
    );
    if !skipped.is_empty() {
        sql += " AND version > CASE kind";
        for (parameter, (_, version)) in (4..).zip(skipped) {
            write!(sql, " WHEN ${parameter} THEN {version}").expect("a String takes any text");
        }
        sql += " ELSE 0 END";
    }
    sql += " ORDER BY position";
    on_either!(connection, Connection(connection) => {
        let query = sqlx::query(AssertSqlSafe(sql)).bind(end.id).bind(after).bind(end.position);
        let query = skipped.iter().fold(query, |query, (kind, _)| query.bind(kind));
        let mut rows = query.fetch(connection);
        while let Some(row) = rows.try_next().await? {
            // The layout fixes the types, and checking them for each row is slow.
            let millis = match fetch {
                Fetch::Everything => row.try_get_unchecked(2)?,
                Fetch::ForFold { .. } => None,
            };
            let line = stored_line(row.try_get_unchecked(0)?, row.try_get_unchecked(1)?, millis);
            if visit(line)?.is_break() {
                break;
            }
        }
    });
    Ok(())
}
