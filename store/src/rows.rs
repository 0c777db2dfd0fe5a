//! A batch of encoded events, and the condition under which it is inserted.

use foldlog::codec::{self, KindAndVersion};
use foldlog::{ErrorKind, EventSourced};

use crate::Error;
use crate::event_type::{EventType, TypeColumns};
use crate::scan::StreamRow;
use crate::session::Session;

/// The most bytes in a batch. Both databases refuse a parameter of about 1 GB, and escaping can
/// double a batch.
const MAX_LEN: usize = 256 << 20;

/// A batch, column by column.
#[derive(Debug)]
pub(crate) struct Rows {
    pub(crate) event_type: &'static EventType,
    pub(crate) kinds: Vec<String>,
    pub(crate) versions: Vec<i64>,
    pub(crate) data: Vec<String>,
    /// Milliseconds since the Unix epoch. An event without a time gets the database's.
    pub(crate) times: Vec<Option<i64>>,
    bytes: usize,
}

impl Rows {
    pub(crate) fn new<E: EventSourced>() -> Self {
        Self {
            event_type: EventType::of::<E>(),
            kinds: Vec::new(),
            versions: Vec::new(),
            data: Vec::new(),
            times: Vec::new(),
            bytes: 0,
        }
    }

    pub(crate) fn encode<E: EventSourced>(events: &[E]) -> Result<Self, Error> {
        let mut rows = Self::new::<E>();
        for event in events {
            let mut data = Vec::with_capacity(128);
            let stored = codec::encode(event, &mut data)?;
            let data = String::from_utf8(data).expect("JSON is UTF-8");
            rows.push(stored, data, None);
            if rows.bytes > MAX_LEN {
                let limit = format!("a batch holds at most {} MiB", MAX_LEN >> 20);
                return Err(Error::new(ErrorKind::TooLarge, limit));
            }
        }
        Ok(rows)
    }

    pub(crate) fn push(&mut self, stored: KindAndVersion<'_>, data: String, time: Option<i64>) {
        let KindAndVersion { kind, version } = stored;
        self.bytes += kind.len() + data.len();
        // PostgreSQL's text cannot hold a NUL. The column only says what a fold may skip.
        self.kinds.push(kind.replace('\0', "\u{fffd}"));
        self.versions.push(version.into());
        self.data.push(data);
        self.times.push(time);
    }

    pub(crate) fn len(&self) -> i64 {
        self.data.len() as i64
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }
}

/// One attempt to add rows to a stream.
///
/// If its condition does not hold, it does nothing. That is no SQL error, so the caller's
/// transaction survives it.
pub(crate) struct Insert<'a> {
    pub(crate) stream: &'a str,
    /// The position that the stream must be at, if any.
    pub(crate) position: Option<i64>,
    /// The id that the stream must have, if it is known. A stream that is erased and started again
    /// has a new id.
    pub(crate) id: Option<i64>,
    /// The stream's new columns, if the rows' type has just been checked against it. Otherwise a
    /// stream that exists must list that type.
    admitted: Option<TypeColumns>,
    pub(crate) key: Option<&'a str>,
    pub(crate) rows: &'a Rows,
}

impl<'a> Insert<'a> {
    /// An attempt that is made without reading the stream's row first.
    pub(crate) fn new(stream: &'a str, position: Option<i64>, rows: &'a Rows) -> Self {
        Self {
            stream,
            position,
            id: None,
            admitted: None,
            key: None,
            rows,
        }
    }

    /// An attempt that succeeds only if the stream is still as `row` shows it, since another batch
    /// could have used `key` meanwhile. It refuses rows of another type than the stream's.
    pub(crate) async fn at(
        session: &mut Session<'_>,
        stream: &'a str,
        row: StreamRow,
        key: Option<&'a str>,
        rows: &'a Rows,
    ) -> Result<Self, Error> {
        let admitted = match row.id.filter(|_| !row.lists_type) {
            Some(id) => Some(rows.event_type.admit(session.connection(), id).await?),
            None => None,
        };
        Ok(Self {
            id: row.id,
            admitted,
            key,
            ..Self::new(stream, Some(row.position), rows)
        })
    }

    /// The fingerprint that the stream's `writers` must list, or `None` to replace its columns.
    pub(crate) fn required_writer(&self) -> Option<&str> {
        (self.admitted.is_none()).then_some(self.rows.event_type.fingerprint())
    }

    /// The columns for a new stream, or for one whose columns are replaced.
    pub(crate) fn columns(&self) -> &TypeColumns {
        (self.admitted.as_ref()).unwrap_or(&self.rows.event_type.columns)
    }

    /// All of the caller's text that would be stored.
    pub(crate) fn texts(&self) -> Vec<&str> {
        let events = self.rows.kinds.iter().chain(&self.rows.data);
        let names = [self.stream].into_iter().chain(self.key);
        names.chain(events.map(String::as_str)).collect()
    }
}
