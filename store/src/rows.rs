//! Events on their way into the events table, and the condition on which they may enter.

use foldlog::__private::json;
use foldlog::{ErrorKind, EventSourced};

use crate::Error;

/// Both databases refuse a parameter of about 1 GB, and escaping can double a batch.
const MAX_LEN: usize = 256 << 20;

/// A batch, column by column.
#[derive(Debug, Default)]
pub(crate) struct Rows {
    pub(crate) kinds: Vec<String>,
    pub(crate) versions: Vec<i64>,
    pub(crate) data: Vec<String>,
    bytes: usize,
}

impl Rows {
    pub(crate) fn encode<E: EventSourced>(events: &[E]) -> Result<Self, Error> {
        let mut rows = Self::default();
        for event in events {
            let mut data = Vec::with_capacity(128);
            json::encode(event, &mut data).map_err(Error::json)?;
            let (kind, version) = json::head_of(event);
            rows.push(
                kind,
                version,
                String::from_utf8(data).expect("JSON is UTF-8"),
            );
            if rows.bytes > MAX_LEN {
                let limit = format!("a batch holds at most {} MiB", MAX_LEN >> 20);
                return Err(Error::new(ErrorKind::TooLarge, limit));
            }
        }
        Ok(rows)
    }

    pub(crate) fn push(&mut self, kind: &str, version: u32, data: String) {
        self.bytes += kind.len() + data.len();
        // PostgreSQL's text cannot hold a NUL. The column only says what a fold may skip.
        self.kinds.push(kind.replace('\0', "\u{fffd}"));
        self.versions.push(version.into());
        self.data.push(data);
    }

    pub(crate) fn len(&self) -> i64 {
        self.data.len() as i64
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }
}

/// One attempt to add rows to a stream.
pub(crate) struct Insert<'a> {
    pub(crate) stream: &'a str,
    /// The position that the stream must be at, if any.
    pub(crate) position: Option<i64>,
    /// The id that the stream must have, if it is known. An erased name comes back with another.
    pub(crate) id: Option<i64>,
    pub(crate) key: Option<&'a str>,
    pub(crate) rows: &'a Rows,
}

impl Insert<'_> {
    /// Moves the stream's position past the rows and returns its `id` and `position`, or returns no
    /// row if the condition fails. That is no SQL error, so the caller's transaction survives it.
    ///
    /// The parameters are the name, the number of rows, the position and the id.
    pub(crate) fn advance(&self) -> &'static str {
        match self.position {
            None | Some(0) => {
                "INSERT INTO foldlog_streams (name, position) VALUES ($1, $2)
                 ON CONFLICT (name) DO UPDATE SET position = foldlog_streams.position + $2
                 WHERE $3 IS NULL
                 RETURNING id, position"
            }
            Some(_) => {
                "UPDATE foldlog_streams SET position = position + $2
                 WHERE name = $1 AND position = $3 AND id = coalesce($4, id)
                 RETURNING id, position"
            }
        }
    }
}
