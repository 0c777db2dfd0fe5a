//! Checks that each line of a log is intact and follows the one before.

use serde::{Deserialize, Serialize};

use super::key::{self, Hash, LogKey};
use super::line_error::LineError;

/// A point between two lines of a file, with a digest of every line before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Place {
    /// In bytes from the start of the file.
    pub(crate) offset: u64,
    /// The position of the line before it.
    pub(crate) position: u64,
    pub(crate) digest: u64,
    /// Whether the line before it has a key.
    pub(crate) keyed: bool,
}

impl Place {
    pub(crate) const START: Place = Place {
        offset: 0,
        position: 0,
        digest: 0,
        keyed: false,
    };

    /// The place after the line that has `key` and ends at `offset`.
    pub(crate) fn after(key: &LogKey, offset: u64) -> Place {
        Place {
            offset,
            position: key.position,
            digest: key.checksum,
            keyed: true,
        }
    }
}

/// What the next line must follow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Chain {
    pub(super) position: u64,
    /// The digest of the lines so far. It is `None` in a file with no keys, which is then not hashed.
    pub(super) digest: Option<u64>,
    pub(super) keyed: bool,
    /// A break was reported, so the next intact line starts the chain again.
    pub(super) broken: bool,
}

impl Chain {
    pub(super) const PLAIN: Chain = Chain {
        position: 0,
        digest: None,
        keyed: false,
        broken: false,
    };

    pub(super) fn at(place: Place) -> Chain {
        Chain {
            position: place.position,
            digest: Some(place.digest),
            keyed: place.keyed,
            broken: false,
        }
    }

    /// The fast path. Moves past `line` if it is sound and has a key of `key_len` bytes, as the line
    /// before had, or if neither has a key. Otherwise [`admit`](Chain::admit) must decide.
    #[inline]
    pub(super) fn admit_usual(&mut self, line: &[u8], key_len: Option<usize>) -> bool {
        match (key_len, self.digest) {
            (None, None) if !line.ends_with(b"]}") => {}
            (Some(key_len), Some(digest)) if self.keyed && !self.broken => {
                let Some(checksum) = key::follows(line, key_len, digest) else {
                    return false;
                };
                self.digest = Some(checksum);
            }
            _ => return false,
        }
        self.position += 1;
        true
    }

    /// Moves past `line`, whose key is `key`. After [`LineError::Gap`] the same line is accepted.
    #[inline]
    pub(super) fn admit(&mut self, line: &[u8], key: Option<&LogKey>) -> Result<(), LineError> {
        let Some(key) = key else {
            return self.admit_plain(line);
        };
        let hash = Hash::of_keyed(line);
        if !hash.matches(key) {
            return Err(self.reject(LineError::Changed));
        }
        // A format 2 line may skip positions or share one, and its checksum shows that it was meant
        // to. It is a repeat if it goes back, or is the very line that came last.
        let found = key.position;
        let expected = match key.events_here {
            None => self.position + 1,
            Some(_) => found.max(self.position + u64::from(self.digest == Some(key.checksum))),
        };
        if found != expected
            || self
                .digest
                .is_some_and(|d| hash.checksum(d) != key.checksum)
        {
            if self.keyed && found < expected {
                return Err(LineError::Repeated { found, expected });
            }
            if !self.broken {
                self.broken = true;
                return Err(LineError::Gap { found, expected });
            }
        }
        *self = Chain::at(Place::after(key, 0));
        Ok(())
    }

    #[inline]
    fn admit_plain(&mut self, line: &[u8]) -> Result<(), LineError> {
        match key::format_of(line) {
            Some(format) if format > key::NEWEST_FORMAT => {
                Err(self.reject(LineError::NewerFormat(format)))
            }
            Some(_) => Err(self.reject(LineError::Changed)),
            None if self.keyed => Err(self.reject(LineError::Unkeyed)),
            None => {
                self.position += 1;
                self.digest = self.digest.map(|digest| Hash::of_plain(line).link(digest));
                Ok(())
            }
        }
    }

    /// Moves past a line that cannot be read.
    pub(super) fn reject(&mut self, error: LineError) -> LineError {
        self.position += u64::from(!self.keyed);
        self.broken = true;
        error
    }
}
