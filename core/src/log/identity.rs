//! Notices that a path no longer names the file that was opened.

use std::io;
use std::path::{self, PathBuf};

use same_file::Handle;

use crate::jsonl::file::Shared;
use crate::jsonl::{Error, InFile};

#[derive(Debug)]
pub(super) struct Identity {
    handle: Handle,
    /// Absolute, as the process may change its directory.
    pub(super) path: PathBuf,
}

impl Identity {
    pub(super) fn of(file: &Shared) -> Result<Identity, Error> {
        let handle = file
            .file()
            .try_clone()
            .and_then(Handle::from_file)
            .in_file(file.path())?;
        Ok(Identity {
            handle,
            path: path::absolute(file.path()).in_file(file.path())?,
        })
    }

    pub(super) fn holds(&self) -> Result<bool, Error> {
        match Handle::from_path(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            now => Ok(now.in_file(&self.path)? == self.handle),
        }
    }
}
