//! Opens a path for reading: a file up to where its history ends, and anything else as a stream.

use std::fs::File;
use std::path::Path;

use super::chain::Place;
use super::error::{Error, InFile};
use super::file::Shared;
use super::lines::Lines;
use super::tail::Tail;

impl Lines {
    /// The lines that `path` has now.
    pub(crate) fn open(path: &Path) -> Result<Lines, Error> {
        let file = File::open(path).in_file(path)?;
        let metadata = file.metadata().in_file(path)?;
        if metadata.is_dir() {
            return Err(std::io::ErrorKind::IsADirectory.into()).in_file(path);
        }
        if !metadata.is_file() {
            return Ok(Lines::stream(file).named(path));
        }
        let file = Shared::new(Ok(file), path)?;
        let (file, tail) = Tail::for_reader(file)?;
        Ok(Lines::between(&file, Place::START, tail.len)
            .committed(tail.committed)
            .keyed(tail.keyed))
    }
}
