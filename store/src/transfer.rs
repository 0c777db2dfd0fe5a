//! Streams to and from JSON Lines. Both ways copy the stored text, so that old versions and fields
//! that this build does not know survive.

use std::path::{Path, PathBuf};
use std::pin::pin;

use foldlog::__private::{json, stored_lines};
use foldlog::{ErrorKind, EventSourced, jsonl};
use futures_util::TryFutureExt;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;

use crate::page::{self, Pages};
use crate::rows::{Insert, Rows};
use crate::scan::Head;
use crate::{Error, Store, name};

impl Store {
    /// Writes a stream as JSON Lines, which [`jsonl`] reads as a fixture, and returns how many lines
    /// it wrote. Each is the text that was stored.
    pub async fn export(&self, stream: &str, to: impl AsyncWrite) -> Result<u64, Error> {
        let (mut pages, mut to, mut count) = (Pages::new(self.clone(), stream, 0), pin!(to), 0);
        loop {
            let page = pages.next().await?;
            if page.is_empty() {
                return to.flush().await.map(|()| count).map_err(Error::io);
            }
            let lines: String = page.iter().flat_map(|(_, data)| [data, "\n"]).collect();
            to.write_all(lines.as_bytes()).await.map_err(Error::io)?;
            count += page.len() as u64;
        }
    }

    /// Copies a log, or any JSON Lines file of `E`, into a new stream, and returns its position.
    ///
    /// Every line must decode, or nothing is imported. Events for a stream that exists are a
    /// [`Conflict`](ErrorKind::Conflict).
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
            let mut session = self.session(Some((&mut transaction).into())).await?;
            let mut position = 0;
            while let Some(rows) = &batches.recv().await {
                let insert = Insert {
                    stream,
                    position: Some(position),
                    id: None,
                    key: None,
                    rows,
                };
                let Some(reached) = self.insert(&mut session, &insert).await? else {
                    let head = Head::fetch(session.connection(), stream, None).await?;
                    let message = "a file can only be imported into a new stream";
                    return Err(Error::new(ErrorKind::Conflict, message).at(head.position));
                };
                position = reached;
            }
            // A closed channel may also mean a bad line, or a panic in an upcaster.
            reader
                .await
                .map_err(|error| Error::new(ErrorKind::Upcast, error))??;
            drop(session);
            transaction.commit().await?;
            Ok(position.cast_unsigned())
        };
        import.map_err(|error| error.in_stream(stream)).await
    }
}

/// Ends early if nobody listens.
fn send_batches<E: EventSourced>(path: PathBuf, batches: &mpsc::Sender<Rows>) -> Result<(), Error> {
    let in_file = |error: jsonl::Error| Error::new(error.kind(), error);
    let mut lines = stored_lines(jsonl::open::<E>(path).map_err(in_file)?).peekable();
    let mut rows = Rows::default();
    while let Some(line) = lines.next() {
        let text = line.map_err(in_file)?;
        let head = json::head::<E>(&text).map_err(Error::json)?;
        rows.push(&head.kind, head.version, text);
        let full = rows.len() == page::MAX_ROWS || rows.bytes() > page::MAX_BYTES;
        if (full || lines.peek().is_none())
            && batches.blocking_send(std::mem::take(&mut rows)).is_err()
        {
            break;
        }
    }
    Ok(())
}
