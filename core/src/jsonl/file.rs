//! An open file that any number of threads read, each at its own offset.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::chain::Place;
use super::error::{Error, InFile};
use super::key::{self, Key};
use crate::ErrorKind;

#[derive(Debug, Clone)]
pub(crate) struct Shared(Arc<(File, PathBuf)>);

/// The start of a line, and the key of the line before it.
#[derive(Clone, Copy)]
pub(crate) struct Boundary {
    pub(crate) offset: u64,
    key: Option<Key>,
}

impl Boundary {
    /// The place that the key claims. Reading the next line puts the claim to the test.
    pub(crate) fn place(&self) -> Option<Place> {
        Some(Place::after(&self.key?, self.offset))
    }
}

impl Shared {
    pub(crate) fn new(file: File, path: &Path) -> Shared {
        Shared(Arc::new((file, path.to_owned())))
    }

    /// Takes the outcome of opening `path` as a log.
    pub(crate) fn regular(file: io::Result<File>, path: &Path) -> Result<Shared, Error> {
        let file = file.in_file(path)?;
        if !file.metadata().in_file(path)?.is_file() {
            return Err(Error::new(ErrorKind::Io, "a log must be a regular file").in_file(path));
        }
        Ok(Shared::new(file, path))
    }

    pub(crate) fn file(&self) -> &File {
        &self.0.0
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0.1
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
                Ok(0) => {
                    let message = "the file shrank while it was being read";
                    return Err(io::Error::new(io::ErrorKind::UnexpectedEof, message));
                }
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
        let key = Key::parse(before.trim_ascii_end()).map(|(_, key)| key);
        Ok(Boundary { offset, key })
    }
}
