//! Events that are encoded and wait to be written together.

use std::path::Path;

use crate::codec;
use crate::error::{Error, ErrorKind};
use crate::event::EventSourced;
use crate::lines::{MAX_BATCH_LEN, Place, key};

/// Lines that become history together or not at all.
#[derive(Default)]
pub(crate) struct Batch {
    text: Vec<u8>,
    ends: Vec<usize>,
    /// The position that the log must be at.
    pub(super) expected: Option<u64>,
    pub(crate) sync: SyncWhen,
    /// Runs once the batch is in the log, in log order, and before its append returns. It may run on
    /// any appending thread, and must not append. A panic in it is swallowed.
    pub(crate) on_commit: Option<Box<dyn FnOnce(Place) + Send>>,
}

/// When a batch is made durable.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SyncWhen {
    /// Before its append returns, unless the log waives the `fsync`.
    #[default]
    AsConfigured,
    /// Before its append returns, in any log.
    Now,
    /// With whichever sync comes next.
    Later,
}

impl Batch {
    pub(crate) fn encode<'a, E: EventSourced>(
        expected: Option<u64>,
        events: impl IntoIterator<Item = &'a E>,
        path: &Path,
    ) -> Result<Batch, Error> {
        let mut batch = Batch {
            text: Vec::with_capacity(256),
            expected,
            ..Batch::default()
        };
        for event in events {
            codec::encode_as(event, &mut batch.text, true).map_err(|error| error.in_file(path))?;
            batch.ends.push(batch.text.len());
            let count = batch.ends.len();
            if batch.text.len() + count * key::MAX_WRITTEN_LEN > MAX_BATCH_LEN {
                let message = format!(
                    "nothing was written, because the batch passes the limit of \
                     {MAX_BATCH_LEN} bytes at its event {count}; append it in parts"
                );
                return Err(Error::new(ErrorKind::TooLarge, message).in_file(path));
            }
        }
        Ok(batch)
    }

    pub(crate) fn sync() -> Batch {
        Batch {
            sync: SyncWhen::Now,
            ..Batch::default()
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Each event's JSON, with the count of those after it.
    pub(super) fn objects(&self) -> impl Iterator<Item = (&[u8], u64)> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        let objects = starts
            .zip(&self.ends)
            .map(|(start, &end)| &self.text[start..end]);
        objects.zip((0..self.ends.len() as u64).rev())
    }
}
