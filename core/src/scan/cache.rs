//! Keeps a scan's states in a file between processes.
//!
//! The file is a list of checkpoints, one for each scanned file, with an empty line after each.
//! Every checkpoint has its own seal, so damage costs only the states that it touches. The file is
//! replaced all at once, so when two processes share it the last one to write wins.

use std::collections::HashMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::file::{self, Entry, Extent, Folded};
use super::walk::is_log_name;
use crate::checkpoint::{Checkpoints, StateCodec, refused};
use crate::error::{Error, InFile};
use crate::event::EventSourced;
use crate::fold::Fold;
use crate::immutable::Immutable;
use crate::lines::changes::Stamp;
use crate::lines::create::{Draft, owner_only};

const SEPARATOR: &str = "\n\n";
/// A checkpoint of this size is read quickly, so it is allowed however short its file is.
const ALWAYS_ALLOWED_LEN: u64 = 256 << 10;

/// The root of a scan, whether it skips bad lines, and whether it is append-only.
type Context<'a> = (&'a Path, (bool, bool));
type MakeCodec<E, S> = fn(&Fold<E, S>, &Checkpoints, Context<'_>) -> Result<StateCodec<S>, Error>;

/// What a checkpoint holds besides the state.
#[derive(Serialize, Deserialize)]
struct Attachment {
    /// A hash of the path, which need not be text. The stamp and the extent vouch for the file.
    path: u64,
    stamp: Stamp,
    extent: Extent,
}

pub(super) struct Cache<E, S> {
    path: PathBuf,
    options: Checkpoints,
    /// This carries the bounds on `S`, which a scan without a cache does not need.
    make_codec: MakeCodec<E, S>,
    /// `None` until the first refresh, when all of the scan's options are known.
    codec: Option<Result<StateCodec<S>, Error>>,
    /// The bytes of the files that were read since the last save, or `None` if nothing has changed.
    unsaved: Option<u64>,
    /// The size of the cache when this process last saved it.
    saved_len: u64,
}

/// The entries that a cache held, by the hash of their paths.
pub(super) struct Cached<S>(HashMap<u64, Entry<S>>);

impl<S> Default for Cached<S> {
    fn default() -> Self {
        Cached(HashMap::new())
    }
}

impl<S> Cached<S> {
    pub(super) fn take(&mut self, path: &Path) -> Option<Entry<S>> {
        let entry = self.0.remove(&hash(path))?;
        Some(Entry {
            path: path.to_owned(),
            ..entry
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<E, S> Cache<E, S> {
    pub(super) fn new(path: PathBuf, options: Checkpoints) -> Self
    where
        E: EventSourced,
        S: Immutable + Serialize + DeserializeOwned + 'static,
    {
        Cache {
            path,
            options,
            make_codec: |fold, options, context| StateCodec::new(fold, options, context),
            codec: None,
            unsaved: None,
            saved_len: 0,
        }
    }

    /// Gives the entries in the file that are sound and were written for this scan, unless the
    /// cache is open already.
    pub(super) fn open(
        &mut self,
        fold: &Fold<E, S>,
        root: &Path,
        options: (bool, bool),
    ) -> Cached<S> {
        let mut cached = Cached::default();
        if self.codec.is_some() {
            return cached;
        }
        let codec = if is_log_name(&self.path) || self.path == root {
            Err(
                refused("the cache would replace a log; give it a name of its own")
                    .in_file(&self.path),
            )
        } else {
            (self.make_codec)(fold, &self.options, (root, options))
        };
        let Ok(codec) = self.codec.insert(codec) else {
            return cached;
        };
        let bytes = read(&self.path).unwrap_or_default();
        for checkpoint in String::from_utf8_lossy(&bytes).split_terminator(SEPARATOR) {
            match decode(codec, checkpoint) {
                Some((path, entry)) => drop(cached.0.insert(path, entry)),
                None => self.unsaved = Some(0),
            }
        }
        cached
    }

    pub(super) fn close(&mut self) {
        (self.codec, self.unsaved, self.saved_len) = (None, None, 0);
    }

    pub(super) fn note_read(&mut self, bytes: u64) {
        self.unsaved = Some(self.unsaved.unwrap_or(0).saturating_add(bytes));
    }

    /// Makes a save due, so that the state of a deleted file does not stay on disk.
    pub(super) fn note_removal(&mut self) {
        self.unsaved = Some(u64::MAX);
    }

    /// Saves once the changed files are as large as the cache, so that a program which refreshes
    /// every second does not spend its time writing.
    pub(super) fn save_if_due(&mut self, entries: &mut [Entry<S>]) -> Result<(), Error> {
        match &self.codec {
            Some(Err(error)) => Err(error.clone()),
            _ if self.unsaved >= Some(self.saved_len) => self.save(entries),
            _ => Ok(()),
        }
    }

    /// Writes every state that can be written, if anything has changed.
    pub(super) fn save(&mut self, entries: &mut [Entry<S>]) -> Result<(), Error> {
        let (Some(Ok(codec)), Some(_)) = (&self.codec, self.unsaved) else {
            return Ok(());
        };
        let mut draft = private_draft(&self.path)?;
        let (mut len, mut first_refusal) = (0, Ok(()));
        for entry in entries {
            if entry.checkpoint.is_none() {
                entry.checkpoint = encode(codec, entry).unwrap_or_else(|error| {
                    first_refusal = first_refusal.clone().and(Err(error.in_file(&entry.path)));
                    None
                });
            }
            if let Some(checkpoint) = &entry.checkpoint {
                draft.write(checkpoint.as_bytes())?;
                draft.write(SEPARATOR.as_bytes())?;
                len += checkpoint.len() as u64;
            }
        }
        draft.finish()?;
        (self.unsaved, self.saved_len) = (None, len);
        first_refusal
    }
}

fn hash(path: &Path) -> u64 {
    xxh3_64(path.as_os_str().as_encoded_bytes())
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let (mut file, mut bytes) = (file::open(path).ok()?, Vec::new());
    file.metadata().ok()?.is_file().then_some(())?;
    file.read_to_end(&mut bytes).ok().map(|_| bytes)
}

/// A draft takes the permissions of the file that it replaces, so one that others can read goes.
fn private_draft(path: &Path) -> Result<Draft, Error> {
    #[cfg(unix)]
    if let Ok(old) = fs::metadata(path)
        && old.is_file()
        && std::os::unix::fs::MetadataExt::mode(&old) & 0o077 != 0
    {
        fs::remove_file(path).in_file(path)?;
    }
    Draft::new(path, owner_only())
}

/// Gives `None` for an entry with an error, which the next process finds again for itself.
fn encode<S>(codec: &StateCodec<S>, entry: &Entry<S>) -> Result<Option<String>, Error> {
    let (Some(stamp), Ok(Folded { state, extent })) = (entry.stamp, &entry.outcome) else {
        return Ok(None);
    };
    let attachment = Attachment {
        path: hash(&entry.path),
        stamp,
        extent: *extent,
    };
    let attachment = serde_json::to_string(&attachment).map_err(refused)?;
    // Reading more bytes than the file has would take longer than folding it.
    let max_len = extent.end.offset.max(ALWAYS_ALLOWED_LEN);
    codec.encode(state, &attachment, max_len).map(Some)
}

fn decode<S>(codec: &StateCodec<S>, checkpoint: &str) -> Option<(u64, Entry<S>)> {
    let (state, attachment) = codec.decode(checkpoint)?;
    let Attachment {
        path,
        stamp,
        extent,
    } = serde_json::from_str(attachment).ok()?;
    let entry = Entry {
        path: PathBuf::new(),
        stamp: Some(stamp),
        outcome: Ok(Folded { state, extent }),
        checkpoint: Some(checkpoint.to_owned()),
    };
    Some((path, entry))
}
