//! Reads a stream in pages, with fewer rows in a page when the events are large.

use std::ops::ControlFlow;

use foldlog::codec::StoredLine;

use crate::scan::{Fetch, StreamRow, scan};
use crate::session::Session;
use crate::{Connection, Error, Store, name};

pub(crate) const MAX_ROWS: i64 = 1000;
/// A page ends with the event that takes it past this.
pub(crate) const MAX_BYTES: usize = 8 << 20;

/// How many rows to ask for after a page of `rows`. Rows past the byte limit are sent for nothing,
/// so a page that was cut short makes the next request smaller.
pub(crate) fn next_limit(limit: i64, rows: usize, bytes: usize) -> i64 {
    if bytes > MAX_BYTES {
        rows as i64
    } else {
        MAX_ROWS.min(limit * 2)
    }
}

/// One stream's stored text, up to where the stream stood at the first page.
pub(crate) struct Pages<'a> {
    store: Store,
    within: Option<Connection<'a>>,
    pub(crate) stream: String,
    end: Option<StreamRow>,
    after: i64,
    limit: i64,
}

impl<'a> Pages<'a> {
    pub(crate) fn new(
        store: Store,
        within: Option<Connection<'a>>,
        stream: &str,
        after: u64,
    ) -> Self {
        let after = after.try_into().unwrap_or(i64::MAX);
        Self {
            store,
            within,
            stream: stream.to_owned(),
            end: None,
            after,
            limit: MAX_ROWS,
        }
    }

    /// The next page, which is empty only at the end.
    pub(crate) async fn next(&mut self) -> Result<Vec<StoredLine<'static>>, Error> {
        name::check_stream(&self.stream, None)?;
        self.fetch()
            .await
            .map_err(|error| error.in_stream(&self.stream))
    }

    async fn fetch(&mut self) -> Result<Vec<StoredLine<'static>>, Error> {
        let (mut page, mut bytes) = (Vec::new(), 0);
        if self.end.is_some_and(|end| self.after >= end.position) {
            return Ok(page);
        }
        let within = self.within.as_mut().map(Connection::reborrow);
        let mut session = Session::reading(&self.store, within).await?;
        let end = match self.end {
            Some(end) => end,
            None => StreamRow::fetch(session.connection(), &self.stream).await?,
        };
        self.end = Some(end);
        let position = end.position.min(self.after.saturating_add(self.limit));
        scan(
            session.connection(),
            StreamRow { position, ..end },
            self.after,
            Fetch::Everything,
            |line| {
                bytes += line.text.len();
                page.push(line.into_owned());
                Ok(if bytes > MAX_BYTES {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                })
            },
        )
        .await?;
        match page.last() {
            Some(line) => self.after = line.position.cast_signed(),
            None if self.after < end.position => return Err(Error::erased()),
            None => {}
        }
        self.limit = next_limit(self.limit, page.len(), bytes);
        Ok(page)
    }
}
