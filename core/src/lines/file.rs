//! An open file that any number of threads read, each at its own offset.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3Default;

use super::chain::Place;
use super::changes::{BlockHashes, Stamp, changed};
use super::key::{self, LogKey};
use crate::error::{Error, ErrorKind, InFile};

#[derive(Debug, Clone)]
pub(crate) struct OpenFile {
    opened: Arc<Opened>,
    hashes: Option<Arc<BlockHashes>>,
}

#[derive(Debug)]
struct Opened {
    file: File,
    path: PathBuf,
    absolute: PathBuf,
}

/// The start of a line, and the key of the line before it.
#[derive(Clone, Copy)]
pub(crate) struct Boundary {
    pub(crate) offset: u64,
    key: Option<LogKey>,
}

impl Boundary {
    /// The place that the key gives. It is not verified until the next line is read.
    pub(crate) fn place(&self) -> Option<Place> {
        Some(Place::after(&self.key?, self.offset))
    }
}

impl OpenFile {
    /// Takes the outcome of opening `path`, which must be a regular file.
    pub(crate) fn new(file: io::Result<File>, path: &Path) -> Result<OpenFile, Error> {
        OpenFile::with_paths(file, path, path::absolute(path).in_file(path)?)
    }

    /// Opens whichever file is now at the [paths](OpenFile::absolute_path) of an earlier one.
    pub(crate) fn reopen(path: &Path, absolute: &Path) -> Result<OpenFile, Error> {
        match File::open(absolute) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let message = "the file was deleted after it was opened";
                Err(Error::new(ErrorKind::FileChanged, message).in_file(path))
            }
            file => OpenFile::with_paths(file, path, absolute.to_owned()),
        }
    }

    pub(crate) fn with_paths(
        file: io::Result<File>,
        path: &Path,
        absolute: PathBuf,
    ) -> Result<OpenFile, Error> {
        let file = file.in_file(path)?;
        if !file.metadata().in_file(path)?.is_file() {
            return Err(Error::new(ErrorKind::Io, "a log must be a regular file").in_file(path));
        }
        let path = path.to_owned();
        Ok(OpenFile {
            opened: Arc::new(Opened {
                file,
                path,
                absolute,
            }),
            hashes: None,
        })
    }

    /// This file for one read up to the offset `end`, which fails if bytes change after it has
    /// taken them.
    pub(crate) fn watched(&self, end: u64) -> Result<OpenFile, Error> {
        let stamp = Stamp::of(self).in_file(self.path())?;
        Ok(OpenFile {
            opened: Arc::clone(&self.opened),
            hashes: Some(Arc::new(BlockHashes::new(stamp, end))),
        })
    }

    pub(crate) fn unwatched(&self) -> OpenFile {
        OpenFile {
            opened: Arc::clone(&self.opened),
            hashes: None,
        }
    }

    pub(crate) fn file(&self) -> &File {
        &self.opened.file
    }

    /// The path as the caller gave it, for messages.
    pub(crate) fn path(&self) -> &Path {
        &self.opened.path
    }

    /// Where that path led when the file was opened. The process may have changed directory since.
    pub(crate) fn absolute_path(&self) -> &Path {
        &self.opened.absolute
    }

    pub(crate) fn changed(&self, message: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::FileChanged, message).in_file(self.path())
    }

    pub(crate) fn len(&self) -> Result<u64, Error> {
        Ok(self.file().metadata().in_file(self.path())?.len())
    }

    /// Fills `buffer`, with bytes that the file is known to have had.
    pub(crate) fn read_at(&self, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
        while !buffer.is_empty() {
            let read: io::Result<usize> = cfg_select! {
                unix => std::os::unix::fs::FileExt::read_at(self.file(), buffer, offset),
                windows => std::os::windows::fs::FileExt::seek_read(self.file(), buffer, offset),
                _ => Err(io::Error::new(io::ErrorKind::Unsupported, format!("cannot read at offset {offset}"))),
            };
            match read {
                Ok(0) => return Err(changed(io::ErrorKind::UnexpectedEof)),
                Ok(count) => {
                    buffer = &mut buffer[count..];
                    offset += count as u64;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// As [`read_at`](OpenFile::read_at), for a block of lines that will be delivered.
    pub(super) fn read_block(&self, block: &mut [u8], offset: u64) -> io::Result<()> {
        self.read_at(block, offset)?;
        match &self.hashes {
            Some(hashes) => hashes.add(self, block, offset),
            None => Ok(()),
        }
    }

    /// The 64-bit XXH3 of the bytes in `range`.
    pub(crate) fn hash(&self, range: Range<u64>) -> io::Result<u64> {
        let mut hash = Xxh3Default::new();
        self.each_block(range.start, range.end, |block, _| {
            hash.update(block);
            Ok(())
        })?;
        Ok(hash.digest())
    }

    /// Shows `visit` the bytes from `start` to `end`, a block at a time, with each block's offset.
    pub(crate) fn each_block(
        &self,
        start: u64,
        end: u64,
        mut visit: impl FnMut(&[u8], u64) -> io::Result<()>,
    ) -> io::Result<()> {
        const BLOCK: usize = 256 << 10;
        let mut block = Vec::new();
        for offset in (start..end).step_by(BLOCK) {
            block.resize((end - offset).min(BLOCK as u64) as usize, 0);
            self.read_at(&mut block, offset)?;
            visit(&block, offset)?;
        }
        Ok(())
    }

    pub(super) fn newlines_before(&self, end: u64) -> io::Result<u64> {
        let mut count = 0;
        self.each_block(0, end, |block, _| {
            count += memchr::memchr_iter(b'\n', block).count() as u64;
            Ok(())
        })?;
        Ok(count)
    }

    /// The first line that starts after `offset` and before `end`.
    pub(crate) fn boundary_after(&self, offset: u64, end: u64) -> io::Result<Option<Boundary>> {
        let (mut start, mut block) = (offset, Vec::new());
        while start < end {
            let len = (block.len() * 4).clamp(1 << 10, 64 << 10);
            block.resize((end - start).min(len as u64) as usize, 0);
            self.read_at(&mut block, start)?;
            if let Some(newline) = memchr::memchr(b'\n', &block) {
                let offset = start + newline as u64 + 1;
                return (offset < end).then(|| self.boundary_at(offset)).transpose();
            }
            start += block.len() as u64;
        }
        Ok(None)
    }

    /// The boundary at `offset`, where a line ends.
    pub(crate) fn boundary_at(&self, offset: u64) -> io::Result<Boundary> {
        let mut before = [0; key::MAX_LEN];
        let before = &mut before[..offset.min(key::MAX_LEN as u64) as usize];
        self.read_at(before, offset - before.len() as u64)?;
        let key = LogKey::parse(before.trim_ascii_end()).map(|(_, key)| key);
        Ok(Boundary { offset, key })
    }
}
