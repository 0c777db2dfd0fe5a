//! Streams to and from JSON Lines. Both ways copy the stored text, so that old versions and fields
//! that this build does not know survive.

use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::{SystemTime, UNIX_EPOCH};

use foldlog::{ErrorKind, EventSourced, codec, jsonl};
use futures_util::TryFutureExt;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;

use crate::page::{self, Pages};
use crate::rows::{Insert, Rows};
use crate::scan::StreamRow;
use crate::session::Session;
use crate::{Error, Store, name};

impl Store {
    /// Writes a stream as JSON Lines, which [`jsonl`] reads as a fixture, and returns how many lines
    /// it wrote. Each is the text that was stored.
    ///
    /// ```
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 } }
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = foldlog_store::Store::open("sqlite::memory:").await?;
    /// store.append("till-1", 0, &[Till::Sold { cents: 250 }]).await?;
    /// let mut lines = Vec::new();
    /// store.export("till-1", &mut lines).await?;
    /// assert_eq!(lines, b"{\"type\":\"Sold\",\"cents\":250}\n");
    /// # Ok(()) }
    /// ```
    pub async fn export(&self, stream: &str, to: impl AsyncWrite) -> Result<u64, Error> {
        let (mut pages, mut to, mut count) =
            (Pages::new(self.clone(), None, stream, 0), pin!(to), 0);
        loop {
            let page = pages.next().await?;
            if page.is_empty() {
                return to.flush().await.map(|()| count).map_err(Error::io);
            }
            let lines: String = page.iter().flat_map(|line| [&*line.text, "\n"]).collect();
            to.write_all(lines.as_bytes()).await.map_err(Error::io)?;
            count += page.len() as u64;
        }
    }

    /// Copies a log, or any JSON Lines file of `E`, into a new stream, and returns its position.
    ///
    /// Every line must decode, or nothing is imported. Each event keeps the time that its log gave
    /// it. Events for a stream that exists are a [`Conflict`](ErrorKind::Conflict).
    ///
    /// ```
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 } }
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = foldlog_store::Store::open("sqlite::memory:").await?;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("till.jsonl");
    /// foldlog::jsonl::write(&path, &[Till::Sold { cents: 250 }])?;
    /// assert_eq!(store.import::<Till>("till-1", &path).await?, 1);
    /// # Ok(()) }
    /// ```
    pub async fn import<E: EventSourced>(
        &self,
        stream: &str,
        path: impl AsRef<Path>,
    ) -> Result<u64, Error> {
        name::check_stream(stream, None)?;
        let (path, (sender, mut batches)) = (path.as_ref().to_owned(), mpsc::channel(1));
        let reader = tokio::task::spawn_blocking(move || send_batches::<E>(path, &sender));
        let import = async move {
            let mut transaction = self.begin().await?;
            let mut session =
                Session::writing(self, Some((&mut transaction).into()), stream).await?;
            let (mut position, mut conflict) = (0, false);
            while !conflict && let Some(rows) = &batches.recv().await {
                match session
                    .insert(&Insert::new(stream, Some(position), rows))
                    .await?
                {
                    Some(reached) => position = reached,
                    None => conflict = true,
                }
            }
            let position = StreamRow::fetch(session.connection(), stream)
                .await?
                .position;
            if conflict {
                let message = "a file can only be imported into a new stream";
                return Err(Error::new(ErrorKind::Conflict, message).at(position));
            }
            // A closed channel may also mean a bad line, or a panic in an upcaster.
            reader
                .await
                .map_err(|error| Error::new(ErrorKind::Upcast, error))??;
            drop(session);
            transaction.commit_unchecked().await?;
            Ok(position.cast_unsigned())
        };
        import.map_err(|error| error.in_stream(stream)).await
    }
}

/// Reads the file and sends its lines in batches. It stops early if the receiver is dropped.
fn send_batches<E: EventSourced>(path: PathBuf, batches: &mpsc::Sender<Rows>) -> Result<(), Error> {
    let mut lines = jsonl::open::<E>(path)?.stored_lines().peekable();
    let mut rows = Rows::new::<E>();
    while let Some(line) = lines.next().transpose()? {
        let stored = codec::kind_and_version::<E>(&line.text)?;
        let time = line.time.map(millis).transpose()?;
        rows.push(stored, line.text.into_owned(), time);
        let full = rows.len() == page::MAX_ROWS || rows.bytes() > page::MAX_BYTES;
        if full || lines.peek().is_none() {
            let batch = std::mem::replace(&mut rows, Rows::new::<E>());
            if batches.blocking_send(batch).is_err() {
                break;
            }
        }
    }
    Ok(())
}

fn millis(time: SystemTime) -> Result<i64, Error> {
    /// The start of the year 10000, which SQLite's dates do not reach.
    const LIMIT: u128 = 253_402_300_800_000;
    match time
        .duration_since(UNIX_EPOCH)
        .map(|since| since.as_millis())
    {
        Ok(millis @ ..LIMIT) => Ok(millis as i64),
        _ => {
            let message = format!("the log has a time outside the years 1970 to 9999: {time:?}");
            Err(Error::new(ErrorKind::Refused, message))
        }
    }
}
