//! Notices that bytes have changed since they were read.
//!
//! A log's checksums show this by themselves. A plain file that is rewritten in place does not, and
//! would read as the start of one history followed by the end of another.

use std::fs::Metadata;
use std::io;
use std::ops::Range;
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::file::OpenFile;
use crate::error::{Error, ErrorKind};

/// The I/O error that is reported as [`FileChanged`](ErrorKind::FileChanged).
pub(super) fn changed(kind: io::ErrorKind) -> io::Error {
    let message = "the file was cut or rewritten while it was being read";
    io::Error::new(kind, Error::new(ErrorKind::FileChanged, message))
}

/// Which file it is, its length and the time of its last change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    /// The device and the inode, where the system has them.
    pub(crate) id: (u64, u64),
    pub(crate) len: u64,
    pub(crate) changed: SystemTime,
    /// The file system's clock may not have ticked since, so another change could get the same time.
    is_recent: bool,
}

impl Stamp {
    pub(crate) fn of(file: &OpenFile) -> io::Result<Stamp> {
        let now = SystemTime::now();
        Stamp::new(&file.file().metadata()?, now)
    }

    /// `now` must have been taken before `metadata` was.
    pub(crate) fn new(metadata: &Metadata, now: SystemTime) -> io::Result<Stamp> {
        let changed = change_time(metadata)?;
        let tick = match changed.duration_since(SystemTime::UNIX_EPOCH) {
            Ok(time) if time.subsec_nanos() != 0 => Duration::from_millis(20),
            _ => Duration::from_secs(2),
        };
        Ok(Stamp {
            id: cfg_select! {
                unix => (metadata.dev(), metadata.ino()),
                _ => (0, 0),
            },
            len: metadata.len(),
            changed,
            is_recent: now < changed + tick,
        })
    }

    /// Whether the file has certainly not changed between `earlier` and this.
    pub(crate) fn is_unchanged_since(self, earlier: Stamp) -> bool {
        !earlier.is_recent
            && (self.id, self.len, self.changed) == (earlier.id, earlier.len, earlier.changed)
    }
}

/// On Unix this is the time of the last status change, which `cp -p` and `touch` cannot set back.
fn change_time(metadata: &Metadata) -> io::Result<SystemTime> {
    cfg_select! {
        unix => {
            let time = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
            Ok(SystemTime::UNIX_EPOCH + time)
        }
        _ => metadata.modified(),
    }
}

/// A hash of each block that one read of a file has taken, on any of its threads.
#[derive(Debug)]
pub(super) struct BlockHashes {
    /// The offset at which the read ends.
    end: u64,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    /// The file as it was when the blocks were last known to be right.
    stamp: Stamp,
    blocks: Vec<(Range<u64>, u64)>,
    /// How many more bytes may be hashed again before the end. Without a limit, a large file that
    /// keeps growing would be hashed again after every block.
    budget: u64,
}

impl BlockHashes {
    pub(super) fn new(stamp: Stamp, end: u64) -> BlockHashes {
        let state = State {
            stamp,
            blocks: Vec::new(),
            budget: stamp.len.max(16 << 20),
        };
        BlockHashes {
            end,
            state: Mutex::new(state),
        }
    }

    /// Notes that `block` was read at `offset`, and fails if an earlier block has changed.
    pub(super) fn add(&self, file: &OpenFile, block: &[u8], offset: u64) -> io::Result<()> {
        let (hash, stamp) = (xxh3_64(block), Stamp::of(file)?);
        let mut state = self.state.lock();
        if !stamp.is_unchanged_since(state.stamp) && (state.budget > 0 || offset >= self.end) {
            let State { blocks, budget, .. } = &mut *state;
            for (range, hash) in blocks {
                if file.hash(range.clone())? != *hash {
                    return Err(changed(io::ErrorKind::Other));
                }
                *budget = budget.saturating_sub(range.end - range.start);
            }
            state.stamp = stamp;
        }
        let range = offset..offset + block.len() as u64;
        state.blocks.push((range, hash));
        Ok(())
    }
}
