//! Folding a stream, and reading its events.

use std::ops::ControlFlow;

use foldlog::codec::{Decoder, StoredLine};
use foldlog::{EventSourced, Fold, IntoFold, Record};
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryFutureExt, TryStreamExt};

use crate::page::Pages;
use crate::scan::{Fetch, StreamRow, scan};
use crate::session::Session;
use crate::{Connection, Error, Store, name};

/// An event with its stream, its position and its time: a [`Record`] that names its stream.
pub type Recorded<E> = Record<E, String>;

/// Decodes one stored event, which upcasting may turn into none or several.
pub(crate) fn records<E: EventSourced>(
    decoder: &Decoder<E>,
    stream: &str,
    line: &StoredLine<'_>,
) -> Result<Vec<Recorded<E>>, Error> {
    let located = |error| {
        Error::from(error)
            .in_stream(stream)
            .at(line.position.cast_signed())
    };
    let records = decoder.records(line).map_err(located)?.into_iter();
    Ok(Vec::from_iter(
        records.map(|record| record.in_stream(stream.to_owned())),
    ))
}

/// A fold's state after a whole stream.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Folded<S> {
    /// The state after the stream's last event.
    pub state: S,
    /// The stream's position, to expect in an append that depends on `state`.
    pub position: u64,
}

impl Store {
    /// Folds a stream, fetching only the kinds that the fold reads.
    ///
    /// An unknown kind or a newer version is an error all the same. A stream that does not exist
    /// gives the initial state, at position 0.
    ///
    /// ```
    /// # use foldlog::Fold;
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 } }
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = foldlog_store::Store::open("sqlite::memory:").await?;
    /// store.append("till-1", 0, &[Till::Sold { cents: 250 }]).await?;
    /// let takings = Fold::new(0).on(|sum: &mut u64, sale: till::Sold| *sum += sale.cents);
    /// let folded = store.fold::<Till, _>("till-1", takings).await?;
    /// assert_eq!((folded.state, folded.position), (250, 1));
    /// # Ok(()) }
    /// ```
    pub async fn fold<E, F>(&self, stream: &str, fold: F) -> Result<Folded<F::State>, Error>
    where
        E: EventSourced,
        F: IntoFold<E>,
    {
        self.fold_on(None, stream, fold).await
    }

    /// Like [`fold`](Self::fold), in your transaction, so that it sees what that has appended.
    pub async fn fold_within<'a, E, F>(
        &self,
        transaction: impl Into<Connection<'a>>,
        stream: &str,
        fold: F,
    ) -> Result<Folded<F::State>, Error>
    where
        E: EventSourced,
        F: IntoFold<E>,
    {
        let mut connection = transaction.into();
        self.fold_on(Some(connection.reborrow()), stream, fold)
            .await
    }

    async fn fold_on<'a, E: EventSourced, F: IntoFold<E>>(
        &'a self,
        within: Option<Connection<'a>>,
        stream: &str,
        fold: F,
    ) -> Result<Folded<F::State>, Error> {
        name::check_stream(stream, None)?;
        let fold = async {
            let mut session = Session::reading(self, within).await?;
            let end = StreamRow::fetch(session.connection(), stream).await?;
            let fold = catch_up(session.connection(), stream, end, 0, fold.into_fold()).await?;
            session.finish().await?;
            Ok(Folded {
                state: fold.into_state(),
                position: end.position.cast_unsigned(),
            })
        };
        fold.map_err(|error: Error| error.in_stream(stream)).await
    }

    /// The events that a stream holds when reading starts, in order. The first error ends them.
    ///
    /// They are fetched a page at a time, and no connection is held between pages.
    ///
    /// ```
    /// # #[derive(Debug, PartialEq, foldlog::EventSourced)]
    /// # enum Till { Sold { cents: u64 } }
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = foldlog_store::Store::open("sqlite::memory:").await?;
    /// use futures_util::TryStreamExt;
    ///
    /// store.append("till-1", 0, &[Till::Sold { cents: 250 }]).await?;
    /// let records: Vec<_> = store.read::<Till>("till-1").try_collect().await?;
    /// assert_eq!((&records[0].event, records[0].position), (&Till::Sold { cents: 250 }, 1));
    /// # Ok(()) }
    /// ```
    pub fn read<E>(&self, stream: &str) -> BoxStream<'static, Result<Recorded<E>, Error>>
    where
        E: EventSourced + Send,
    {
        self.read_after(stream, 0)
    }

    /// Like [`read`](Self::read), without the events up to and including `position`.
    pub fn read_after<E>(
        &self,
        stream: &str,
        position: u64,
    ) -> BoxStream<'static, Result<Recorded<E>, Error>>
    where
        E: EventSourced + Send,
    {
        decode_pages(Pages::new(self.clone(), None, stream, position))
    }

    /// Like [`read_after`](Self::read_after), in your transaction, so that it sees what that has
    /// appended. Position 0 gives all the events.
    pub fn read_within<'a, E>(
        &self,
        transaction: impl Into<Connection<'a>>,
        stream: &str,
        position: u64,
    ) -> BoxStream<'a, Result<Recorded<E>, Error>>
    where
        E: EventSourced + Send,
    {
        let within = Some(transaction.into());
        decode_pages(Pages::new(self.clone(), within, stream, position))
    }
}

fn decode_pages<E>(pages: Pages<'_>) -> BoxStream<'_, Result<Recorded<E>, Error>>
where
    E: EventSourced + Send,
{
    let state = (pages, Vec::new().into_iter(), Decoder::new());
    stream::try_unfold(state, |(mut pages, mut rows, decoder)| async move {
        if rows.len() == 0 {
            rows = pages.next().await?.into_iter();
        }
        let Some(line) = rows.next() else {
            return Ok::<_, Error>(None);
        };
        let events = records(&decoder, &pages.stream, &line)?;
        Ok(Some((stream::iter(events).map(Ok), (pages, rows, decoder))))
    })
    .try_flatten()
    .boxed()
}

/// Applies the events after position `after`, up to `end`.
pub(crate) async fn catch_up<E: EventSourced, S>(
    mut connection: Connection<'_>,
    stream: &str,
    end: StreamRow,
    after: i64,
    fold: Fold<E, S>,
) -> Result<Fold<E, S>, Error> {
    let decoder = Decoder::for_fold(&fold);
    let skipped: Vec<_> = decoder
        .skipped()
        .filter(|(kind, _)| !kind.contains('\0'))
        .collect();
    let (mut fold, mut events, mut reached) = (Some(fold), Vec::new(), after);
    scan(
        connection.reborrow(),
        end,
        after,
        Fetch::ForFold { skipped: &skipped },
        |line| {
            let position = line.position.cast_signed();
            decoder
                .decode(&line.text, &mut events)
                .map_err(|error| Error::from(error).at(position))?;
            fold = fold.take().map(|fold| fold.apply_all(&events));
            events.clear();
            reached = position;
            Ok(ControlFlow::Continue(()))
        },
    )
    .await?;
    // Rows that did not come were either skipped or erased since the stream's row was read.
    if reached < end.position && StreamRow::fetch(connection, stream).await?.id != end.id {
        return Err(Error::erased());
    }
    Ok(fold.expect("every step puts the fold back"))
}
