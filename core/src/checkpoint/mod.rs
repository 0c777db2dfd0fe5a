//! Checkpoints: a cache of a buffer at a place in its log, which is never taken on trust.

#[cfg(target_os = "linux")]
mod build;
mod identity;
mod precheck;
mod shelf;
mod snapshot;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::shelf::Shelf;
pub(crate) use self::shelf::clear;
use crate::jsonl::{Error, Place};
use crate::log::History;
use crate::{Buffer, ErrorKind, EventSourced, Immutable};

/// What a [`Live`](crate::Live)'s checkpoints depend on that it cannot see for itself.
///
/// A checkpoint is used only by the build that wrote it, for the same steps, initial state and
/// buffer limits, on a log that still has the same lines. Any doubt means a replay. By passing
/// this, you vouch that the steps are pure: nothing can detect one that reads a static, the
/// environment or a file.
///
/// ```
/// use foldlog::{Buffer, Checkpoints, EventSourced, Fold, Live, Log};
///
/// #[derive(EventSourced)]
/// enum Request {
///     Served { millis: u32 },
/// }
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("requests.jsonl");
/// let limit = 250;
/// let slow = Fold::new(0).on(move |n: u64, it: request::Served| n + u64::from(*it.millis > limit));
/// let buffer = Buffer::<Request>::new(100).with(slow);
/// let requests = Live::resume(Log::open(&path)?, buffer, Checkpoints::new().key(limit))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Checkpoints {
    keys: Vec<String>,
    pin: Option<String>,
}

impl Checkpoints {
    /// Checkpoints that are tied to the build, with no key.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names a value that the steps use besides the state and the event. Call it once for each.
    ///
    /// A fold with a step that captures a value, or that is a function pointer, has no
    /// checkpoints without a key.
    pub fn key(mut self, key: impl ToString) -> Self {
        self.keys.push(key.to_string());
        self
    }

    /// Ties checkpoints to `version` in place of the build, so that they outlive a deployment.
    ///
    /// You must then change `version` whenever a step, an upcaster or anything they call changes.
    pub fn pin(mut self, version: impl ToString) -> Self {
        self.pin = Some(version.to_string());
        self
    }
}

/// How many bytes of log are left to be replayed rather than checkpointed.
#[derive(Clone, Copy)]
pub(crate) enum Slack {
    /// On opening and closing, when nothing waits for the write.
    AtRest,
    /// Between appends, which wait for it.
    Running,
}

impl Slack {
    /// It grows with the checkpoint, so that a large state is written seldom.
    fn bytes(self, checkpoint_len: u64) -> u64 {
        match self {
            Slack::AtRest => checkpoint_len.max(256 << 10),
            Slack::Running => (8 * checkpoint_len).max(4 << 20),
        }
    }
}

type Encode<E, S> = fn(&Buffer<E, S>, Place) -> Result<Vec<u8>, Error>;

/// Writes the checkpoints of one buffer.
pub(crate) struct Checkpointer<E, S> {
    shelf: Shelf,
    /// Carries the bounds on `S`, which the rest of a `Live` does not need.
    encode: Encode<E, S>,
    /// The offset in the log of the last attempt, so that one that fails is not made at every append.
    tried_at: u64,
    /// The offset of the last checkpoint, and its size.
    saved_at: u64,
    len: u64,
}

impl<E, S> Checkpointer<E, S> {
    /// Moves the empty `buffer` on to its checkpoint, if it has a sound one, and gives the place
    /// in `log` that it has then reached.
    ///
    /// # Errors
    ///
    /// This buffer can have no checkpoints. It is unchanged.
    pub(crate) fn open(
        log: &History<E>,
        buffer: &mut Buffer<E, S>,
        options: &Checkpoints,
    ) -> Result<(Self, Place), Error>
    where
        E: EventSourced,
        S: Immutable + Serialize + DeserializeOwned + 'static,
    {
        let identity = identity::of(buffer, options)?;
        let shelf = Shelf::beside(log.absolute_path(), identity);
        let restored = shelf.read().and_then(|text| {
            let place =
                snapshot::restore(&text, buffer, |place| matches!(log.holds(place), Ok(true)))?;
            Some((place, text.len() as u64))
        });
        let (place, len) = restored.unwrap_or_else(|| {
            shelf.discard();
            (Place::START, 0)
        });
        Ok((
            Self {
                shelf,
                encode: snapshot::encode,
                tried_at: place.offset,
                saved_at: place.offset,
                len,
            },
            place,
        ))
    }

    pub(crate) fn is_due(&self, end: Place, slack: Slack) -> bool {
        let since = match slack {
            Slack::AtRest => self.saved_at,
            Slack::Running => self.tried_at,
        };
        end.offset.saturating_sub(since) >= slack.bytes(self.len)
    }

    /// The first half of a checkpoint, and the only one that needs the buffer.
    pub(crate) fn encode(&mut self, buffer: &Buffer<E, S>, place: Place) -> Result<Vec<u8>, Error> {
        self.tried_at = place.offset;
        let encoded = (self.encode)(buffer, place);
        // How large a refused state is stays unknown, so the next try waits for the log to double.
        self.len = encoded
            .as_ref()
            .map_or(place.offset / 8, |text| text.len() as u64);
        encoded
    }

    /// The second half, for the text that `encode` last gave.
    pub(crate) fn write(&mut self, text: &[u8]) -> Result<(), Error> {
        self.shelf.write(text)?;
        self.saved_at = self.tried_at;
        Ok(())
    }
}

pub(crate) fn refused(reason: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Refused,
        format_args!("no checkpoint can be kept: {reason}"),
    )
}
