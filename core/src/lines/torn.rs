//! What an interrupted append left at the end of a file.
//!
//! Opening only copies these bytes, since they may be a line that another program is still writing.
//! The first append cuts them off.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::chain::Place;
use super::create::{numbered, owner_only, sync_directory_of};
use super::file::OpenFile;

/// The remains of an interrupted append, which [`Log::open`](crate::Log::open) copied to a side
/// file, and which the first append removes from the log.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TornTail {
    /// The side file that holds the bytes.
    pub path: PathBuf,
    /// How many bytes there are.
    pub len: u64,
    /// The position that they followed.
    pub after: u64,
}

impl TornTail {
    /// Makes a durable copy of the bytes from `end` to `len`, unless an earlier opening did.
    pub(crate) fn copy(file: &OpenFile, end: Place, len: u64) -> io::Result<TornTail> {
        let path = match find_copy(file, end.offset..len) {
            Some(path) => path,
            None => {
                let (mut side, path) = numbered(file.absolute_path(), "torn", owner_only())?;
                file.each_block(end.offset, len, |block, _| side.write_all(block))
                    .inspect_err(|_| drop(fs::remove_file(&path)))?;
                path
            }
        };
        File::options().write(true).open(&path)?.sync_all()?;
        sync_directory_of(&path)?;
        Ok(TornTail {
            path,
            len: len - end.offset,
            after: end.position,
        })
    }

    /// Whether the side file has exactly the bytes that `file` now has from `offset` on.
    pub(crate) fn is_copied_from(&self, file: &OpenFile, offset: u64) -> bool {
        is_copy(&self.path, file, offset..offset + self.len)
    }
}

/// The side file to which an opening copied the bytes in `range`, if one did.
pub(super) fn find_copy(file: &OpenFile, range: Range<u64>) -> Option<PathBuf> {
    let log = file.absolute_path();
    (1..)
        .map(|number| log.with_added_extension(format!("torn-{number}")))
        .take_while(|path| path.exists())
        .find(|path| is_copy(path, file, range.clone()))
}

fn is_copy(side: &Path, file: &OpenFile, range: Range<u64>) -> bool {
    let len = range.end - range.start;
    OpenFile::new(File::open(side), side).is_ok_and(|side| {
        side.len().is_ok_and(|found| found == len)
            && matches!((side.hash(0..len), file.hash(range)), (Ok(a), Ok(b)) if a == b)
    })
}
