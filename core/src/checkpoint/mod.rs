//! A fold's state as text, and when that text may be trusted.
//!
//! Whoever keeps a fold up to date decides when a checkpoint is written and where it goes.

#[cfg(target_os = "linux")]
mod build;
mod identity;
mod precheck;
mod state_codec;

pub(crate) use self::state_codec::StateCodec;
use crate::error::{Error, ErrorKind};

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

pub(crate) fn refused(reason: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Refused,
        format_args!("no checkpoint can be kept: {reason}"),
    )
}
