//! Where a subscriber stopped, in a form that a client can keep.

use core::fmt;
use core::str::FromStr;

use crate::error::{Error, ErrorKind};

/// The place just after one event, with a checksum of the history up to it.
///
/// Its text has at most 58 letters, digits and hyphens, so it fits the `id` of a server-sent event.
/// A bare position converts to a token that has no checksum. The default is position 0.
///
/// ```
/// use foldlog::ResumeToken;
///
/// let token: ResumeToken = "7-a2d3baea45eb9f8b-0".parse()?;
/// assert_eq!((token.position(), token.to_string()), (7, "7-a2d3baea45eb9f8b-0".into()));
/// # Ok::<(), foldlog::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ResumeToken {
    pub(crate) position: u64,
    pub(crate) line: Option<InLine>,
}

/// Names one event of a stored line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct InLine {
    /// The digest of the line and of all before it.
    pub(crate) digest: u64,
    /// How many of the line's events follow this one. An upcaster may split a line into several.
    pub(crate) events_left: usize,
}

impl ResumeToken {
    /// The position of the event that the token comes after.
    pub fn position(self) -> u64 {
        self.position
    }
}

impl From<u64> for ResumeToken {
    fn from(position: u64) -> Self {
        let line = None;
        Self { position, line }
    }
}

impl fmt::Display for ResumeToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.position)?;
        match self.line {
            Some(line) => write!(f, "-{:016x}-{}", line.digest, line.events_left),
            None => Ok(()),
        }
    }
}

impl FromStr for ResumeToken {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let Some((position, line)) = text.split_once('-') else {
                return text.parse::<u64>().ok().map(Self::from);
            };
            let (digest, events_left) = line.split_once('-')?;
            let line = Some(InLine {
                digest: u64::from_str_radix(digest, 16).ok()?,
                events_left: events_left.parse().ok()?,
            });
            let position = position.parse().ok()?;
            Some(Self { position, line })
        };
        parse().ok_or_else(|| {
            let message = format_args!("`{text}` is not a resume token or a position");
            Error::new(ErrorKind::Refused, message)
        })
    }
}
